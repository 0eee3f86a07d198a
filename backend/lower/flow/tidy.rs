//! The rules for blocks that hold on every target.
//!
//! - Each block follows its dominators, and nothing branches to the entry.
//! - A two-way branch has two targets, and a switch has no more cases than SPIR-V allows.
//! - On OpenCL, `Unreachable` becomes a return.
//! - Unreachable blocks are gone. In a shader, one that a merge names stays as a stub: a merge block holds only
//!   `Unreachable`, and a continue target only a branch to its header, whose phis take their own value from it.

use alloc::vec::Vec;

use super::surgery::{Merge, each_phi, end_of, equal_targets, fold_equal_targets, new_block, set_end};
use crate::Api;
use crate::ir::{Block, Cfg, Function, Item, Module, Operand, Operands, Tail, Type, Value};
use crate::limits::{MAX_NESTING, MAX_SWITCH_CASES};
use crate::lower::Environment;
use crate::sort::Heapsort;
use crate::spirv::Op;

#[derive(Debug, Default)]
pub(super) struct Tidier {
    marks: Marks,
    operands: Vec<Operand>,
}

/// A set of blocks that is emptied in constant time.
#[derive(Debug, Default)]
struct Marks {
    stamps: Vec<u64>,
    current: u64,
}

impl Marks {
    #[inline]
    fn clear(&mut self, module: &Module) {
        self.current += 1;
        self.stamps.resize(self.stamps.len().max(module.block_count()), 0);
    }

    #[inline]
    fn contains(&self, block: Block) -> bool {
        self.stamps.get(block.index()) == Some(&self.current)
    }

    /// Whether the block is new to the set.
    #[inline]
    fn insert(&mut self, block: Block) -> bool {
        core::mem::replace(&mut self.stamps[block.index()], self.current) != self.current
    }
}

impl Tidier {
    /// Whether [`run`](Self::run) can be left out.
    pub fn is_tidy(&mut self, module: &Module, target: &Environment, function: Function, cfg: &Cfg) -> bool {
        if !cfg.predecessors(0).is_empty() || !self.is_in_order(module, function, cfg) {
            return false;
        }
        self.marks.clear(module);
        let mut stubs = 0;
        for (number, &block) in (0..).zip(cfg.order()) {
            let (terminator, edges) = (end_of(module, block), cfg.predecessors(number).len());
            if equal_targets(module, terminator).is_some()
                || cut_of(module, terminator).is_some()
                || is_unwanted_trap(module, target, terminator)
                || module.phis(block).any(|phi| module.operands(phi).len() != 2 * edges)
            {
                return false;
            }
            match Merge::of(module, block) {
                None => {}
                Some(merge) if target.is_kernel && !self.suits_kernel(module, cfg, block, merge) => return false,
                Some(Merge { next: Some(next), .. }) if cfg.number(next).is_none() => return false,
                Some(Merge { exit, .. }) if cfg.number(exit).is_none() => {
                    let is_bare = module.instructions(exit).all(|value| module.op(value) == Op::Unreachable);
                    if !is_bare || module.merge(exit).is_some() || !self.marks.insert(exit) {
                        return false;
                    }
                    stubs += 1;
                }
                Some(_) => {}
            }
        }
        cfg.order().len() + stubs == module.blocks(function).len()
            && !(target.is_kernel && self.nests_too_deeply(module, function))
    }

    /// Tidies a function, and leaves `cfg` as its graph.
    pub fn run(&mut self, module: &mut Module, target: &Environment, function: Function, cfg: &mut Cfg) {
        cfg.compute(module, function);
        let block_count = module.block_count();
        if !cfg.predecessors(0).is_empty() {
            new_block(module, function, Op::Branch, cfg.order()[0]);
            module.blocks_mut(function).rotate_right(1);
        }
        for &block in cfg.order() {
            fold_equal_targets(module, block);
            self.split_switch(module, function, block);
            if is_unwanted_trap(module, target, end_of(module, block)) {
                let result =
                    Some(module.return_type(function)).filter(|&ty| ty != Type::VOID).map(|ty| module.undef(ty));
                set_end(module, block, if result.is_some() { Op::ReturnValue } else { Op::Return }, result);
            }
        }
        if module.block_count() != block_count {
            cfg.compute(module, function);
        }

        let is_in_order = self.is_in_order(module, function, cfg);
        self.marks.clear(module);
        for &block in cfg.order() {
            self.drop_dead_operands(module, cfg, block);
            match Merge::of(module, block) {
                Some(merge) if !target.is_kernel => self.make_stubs(module, function, cfg, block, merge),
                Some(merge) if !self.suits_kernel(module, cfg, block, merge) => module.set_merge(block, None),
                _ => {}
            }
        }
        let blocks = module.blocks_mut(function);
        blocks.retain(|&block| cfg.number(block).is_some() || self.marks.contains(block));
        if !is_in_order {
            blocks.retain(|&block| cfg.number(block).is_none());
            blocks.extend_from_slice(cfg.order());
            blocks.rotate_right(cfg.order().len());
        }
        if target.is_kernel && self.nests_too_deeply(module, function) {
            cfg.order().iter().for_each(|&block| module.set_merge(block, None));
        }
    }

