//! A random program, as data that stays a valid program whatever is taken from it.

use fastrand::Rng;

use super::graph::{Node, Shape, graph};

/// The first function is the one that is run. Each may call those after it.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub seed: u64,
    pub shape: Shape,
    pub functions: Vec<Function>,
    /// Whether its pointers are `Generic`, and are chosen between and passed to calls.
    pub is_generic: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub nodes: Vec<Node>,
    /// What each block does.
    pub steps: Vec<Vec<Step>>,
}

/// An action, whose operands are picked by these numbers from whatever the block's dominators define.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step(pub Action, pub [usize; 3]);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Phi,
    PointerPhi,
    Compute,
    /// Makes a value part of the result.
    Observe,
    Address,
    Choose,
    Load,
    Store,
    Call,
}

const ACTIONS: &[(Action, usize)] = &[
    (Action::Phi, 5),
    (Action::PointerPhi, 1),
    (Action::Compute, 4),
    (Action::Observe, 6),
    (Action::Address, 3),
    (Action::Choose, 1),
    (Action::Load, 2),
    (Action::Store, 2),
    (Action::Call, 1),
];

const SHAPES: &[(Shape, usize)] = &[
    (Shape::Tangle, 24),
    (Shape::Reducible, 14),
    (Shape::Source, 3),
    (Shape::BareSource, 8),
    (Shape::DamagedSource, 14),
    (Shape::Deep, 1),
];

fn weighted<T: Copy>(random: &mut Rng, table: &[(T, usize)]) -> T {
    let all: Vec<_> = table.iter().flat_map(|&(item, weight)| std::iter::repeat_n(item, weight)).collect();
    all[random.usize(..all.len())]
}

impl Program {
    pub fn new(seed: u64) -> Self {
        Self::shaped(seed, weighted(&mut Rng::with_seed(!seed), SHAPES))
    }

    pub fn shaped(seed: u64, shape: Shape) -> Self {
        let random = &mut Rng::with_seed(seed);
        let functions = (0..[1, 1, 2, 3][random.usize(..4)]).map(|index| {
            let size = random.usize(2..if index == 0 { 40 } else { 8 });
            let nodes = graph(random, if index > 0 && shape == Shape::Deep { Shape::Tangle } else { shape }, size);
            let step = |random: &mut Rng| Step(weighted(random, ACTIONS), [(); 3].map(|()| random.u16(..).into()));
            let steps = nodes.iter().map(|_| (0..random.u8(..5)).map(|_| step(random)).collect()).collect();
            Function { nodes, steps }
        });
        Self { seed, shape, functions: functions.collect(), is_generic: random.bool() }
    }
}
