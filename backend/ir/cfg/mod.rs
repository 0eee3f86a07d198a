//! A function's control-flow graph: its reachable blocks, their edges, and who dominates whom.

mod dominators;

use alloc::vec::Vec;

use super::{Block, Function, Module};

const UNSEEN: u32 = u32::MAX;

/// The reachable blocks of one function, each numbered by its place in reverse postorder: the entry is 0, and an edge
/// goes to a number that is no higher only where it closes a cycle. Merge instructions make no edges.
///
/// One `Cfg` can be computed again and again, and keeps its buffers. Nothing in it recurses.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    order: Vec<Block>,
    /// By [`Block::index`].
    numbers: Vec<u32>,
    successors: Edges,
    predecessors: Edges,
    tree: Vec<TreeNode>,
    /// By preorder of the depth-first search.
    visits: Vec<Visit>,
    /// The preorder of each number.
    preorders: Vec<u32>,
    /// The edges that go to a number that is no higher, as (from, to).
    retreating: Vec<(u32, u32)>,
    general: dominators::Dominators,
    /// The targets of each block in preorder, as often as they are named.
    targets: Vec<Block>,
}

/// The lists of all blocks, end to end.
#[derive(Clone, Debug, Default)]
struct Edges {
    starts: Vec<u32>,
    all: Vec<u32>,
}

/// A block's place in the dominator tree. Those that it dominates have the `size` positions from `position` on.
#[derive(Clone, Copy, Debug, Default)]
struct TreeNode {
    parent: u32,
    position: u32,
    size: u32,
}

/// A block, in the order of the depth-first search.
#[derive(Clone, Copy, Debug)]
struct Visit {
    block: Block,
    /// The preorder of the block that it was found from.
    parent: u32,
    /// Its part of `targets`, of which those before `waiting` are still to be looked at.
    first: u32,
    waiting: u32,
    end: u32,
}

impl Edges {
    #[inline]
    fn of(&self, number: u32) -> &[u32] {
        &self.all[self.starts[number as usize] as usize..self.starts[number as usize + 1] as usize]
    }
}

impl Cfg {
    /// The graph of a function.
    pub fn of(module: &Module, function: Function) -> Self {
        let mut cfg = Self::default();
        cfg.compute(module, function);
        cfg
    }

    /// Becomes the graph of a function.
    pub fn compute(&mut self, module: &Module, function: Function) {
        self.compute_over(module, function, false);
    }

    /// Becomes the graph in which a header also has an edge to its continue target and to its merge block. SPIR-V's
    /// structural dominance is that of this graph.
    pub(crate) fn compute_with_merges(&mut self, module: &Module, function: Function) {
        self.compute_over(module, function, true);
    }

    fn compute_over(&mut self, module: &Module, function: Function, with_merges: bool) {
        for block in self.order.drain(..) {
            self.numbers[block.index()] = UNSEEN;
        }
        self.numbers.resize(self.numbers.len().max(module.block_count()), UNSEEN);
        if let Some(&entry) = module.blocks(function).first() {
            self.search_from(module, entry, with_merges);
            self.collect_edges();
            if !self.try_sweep() {
                self.find_dominators();
                self.tree.iter_mut().for_each(|node| (node.position, node.size) = (0, 1));
                self.place_in_tree();
            }
        }
    }

    /// The reachable blocks, by number.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The number of a block, if it is reachable.
    #[inline]
    pub fn number(&self, block: Block) -> Option<u32> {
        self.numbers.get(block.index()).copied().filter(|&number| number != UNSEEN)
    }

    /// The blocks that this one branches to, each once, in the terminator's order.
    #[inline]
    pub fn successors(&self, number: u32) -> &[u32] {
        self.successors.of(number)
    }

    /// The reachable blocks that branch to this one, each once, by number.
    #[inline]
    pub fn predecessors(&self, number: u32) -> &[u32] {
        self.predecessors.of(number)
    }

    /// The nearest other block that every path to this one passes through. The entry gives itself.
    #[inline]
    pub fn immediate_dominator(&self, number: u32) -> u32 {
        self.tree[number as usize].parent
    }

