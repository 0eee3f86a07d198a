//! Operators that pick their core instruction by the class of their first operand, as a language's would.

use super::Builder;
use crate::ir::{Repeated, Type, Value};
use crate::spirv::{Class, Op};

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident($first:ident $(, $second:ident)?) => $($class:ident $op:ident),+;)*) => {
        impl Builder<'_> {$(
            $(#[$doc])*
            pub fn $name(&mut self, $first: Value $(, $second: Value)?) -> Value {
                match self.pick($first, stringify!($name), &[$((Class::$class, Op::$op)),+]) {
                    Some(op) => self.fixed(op, None, &[$first.into() $(, $second.into())?]),
                    None => Value::NONE,
                }
            }
        )*}
    };
}

operators! {
    /// `-a`. Integers wrap.
    neg(a) => FLOAT FNegate, INT SNegate;
    /// `a + b`. Integers wrap.
    add(a, b) => FLOAT FAdd, INT IAdd;
    /// `a - b`. Integers wrap.
    sub(a, b) => FLOAT FSub, INT ISub;
    /// `a * b`, lane by lane. Integers wrap.
    mul(a, b) => FLOAT FMul, INT IMul;
    /// `a / b`. Integers round towards zero, and dividing them by zero is undefined.
    div(a, b) => FLOAT FDiv, SIGNED SDiv, UNSIGNED UDiv;
    /// `a % b`, with the sign of `a`.
    rem(a, b) => FLOAT FRem, SIGNED SRem, UNSIGNED UMod;
    /// `a & b`, on bits or bools.
    and(a, b) => INT BitwiseAnd, BOOL LogicalAnd;
    /// `a | b`, on bits or bools.
    or(a, b) => INT BitwiseOr, BOOL LogicalOr;
    /// `a ^ b`, on bits or bools.
    xor(a, b) => INT BitwiseXor, BOOL LogicalNotEqual;
    /// `!a`, on bits or bools.
    invert(a) => INT Not, BOOL LogicalNot;
    /// `a << b`. The result is undefined unless `b` is below the width.
    shl(a, b) => INT ShiftLeftLogical;
    /// `a >> b`, which keeps the sign of a signed `a`. The result is undefined unless `b` is below the width.
    shr(a, b) => SIGNED ShiftRightArithmetic, UNSIGNED ShiftRightLogical;
    /// `a == b`; false for a NaN.
    eq(a, b) => FLOAT FOrdEqual, INT IEqual, BOOL LogicalEqual;
    /// `a != b`; true for a NaN.
    ne(a, b) => FLOAT FUnordNotEqual, INT INotEqual, BOOL LogicalNotEqual;
    /// `a < b`; false for a NaN.
    lt(a, b) => FLOAT FOrdLessThan, SIGNED SLessThan, UNSIGNED ULessThan;
    /// `a <= b`; false for a NaN.
    le(a, b) => FLOAT FOrdLessThanEqual, SIGNED SLessThanEqual, UNSIGNED ULessThanEqual;
    /// `a > b`; false for a NaN.
    gt(a, b) => FLOAT FOrdGreaterThan, SIGNED SGreaterThan, UNSIGNED UGreaterThan;
    /// `a >= b`; false for a NaN.
    ge(a, b) => FLOAT FOrdGreaterThanEqual, SIGNED SGreaterThanEqual, UNSIGNED UGreaterThanEqual;
}

/// From, to, and the instruction.
const CONVERSIONS: &[(Class, Class, Op)] = &[
    (Class::FLOAT, Class::FLOAT, Op::FConvert),
    (Class::FLOAT, Class::SIGNED, Op::ConvertFToS),
    (Class::FLOAT, Class::UNSIGNED, Op::ConvertFToU),
    (Class::SIGNED, Class::FLOAT, Op::ConvertSToF),
    (Class::UNSIGNED, Class::FLOAT, Op::ConvertUToF),
    (Class::SIGNED, Class::INT, Op::SConvert),
    (Class::UNSIGNED, Class::INT, Op::UConvert),
];

impl Builder<'_> {
    fn pick(&mut self, value: Value, operator: &str, rows: &[(Class, Op)]) -> Option<Op> {
        let class = self.class(self.type_of(value));
        let op = rows.iter().find(|row| row.0.meets(class)).map(|row| row.1);
        if op.is_none() {
            let classes = rows.iter().fold(rows[0].0, |all, row| all.or(row.0));
            self.fail(self.wrong_value(value, classes).in_instruction(operator));
        }
        op
    }

    /// Converts a number or a bool to the number type `ty`, as a cast in C does. A float that is out of an integer
    /// type's range gives an undefined result.
    pub fn convert(&mut self, ty: Type, value: Value) -> Value {
        let source = self.type_of(value);
        let (from, to) = (self.class(source), self.class(ty));
        if source == ty {
            value
        } else if from == Class::BOOL && to.meets(Class::NUMBER) {
            let ints = if to == Class::FLOAT { self.shaped_like(ty, Type::U32) } else { ty };
            let (one, zero) = (self.int(ints, 1), self.int(ints, 0));
            let number = self.select(value, one, zero);
            self.convert(ty, number)
        } else if from.meets(Class::INT) && to.meets(Class::INT) && self.width(source) == self.width(ty) {
            self.bitcast(ty, value)
        } else if let Some(row) = CONVERSIONS.iter().find(|row| row.0.meets(from) && row.1.meets(to)) {
            self.fixed(row.2, Some(ty), &[value.into()])
        } else {
            let needed = format!("a number or bool to convert to a number, not to `{}`", self.display(ty));
            self.fail(self.wrong_value(value, needed).in_instruction("convert"))
        }
    }

    /// A vector with `scalar` in each of its lanes.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.module.vector_type(self.module.type_of(scalar), lanes);
        if self.lanes(ty).is_none() {
            Value::NONE
        } else {
            self.inst(Op::CompositeConstruct, Some(ty), Repeated(scalar, lanes))
        }
    }
}
