//! A function's control-flow graph: its reachable blocks, their edges, and who dominates whom.

use alloc::vec::Vec;

use super::{Block, Function, Module, Value};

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
    search: Vec<SearchNode>,
    /// The preorder of each number.
    preorders: Vec<u32>,
    stack: Vec<(u32, u32)>,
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

/// The working state of Lengauer and Tarjan's algorithm. Every field from `parent` on is a preorder.
#[derive(Clone, Copy, Debug)]
struct SearchNode {
    block: Block,
    number: u32,
    first_target: u32,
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
            self.find_dominators();
            self.place_in_tree();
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

    /// Takes successors last to first, so that reverse postorder has them first to last.
    fn search_from(&mut self, module: &Module, entry: Block, with_merges: bool) {
        self.targets.clear();
        self.search.clear();
        self.stack.clear();
        let targets = |value: Option<Value>| {
            value.map_or(&[][..], |value| module.operands(value)).iter().filter_map(|operand| operand.block())
        };
        let mut found = Some((entry, 0));
        loop {
            if let Some((block, parent)) = found.take() {
                let own = self.search.len() as u32;
                self.numbers[block.index()] = own;
                let first_target = self.targets.len() as u32;
                self.targets.extend(targets(module.terminator(block)));
                if with_merges {
                    self.targets.extend(targets(module.merge(block)).rev().filter(|&named| named != block));
                }
                self.stack.push((own, self.targets.len() as u32));
                self.search.push(SearchNode {
                    block,
                    number: 0,
                    first_target,
                    parent,
                    semidominator: own,
                    dominator: 0,
                    ancestor: UNSEEN,
                    best: own,
                    first_waiting: UNSEEN,
                    next_waiting: UNSEEN,
                });
            }
            let Some((own, left)) = self.stack.last_mut() else { break };
            let SearchNode { block, first_target, .. } = self.search[*own as usize];
            let waiting = &self.targets[first_target as usize..*left as usize];
            match waiting.iter().rposition(|target| self.numbers[target.index()] == UNSEEN) {
                Some(position) => (*left, found) = (first_target + position as u32, Some((waiting[position], *own))),
                None => {
                    self.stack.pop();
                    self.order.push(block);
                }
            }
        }
        self.order.reverse();
        self.preorders.clear();
        for (number, block) in (0..).zip(&self.order) {
            let preorder = core::mem::replace(&mut self.numbers[block.index()], number);
            self.search[preorder as usize].number = number;
            self.preorders.push(preorder);
        }
    }

    fn collect_edges(&mut self) {
        let Self { order, numbers, successors, predecessors, tree, search, preorders, targets, .. } = self;
        successors.starts.clear();
        successors.all.clear();
        predecessors.starts.clear();
        predecessors.starts.resize(order.len() + 2, 0);
        // Until the tree is built, `parent` says which block last had an edge here.
        tree.clear();
        tree.resize(order.len(), TreeNode { parent: UNSEEN, position: 0, size: 1 });
        for (number, &preorder) in (0..).zip(&*preorders) {
            successors.starts.push(successors.all.len() as u32);
            let end = search.get(preorder as usize + 1).map_or(targets.len(), |next| next.first_target as usize);
            for target in &targets[search[preorder as usize].first_target as usize..end] {
                let target = numbers[target.index()];
                if core::mem::replace(&mut tree[target as usize].parent, number) != number {
                    successors.all.push(target);
                    predecessors.starts[target as usize + 2] += 1;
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

    /// Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph" (1979), with path compression.
    /// The iterative algorithms take quadratic time on long ladders and deep nests.
    fn find_dominators(&mut self) {
        let Self { search, predecessors, preorders, stack, tree, .. } = self;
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
