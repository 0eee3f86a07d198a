//! Control flow: blocks and branches for any graph, and `if` and loop helpers that also record the structure.

use alloc::vec::Vec;

use super::Builder;
use crate::ir::constants::{IntWords, word_of};
use crate::ir::{Block, Module, Operands, Type, Value};
use crate::spirv::{Class, LoopControl, Op, SelectionControl};
use crate::{Error, ErrorKind};

/// Where a branch goes, and the arguments for that block's parameters. A [`Block`] converts into one with none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge<'a> {
    pub(super) block: Block,
    pub(super) arguments: &'a [Value],
}

/// The two ways out of a loop's body. [`jump`](Builder::jump) to one, from any depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    /// Where `break` goes.
    pub exit: Block,
    /// Where `continue` goes.
    pub next: Block,
}

impl Block {
    /// An edge to this block that passes `arguments` to its parameters.
    pub fn with(self, arguments: &[Value]) -> Edge<'_> {
        Edge { block: self, arguments }
    }
}

impl From<Block> for Edge<'_> {
    fn from(block: Block) -> Self {
        block.with(&[])
    }
}

/// A switch's cases as operands, each literal as wide as the selector.
struct Cases<'a>(Type, &'a [(i128, Block)]);

impl Operands for Cases<'_> {
    fn push(&self, module: &mut Module) {
        let (width, signed) = (module.width(self.0), module.class(self.0) == Class::SIGNED);
        for &(literal, target) in self.1 {
            (IntWords { width, signed, word: |index| word_of(literal, index) }, target).push(module);
        }
    }
}

/// Blocks and branches.
impl Builder<'_> {
    /// A new, empty block. Fill it after [`switch_to`](Self::switch_to), and end it with a terminator.
    pub fn block(&mut self) -> Block {
        self.open_blocks += 1;
        self.module.add_block()
    }

    /// The block that instructions go to.
    pub fn current_block(&self) -> Block {
        self.block
    }

    /// Whether the current block has its terminator, and so can take no more.
    #[inline]
    pub fn is_terminated(&self) -> bool {
        self.module.terminator(self.block).is_some()
    }

    /// Sends the next instructions to the end of `block`. Blocks can be filled in any order, and in several goes.
    pub fn switch_to(&mut self, block: Block) {
        match self.module.blocks.get(block.index()).map(|data| data.function) {
            Some(None) => self.module.place_block(self.function, block),
            Some(Some(function)) if function == self.function => {}
            _ => {
                self.fail(Error::mismatch(ErrorKind::Definition, "a block of another function", "one of this"));
                return;
            }
        }
        self.block = block;
    }

    /// Ends the block with a branch.
    pub fn jump<'a>(&mut self, to: impl Into<Edge<'a>>) {
        let to = to.into();
        self.pass_arguments(to);
        self.fixed(Op::Branch, None, &[to.block.into()]);
    }

    /// Ends the block with a two-way branch.
    pub fn branch<'a>(&mut self, condition: Value, if_true: impl Into<Edge<'a>>, if_false: impl Into<Edge<'a>>) {
        let (if_true, if_false) = (if_true.into(), if_false.into());
        self.pass_arguments(if_true);
        let if_false = self.second_edge(if_false);
        self.fixed(Op::BranchConditional, None, &[condition.into(), if_true.block.into(), if_false.into()]);
    }

    /// Ends the block with a branch on an integer. Each literal is wrapped to the selector's width.
    pub fn switch<'a>(
        &mut self,
        selector: Value,
        default: impl Into<Edge<'a>>,
        cases: &[(i128, impl Into<Edge<'a>> + Copy)],
    ) {
        let default = default.into();
        self.pass_arguments(default);
        let cases: Vec<_> = cases.iter().map(|&(literal, edge)| (literal, self.second_edge(edge.into()))).collect();
        match self.type_of(selector) {
            ty if self.class(ty).meets(Class::INT) => {
                self.inst(Op::Switch, None, (selector, default.block, Cases(ty, &cases)))
            }
            _ => self.fail(self.wrong_value(selector, "an integer").in_instruction(Op::Switch)),
        };
    }

    /// The target for an edge that is not its terminator's first. A phi tells predecessors apart but not edges, so a
    /// second edge to one block, with other arguments, goes through a block of its own.
    fn second_edge(&mut self, edge: Edge) -> Block {
        if !self.has_other_arguments(edge) {
            self.pass_arguments(edge);
            return edge.block;
        }
        let (from, between) = (self.block, self.block());
        self.switch_to(between);
        self.jump(edge);
        self.switch_to(from);
        between
    }

    /// Returns from a function that returns `void`.
    pub fn ret(&mut self) {
        self.fixed(Op::Return, None, &[]);
    }

    /// Returns a value.
    pub fn ret_value(&mut self, value: Value) {
        self.fixed(Op::ReturnValue, None, &[value.into()]);
    }
}

