//! Makes a failing program small, one removal at a time, for as long as it still fails.

use super::graph::Node;
use super::program::{Function, Program};

pub fn shrink(mut program: Program, fails: impl Fn(&Program) -> bool) -> Program {
    let mut start = 0;
    loop {
        // Going on from the last removal that worked saves trying the ones before it again and again.
        let simpler = simpler(&program);
        let mut order = (0..simpler.len()).map(|offset| (start + offset) % simpler.len());
        let Some(found) = order.find(|&index| fails(&simpler[index])) else { return program };
        (program, start) = (simpler[found].clone(), found);
    }
}

fn simpler(program: &Program) -> Vec<Program> {
    let mut all = Vec::new();
    let mut add = |change: &dyn Fn(&mut Program)| {
        let mut changed = program.clone();
        change(&mut changed);
        all.extend((changed != *program).then_some(changed));
    };
    add(&|program| program.is_generic = false);
    for (index, function) in program.functions.iter().enumerate() {
        if program.functions.len() > 1 {
            add(&|program| _ = program.functions.remove(index));
        }
        for (block, node) in function.nodes.iter().enumerate().rev() {
            let mut add = |change: &dyn Fn(&mut Function)| add(&|program| change(&mut program.functions[index]));
            if block > 0 {
                add(&|function| remove_block(function, block));
            }
            add(&|function| function.nodes[block] = Node::default());
            add(&|function| function.nodes[block].merge = None);
            add(&|function| function.nodes[block].is_switch &= node.targets.len() > 2);
            for position in (0..node.targets.len()).filter(|_| node.targets.len() > 1) {
                add(&|function| _ = function.nodes[block].targets.remove(position));
            }
            for position in 0..function.steps[block].len() {
                add(&|function| _ = function.steps[block].remove(position));
            }
        }
    }
    all
}

/// The edges to the block go on to its first target.
fn remove_block(function: &mut Function, block: usize) {
    function.steps.remove(block);
    let heir = function.nodes.remove(block).targets.into_iter().find(|&target| target != block).unwrap_or(0);
    let renumber = |old: usize| {
        let kept = if old == block { heir } else { old };
        kept - usize::from(kept > block)
    };
    for node in &mut function.nodes {
        node.targets.iter_mut().for_each(|target| *target = renumber(*target));
        node.merge = node.merge.map(|(exit, next)| (renumber(exit), next.map(renumber)));
    }
}