    /// Whether too many headers are ever listed without their merge blocks so far.
    fn nests_too_deeply(&mut self, module: &Module, function: Function) -> bool {
        let (blocks, mut depth) = (module.blocks(function), 0);
        self.marks.clear(module);
        blocks.len() > MAX_NESTING as usize
            && blocks.iter().any(|&block| {
                depth -= u32::from(self.marks.contains(block));
                depth += u32::from(Merge::of(module, block).is_some_and(|merge| self.marks.insert(merge.exit)));
                depth > MAX_NESTING
            })
    }

    fn is_in_order(&mut self, module: &Module, function: Function, cfg: &Cfg) -> bool {
        if module.blocks(function) == cfg.order() {
            return true;
        }
        self.marks.clear(module);
        module.blocks(function).iter().all(|&block| {
            self.marks.insert(block);
            cfg.number(block)
                .is_none_or(|number| self.marks.contains(cfg.order()[cfg.immediate_dominator(number) as usize]))
        })
    }

    /// In a kernel a merge is only a hint, so one that is out of form is dropped.
    fn suits_kernel(&mut self, module: &Module, cfg: &Cfg, header: Block, merge: Merge) -> bool {
        merge.fits(module.op(end_of(module, header)))
            && merge.exit != header
            && merge.next != Some(merge.exit)
            && merge.next.into_iter().chain([merge.exit]).all(|block| cfg.number(block) > Some(0))
            && self.marks.insert(merge.exit)
    }

    fn drop_dead_operands(&mut self, module: &mut Module, cfg: &Cfg, block: Block) {
        each_phi(module, block, |module, phi| {
            let is_live = |pair: &&[Operand]| pair[1].block().is_some_and(|from| cfg.number(from).is_some());
            self.operands.clear();
            self.operands.extend(module.operands(phi).chunks(2).filter(is_live).flatten());
            if self.operands.len() != module.operands(phi).len() {
                module.set_operands(phi, self.operands.as_slice());
            }
        });
    }

    fn make_stubs(&mut self, module: &mut Module, function: Function, cfg: &Cfg, header: Block, merge: Merge) {
        if cfg.number(merge.exit).is_none() {
            let stub = self.make_stub(module, function, merge.exit, Op::Unreachable, ());
            module.operands_mut(merge.instruction)[0] = stub.into();
        }
        if let Some(next) = merge.next.filter(|&next| cfg.number(next).is_none()) {
            let stub = self.make_stub(module, function, next, Op::Branch, header);
            module.operands_mut(merge.instruction)[1] = stub.into();
            each_phi(module, header, |module, phi| module.set_operands(phi, (Tail(phi, 0), phi, stub)));
        }
    }

    /// Empties `block`, or makes another if that is some other stub already.
    fn make_stub(&mut self, module: &mut Module, function: Function, block: Block, op: Op, to: impl Operands) -> Block {
        if !self.marks.insert(block) {
            let other = new_block(module, function, op, to);
            self.marks.stamps.resize(self.marks.stamps.len().max(module.block_count()), 0);
            self.marks.insert(other);
            return other;
        }
        let (label, terminator) = (block.declaration(module), module.add(op, Type::VOID, to));
        module.truncate_after(block, label);
        module.insert_after(block, label, terminator);
        module.set_merge(block, None);
        block
    }

    /// Moves the cases that are too many to a second switch, which becomes the default of the first.
    fn split_switch(&mut self, module: &mut Module, function: Function, mut block: Block) {
        while let switch = end_of(module, block)
            && let Some(cut) = cut_of(module, switch)
        {
            let kept = module.operands(switch)[..cut].to_vec();
            let rest = new_block(module, function, Op::Switch, (&kept[..2], Tail(switch, cut)));
            set_end(module, block, Op::Switch, (kept[0], rest, &kept[2..]));

            let mut moved: Vec<_> = module.successors(rest).collect();
            moved.heapsort();
            moved.dedup();
            self.marks.clear(module);
            module.successors(block).for_each(|target| _ = self.marks.insert(target));
            for target in moved {
                each_phi(module, target, |module, phi| {
                    let Some(at) = module.operands(phi).iter().position(|&from| from == block.into()) else { return };
                    match self.marks.contains(target) {
                        true => module.set_operands(phi, (Tail(phi, 0), module.operands(phi)[at - 1], rest)),
                        false => module.operands_mut(phi)[at] = rest.into(),
                    }
                });
            }
            block = rest;
        }
    }
}

/// PoCL 7.1 crashes on some graphs that have an `Unreachable`, which may as well return.
#[inline]
fn is_unwanted_trap(module: &Module, target: &Environment, terminator: Value) -> bool {
    module.op(terminator) == Op::Unreachable && matches!(target.api(), Api::OpenCl(_))
}

/// If this is a switch with too many cases, the position of the first operand past the limit.
#[inline]
fn cut_of(module: &Module, terminator: Value) -> Option<usize> {
    let operands = module.operands(terminator);
    if operands.len() <= MAX_SWITCH_CASES || module.op(terminator) != Op::Switch {
        return None;
    }
    let (literal, _) = module.switch_cases(terminator).next()?;
    Some(2 + MAX_SWITCH_CASES * (literal.len() + 1)).filter(|&cut| cut < operands.len())
}
