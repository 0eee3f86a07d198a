//! What lowering builds again and again. Each leaves out the instruction where a value or a constant is at hand.

use alloc::vec::Vec;

use crate::ir::{Builder, Type, Value};
use crate::spirv::Op;

impl Builder<'_> {
    /// The integers of this width and sign that have the lanes of `like`.
    pub(in crate::lower) fn ints_like(&mut self, like: Type, width: u32, signed: bool) -> Type {
        let scalar = self.int_type(width, signed);
        self.shaped_like(like, scalar)
    }

    /// The value of an integer constant, or of a constant vector whose lanes are all the same.
    pub(in crate::lower) fn uniform_int(&self, value: Value) -> Option<u64> {
        match (self.op(value), self.operands(value)) {
            (Op::ConstantComposite, [first, rest @ ..]) if rest.iter().all(|lane| lane == first) => {
                self.lanes(self.type_of(value)).and(self.int_value(first.value()?))
            }
            _ => self.int_value(value),
        }
    }

    /// An integer cut or extended to `ty`, by its top bit if `signed`.
    pub(in crate::lower) fn resize(&mut self, ty: Type, value: Value, signed: bool) -> Value {
        let source = self.type_of(value);
        let spare = u64::BITS.checked_sub(self.width(source));
        match (self.uniform_int(value), spare) {
            _ if source == ty => value,
            (Some(bits), Some(spare)) if signed => self.int(ty, (bits << spare) as i64 >> spare),
            (Some(bits), _) => self.int(ty, bits),
            _ if self.width(source) == self.width(ty) => self.bitcast(ty, value),
            _ => self.fixed(if signed { Op::SConvert } else { Op::UConvert }, Some(ty), &[value.into()]),
        }
    }

    /// An integer with the same bits and this sign.
    pub(in crate::lower) fn with_sign(&mut self, value: Value, signed: bool) -> Value {
        let source = self.type_of(value);
        let width = self.width(source);
        let ty = self.ints_like(source, width, signed);
        self.resize(ty, value, false)
    }

    /// A shift of each lane by the same `amount`.
    pub(in crate::lower) fn shift_by(&mut self, op: Op, value: Value, amount: u32) -> Value {
        if amount == 0 {
            return value;
        }
        let ty = self.shaped_like_value(value, Type::U32);
        let amount = self.int(ty, amount);
        self.fixed(op, None, &[value.into(), amount.into()])
    }

    pub(in crate::lower) fn shaped_like_value(&mut self, like: Value, scalar: Type) -> Type {
        let like = self.type_of(like);
        self.shaped_like(like, scalar)
    }

    /// The constant whose lowest `count` bits are set.
    pub(in crate::lower) fn low_bits(&mut self, ty: Type, count: u32) -> Value {
        self.bits_by(ty, |index| !u32::MAX.unbounded_shl(count.saturating_sub(u32::BITS * index)))
    }

    /// The part at `index` of a composite, as a `ty`.
    pub(in crate::lower) fn part(&mut self, ty: Type, whole: Value, index: u32) -> Value {
        let whole = self.resolve(whole);
        self.known_part(ty, whole, index).unwrap_or_else(|| self.inst(Op::CompositeExtract, Some(ty), (whole, index)))
    }

    /// As [`part`](Self::part), if that takes no instruction.
    pub(in crate::lower) fn known_part(&mut self, ty: Type, whole: Value, index: u32) -> Option<Value> {
        match self.op(whole) {
            Op::CompositeConstruct | Op::ConstantComposite => {
                // A vector may be made of shorter ones.
                let count = self.operands(whole).len() as u32;
                let part = self.argument(whole, index as usize)?;
                self.lanes(self.type_of(whole)).is_none_or(|lanes| lanes == count).then(|| self.resolve(part))
            }
            op @ (Op::ConstantNull | Op::Undef) => Some(self.global(op, ty, ())),
            _ => None,
        }
    }

    /// Every part of a vector, an array or a struct.
    pub(in crate::lower) fn parts(&mut self, whole: Value) -> Vec<Value> {
        let ty = self.type_of(whole);
        let Some(count) = self.part_count(ty) else { return vec![whole] };
        let part = |index| self.part_type(ty, index).map(|part| self.part(part, whole, index as u32));
        (0..count).filter_map(part).collect()
    }

    /// A `ty` made of `parts`. A scalar is its one part.
    pub(in crate::lower) fn assemble(&mut self, ty: Type, parts: &[Value]) -> Value {
        match parts {
            &[only] if self.type_of(only) == ty => only,
            _ => self.inst(Op::CompositeConstruct, Some(ty), parts),
        }
    }
}
