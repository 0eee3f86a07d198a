//! Builds the body of a function, one instruction at a time.

mod arithmetic;
mod debug;
mod flow;
mod gpu;
mod kernel;
mod stages;
mod stages_algebra;
mod stages_resources;
mod variables;

#[allow(clippy::too_many_arguments)]
mod generated {
    use super::Builder;
    use crate::ir::{Block, Operand, Operands, Type, Value};
    use crate::spirv::*;

    include!(concat!(env!("OUT_DIR"), "/builder.rs"));
}

use core::ops::{Deref, DerefMut};

pub use debug::{PrintfPiece, printf_pieces};
pub use flow::{Edge, Loop};
pub use generated::*;
pub use variables::Variable;

use super::{Block, Function, Item, Module, Operand, Operands, Type, Value};
use crate::spirv::{Op, Section, StorageClass};
use crate::{Error, ErrorKind, Result};

/// Appends instructions to one function of a [`Module`], and derefs to that module for types and constants.
///
/// There is a method for each instruction of the grammar, named in snake case, such as [`i_add`](Self::i_add), and one
/// for each portable operation, such as [`min`](Self::min). It asks for a result type only where the operands do not
/// settle it. It takes the required operands, and its twin that ends in `_with` takes the rest too, as [`Operands`].
///
/// A function is complete when each of its blocks has a terminator. There is nothing to seal or finish.
#[derive(Debug)]
pub struct Builder<'m> {
    module: &'m mut Module,
    function: Function,
    block: Block,
    /// How many blocks have no terminator yet.
    open_blocks: usize,
    variables: variables::Variables,
}

/// Defining functions.
impl Module {
    /// Starts a function that returns `returns`. Add its parameters with [`Builder::param`].
    pub fn function(&mut self, name: &str, returns: Type) -> Builder<'_> {
        let function = self.declare_function(name, &[], returns);
        self.define(function)
    }

    /// Starts the body of a declared function.
    pub fn define(&mut self, function: Function) -> Builder<'_> {
        if !self.blocks(function).is_empty() {
            let error = Error::mismatch(ErrorKind::Definition, "a second body", "one");
            self.fail(self.locate(function.declaration(self), error));
        }
        let block = self.add_block();
        self.place_block(function, block);
        let variables = variables::Variables::new(self.pool.len());
        Builder { module: self, function, block, open_blocks: 1, variables }
    }
}

impl<'m> Builder<'m> {
    /// For a pass: appends to a placed block. Such a builder never completes its function, so it has no variables.
    #[inline]
    pub(crate) fn at(module: &'m mut Module, block: Block) -> Self {
        let function = module.function_of(block).unwrap_or(Function(0));
        Self { module, function, block, open_blocks: usize::MAX / 2, variables: variables::Variables::new(0) }
    }

    /// The function being built, to call or to make an entry point.
    pub fn id(&self) -> Function {
        self.function
    }

    /// Adds a parameter. Those of a kernel are what the host passes.
    pub fn param(&mut self, ty: Type) -> Value {
        self.module.add_parameter(self.function, ty)
    }

    /// Memory that lasts as long as this call. The value is its address. See also [`variable`](Self::variable).
    pub fn local(&mut self, ty: Type) -> Value {
        self.local_in(StorageClass::Function, ty)
    }

    /// Calls a function.
    pub fn call(&mut self, callee: Function, arguments: &[Value]) -> Value {
        self.inst(Op::FunctionCall, None, (callee, arguments))
    }

    /// Appends any instruction. With no `ty`, the result type is inferred.
    #[inline]
    pub fn inst(&mut self, op: Op, ty: Option<Type>, operands: impl Operands) -> Value {
        let value = self.module.add(op, ty.unwrap_or(Type::VOID), operands);
        self.place(value, ty.is_none(), true)
    }

    /// As [`inst`](Self::inst), for operands that are known to be of the number and kinds that the grammar gives.
    pub(crate) fn fixed(&mut self, op: Op, ty: Option<Type>, operands: &[Operand]) -> Value {
        let value = self.module.add(op, ty.unwrap_or(Type::VOID), operands);
        self.place(value, ty.is_none(), false)
    }

    fn place(&mut self, value: Value, infer: bool, check_layout: bool) -> Value {
        let op = self.module.op(value);
        if let Err(error) = self.module.check_handles(value) {
            return self.fail(error.in_instruction(op));
        }
        if let Err(error) =
            self.complete(value, infer, check_layout).and_then(|()| self.module.append(self.block, value))
        {
            return self.fail(self.module.locate_in(self.block, value, error));
        }
        if op.is_terminator() {
            self.open_blocks -= 1;
            if self.open_blocks == 0 {
                self.resolve_variables();
            }
        }
        value
    }

    #[inline]
    fn complete(&mut self, value: Value, infer: bool, check_layout: bool) -> Result<()> {
        let op = self.module.op(value);
        if check_layout {
            let is_frame = matches!(op, Op::Function | Op::FunctionParameter | Op::Label | Op::FunctionEnd);
            if is_frame || !matches!(op.section(), Section::Code | Section::Anywhere) {
                return Err(Error::mismatch(ErrorKind::Misplaced, op, "an instruction that can stand in a block"));
            }
            self.module.check_layout(value)?;
        }
        if infer && op.has_type() {
            let ty = self.module.infer(value)?;
            self.module.set_type(value, ty);
        }
        Ok(())
    }

    /// Keeps a mistake, as one in this function.
    #[cold]
    fn fail(&mut self, error: Error) -> Value {
        if self.module.error.is_none() {
            self.module.fail(self.module.locate_in(self.block, Value::NONE, error));
        }
        Value::NONE
    }
}

impl Deref for Builder<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}
