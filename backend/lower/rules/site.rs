//! What a row can see and do: its guard looks at a [`Subject`], and its result is built at a [`Site`].

use crate::ir::{Builder, Module, Operand, Type, Value};
use crate::lower::Environment;
use crate::spirv::{Class, Op};

/// The instruction that a row may match. A guard calls it `it`.
pub struct Subject<'a> {
    pub module: &'a Module,
    pub target: &'a Environment,
    pub value: Value,
    /// The `T` of its signature.
    pub lead: Type,
}

/// The place in front of a matched instruction. Helpers and Rust in a result call it `site`.
pub struct Site<'a, 'm> {
    pub builder: &'a mut Builder<'m>,
    pub target: &'a Environment,
    pub value: Value,
    /// The `T` of its signature.
    pub lead: Type,
}

impl<'a> Subject<'a> {
    pub fn new(module: &'a Module, target: &'a Environment, value: Value) -> Self {
        Self { module, target, value, lead: module.lead_type(value) }
    }

    pub fn op(&self) -> Op {
        self.module.op(self.value)
    }

    pub fn operand(&self, position: usize) -> Operand {
        self.module.operands(self.value)[position]
    }

    pub fn is(&self, classes: Class) -> bool {
        self.module.class(self.lead).meets(classes)
    }

    pub fn width(&self) -> u32 {
        self.module.width(self.lead)
    }

    pub fn lanes(&self) -> u32 {
        self.module.lanes(self.lead).unwrap_or(1)
    }

    pub fn result_type(&self) -> Type {
        self.module.type_of(self.value)
    }

    pub fn result_width(&self) -> u32 {
        self.module.width(self.result_type())
    }

    pub fn result_is_signed(&self) -> bool {
        self.module.class(self.result_type()) == Class::SIGNED
    }

    /// Whether the result or any operand is signed.
    pub fn has_signed_part(&self) -> bool {
        let mut operands = self.module.operands(self.value).iter().filter_map(|operand| operand.value());
        self.result_is_signed()
            || operands.any(|operand| self.module.class(self.module.type_of(operand)) == Class::SIGNED)
    }
}

impl<'a, 'm> Site<'a, 'm> {
    pub fn new(builder: &'a mut Builder<'m>, target: &'a Environment, value: Value) -> Self {
        Self { lead: builder.lead_type(value), builder, target, value }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { module: self.builder, target: self.target, value: self.value, lead: self.lead }
    }

    pub fn build(&mut self, op: Op, ty: Option<Type>, operands: &[Operand]) -> Operand {
        self.builder.fixed(op, ty, operands).into()
    }

    /// The value that a row's result stands for.
    pub fn finish(&self, result: Operand) -> Value {
        value(result)
    }

    pub fn int(&mut self, ty: Type, number: i128) -> Operand {
        self.builder.int(ty, number).into()
    }

    pub fn float(&mut self, ty: Type, number: f64) -> Operand {
        self.builder.float(ty, number).into()
    }

    /// `operand` as a `ty` with the same bits.
    pub fn cast(&mut self, ty: Type, operand: Operand) -> Operand {
        if self.builder.type_of(value(operand)) == ty { operand } else { self.build(Op::Bitcast, Some(ty), &[operand]) }
    }

    /// The unsigned type with the width and lanes of `like`.
    pub fn unsigned_like(&mut self, like: Type) -> Type {
        let width = self.builder.width(like);
        let scalar = self.builder.int_type(width, false);
        self.builder.shaped_like(like, scalar)
    }
}

/// The value behind an operand that a row has bound or built.
pub fn value(operand: Operand) -> Value {
    operand.value().unwrap_or(Value::NONE)
}

/// The type `<unsigned_result>`.
pub fn unsigned_result(site: &mut Site) -> Type {
    site.unsigned_like(site.subject().result_type())
}

/// `@as_unsigned(a)`: the same bits, unsigned.
pub fn as_unsigned(site: &mut Site, operand: Operand) -> Operand {
    let ty = site.unsigned_like(site.builder.type_of(value(operand)));
    site.cast(ty, operand)
}

/// `@retyped(a)`: the same bits, in the matched instruction's result type.
pub fn retyped(site: &mut Site, operand: Operand) -> Operand {
    site.cast(site.subject().result_type(), operand)
}
