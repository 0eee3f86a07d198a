//! Random control-flow graphs.

use fastrand::Rng;

/// How a block ends. Block 0 is the entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// None returns, one jumps, and two branch, unless it is a switch. The first is a switch's default.
    pub targets: Vec<usize>,
    pub is_switch: bool,
    /// It ends in `Unreachable`, not a return.
    pub is_trap: bool,
    /// A merge block, and for a loop its continue target.
    pub merge: Option<(usize, Option<usize>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Edges lead anywhere, so most are irreducible.
    Tangle,
    /// Edges lead forward, or back to a dominator.
    Reducible,
    /// Made of statements, with all their merges.
    Source,
    /// The same, with no merges.
    BareSource,
    /// The same, with some merges, a few of them wrong, and a few `goto`s.
    DamagedSource,
    /// Another shape inside so many loops that some of it is flattened.
    Deep,
}

pub fn graph(random: &mut Rng, shape: Shape, size: usize) -> Vec<Node> {
    match shape {
        Shape::Tangle => tangle(random, size),
        Shape::Reducible => reducible(random, size),
        Shape::Source => source(random, size),
        Shape::BareSource => source(random, size).into_iter().map(|node| Node { merge: None, ..node }).collect(),
        Shape::DamagedSource => damaged(random, size),
        Shape::Deep => deep(random, size),
    }
}

fn ending(random: &mut Rng, mut target: impl FnMut(&mut Rng) -> usize) -> Node {
    let count = [0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 5][random.usize(..14)];
    let targets = (0..count).map(|_| target(random)).collect();
    Node { targets, is_switch: count > 2 || count > 0 && random.u8(..16) == 0, is_trap: random.bool(), merge: None }
}

/// Each block but the last has an edge to one of the next few, so that most are reachable and can return.
fn chain(random: &mut Rng, size: usize, target: impl Fn(&mut Rng, usize) -> usize) -> Vec<Node> {
    let node = |index: usize| {
        let mut node = ending(random, |random| target(random, index));
        if let Some(last) = node.targets.len().checked_sub(1).filter(|_| random.u8(..8) != 0) {
            node.targets[random.usize(..=last)] = size.min(index + [1, 1, 1, 2][random.usize(..4)]);
        }
        node
    };
    (0..size).map(node).chain([Node::default()]).collect()
}

fn tangle(random: &mut Rng, size: usize) -> Vec<Node> {
    let reach = random.usize(2..=size + 1);
    chain(random, size, |random, index| random.usize(index.saturating_sub(reach)..=size.min(index + reach)))
}

fn reducible(random: &mut Rng, size: usize) -> Vec<Node> {
    let reach = random.usize(2..=size + 1);
    let mut nodes = chain(random, size, |random, index| random.usize(index + 1..=size.min(index + reach)));
    let dominators = dominators(&nodes);
    for (node, above) in nodes.iter_mut().zip(dominators) {
        if !node.targets.is_empty() && random.u8(..4) == 0 {
            node.targets.extend(random.choice(above));
            node.is_switch |= node.targets.len() > 2;
        }
    }
    nodes
}

fn damaged(random: &mut Rng, size: usize) -> Vec<Node> {
    let mut nodes = source(random, size);
    let (count, lost) = (nodes.len(), random.u8(..8));
    for node in &mut nodes {
        node.merge = node.merge.filter(|_| random.u8(..8) >= lost);
    }
    for _ in 0..random.u8(..4) {
        let (node, [one, other]) = (&mut nodes[random.usize(..count)], [(); 2].map(|()| random.usize(..count)));
        match random.choice(0..node.targets.len()).filter(|_| random.bool()) {
            Some(position) => node.targets[position] = one,
            None => node.merge = Some((one, random.bool().then_some(other))),
        }
    }
    nodes
}

fn deep(random: &mut Rng, size: usize) -> Vec<Node> {
    let (depth, shape) =
        (random.usize(50..66), [Shape::Tangle, Shape::Reducible, Shape::DamagedSource][random.usize(..3)]);
    let core = graph(random, shape, size);
    let first_latch = depth + core.len();
    let to = |targets| Node { targets, ..Node::default() };
    let mut nodes: Vec<_> = (0..depth).map(|header| to(vec![header + 1])).collect();
    nodes.extend(core.into_iter().map(|node| match node.targets.is_empty() {
        true => to(vec![first_latch + random.usize(..3)]),
        false => Node {
            targets: node.targets.iter().map(|target| target + depth).collect(),
            merge: node.merge.map(|(exit, next)| (exit + depth, next.map(|next| next + depth))),
            ..node
        },
    }));
    nodes.extend((0..depth).map(|level| to(vec![depth - 1 - level, first_latch + level + 1])));
    nodes.push(Node::default());
    nodes
}

/// Writes statements as a C compiler's front end would.
struct Source<'a> {
    random: &'a mut Rng,
    nodes: Vec<Node>,
    size: usize,
}

/// Where `break` and `continue` go.
#[derive(Clone, Copy, Default)]
struct Ways {
    exit: Option<usize>,
    next: Option<usize>,
}

