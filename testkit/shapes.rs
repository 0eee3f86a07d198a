//! Very large control-flow graphs, for tests of limits and benchmarks of growth.
//!
//! Each is a kernel `main` with about `count` blocks and no merges. It takes a buffer, whose first word decides its
//! branches and is changed on the way, and it ends soon whatever that word is.

use spirvgen::Module;
use spirvgen::ir::{Block, Builder, Type, Value};

/// The name of a shape, and how to make it of so many blocks.
pub type Shape = (&'static str, fn(u32) -> Module);

/// Every shape.
pub const SHAPES: &[Shape] = &[
    ("chain of diamonds", diamonds),
    ("else-if ladder", ladder),
    ("ladder of switches", switches),
    ("loops with an early exit", early_exits),
    ("nest of loops", loop_nest),
    ("nest of branches", branch_nest),
    ("irreducible tangle", tangle),
];

struct Graph<'m> {
    code: Builder<'m>,
    word: Value,
    blocks: Vec<Block>,
}

/// A kernel that enters the first of `count + 1` blocks, and returns from the last.
fn graph(count: u32, fill: impl FnOnce(&mut Graph)) -> Module {
    let mut module = Module::new();
    let mut code = module.kernel("main", [1, 1, 1]);
    let (buffer, zero) = (code.buffer(Type::U32), code.u32(0));
    let (word, blocks) = (code.element(buffer, zero), Vec::from_iter((0..=count).map(|_| code.block())));
    code.jump(blocks[0]);
    let mut graph = Graph { code, word, blocks };
    fill(&mut graph);
    graph.enter(count);
    graph.code.ret();
    module
}

impl Graph<'_> {
    /// Starts a block, which stirs the word. Gives the word's highest bits.
    fn enter(&mut self, block: u32) -> Value {
        let code = &mut self.code;
        code.switch_to(self.blocks[block as usize]);
        let (old, [factor, term, shift]) =
            (code.load(self.word), [0x9E37_79B1, block % 64 + 1, 24].map(|n| code.u32(n)));
        let product = code.i_mul(old, factor);
        let new = code.i_add(product, term);
        code.store(self.word, new);
        code.shift_right_logical(new, shift)
    }

    fn jump(&mut self, block: u32, to: u32) {
        self.enter(block);
        self.code.jump(self.blocks[to as usize]);
    }

    /// Goes to `rarely` once in `256 / chance` times.
    fn branch(&mut self, block: u32, chance: u32, rarely: u32, mostly: u32) {
        let (bits, chance) = (self.enter(block), self.code.u32(chance));
        let is_rare = self.code.u_less_than(bits, chance);
        self.code.branch(is_rare, self.blocks[rarely as usize], self.blocks[mostly as usize]);
    }
}

fn diamonds(count: u32) -> Module {
    graph(count / 3 * 3, |graph| {
        for top in (0..count / 3).map(|index| 3 * index) {
            graph.branch(top, 128, top + 1, top + 2);
            (1..3).for_each(|arm| graph.jump(top + arm, top + 3));
        }
    })
}

fn ladder(count: u32) -> Module {
    graph(count / 2 * 2, |graph| {
        for test in (0..count / 2).map(|index| 2 * index) {
            graph.branch(test, 1, test + 1, test + 2);
            graph.jump(test + 1, count / 2 * 2);
        }
    })
}

fn switches(count: u32) -> Module {
    graph(count / 2 * 2, |graph| {
        for test in (0..count / 2).map(|index| 2 * index) {
            let (bits, blocks) = (graph.enter(test), &graph.blocks[test as usize..]);
            graph.code.switch(bits, blocks[2], &[(0, blocks[1])]);
            graph.jump(test + 1, count / 2 * 2);
        }
    })
}

fn early_exits(count: u32) -> Module {
    graph(count / 2 * 2, |graph| {
        for header in (0..count / 2).map(|index| 2 * index) {
            graph.branch(header, 1, count / 2 * 2, header + 1);
            graph.branch(header + 1, 64, header, header + 2);
        }
    })
}

fn loop_nest(count: u32) -> Module {
    let depth = count / 2;
    graph(2 * depth, |graph| {
        (0..depth).for_each(|header| graph.jump(header, header + 1));
        // Only the innermost few go round, or the time to run would be exponential.
        (0..depth)
            .for_each(|level| graph.branch(depth + level, 64 >> level.min(7), depth - 1 - level, depth + level + 1));
    })
}

fn branch_nest(count: u32) -> Module {
    let depth = count / 2;
    graph(2 * depth, |graph| {
        (0..depth).for_each(|test| graph.branch(test, 1, 2 * depth - test, test + 1));
        (depth..2 * depth).for_each(|join| graph.jump(join, join + 1));
    })
}

fn tangle(count: u32) -> Module {
    graph(count, |graph| {
        for block in 0..count {
            let far =
                if block % 16 == 15 { count } else { (u64::from(block) * 7919 + 13).rem_euclid(count.into()) as u32 };
            graph.branch(block, 64, far, block + 1);
        }
    })
}
