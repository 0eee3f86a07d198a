//! `Cfg` against the definitions, on random graphs.

use spirvgen::ir::Cfg;
use spirvgen::{Module, Type};

/// Which blocks can be reached from the first without passing `avoided`.
fn reached(edges: &[Vec<usize>], avoided: Option<usize>) -> Vec<bool> {
    let (mut seen, mut waiting) = (vec![false; edges.len()], vec![0]);
    while let Some(block) = waiting.pop() {
        if Some(block) != avoided && !std::mem::replace(&mut seen[block], true) {
            waiting.extend(&edges[block]);
        }
    }
    seen
}

#[test]
fn a_block_dominates_those_that_no_path_reaches_without_it() {
    let mut cfg = Cfg::default();
    for seed in 0..400 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(1..24);
        let edges: Vec<Vec<_>> =
            (0..count).map(|_| (0..random.usize(0..4)).map(|_| random.usize(..count)).collect()).collect();

        let mut module = Module::new();
        let mut f = module.function("f", Type::VOID);
        let selector = f.param(Type::U32);
        let blocks: Vec<_> = (0..count).map(|index| if index == 0 { f.current_block() } else { f.block() }).collect();
        for (&block, targets) in blocks.iter().zip(&edges) {
            f.switch_to(block);
            match &(0..).zip(targets.iter().map(|&target| blocks[target])).collect::<Vec<_>>()[..] {
                [] => f.ret(),
                [(_, default), cases @ ..] => f.switch(selector, *default, cases),
            }
        }
        let function = f.id();
        cfg.compute(&module, function);

        let numbers: Vec<_> = blocks.iter().map(|&block| cfg.number(block)).collect();
        assert_eq!(numbers.iter().map(Option::is_some).collect::<Vec<_>>(), reached(&edges, None), "seed {seed}");
        let numbered = || numbers.iter().enumerate().filter_map(|(index, number)| Some((index, (*number)?)));
        for (above, above_number) in numbered() {
            let without = reached(&edges, Some(above));
            for (below, number) in numbered() {
                assert_eq!(cfg.dominates(above_number, number), !without[below], "seed {seed}");
                assert_eq!(cfg.predecessors(number).contains(&above_number), edges[above].contains(&below));
                if !without[below] && above != below {
                    assert!(cfg.dominates(above_number, cfg.immediate_dominator(number)), "seed {seed}");
                }
            }
        }
    }
}
