//! The nesting and the reading order of a function's blocks, as `spirv-dis` works them out from merge instructions.

use alloc::vec::Vec;

use crate::binary::{Id, Instruction, Operand};
use crate::hash::HashMap;
use crate::spirv::Op;

/// Blocks are indented no further than this: twice SPIR-V's limit on nesting, since each construct takes two levels.
const DEEPEST_LEVEL: usize = 2046;

pub(super) struct Block<'a, 'words> {
    /// From its label on.
    pub instructions: &'a [Instruction<'words>],
    /// It has none if it is unreachable.
    pub level: Option<usize>,
    /// Counts up as the walk leaves blocks, so reverse postorder is from the highest down.
    finished: usize,
    is_visited: bool,
}

/// The blocks of a function's body, which starts with a label. With `reorders`, they are in reverse postorder, with
/// the unreachable ones last.
pub(super) fn arrange<'a, 'words>(body: &'a [Instruction<'words>], reorders: bool) -> Vec<Block<'a, 'words>> {
    let block = |instructions| Block { instructions, level: None, finished: 0, is_visited: false };
    let mut blocks: Vec<Block> = body.chunk_by(|_, next| next.op != Op::Label).map(block).collect();
    let labels = blocks.iter().enumerate().map(|(index, block)| (block.instructions[0].result, index));
    let indices: HashMap<Option<Id>, usize> = labels.collect();

    let (mut stack, mut successors, mut finished) = (Vec::new(), Vec::new(), 0);
    if let Some(entry) = blocks.first_mut() {
        entry.level = Some(0);
        stack.push((0, false));
    }
    while let Some((index, is_leaving)) = stack.pop() {
        let block = &mut blocks[index];
        if is_leaving {
            finished += 1;
            block.finished = finished;
        } else if !core::mem::replace(&mut block.is_visited, true) {
            let level = block.level.unwrap_or_default();
            list_successors(block.instructions, &mut successors);
            stack.push((index, true));
            let start = stack.len();
            for (label, deeper) in successors.drain(..).rev() {
                if let Some(&successor) = indices.get(&Some(label)) {
                    blocks[successor].level.get_or_insert(DEEPEST_LEVEL.min(level + deeper));
                    stack.push((successor, false));
                }
            }
            stack[start..].reverse();
        }
    }
    if reorders {
        blocks.sort_by_key(|block| core::cmp::Reverse(block.finished));
    }
    blocks
}

/// The labels that a block leads to, in reading order, each with how many levels deeper it stands.
fn list_successors(block: &[Instruction], out: &mut Vec<(Id, usize)>) {
    let Some((terminator, before)) = block.split_last() else { return };
    let (merge, continuing) = match before.last().map(|header| (header.op, header.operands)) {
        Some((Op::LoopMerge, &[merge, continuing, ..])) => (Some(Id(merge)), Some(Id(continuing))),
        Some((Op::SelectionMerge, &[merge, ..])) => (Some(Id(merge)), None),
        _ => (None, None),
    };
    let (other_ids, deeper) = match terminator.op {
        Op::Branch => (0, if merge.is_some() { 2 } else { 0 }),
        Op::BranchConditional | Op::Switch => (1, 2),
        _ => (usize::MAX, 0),
    };
    // Operands that do not fit are reported when the terminator is printed.
    _ = terminator.visit(|operand| {
        if let Operand::Id(label) = operand {
            out.push((label, deeper));
        }
    });
    out.drain(..other_ids.min(out.len()));
    out.extend(continuing.map(|label| (label, 1)));
    out.extend(merge.map(|label| (label, 0)));
}
