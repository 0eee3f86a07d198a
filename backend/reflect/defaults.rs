//! The values of constants when nothing is specialized.

use super::Count;
use crate::hash::HashMap;
use crate::ir::{Item, Module, Operand, Value};
use crate::spirv::{Decoration, Op};

pub(super) struct Defaults<'a> {
    module: &'a Module,
    /// The bits of each `SpecConstantOp` that integers settle.
    computed: HashMap<Value, u64>,
}

/// The first parameter of a decoration that takes a number.
pub(super) fn number(module: &Module, item: impl Item, decoration: Decoration) -> Option<u32> {
    module.decoration(item, decoration)?.first()?.literal()
}

impl<'a> Defaults<'a> {
    pub fn of(module: &'a Module) -> Self {
        let mut defaults = Self { module, computed: HashMap::default() };
        for &global in module.globals().iter().filter(|&&global| module.op(global) == Op::SpecConstantOp) {
            if let Some(bits) = defaults.compute(global) {
                defaults.computed.insert(global, defaults.wrapped(global, bits));
            }
        }
        defaults
    }

    fn spare_bits(&self, value: Value) -> u32 {
        u64::BITS.saturating_sub(self.module.width(self.module.type_of(value)).max(1))
    }

    fn wrapped(&self, value: Value, bits: u64) -> u64 {
        bits & u64::MAX >> self.spare_bits(value)
    }

    /// The bits of a scalar constant, extended with zeros.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.module.op(value) {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::Constant | Op::SpecConstant => {
                let words = self.module.operands(value).iter().take(2).rev().filter_map(|word| word.literal());
                Some(self.wrapped(value, words.fold(0, |high, word| high << u32::BITS | u64::from(word))))
            }
            _ => self.computed.get(&value).copied(),
        }
    }

    pub fn count(&self, value: Value) -> Count {
        match (self.bits(value), number(self.module, value, Decoration::SpecId)) {
            (Some(default), Some(id)) => Count::Specialized { id, default },
            (Some(bits), None) if self.module.op(value) != Op::SpecConstantOp => Count::Fixed(bits),
            (default, _) => Count::Computed(default),
        }
    }

    /// A part of a constant composite.
    pub fn part(&self, composite: Value, index: u32) -> Option<Value> {
        match self.module.op(composite) {
            Op::ConstantComposite | Op::SpecConstantComposite => self.module.argument(composite, index as usize),
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                self.module.argument(composite, 0)
            }
            _ => None,
        }
    }

    fn compute(&self, value: Value) -> Option<u64> {
        let &[Operand::Op(op), Operand::Value(first), ref rest @ ..] = self.module.operands(value) else { return None };
        if op == Op::CompositeExtract {
            return self.bits(rest.iter().try_fold(first, |whole, index| self.part(whole, index.literal()?))?);
        }
        let signed = |bits: u64| (bits << self.spare_bits(first)) as i64 >> self.spare_bits(first);
        let (a, second) = (self.bits(first)?, || self.bits(rest.first()?.value()?));
        Some(match op {
            Op::UConvert => a,
            Op::SConvert => signed(a) as u64,
            Op::SNegate => a.wrapping_neg(),
            Op::Not | Op::LogicalNot => !a,
            Op::Select => self.bits(rest.get(usize::from(a == 0))?.value()?)?,
            _ => second().and_then(|b| binary(op, (a, b), (signed(a), signed(b))))?,
        })
    }
}

/// `op` on two integers, which are given both ways. What the specification leaves undefined has no value.
fn binary(op: Op, (a, b): (u64, u64), (signed_a, signed_b): (i64, i64)) -> Option<u64> {
    let shift = u32::try_from(b).ok();
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => signed_a.checked_div(signed_b)? as u64,
        Op::SRem => signed_a.checked_rem(signed_b)? as u64,
        Op::SMod => signed_a.checked_rem(signed_b)?.checked_add(signed_b)?.checked_rem(signed_b)? as u64,
        Op::ShiftLeftLogical => a.checked_shl(shift?)?,
        Op::ShiftRightLogical => a.checked_shr(shift?)?,
        Op::ShiftRightArithmetic => signed_a.checked_shr(shift?)? as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}
