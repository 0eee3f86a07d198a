//! One instruction as it runs: its operands' values and types, whole or a lane at a time.

use num_bigint::BigInt;
use spirvgen::ir::{Operand, TypeKind};
use spirvgen::spirv::{Decoration, Enumerated, Op};
use spirvgen::{Module, Type, Value};

use super::datum::Datum;
use super::fault::{Fault, Result, unmodelled};
use super::format::{Exact, Format};

/// An instruction and the values of its operands. An operand that is missing reads as undefined, so an instruction
/// that the verifier has no signature for cannot cause a panic.
#[derive(Clone, Copy)]
pub(super) struct Inst<'a> {
    pub module: &'a Module,
    pub op: Op,
    /// The result type.
    pub ty: Type,
    pub operands: &'a [Operand],
    value: Value,
    /// By value: its register.
    slots: &'a [u32],
    /// The invocation's registers, or with `is_applied`, the value of each operand.
    registers: &'a [Datum],
    is_applied: bool,
}

/// The same lane of each operand of an instruction. A scalar operand is in every lane.
#[derive(Clone, Copy)]
pub(super) struct Lane<'a> {
    pub inst: &'a Inst<'a>,
    index: usize,
    /// The format of the result, or of the first of two.
    pub result: Format,
    /// The format of the second result: a struct's second member, or what the last operand points to.
    pub second: Format,
}

/// The instruction that a portable atomic or subgroup operation on a `ty` becomes in a shader, whose operands are the
/// same but for scopes and semantics. Any other stays itself.
pub(super) fn core_form(module: &Module, op: Op, ty: Type) -> Op {
    op.mapped(false, module.class(ty), u32::BITS).unwrap_or(op)
}

impl<'a> Inst<'a> {
    #[inline]
    pub fn new(module: &'a Module, value: Value, slots: &'a [u32], registers: &'a [Datum]) -> Self {
        let (op, operands) = match module.operands(value) {
            [Operand::Op(inner), operands @ ..] => (*inner, operands),
            operands => (module.op(value), operands),
        };
        Self { module, op, ty: module.type_of(value), operands, value, slots, registers, is_applied: false }
    }

    /// The step of an atomic or a reduction: `op` on `operands`, which are of this instruction's result type.
    pub fn applying(self, op: Op, operands: &'a [Datum]) -> Self {
        Self { op, operands: &[], registers: operands, is_applied: true, ..self }
    }

    /// The number of operands.
    #[inline]
    pub fn count(&self) -> usize {
        if self.is_applied { self.registers.len() } else { self.operands.len() }
    }

