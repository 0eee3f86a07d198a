//! Adds instructions at the start of a function.

use crate::ir::{Block, Function, Item, Module, Operands, Type, Value};
use crate::spirv::Op;

/// The place after what has been added so far.
#[derive(Debug)]
pub(super) struct Prologue {
    block: Block,
    last: Value,
}

impl Prologue {
    /// The function must have a body.
    pub fn of(module: &Module, function: Function) -> Self {
        let block = module.blocks(function)[0];
        Self { block, last: block.declaration(module) }
    }

    pub fn add(&mut self, module: &mut Module, op: Op, ty: Type, operands: impl Operands) -> Value {
        let value = module.add(op, ty, operands);
        self.link(module, value);
        value
    }

    /// Turns a parameter or a local that has been taken off its list into an instruction, so that its uses need no change.
    pub fn adopt(&mut self, module: &mut Module, value: Value, op: Op, operands: impl Operands) {
        let names = module.copy_annotations(value, |op, _| op == Op::Name);
        module.set_annotations(value, names);
        module.set_op(value, op);
        module.set_operands(value, operands);
        self.link(module, value);
    }

    fn link(&mut self, module: &mut Module, value: Value) {
        module.insert_after(self.block, self.last, value);
        self.last = value;
    }
}
