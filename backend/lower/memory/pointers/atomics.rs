//! Vulkan has no atomic instructions on an invocation's own memory. Nothing else can touch it, so plain ones will do.

use super::rewrite::Rewrite;
use crate::ir::{Operand, Type, Value};
use crate::spirv::{Op, StorageClass};

/// How an atomic instruction gets the new value from the old one and its last operand.
#[derive(Clone, Copy)]
pub(in crate::lower::memory) enum Update {
    Nothing,
    Replace,
    ReplaceIfEqual,
    Apply(Op),
    ApplyToOne(Op),
    /// It keeps the old value where this comparison with the operand holds.
    KeepIf(Op),
}

#[inline]
pub(in crate::lower::memory) fn atomic_update(op: Op) -> Option<Update> {
    Some(match op {
        Op::AtomicLoad => Update::Nothing,
        Op::AtomicStore | Op::AtomicExchange => Update::Replace,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Update::ReplaceIfEqual,
        Op::AtomicIAdd => Update::Apply(Op::IAdd),
        Op::AtomicISub => Update::Apply(Op::ISub),
        Op::AtomicAnd => Update::Apply(Op::BitwiseAnd),
        Op::AtomicOr => Update::Apply(Op::BitwiseOr),
        Op::AtomicXor => Update::Apply(Op::BitwiseXor),
        Op::AtomicFAddEXT => Update::Apply(Op::FAdd),
        Op::AtomicFMinEXT => Update::Apply(Op::min),
        Op::AtomicFMaxEXT => Update::Apply(Op::max),
        Op::AtomicIIncrement => Update::ApplyToOne(Op::IAdd),
        Op::AtomicIDecrement => Update::ApplyToOne(Op::ISub),
        Op::AtomicSMin => Update::KeepIf(Op::SLessThan),
        Op::AtomicUMin => Update::KeepIf(Op::ULessThan),
        Op::AtomicSMax => Update::KeepIf(Op::SGreaterThan),
        Op::AtomicUMax => Update::KeepIf(Op::UGreaterThan),
        _ => return None,
    })
}

impl Rewrite<'_> {
    /// Writes such an instruction, and gives the old value. It does nothing with any other.
    pub fn private_atomic(&mut self, op: Op, operands: &[Operand]) -> Option<Value> {
        let (update, pointer, last) = (atomic_update(op)?, operands.first()?.value()?, operands.last()?.value()?);
        let (class, ty) = (
            self.module.storage_class(self.module.type_of(pointer))?,
            self.module.pointee(self.module.type_of(pointer))?,
        );
        if self.target.is_kernel || !matches!(class, StorageClass::Function | StorageClass::Private) {
            return None;
        }
        let old = self.emit(Op::Load, ty, pointer);
        let new = match update {
            Update::Nothing => return Some(old),
            Update::Replace => last,
            Update::ReplaceIfEqual => {
                let is_equal = self.emit(Op::IEqual, Type::BOOL, [old, last]);
                self.emit(Op::Select, ty, (is_equal, operands[operands.len() - 2], old))
            }
            Update::Apply(op) => self.emit(op, ty, [old, last]),
            Update::ApplyToOne(op) => {
                let one = self.module.int(ty, 1);
                self.emit(op, ty, [old, one])
            }
            Update::KeepIf(comparison) => {
                let keeps = self.emit(comparison, Type::BOOL, [old, last]);
                self.emit(Op::Select, ty, [keeps, old, last])
            }
        };
        self.emit(Op::Store, Type::VOID, [pointer, new]);
        Some(old)
    }
}