    #[inline]
    pub fn datum(&self, position: usize) -> &'a Datum {
        match self.operands.get(position) {
            Some(Operand::Value(value)) => &self.registers[self.slots[value.index()] as usize],
            Some(_) => const { &Datum::ZERO },
            None if self.is_applied => self.registers.get(position).unwrap_or(const { &Datum::UNKNOWN }),
            None => const { &Datum::UNKNOWN },
        }
    }

    /// The type of a value operand, or a type operand itself.
    #[inline]
    pub fn type_at(&self, position: usize) -> Type {
        match self.operands.get(position) {
            Some(&Operand::Value(value)) => self.module.type_of(value),
            Some(&Operand::Type(ty)) => ty,
            _ if self.is_applied => self.ty,
            _ => Type::VOID,
        }
    }

    /// What a pointer operand points to.
    pub fn pointee(&self, position: usize) -> Result<Type> {
        self.module.pointee(self.type_at(position)).ok_or_else(|| unmodelled("this use of an untyped pointer"))
    }

    #[inline]
    pub fn format(&self, position: usize) -> Format {
        Format::of(self.module, self.type_at(position))
    }

    /// The format of the result's scalars.
    pub fn result(&self) -> Format {
        Format::of(self.module, self.ty)
    }

    pub fn literal(&self, position: usize) -> u32 {
        self.operands.get(position).and_then(|operand| operand.literal()).unwrap_or(0)
    }

    /// The first operand that is an `E`.
    pub fn enumerant<E: Enumerated>(&self) -> Option<E> {
        self.operands.iter().find_map(|operand| operand.enumerant())
    }

    pub fn decoration(&self, decoration: Decoration) -> Option<&'a [Operand]> {
        self.module.decoration(self.value, decoration)
    }

    /// The lanes of a vector operand, or a scalar one alone.
    pub fn lanes(&self, position: usize) -> impl Iterator<Item = &'a Datum> + Clone + use<'a> {
        let datum = self.datum(position);
        (0..self.module.lanes(self.type_at(position)).unwrap_or(1) as usize).map(|lane| datum.part(lane))
    }

    /// As [`lanes`](Self::lanes), as numbers.
    pub fn floats(&self, position: usize) -> Vec<f64> {
        self.lanes(position).map(|lane| self.format(position).read_float(lane)).collect()
    }

    /// A result of these lanes, or the one scalar.
    pub fn vector(&self, lanes: impl IntoIterator<Item = Datum>) -> Datum {
        let mut lanes = lanes.into_iter();
        if self.module.lanes(self.ty).is_some() { lanes.collect() } else { lanes.next().unwrap_or(Datum::UNKNOWN) }
    }

    /// As [`vector`](Self::vector), from numbers.
    pub fn float_vector(&self, lanes: impl IntoIterator<Item = f64>) -> Datum {
        self.vector(lanes.into_iter().map(|lane| self.result().float(lane)))
    }

    /// The position of the pointer through which an instruction such as `Frexp` gives its second result.
    pub fn output_pointer(&self) -> Option<usize> {
        let last = self.count().checked_sub(1)?;
        self.module.pointee(self.type_at(last)).map(|_| last)
    }

    /// The result of `compute` on each lane. Where there are two results, it gives and this gives a [`Datum::pair`].
    #[inline]
    pub fn lanewise(&self, compute: impl Fn(&Lane) -> Result<Datum>) -> Result<Datum> {
        let module = self.module;
        let (first, second) = match module.kind(self.ty) {
            TypeKind::Struct => (module.part_type(self.ty, 0).unwrap_or(self.ty), module.part_type(self.ty, 1)),
            TypeKind::Other(_) => return Err(unmodelled(format_args!("`{}`", module.display(self.ty)))),
            _ => (self.ty, self.output_pointer().and_then(|last| module.pointee(self.type_at(last)))),
        };
        let result = Format::of(module, first);
        let lane = Lane { inst: self, index: 0, result, second: second.map_or(result, |ty| Format::of(module, ty)) };
        let Some(count) = module.lanes(first) else { return compute(&lane) };
        let lanes: Datum = (0..count as usize).map(|index| compute(&Lane { index, ..lane })).collect::<Result<_>>()?;
        let each = |which| lanes.held_parts().iter().map(|pair| pair.part(which).clone()).collect();
        Ok(if second.is_some() { Datum::pair(each(0), each(1)) } else { lanes })
    }

    pub fn unmodelled(&self) -> Fault {
        unmodelled(format_args!("`{}`", self.op))
    }
}

impl<'a> Lane<'a> {
    #[inline]
    pub fn datum(&self, position: usize) -> &'a Datum {
        self.inst.datum(position).part(self.index)
    }

    #[inline]
    pub fn format(&self, position: usize) -> Format {
        self.inst.format(position)
    }

    /// Whether this lane is defined in every operand.
    #[inline]
    pub fn is_known(&self) -> bool {
        (0..self.inst.count()).all(|position| self.datum(position).unknown_bits() == 0)
    }

    #[inline]
    pub fn unsigned<N: Exact>(&self, position: usize) -> N {
        N::unsigned(self.datum(position))
    }

    #[inline]
    pub fn signed<N: Exact>(&self, position: usize) -> N {
        N::signed(self.datum(position), self.format(position).width)
    }

    /// An integer operand, with a sign if its type has one.
    pub fn int(&self, position: usize) -> BigInt {
        self.format(position).read_int(self.datum(position))
    }

    #[inline]
    pub fn float(&self, position: usize) -> f64 {
        self.format(position).read_float(self.datum(position))
    }

    /// An operand that counts bits, if it is defined and at most `most`.
    #[inline]
    pub fn amount(&self, position: usize, most: u32) -> Option<u32> {
        let Datum::Bits { bits, unknown: 0 } = *self.datum(position) else { return None };
        u32::try_from(bits).ok().filter(|&amount| amount <= most)
    }
}
