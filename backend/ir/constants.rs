//! Constants and global variables: making them, and reading constants back.

use super::{Module, Operands, Type, TypeKind, Value};
use crate::binary::NumberType;
use crate::literal::round_float;
use crate::spirv::{Class, Decoration, Op, StorageClass};

/// An integer of `width` bits as SPIR-V stores it: low word first, the last word extended by sign or by zeros.
pub(crate) struct IntWords<F> {
    pub width: u32,
    pub signed: bool,
    pub word: F,
}

impl<F: Fn(u32) -> u32> Operands for IntWords<F> {
    #[inline]
    fn push(&self, module: &mut Module) {
        for index in 0..self.width.div_ceil(32) {
            let spare = (32 * (index + 1)).saturating_sub(self.width);
            let raised = (self.word)(index) << spare;
            (if self.signed { (raised as i32 >> spare) as u32 } else { raised >> spare }).push(module);
        }
    }
}

/// A word of `value`, which goes on with its sign past 128 bits.
#[inline]
pub(super) fn word_of(value: i128, index: u32) -> u32 {
    (value >> (32 * index).min(i128::BITS - 1)) as u32
}

/// The same operand, many times.
pub(crate) struct Repeated<O>(pub O, pub u32);

impl<O: Operands> Operands for Repeated<O> {
    fn push(&self, module: &mut Module) {
        (0..self.1).for_each(|_| self.0.push(module));
    }
}

