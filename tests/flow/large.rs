//! Very large graphs, and SPIR-V's limits on nesting and on cases.

use spirvgen::ir::{Builder, Type};
use spirvgen::lift::lift;
use spirvgen::limits::{MAX_NESTING, MAX_SWITCH_CASES};
use spirvgen::spirv::{MemorySemantics, Op, Scope, SelectionControl};
use spirvgen::{ErrorKind, Module, Target};
use spirvgen_runner::{Arguments, Device};
use spirvgen_testkit::shapes::SHAPES;
use spirvgen_testkit::{compile_valid, has_tools};

use crate::{count, has_route};

/// The deepest nesting, counted as the specification does, and the most cases in a switch.
fn extremes(words: &[u32]) -> (usize, usize) {
    let (module, mut open, mut deepest, mut cases) = (lift(words).unwrap(), Vec::new(), 0, 0);
    for &block in module.functions().flat_map(|function| module.blocks(function)) {
        open.retain(|&merge| merge != Some(block));
        open.extend(module.merge(block).map(|merge| module.operands(merge)[0].block()));
        deepest = deepest.max(open.len());
        cases = cases.max(module.successors(block).count().saturating_sub(1));
    }
    (deepest, cases)
}

/// Checks that lowering keeps what a kernel does to each of these words.
fn assert_same(name: &str, module: &Module, target: &Target, words: &[u32]) {
    let device = Device::interpreter();
    let programs = [device.compile(module).unwrap(), device.compile_for(module, target).unwrap()];
    let kernels = programs.map(|program| program.kernel("main").unwrap());
    for &word in words {
        let [before, after] = kernels.each_ref().map(|kernel| {
            let mut buffer = [word];
            kernel.dispatch([1; 3], Arguments::new().output(&mut buffer)).unwrap();
            buffer
        });
        assert_eq!(before, after, "{name}, from {word}");
    }
}

#[test]
fn each_shape_is_valid_and_means_the_same() {
    for (name, make) in SHAPES {
        let module = make(400);
        compile_valid(&module, &Target::VULKAN_1_3);
        assert_same(name, &module, &Target::VULKAN_1_3, &[0, 1, 2, 3, 4, 5]);
    }
}

/// On a test's own thread, whose stack is small.
#[test]
fn a_hundred_thousand_blocks_stay_within_the_limits() {
    for (name, make) in SHAPES {
        let is_minor = ["switches", "early exit", "branches"].iter().any(|kind| name.ends_with(kind));
        // These three are flat, or flattened, long before that size.
        let module = make(if is_minor { 5000 } else { 100_000 });
        let blocks = module.functions().flat_map(|function| module.blocks(function));
        let size: usize = blocks.map(|&block| 1 + module.successors(block).count()).sum();
        let compiled = module.compile(&Target::VULKAN_1_3).unwrap_or_else(|error| panic!("{name}: {error}"));
        let (depth, cases) = extremes(compiled.words());
        assert!(count(compiled.words(), Op::Label) <= 2 * size && cases <= MAX_SWITCH_CASES, "{name}");
        let most = if name.starts_with("nest") { MAX_NESTING as usize } else { 32 };
        assert!(depth <= most, "{name} nests {depth} deep");
    }
}

fn kernel(fill: impl FnOnce(&mut Builder, spirvgen::ir::Value)) -> Module {
    let mut module = Module::new();
    let mut code = module.kernel("main", [1, 1, 1]);
    let (buffer, zero) = (code.buffer(Type::U32), code.u32(0));
    let word = code.element(buffer, zero);
    fill(&mut code, word);
    code.ret();
    module
}

#[test]
fn a_switch_with_too_many_cases_is_split() {
    for (cases, switches) in [(MAX_SWITCH_CASES, 1), (MAX_SWITCH_CASES + 1, 2), (30_000, 2)] {
        let module = kernel(|code, word| {
            let (selector, [low, high, join]) = (code.load(word), [(); 3].map(|()| code.block()));
            let (result, numbers) = (code.block_param(join, Type::U32), [7, 8, 9].map(|number| [code.u32(number)]));
            let edge = |case| {
                if case % 2 == 0 {
                    join.with(&numbers[0])
                } else if case < 100 {
                    low.into()
                } else {
                    high.into()
                }
            };
            code.switch(selector, high, &Vec::from_iter((0..cases as i128).map(|case| (case, edge(case)))));
            for (block, number) in [(low, &numbers[1]), (high, &numbers[2])] {
                code.switch_to(block);
                code.jump(join.with(number));
            }
            code.switch_to(join);
            code.store(word, result);
        });
        for target in [Target::VULKAN_1_3, Target::OPENCL_3_0] {
            let compiled = compile_valid(&module, &target);
            assert_eq!(extremes(compiled.words()).1, MAX_SWITCH_CASES);
            assert!(count(compiled.words(), Op::Switch) >= switches);
            assert_same("a switch", &module, &target, &[0, 1, 16_382, 16_383, 16_384, 29_999, 40_000]);
        }
    }
}

/// Selections with their merges, one inside the other.
fn nest(depth: u32, innermost: impl FnOnce(&mut Builder)) -> Module {
    kernel(|code, word| {
        let joins = Vec::from_iter((0..depth).map(|level| {
            let (value, level, [inside, join]) = (code.load(word), code.u32(level), [(); 2].map(|()| code.block()));
            let goes_in = code.u_greater_than(value, level);
            code.selection_merge(join, SelectionControl::None);
            code.branch(goes_in, inside, join);
            code.switch_to(inside);
            (join, value)
        }));
        innermost(code);
        for (join, value) in joins.into_iter().rev() {
            code.jump(join);
            code.switch_to(join);
            let old = code.load(word);
            let new = code.i_add(old, value);
            code.store(word, new);
        }
    })
}

#[test]
fn given_merges_stay_up_to_the_limit_on_nesting() {
    for target in [Target::VULKAN_1_3, Target::OPENCL_3_0] {
        let within = nest(MAX_NESTING, |_| {}).compile(&target).unwrap();
        assert!(extremes(within.words()).0 == MAX_NESTING as usize && !has_route(within.words()));
        let past = nest(MAX_NESTING + 1, |_| {});
        assert!(extremes(past.compile(&target).unwrap().words()).0 < MAX_NESTING as usize);
        assert_same("a nest", &past, &target, &[0, 50, 500, 5000]);
    }
    if has_tools("spirv-val") {
        compile_valid(&nest(MAX_NESTING + 1, |_| {}), &Target::VULKAN_1_3);
    }
}

#[test]
fn a_barrier_is_not_flattened() {
    let barrier = |code: &mut Builder| {
        let (scope, none) = (code.u32(Scope::Workgroup.0), code.u32(MemorySemantics::Relaxed.0));
        code.inst(Op::ControlBarrier, None, [scope, scope, none]);
    };
    let error = nest(MAX_NESTING + 1, barrier).compile(&Target::VULKAN_1_3).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("ControlBarrier"), "{error}");
}