fn source(random: &mut Rng, size: usize) -> Vec<Node> {
    let mut source = Source { random, nodes: vec![Node::default()], size };
    let mut block = 0;
    while source.nodes.len() < size {
        block = source.statement(block, Ways::default());
    }
    source.nodes
}

impl Source<'_> {
    fn blocks<const N: usize>(&mut self) -> [usize; N] {
        [(); N].map(|()| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    fn end(&mut self, block: usize, targets: &[usize], merge: Option<(usize, Option<usize>)>) {
        self.nodes[block] = Node { targets: targets.into(), merge, ..Node::default() };
    }

    /// Some statements from `block` on, and then `after`, a break, a continue or a return.
    fn body(&mut self, mut block: usize, after: usize, ways: Ways) {
        while self.nodes.len() < self.size && self.random.u8(..5) < 2 {
            block = self.statement(block, ways);
        }
        let target = match self.random.u8(..12) {
            0 => None,
            1 | 2 => ways.exit.or(Some(after)),
            3 => ways.next.or(Some(after)),
            _ => Some(after),
        };
        self.end(block, target.as_slice(), None);
    }

    /// Gives the block after the statement.
    fn statement(&mut self, block: usize, ways: Ways) -> usize {
        let [first, exit] = self.blocks();
        match self.random.u8(..8) {
            0..=3 => {
                let [second] = if self.random.bool() { self.blocks() } else { [exit] };
                self.end(block, &[first, second], Some((exit, None)));
                [first, second].into_iter().filter(|&arm| arm != exit).for_each(|arm| self.body(arm, exit, ways));
            }
            4..=6 => {
                let ([body, next], test) = (self.blocks(), self.random.u8(..3));
                self.end(block, &[first], None);
                self.end(first, &[body, exit][..1 + usize::from(test == 0)], Some((exit, Some(next))));
                self.body(body, next, Ways { exit: Some(exit), next: Some(next) });
                self.end(next, &[first, exit][..1 + usize::from(test == 1)], None);
            }
            _ => self.switch(block, first, exit, ways),
        }
        exit
    }

    fn switch(&mut self, block: usize, first: usize, exit: usize, ways: Ways) {
        let mut cases = vec![first];
        (0..self.random.u8(..4)).for_each(|_| cases.extend(self.blocks::<1>()));
        for (position, &case) in cases.iter().enumerate() {
            let after = cases.get(position + 1).filter(|_| self.random.u8(..3) == 0).unwrap_or(&exit);
            self.body(case, *after, Ways { exit: Some(exit), ..ways });
        }
        let default = if self.random.bool() { cases.remove(self.random.usize(..cases.len())) } else { exit };
        cases.insert(0, default);
        self.nodes[block] = Node { targets: cases, is_switch: true, is_trap: false, merge: Some((exit, None)) };
    }
}

fn reachable(nodes: &[Node], without: Option<usize>) -> Vec<bool> {
    let (mut seen, mut waiting) = (vec![false; nodes.len()], vec![0]);
    while let Some(index) = waiting.pop() {
        if Some(index) != without && !std::mem::replace(&mut seen[index], true) {
            waiting.extend(&nodes[index].targets);
        }
    }
    seen
}

/// The dominators of each block, itself included, straight from their definition. An unreachable block has none.
pub fn dominators(nodes: &[Node]) -> Vec<Vec<usize>> {
    let (all, mut dominators) = (reachable(nodes, None), vec![Vec::new(); nodes.len()]);
    for above in 0..nodes.len() {
        let still = reachable(nodes, Some(above));
        (0..nodes.len()).filter(|&below| all[below] && !still[below]).for_each(|below| dominators[below].push(above));
    }
    dominators
}

/// Whether some cycle is left once the back edges are gone.
pub fn is_irreducible(nodes: &[Node]) -> bool {
    let dominators = dominators(nodes);
    let mut left: Vec<_> = (0..nodes.len()).filter(|&index| !dominators[index].is_empty()).collect();
    let is_end = |left: &[usize], from: usize| {
        nodes[from].targets.iter().all(|to| dominators[from].contains(to) || !left.contains(to))
    };
    while let Some(position) = left.iter().rposition(|&from| is_end(&left, from)) {
        left.remove(position);
    }
    !left.is_empty()
}

/// How many edges each block is from a return, if it can reach one.
pub fn distances(nodes: &[Node]) -> Vec<Option<usize>> {
    let mut distances: Vec<_> =
        nodes.iter().map(|node| (node.targets.is_empty() && !node.is_trap).then_some(0)).collect();
    for distance in 0.. {
        let is_next = |&from: &usize| {
            distances[from].is_none() && nodes[from].targets.iter().any(|&to| distances[to] == Some(distance))
        };
        let found: Vec<_> = (0..nodes.len()).filter(is_next).collect();
        if found.is_empty() {
            break;
        }
        found.into_iter().for_each(|from| distances[from] = Some(distance + 1));
    }
    distances
}
