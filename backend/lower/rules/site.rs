//! What a row can see and do: its guard looks at a [`Subject`], and its result is built at a [`Site`].

use super::Helpers;
use crate::ir::{Builder, Module, Operand, Type, Value};
use crate::lower::Environment;
use crate::spirv::{Class, Op};
use crate::{Error, ErrorKind};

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
    pub helpers: &'a mut Helpers,
    /// Why the instruction cannot be lowered.
    pub error: Option<Error>,
}

impl<'a> Subject<'a> {
    #[inline]
    pub fn new(module: &'a Module, target: &'a Environment, value: Value) -> Self {
        Self { module, target, value, lead: module.lead_type(value) }
    }

    #[inline]
    pub fn op(&self) -> Op {
        self.module.op(self.value)
    }

    #[inline]
    pub fn operand(&self, position: usize) -> Operand {
        self.module.operands(self.value)[position]
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        self.module.type_of(value(operand))
    }

    pub fn width_of(&self, operand: Operand) -> u32 {
        self.module.width(self.type_of(operand))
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
    pub fn new(builder: &'a mut Builder<'m>, target: &'a Environment, helpers: &'a mut Helpers, value: Value) -> Self {
        Self { lead: builder.lead_type(value), builder, target, value, helpers, error: None }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { module: self.builder, target: self.target, value: self.value, lead: self.lead }
    }

    pub fn op(&self) -> Op {
        self.builder.op(self.value)
    }

    /// The operand at `position`, which is a value.
    pub fn argument(&self, position: usize) -> Value {
        value(self.subject().operand(position))
    }

    pub fn result_type(&self) -> Type {
        self.builder.type_of(self.value)
    }

    // Every row calls these four, and a copy in each would be slow to compile.

    #[inline(never)]
    pub fn build(&mut self, op: Op, ty: Option<Type>, operands: &[Operand]) -> Operand {
        self.builder.fixed(op, ty, operands).into()
    }

    /// The value that a row's result stands for. An integer takes the sign of the matched instruction.
    #[inline(never)]
    pub fn finish(&mut self, result: Operand) -> Value {
        let (ty, result) = (self.result_type(), value(result));
        let is_int = |ty| self.builder.class(ty).meets(Class::INT);
        if is_int(ty) && is_int(self.builder.type_of(result)) { self.builder.resize(ty, result, false) } else { result }
    }

    #[inline(never)]
    pub fn int(&mut self, ty: Type, number: i128) -> Operand {
        self.builder.int(ty, number).into()
    }

    #[inline(never)]
    pub fn float(&mut self, ty: Type, number: f64) -> Operand {
        self.builder.float(ty, number).into()
    }

    /// Gives up on the instruction.
    #[cold]
    pub fn refuse(&mut self, error: Error) -> Value {
        self.error.get_or_insert(error);
        self.value
    }
}

/// The value behind an operand that a row has bound or built.
pub fn value(operand: Operand) -> Value {
    operand.value().unwrap_or(Value::NONE)
}

/// The type `<unsigned_result>`.
pub fn unsigned_result(site: &mut Site) -> Type {
    let (ty, width) = (site.result_type(), site.subject().result_width());
    site.builder.ints_like(ty, width, false)
}

/// `@as_unsigned(a)`: the same bits, unsigned.
pub fn as_unsigned(site: &mut Site, operand: Operand) -> Operand {
    site.builder.with_sign(value(operand), false).into()
}

/// `@as_signed(a)`: the same bits, signed.
pub fn as_signed(site: &mut Site, operand: Operand) -> Operand {
    site.builder.with_sign(value(operand), true).into()
}

/// `@needs(#("a vector"))`: an error, since `T` is not that.
pub fn needs(site: &mut Site, needed: &str) -> Operand {
    let found = format!("`{}`", site.builder.display(site.lead));
    site.refuse(Error::mismatch(ErrorKind::Type, found, needed)).into()
}
