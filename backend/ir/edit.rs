//! How passes change a module. Nothing here checks its arguments: a pass is given verified IR and must keep it so.
//!
//! Records and operands are never freed. What a pass unlinks stays in the arenas, unreached.

use alloc::vec::Vec;

use super::module::{NO_ORIGIN, REPLACED};
use super::{Block, Builder, EntryPoint, Function, Item, Module, Operand, Operands, Type, Value};
use crate::Result;
use crate::spirv::Op;

/// What becomes of an instruction that [`Module::rewrite`] offers. What the callback builds goes in front of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    /// It stays, with any change made to it in place.
    Keep,
    /// It goes, and nothing may still use it.
    Remove,
    /// It goes, and its uses take this value.
    Replace(Value),
}

/// Gives the next instruction to offer after a given one, as the second of a pair of neighbours.
type Find<'a> = dyn Fn(&Module, Value) -> Option<(Value, Value)> + 'a;

impl Module {
    /// Offers `edit` each instruction that `wanted` picks, in the order of the functions' blocks. If `revisit`, those
    /// that replace one are offered in turn. It must not add control flow: put that in a new function, and call it.
    #[inline]
    pub(crate) fn rewrite(
        &mut self,
        revisit: bool,
        wanted: impl Fn(&Module, Value) -> bool,
        mut edit: impl FnMut(&mut Builder, Value) -> Result<Edit>,
    ) -> Result<()> {
        // Only this scan is compiled for each caller.
        let find = |module: &Module, mut before: Value| loop {
            match module.next(before) {
                Some(value) if !wanted(module, value) => before = value,
                found => break Some((before, found?)),
            }
        };
        self.rewrite_found(revisit, &find, &mut edit)
    }

    fn rewrite_found(
        &mut self,
        revisit: bool,
        find: &Find,
        edit: &mut dyn FnMut(&mut Builder, Value) -> Result<Edit>,
    ) -> Result<()> {
        let mut has_replaced = false;
        // Functions that `edit` adds are rewritten too.
        let mut function = Function(0);
        while function.index() < self.functions.len() {
            for position in 0..self.blocks(function).len() {
                let block = self.blocks(function)[position];
                let mut from = block.declaration(self);
                while let Some((before, value)) = find(self, from) {
                    let (last, outcome) = self.edit_one(block, before, value, edit)?;
                    has_replaced |= self.insts[value.index()].next == REPLACED;
                    from = if !revisit || outcome == Edit::Keep { last } else { before };
                }
            }
            function.0 += 1;
        }
        if has_replaced {
            self.apply_replacements(0);
        }
        self.mistake()
    }

    /// Cuts the block after `before`, lets `edit` append to it, and joins the rest on again. Gives the last
    /// instruction in front of that rest.
    fn edit_one(
        &mut self,
        block: Block,
        before: Value,
        value: Value,
        edit: &mut dyn FnMut(&mut Builder, Value) -> Result<Edit>,
    ) -> Result<(Value, Edit)> {
        let rest = self.insts[value.index()].next;
        let old_last = core::mem::replace(&mut self.blocks[block.index()].last, before);
        self.insts[before.index()].next = Value::NONE;
        self.origin = self.insts[value.index()].origin;
        self.resolve_operands(value);

        let first_new = self.insts.len();
        let outcome =
            edit(&mut Builder::at(self, block), value).map_err(|error| self.locate_in(block, value, error))?;
        self.check_size().map_err(|error| self.locate_in(block, value, error))?;
        match outcome {
            Edit::Keep => self.link_last(block, value),
            Edit::Remove => {}
            // The last new instruction moves into the old record, which keeps its name and saves a sweep over all uses.
            Edit::Replace(new) if new.index() >= first_new && new == self.blocks[block.index()].last => {
                let in_front = core::iter::once(before).chain(self.list(self.insts[before.index()].next));
                self.blocks[block.index()].last = in_front.take_while(|&other| other != new).last().unwrap_or(before);
                self.set_op(value, self.op(new));
                self.set_type(value, self.type_of(new));
                self.take_operands(value, new);
                self.link_last(block, value);
                self.replace(new, value);
            }
            Edit::Replace(new) => self.replace(value, new),
        }
        let last = self.blocks[block.index()].last;
        if rest != Value::NONE {
            self.insts[last.index()].next = rest;
            self.blocks[block.index()].last = old_last;
        }
        self.origin = NO_ORIGIN;
        Ok((last, outcome))
    }

