//! Random programs mean the same before lowering and after, on the interpreter and on both drivers.
//!
//! These are the first seeds. `campaign.rs` runs more.

mod random;

use std::ops::Range;

use random::compare::Comparison;
use random::graph::{Shape, is_irreducible};
use random::program::Program;
use random::render::module;
use random::shrink::shrink;
use spirvgen::Target;
use spirvgen::lift::lift;
use spirvgen_runner::{Device, DeviceKind, Options};
use spirvgen_testkit::{has_tools, listing, parse, with_driver};

fn compare(kind: DeviceKind, seeds: Range<u64>) {
    // SAFETY: a driver is given only what has run cleanly on the interpreter.
    let device = unsafe { Device::open(kind, Options::default()) }.unwrap();
    let tally =
        Comparison { device: &device, validates: has_tools("spirv-val") }.run(seeds, |failure| panic!("{failure}"));
    assert!(tally.irreducible * 10 > tally.programs, "too few are irreducible: {tally:?}");
}

#[test]
fn the_interpreter_agrees_with_itself() {
    compare(DeviceKind::Interpreter, 0..128);
}

/// Two edges that meet on their way out of a selection, and a case that is also one of an outer switch.
#[test]
fn seeds_that_once_failed_pass() {
    let (device, validates) = (Device::interpreter(), has_tools("spirv-val"));
    for seed in [834, 3458, 53_419, 209_126] {
        Comparison { device: &device, validates }.run(seed..seed + 1, |failure| panic!("{failure}"));
    }
}

#[test]
fn lavapipe_agrees() {
    with_driver("lavapipe", || compare(DeviceKind::Vulkan, 128..160));
}

#[test]
fn no_continue_is_made_that_lavapipe_gets_wrong() {
    with_driver("lavapipe", || {
        // SAFETY: a driver is given only what has run cleanly on the interpreter.
        let device = unsafe { Device::open(DeviceKind::Vulkan, Options::default()) }.unwrap();
        for seed in [408, 1104, 1165, 1678] {
            Comparison { device: &device, validates: true }.run(seed..seed + 1, |failure| panic!("{failure}"));
        }
    });
}

#[test]
fn pocl_agrees() {
    with_driver("PoCL", || compare(DeviceKind::OpenCl, 128..160));
}

/// A program with one function and no generic pointers, for which no other pass adds blocks.
fn plain(seed: u64, shape: Shape) -> Program {
    let mut program = Program { is_generic: false, ..Program::shaped(seed, shape) };
    program.functions.truncate(1);
    program
}

/// The output, and the blocks in it and the blocks and edges in the input.
fn sizes(program: Program) -> (String, usize, usize, usize) {
    let input = parse(&module(&[program]));
    let compiled = input.compile(&Target::VULKAN_1_3).unwrap();
    let edges =
        input.functions().flat_map(|function| input.blocks(function)).flat_map(|&block| input.successors(block));
    (listing(compiled.words()), lift(compiled.words()).unwrap().block_count(), input.block_count(), edges.count())
}

#[test]
fn structured_source_has_no_route_and_keeps_its_blocks() {
    for seed in 0..150 {
        let (text, ..) = sizes(plain(seed, Shape::BareSource));
        assert!(!text.contains("%route"), "seed {seed} has a route");
        let (text, after, before, _) = sizes(plain(seed, Shape::Source));
        assert!(!text.contains("%route") && after <= before, "seed {seed}: {before} blocks became {after}");
    }
}

#[test]
fn the_output_has_at_most_twice_the_blocks_and_edges() {
    let mut routes = 0;
    for seed in 0..100 {
        let (text, after, blocks, edges) = sizes(plain(seed, Program::new(seed).shape));
        assert!(after <= 2 * (blocks + edges), "seed {seed}: {blocks} blocks and {edges} edges became {after} blocks");
        routes += usize::from(text.contains("%route"));
    }
    assert!(routes > 25, "only {routes} needed a route");
}

#[test]
fn a_failure_shrinks_to_its_cause() {
    let fails = |program: &Program| is_irreducible(&program.functions[0].nodes);
    let large =
        (0..).map(Program::new).find(|program| fails(program) && program.functions[0].nodes.len() > 25).unwrap();
    let small = shrink(large, fails);
    let [function] = &small.functions[..] else { panic!("{small:?}") };
    assert!(function.nodes.len() <= 4 && function.steps.iter().all(Vec::is_empty), "{small:?}");
}
