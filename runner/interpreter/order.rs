//! An order of blocks in which a subgroup reconverges as early as it can, if those who are furthest back go first.
//!
//! Each block follows those that can reach it without a back edge, and the blocks of a loop stay together. Back edges
//! lead to a stop at the end of their loop, so that no invocation starts the next iteration alone.

use spirvgen::ir::Cfg;
use spirvgen::spirv::Op;
use spirvgen::{Block, Function, Module};

#[derive(Clone, Copy)]
pub(super) enum Stretch {
    Block(Block),
    /// The end of the loop with this header.
    LoopEnd(Block),
}

pub(super) fn converging(module: &Module, function: Function) -> Vec<Stretch> {
    let cfg = Cfg::of(module, function);
    let blocks = cfg.order();
    // Numbers are in reverse postorder, so an inner loop comes later and takes its blocks from the outer one.
    let mut enclosing = vec![None; blocks.len()];
    let mut is_header = vec![false; blocks.len()];
    for header in 0..blocks.len() as u32 {
        let Some(members) = members(module, &cfg, header) else { continue };
        is_header[header as usize] = true;
        members.into_iter().for_each(|member| enclosing[member as usize] = Some(header));
    }
    let mut inside = vec![Vec::new(); blocks.len()];
    let mut waiting = Vec::new();
    for number in (0..blocks.len()).rev() {
        enclosing[number].map_or(&mut waiting, |header| &mut inside[header as usize]).push((number, false));
    }
    let mut order = Vec::new();
    while let Some((number, is_end)) = waiting.pop() {
        order.push(if is_end { Stretch::LoopEnd(blocks[number]) } else { Stretch::Block(blocks[number]) });
        if is_header[number] && !is_end {
            waiting.push((number, true));
            waiting.append(&mut inside[number]);
        }
    }
    order
}

/// The other blocks of the loop that `header` starts, if it starts one. With a `LoopMerge`, those that leave the loop
/// before its merge are among them.
fn members(module: &Module, cfg: &Cfg, header: u32) -> Option<Vec<u32>> {
    cfg.predecessors(header).iter().find(|&&latch| cfg.dominates(header, latch))?;
    let merge = module.merge(cfg.order()[header as usize]).filter(|&merge| module.op(merge) == Op::LoopMerge);
    let exit = merge.and_then(|merge| cfg.number(module.operands(merge).first()?.block()?));
    let neighbours = |block| if merge.is_some() { cfg.successors(block) } else { cfg.predecessors(block) };
    let mut seen = std::collections::HashSet::from([header]);
    let (mut found, mut next) = (vec![header], 0);
    while let Some(&block) = found.get(next) {
        let is_inside = |&other: &u32| Some(other) != exit && cfg.dominates(header, other) && seen.insert(other);
        found.extend(neighbours(block).iter().copied().filter(is_inside));
        next += 1;
    }
    Some(found.split_off(1))
}