/// Making constants and global variables. Equal constants are one value.
impl Module {
    /// A `bool` constant.
    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(if value { Op::ConstantTrue } else { Op::ConstantFalse }, Type::BOOL, ())
    }

    /// A `u32` constant.
    pub fn u32(&mut self, value: u32) -> Value {
        self.constant(Op::Constant, Type::U32, value)
    }

    /// An `i32` constant.
    pub fn i32(&mut self, value: i32) -> Value {
        self.constant(Op::Constant, Type::I32, value as u32)
    }

    /// An `f32` constant.
    pub fn f32(&mut self, value: f32) -> Value {
        self.constant(Op::Constant, Type::F32, value.to_bits())
    }

    /// An `f64` constant.
    pub fn f64(&mut self, value: f64) -> Value {
        self.float(Type::F64, value)
    }

    /// A constant of any integer type, wrapped to its width. A vector gets it in every lane.
    pub fn int(&mut self, ty: Type, value: impl Into<i128>) -> Value {
        self.int_of(ty, value.into())
    }

    /// Not generic, so that it is compiled once.
    fn int_of(&mut self, ty: Type, value: i128) -> Value {
        if !self.class(ty).meets(Class::INT) {
            return self.or_none(Err(self.wrong_type(ty, "an integer type").in_instruction(Op::Constant)));
        }
        self.bits_by(ty, |index| word_of(value, index))
    }

    /// The constant of any float type that is nearest to `value`. A vector gets it in every lane.
    ///
    /// What is too large gives an infinity, or a NaN in E4M3, which has no infinity.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = match self.kind(self.scalar(ty)) {
            TypeKind::Float { width: 32, encoding: None } => Ok((value as f32).to_bits().into()),
            TypeKind::Float { width: 64, encoding: None } => Ok(value.to_bits()),
            TypeKind::Float { width, encoding: None } => round_float(value, NumberType::Float(width as u16)),
            TypeKind::Float { width, encoding: Some(encoding) } => {
                round_float(value, NumberType::EncodedFloat(width as u16, encoding))
            }
            _ => Err(self.wrong_type(ty, "a float type")),
        };
        match bits {
            Ok(bits) => self.bits_by(ty, |index| word_of(bits.into(), index)),
            Err(error) => self.or_none(Err(error.in_instruction(Op::Constant))),
        }
    }

    /// A constant of any integer or float type from its bits, low word first. Words left out are 0, and a vector gets
    /// it in every lane.
    pub fn bits(&mut self, ty: Type, words: &[u32]) -> Value {
        self.bits_by(ty, |index| words.get(index as usize).copied().unwrap_or(0))
    }

    /// As [`bits`](Self::bits), from a function that gives each word.
    pub(crate) fn bits_by(&mut self, ty: Type, word: impl Fn(u32) -> u32) -> Value {
        if !self.class(ty).meets(Class::NUMBER) {
            return self.or_none(Err(self.wrong_type(ty, "a number type").in_instruction(Op::Constant)));
        }
        let words = IntWords { width: self.width(ty), signed: self.class(ty) == Class::SIGNED, word };
        let scalar = self.constant(Op::Constant, self.scalar(ty), words);
        self.splat_constant(ty, scalar)
    }

    /// The constant of type `ty` that has `scalar` in every lane, or `scalar` itself if `ty` is no vector.
    pub fn splat_constant(&mut self, ty: Type, scalar: Value) -> Value {
        match self.kind(ty) {
            _ if self.scalar(ty) == ty => scalar,
            TypeKind::Vector(_, lanes) => self.constant(Op::ConstantComposite, ty, Repeated(scalar, lanes)),
            TypeKind::Other(Op::TypeVectorIdEXT) => self.constant(Op::ConstantCompositeReplicateEXT, ty, scalar),
            _ => self.constant(Op::ConstantComposite, ty, scalar),
        }
    }

    /// A constant vector, matrix, array or struct.
    pub fn composite(&mut self, ty: Type, parts: &[Value]) -> Value {
        let is_specialized = |part: &Value| self.insts.get(part.index()).is_some_and(|inst| inst.op.is_specialized());
        self.global(
            if parts.iter().any(is_specialized) { Op::SpecConstantComposite } else { Op::ConstantComposite },
            ty,
            parts,
        )
    }

    /// The constant of any type that is all zeros, or a null pointer.
    pub fn null(&mut self, ty: Type) -> Value {
        self.global(Op::ConstantNull, ty, ())
    }

    /// Some value of a type, and not always the same one.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.global(Op::Undef, ty, ())
    }

    /// A constant that the host may set, by `id`, when it builds a pipeline. `default` is a scalar constant.
    pub fn spec_constant(&mut self, id: u32, default: Value) -> Value {
        let op = match self.op(default) {
            Op::Constant => Op::SpecConstant,
            Op::ConstantTrue => Op::SpecConstantTrue,
            Op::ConstantFalse => Op::SpecConstantFalse,
            _ => {
                return self
                    .or_none(Err(self.wrong_value(default, "a scalar constant").in_instruction(Op::SpecConstant)));
            }
        };
        let value = self.duplicate(default);
        self.set_op(value, op);
        self.decorate(value, Decoration::SpecId, id);
        self.keep_global(value)
    }

    /// A variable outside every function. The value is its address.
    pub fn global_variable(&mut self, class: StorageClass, ty: Type, initializer: Option<Value>) -> Value {
        let pointer = self.pointer_type(class, ty);
        self.global(Op::Variable, pointer, (class, initializer))
    }

    /// Gives a global variable its first value later, so that globals can point to each other in any order.
    pub fn set_initializer(&mut self, variable: Value, initializer: Value) {
        match (self.op(variable), self.operands(variable).first()) {
            (Op::Variable, Some(&class)) => self.set_operands(variable, (class, initializer)),
            _ => self.fail(self.wrong_value(variable, "a variable")),
        }
    }

    #[inline]
    fn constant(&mut self, op: Op, ty: Type, operands: impl Operands) -> Value {
        let value = self.add(op, ty, operands);
        self.keep_global(value)
    }

    /// The value of a scalar integer constant, zero-extended, if it fits in 64 bits and cannot be specialized.
    #[inline]
    pub fn int_value(&self, value: Value) -> Option<u64> {
        let TypeKind::Int { width, .. } = self.kind(self.type_of(value)) else { return None };
        if !matches!(self.op(value), Op::Constant | Op::ConstantNull) {
            return None;
        }
        let mut words = self.operands(value).iter().map(|word| u64::from(word.payload()));
        let low_bits = words.next().unwrap_or(0) | words.next().unwrap_or(0) << 32;
        words.all(|word| word == 0).then_some(low_bits & u64::MAX >> 64u32.saturating_sub(width))
    }
}