/// Structured control flow. A body may end its block itself, by returning or by leaving a loop.
impl Builder<'_> {
    /// `if condition { body }`.
    pub fn if_then(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let (then, join) = (self.block(), self.block());
        self.choose(condition, then, join, join);
        self.fill(then, join, body);
        self.switch_to(join);
    }

    /// `if condition { if_true } else { if_false }`. Use a [`variable`](Self::variable) to get a value out.
    pub fn if_else(&mut self, condition: Value, if_true: impl FnOnce(&mut Self), if_false: impl FnOnce(&mut Self)) {
        let (then, otherwise, join) = (self.block(), self.block(), self.block());
        self.choose(condition, then, otherwise, join);
        self.fill(then, join, if_true);
        self.fill(otherwise, join, if_false);
        self.switch_to(join);
    }

    /// `loop { body }`.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self, Loop)) {
        let (header, ways) = self.open_loop();
        let start = self.block();
        self.jump(start);
        self.fill(start, ways.next, |builder| body(builder, ways));
        self.fill(ways.next, header, |_| {});
        self.switch_to(ways.exit);
    }

    /// `while condition { body }`.
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self, Loop)) {
        self.repeat(|builder, ways| {
            let (holds, start) = (condition(builder), builder.block());
            builder.branch(holds, start, ways.exit);
            builder.switch_to(start);
            body(builder, ways);
        });
    }

    /// `for index in start..end { body }`, over scalar integers.
    pub fn for_range(&mut self, start: Value, end: Value, body: impl FnOnce(&mut Self, Value, Loop)) {
        let ty = self.type_of(start);
        let one = self.int(ty, 1);
        self.for_step(start, end, one, body);
    }

    /// `for (index = start; index < end; index += step) { body }`, over scalar integers.
    pub fn for_step(&mut self, start: Value, end: Value, step: Value, body: impl FnOnce(&mut Self, Value, Loop)) {
        let counter = self.variable(start);
        let (header, ways) = self.open_loop();
        let index = self.get(counter);
        let (holds, first) = (self.lt(index, end), self.block());
        self.branch(holds, first, ways.exit);
        self.fill(first, ways.next, |builder| body(builder, index, ways));
        self.fill(ways.next, header, |builder| {
            let next = builder.i_add(index, step);
            builder.set(counter, next);
        });
        self.switch_to(ways.exit);
    }

    fn choose(&mut self, condition: Value, if_true: Block, if_false: Block, join: Block) {
        self.selection_merge(join, SelectionControl::None);
        self.branch(condition, if_true, if_false);
    }

    /// Enters a new loop's header, and leaves it open.
    fn open_loop(&mut self) -> (Block, Loop) {
        let (header, ways) = (self.block(), Loop { next: self.block(), exit: self.block() });
        self.jump(header);
        self.switch_to(header);
        self.loop_merge(ways.exit, ways.next, LoopControl::None);
        (header, ways)
    }

    /// Builds `body` from `block` on, and goes on to `after` unless it has ended.
    fn fill(&mut self, block: Block, after: Block, body: impl FnOnce(&mut Self)) {
        self.switch_to(block);
        body(self);
        if !self.is_terminated() {
            self.jump(after);
        }
    }
}