    /// Says that uses of `old`, which is in no list, are to take `new`. See [`apply_replacements`](Self::apply_replacements).
    pub(crate) fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert_ne!(old, new);
        let inst = &mut self.insts[old.index()];
        (inst.next, inst.annotations) = (REPLACED, new);
    }

    /// What stands for `value` after the replacements so far.
    #[inline]
    pub(crate) fn resolve(&mut self, value: Value) -> Value {
        let replacement = |module: &Self, value: Value| {
            let inst = &module.insts[value.index()];
            (inst.next == REPLACED).then_some(inst.annotations)
        };
        let mut end = value;
        while let Some(next) = replacement(self, end) {
            end = next;
        }
        // Shorten the chain, so that long ones stay linear.
        let mut link = value;
        while let Some(next) = replacement(self, link) {
            self.insts[link.index()].annotations = end;
            link = next;
        }
        end
    }

    fn resolve_operands(&mut self, value: Value) {
        let inst = &self.insts[value.index()];
        self.resolve_range(inst.start as usize..inst.start as usize + usize::from(inst.operand_count));
    }

    /// Carries out the replacements in every operand from position `first` of the pool on.
    pub(crate) fn apply_replacements(&mut self, first: usize) {
        self.resolve_range(first..self.pool.len());
    }

    #[inline]
    fn resolve_range(&mut self, range: core::ops::Range<usize>) {
        for position in range {
            if let Operand::Value(value) = self.pool[position]
                && self.insts.get(value.index()).is_some_and(|inst| inst.next == REPLACED)
            {
                self.pool[position] = Operand::Value(self.resolve(value));
            }
        }
    }

    /// A copy of an instruction that belongs nowhere and has no annotations.
    pub(crate) fn duplicate(&mut self, value: Value) -> Value {
        self.add(self.op(value), self.type_of(value), Tail(value, 0))
    }

    /// Changes which instruction a value is. It must not be interned.
    #[inline]
    pub(crate) fn set_op(&mut self, value: Value, op: Op) {
        self.insts[value.index()].op = op;
        self.mark_used(op);
    }

    /// Changes the type of a value. It must not be interned.
    #[inline]
    pub(crate) fn set_type(&mut self, value: Value, ty: Type) {
        self.insts[value.index()].ty = ty;
    }

    /// The operands of a value, to change in place. It must not be interned.
    #[inline]
    pub(crate) fn operands_mut(&mut self, value: Value) -> &mut [Operand] {
        let inst = &self.insts[value.index()];
        &mut self.pool[inst.start as usize..][..inst.operand_count.into()]
    }

    /// Gives a value new operands. It must not be interned.
    #[inline]
    pub(crate) fn set_operands(&mut self, value: Value, operands: impl Operands) {
        let start = self.pool.len();
        operands.push(self);
        let operand_count = self.count_pushed(self.op(value), start);
        let inst = &mut self.insts[value.index()];
        (inst.start, inst.operand_count) = (start as u32, operand_count);
    }

    /// Moves the operands of `donor`, which is then of no use, to `value`.
    pub(super) fn take_operands(&mut self, value: Value, donor: Value) {
        let (donor, inst) = (self.insts[donor.index()], &mut self.insts[value.index()]);
        (inst.start, inst.operand_count) = (donor.start, donor.operand_count);
    }

    /// Puts an instruction that belongs nowhere yet right after `before`, which is in `block` or is its declaration.
    #[inline]
    pub(crate) fn insert_after(&mut self, block: Block, before: Value, value: Value) {
        self.insts[value.index()].next = core::mem::replace(&mut self.insts[before.index()].next, value);
        if self.blocks[block.index()].last == before {
            self.blocks[block.index()].last = value;
        }
    }

    /// Drops the instructions of a block after `before`, which is in it or is its declaration. Gives the first of them,
    /// which is still linked to the rest.
    pub(crate) fn truncate_after(&mut self, block: Block, before: Value) -> Option<Value> {
        self.blocks[block.index()].last = before;
        core::mem::replace(&mut self.insts[before.index()].next, Value::NONE).some()
    }

    /// The instruction after this one in its block. Unlike an iterator, it lets the caller change the module as it goes.
    #[inline]
    pub(crate) fn next(&self, value: Value) -> Option<Value> {
        self.insts[value.index()].next.some()
    }

    /// Whether a block has the same terminator and merge in a copy of this module.
    #[inline]
    pub(crate) fn ends_as_in(&self, copy: &Self, block: Block) -> bool {
        let (ours, theirs) = (&self.blocks[block.index()], &copy.blocks[block.index()]);
        let is_same = |value: Value| {
            let (ours, theirs) = (self.operands(value), copy.operands(value));
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| ours.block() == theirs.block())
        };
        (ours.last, ours.merge) == (theirs.last, theirs.merge)
            && self.op(ours.last) == copy.op(ours.last)
            && is_same(ours.last)
            && ours.merge.some().is_none_or(is_same)
    }

    pub(crate) fn blocks_mut(&mut self, function: Function) -> &mut Vec<Block> {
        &mut self.functions[function.index()].blocks
    }

    pub(crate) fn parameters_mut(&mut self, function: Function) -> &mut Vec<Value> {
        &mut self.functions[function.index()].parameters
    }

    pub(crate) fn locals_mut(&mut self, function: Function) -> &mut Vec<Value> {
        &mut self.functions[function.index()].locals
    }

    pub(crate) fn globals_mut(&mut self) -> &mut Vec<Value> {
        &mut self.globals
    }

    pub(crate) fn entry_points_mut(&mut self) -> &mut Vec<EntryPoint> {
        &mut self.entry_points
    }
}

/// The operands of an existing instruction from a position on, as operands of a new one: `(base, zero, Tail(old, 1))`.
pub(crate) struct Tail(pub Value, pub usize);

impl Operands for Tail {
    #[inline]
    fn push(&self, module: &mut Module) {
        let inst = module.insts[self.0.index()];
        let end = inst.start as usize + usize::from(inst.operand_count);
        module.pool.extend_from_within((inst.start as usize + self.1).min(end)..end);
    }
}