    /// Whether every path to `below` passes through `above`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let above = &self.tree[above as usize];
        self.tree[below as usize].position.wrapping_sub(above.position) < above.size
    }

    /// How many blocks this one dominates, itself included.
    #[inline]
    pub(crate) fn weight(&self, number: u32) -> u32 {
        self.tree[number as usize].size
    }

    /// A block's place in a preorder of the dominator tree.
    #[inline]
    pub(crate) fn tree_position(&self, number: u32) -> u32 {
        self.tree[number as usize].position
    }

    /// Whether every cycle has one entry, which dominates the rest of it.
    pub(crate) fn is_reducible(&self) -> bool {
        self.retreating.iter().all(|&(from, to)| self.dominates(to, from))
    }

    /// Takes successors last to first, so that reverse postorder has them first to last.
    fn search_from(&mut self, module: &Module, entry: Block, with_merges: bool) {
        let Self { order, numbers, visits, preorders, targets, .. } = self;
        targets.clear();
        visits.clear();
        preorders.clear();
        let (mut block, mut own) = (entry, UNSEEN);
        'found: loop {
            let first = targets.len() as u32;
            if module.terminator(block).is_some() {
                module.successors(block).for_each(|target| targets.push(target));
            }
            if with_merges && let Some(merge) = module.merge(block) {
                targets.extend(
                    module
                        .operands(merge)
                        .iter()
                        .rev()
                        .filter_map(|named| named.block().filter(|&named| named != block)),
                );
            }
            let (parent, end) = (core::mem::replace(&mut own, visits.len() as u32), targets.len() as u32);
            numbers[block.index()] = own;
            visits.push(Visit { block, parent, first, waiting: end, end });
            while let Some(visit) = visits.get_mut(own as usize) {
                while visit.waiting > visit.first {
                    visit.waiting -= 1;
                    block = targets[visit.waiting as usize];
                    if numbers[block.index()] == UNSEEN {
                        continue 'found;
                    }
                }
                preorders.push(core::mem::replace(&mut own, visit.parent));
            }
            break;
        }
        preorders.reverse();
        order.extend(preorders.iter().map(|&preorder| visits[preorder as usize].block));
        (0..).zip(&*order).for_each(|(number, block)| numbers[block.index()] = number);
    }

    fn collect_edges(&mut self) {
        let Self { order, numbers, successors, predecessors, tree, visits, preorders, targets, retreating, .. } = self;
        retreating.clear();
        successors.starts.clear();
        successors.all.clear();
        predecessors.starts.clear();
        predecessors.starts.resize(order.len() + 2, 0);
        // Until the tree is built, `parent` says which block last had an edge here.
        tree.clear();
        tree.resize(order.len(), TreeNode { parent: UNSEEN, position: 0, size: 1 });
        for (number, &preorder) in (0..).zip(&*preorders) {
            successors.starts.push(successors.all.len() as u32);
            let Visit { first, end, .. } = visits[preorder as usize];
            for target in &targets[first as usize..end as usize] {
                let target = numbers[target.index()];
                if core::mem::replace(&mut tree[target as usize].parent, number) != number {
                    successors.all.push(target);
                    predecessors.starts[target as usize + 2] += 1;
                    if target <= number {
                        retreating.push((number, target));
                    }
                }
            }
        }
        successors.starts.push(successors.all.len() as u32);

        // A counting sort, whose cursors stand one place late and so end up as the starts.
        for index in 2..predecessors.starts.len() {
            predecessors.starts[index] += predecessors.starts[index - 1];
        }
        predecessors.all.resize(successors.all.len(), 0);
        for number in 0..order.len() as u32 {
            for &target in successors.of(number) {
                let cursor = &mut predecessors.starts[target as usize + 1];
                predecessors.all[*cursor as usize] = number;
                *cursor += 1;
            }
        }
    }

    /// Finds the dominators as if every cycle had one entry, in one sweep over the forward edges. Says no if some cycle
    /// has more, or if the walks up the tree are taking more than linear time.
    fn try_sweep(&mut self) -> bool {
        let Self { tree, predecessors, .. } = self;
        let mut budget = 8 * predecessors.all.len();
        tree[0].parent = 0;
        for number in 1..tree.len() as u32 {
            let mut forward = predecessors.of(number).iter().rev().skip_while(|&&from| from >= number);
            let mut parent = forward.next().copied().unwrap_or_default();
            for &(mut other) in forward {
                while other != parent {
                    let Some(left) = budget.checked_sub(1) else { return false };
                    (parent, other, budget) = (parent.min(other), tree[parent.max(other) as usize].parent, left);
                }
            }
            tree[number as usize].parent = parent;
        }
        self.place_in_tree();
        self.is_reducible()
    }

    /// A dominator has a lower number than all that it dominates, so two plain sweeps stand in for a walk of the tree.
    fn place_in_tree(&mut self) {
        for number in (1..self.tree.len()).rev() {
            let TreeNode { parent, size, .. } = self.tree[number];
            self.tree[number].position = self.tree[parent as usize].size;
            self.tree[parent as usize].size += size;
        }
        for number in 1..self.tree.len() {
            self.tree[number].position += self.tree[self.tree[number].parent as usize].position;
        }
    }
}
