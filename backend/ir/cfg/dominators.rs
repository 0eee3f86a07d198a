//! Dominators of any graph in nearly linear time, for those that the one sweep cannot do.

use alloc::vec::Vec;

use super::{Cfg, UNSEEN};

#[derive(Clone, Debug, Default)]
pub(super) struct Dominators {
    /// By preorder of the depth-first search.
    search: Vec<SearchNode>,
    stack: Vec<(u32, u32)>,
}

/// Every field but `number` is a preorder.
#[derive(Clone, Copy, Debug)]
struct SearchNode {
    number: u32,
    parent: u32,
    semidominator: u32,
    dominator: u32,
    /// The forest of processed nodes, and the node with the lowest semidominator on the compressed path.
    ancestor: u32,
    best: u32,
    /// The list of the nodes whose semidominator this one is.
    first_waiting: u32,
    next_waiting: u32,
}

impl Cfg {
    /// Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph" (1979), with path compression.
    pub(super) fn find_dominators(&mut self) {
        let Self { general: Dominators { search, stack }, visits, numbers, predecessors, preorders, tree, .. } = self;
        search.clear();
        search.extend((0..).zip(&*visits).map(|(own, visit)| SearchNode {
            number: numbers[visit.block.index()],
            parent: visit.parent,
            semidominator: own,
            dominator: 0,
            ancestor: UNSEEN,
            best: own,
            first_waiting: UNSEEN,
            next_waiting: UNSEEN,
        }));
        for own in (1..search.len()).rev() {
            let SearchNode { number, parent, .. } = search[own];
            let mut semidominator = parent;
            for &predecessor in predecessors.of(number) {
                let best = best_above(search, stack, preorders[predecessor as usize]);
                semidominator = semidominator.min(search[best as usize].semidominator);
            }
            let next_waiting = core::mem::replace(&mut search[semidominator as usize].first_waiting, own as u32);
            search[own] = SearchNode { semidominator, next_waiting, ancestor: parent, ..search[own] };

            let mut waiting = core::mem::replace(&mut search[parent as usize].first_waiting, UNSEEN);
            while waiting != UNSEEN {
                let best = best_above(search, stack, waiting);
                let is_lower = search[best as usize].semidominator < search[waiting as usize].semidominator;
                search[waiting as usize].dominator = if is_lower { best } else { parent };
                waiting = search[waiting as usize].next_waiting;
            }
        }
        for own in 0..search.len() {
            if search[own].dominator != search[own].semidominator {
                search[own].dominator = search[search[own].dominator as usize].dominator;
            }
            tree[search[own].number as usize].parent = search[search[own].dominator as usize].number;
        }
    }
}

/// The node with the lowest semidominator between `start` and the root of its tree in the forest, the root aside.
#[inline]
fn best_above(search: &mut [SearchNode], path: &mut Vec<(u32, u32)>, start: u32) -> u32 {
    let mut node = start;
    while let above = search[node as usize].ancestor
        && above != UNSEEN
        && search[above as usize].ancestor != UNSEEN
    {
        path.push((node, above));
        node = above;
    }
    while let Some((node, above)) = path.pop() {
        let SearchNode { best, ancestor, .. } = search[above as usize];
        if search[best as usize].semidominator < search[search[node as usize].best as usize].semidominator {
            search[node as usize].best = best;
        }
        search[node as usize].ancestor = ancestor;
    }
    search[start as usize].best
}
