//! Small changes to blocks and their terminators, each in constant time.

use crate::ir::{Block, Function, Item, Module, Operand, Operands, Type, Value};
use crate::spirv::Op;

/// What a merge instruction names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Merge {
    pub instruction: Value,
    pub exit: Block,
    /// The continue target, if it is a loop's.
    pub next: Option<Block>,
}

impl Merge {
    #[inline]
    pub fn of(module: &Module, header: Block) -> Option<Self> {
        let instruction = module.merge(header)?;
        let operands = module.operands(instruction);
        Some(Self { instruction, exit: operands[0].block()?, next: operands[1].block() })
    }

    /// Whether SPIR-V lets it stand in front of this terminator.
    #[inline]
    pub fn fits(self, terminator: Op) -> bool {
        terminator == Op::BranchConditional || terminator == if self.next.is_some() { Op::Branch } else { Op::Switch }
    }
}

/// The terminator of a verified block.
#[inline]
pub(super) fn end_of(module: &Module, block: Block) -> Value {
    module.terminator(block).unwrap_or(Value::NONE)
}

/// A new block at the end of a function, which holds only this terminator.
pub(super) fn new_block(module: &mut Module, function: Function, op: Op, operands: impl Operands) -> Block {
    let block = module.add_block();
    module.place_block(function, block);
    let terminator = module.add(op, Type::VOID, operands);
    module.insert_after(block, block.declaration(module), terminator);
    block
}

/// Gives a block another terminator.
pub(super) fn set_end(module: &mut Module, block: Block, op: Op, operands: impl Operands) {
    let terminator = end_of(module, block);
    module.set_op(terminator, op);
    module.set_operands(terminator, operands);
}

/// Makes a two-way branch whose ways are equal a plain one, as SPIR-V 1.6 and maximal reconvergence require.
pub(super) fn fold_equal_targets(module: &mut Module, block: Block) {
    if let Some(target) = equal_targets(module, end_of(module, block)) {
        set_end(module, block, Op::Branch, target);
        if Merge::of(module, block).is_some_and(|merge| merge.next.is_none() && target == merge.exit.into()) {
            module.set_merge(block, None);
        }
    }
}

#[inline]
pub(super) fn equal_targets(module: &Module, terminator: Value) -> Option<Operand> {
    match (module.op(terminator), module.operands(terminator)) {
        (Op::BranchConditional, &[_, if_true, if_false, ..]) if if_true == if_false => Some(if_true),
        _ => None,
    }
}

/// Calls `visit` with each phi of a block. It may change the phi, even into another instruction.
pub(super) fn each_phi(module: &mut Module, block: Block, mut visit: impl FnMut(&mut Module, Value)) {
    let mut next = module.instructions(block).next();
    while let Some(value) = next.filter(|&value| matches!(module.op(value), Op::Phi | Op::Line | Op::NoLine)) {
        next = module.next(value);
        if module.op(value) == Op::Phi {
            visit(module, value);
        }
    }
}

/// Adds an instruction in front of a block's terminator. A block's list has no backward links, so the terminator's
/// record becomes the new instruction, and a copy of it goes last.
pub(super) fn before_end(module: &mut Module, block: Block, op: Op, ty: Type, operands: impl Operands) -> Value {
    let record = end_of(module, block);
    let terminator = copy_end(module, block);
    module.insert_after(block, record, terminator);
    module.set_op(record, op);
    module.set_type(record, ty);
    module.set_operands(record, operands);
    record
}

fn copy_end(module: &mut Module, block: Block) -> Value {
    module.duplicate(end_of(module, block))
}

/// Moves a block's terminator to a new block, and branches there instead.
pub(super) fn split_off_end(module: &mut Module, function: Function, block: Block) -> Block {
    let (rest, terminator) = (module.add_block(), copy_end(module, block));
    module.place_block(function, rest);
    module.insert_after(rest, rest.declaration(module), terminator);
    set_end(module, block, Op::Branch, rest);
    rest
}

/// Makes an edge lead to `to`. Where the terminator is a switch, all its edges to the same block do.
pub(super) fn retarget(module: &mut Module, edge: Edge, to: Block) {
    let terminator = end_of(module, edge.from);
    let is_switch = module.op(terminator) == Op::Switch;
    let operands = module.operands_mut(terminator);
    let old = core::mem::replace(&mut operands[edge.position as usize], to.into());
    if is_switch && old != to.into() {
        operands.iter_mut().filter(|operand| **operand == old).for_each(|operand| *operand = to.into());
    }
}

/// One way out of a block: the operand at `position` of its terminator.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub from: Block,
    pub position: u32,
}

impl Edge {
    /// The edge of a block that ends in a `Branch`.
    pub fn only(from: Block) -> Self {
        Self { from, position: 0 }
    }
}
