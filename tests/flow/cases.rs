//! The inputs of the snapshots, several of which other compilers have got wrong, give the right results everywhere.

use std::fs;

use spirvgen::assembly::assemble;
use spirvgen::lift::lift;
use spirvgen::{Module, Target};
use spirvgen_runner::{Arguments, Buffer, Device, DeviceKind, Program};
use spirvgen_testkit::{compile_valid, listing, parse, with_driver};

use crate::{has_route, open};

/// Each kernel, and what its first word becomes when the first two hold a number.
const RESULTS: &[(&str, &[(u64, u32)])] = &[
    ("continue_inside_switch", &[(0, 8), (1, 420), (2, 436)]),
    ("switch_64_bit_selector", &[(5, 10), ((1 << 32) + 5, 20), (u64::MAX, 30), ((1 << 32) - 1, 40)]),
    ("switch_fallthrough_with_phi", &[(0, 2), (1, 42), (2, 2)]),
    ("cases_out_of_order", &[(0, 0), (1, 111), (2, 11), (3, 1), (4, 111), (7, 0)]),
    ("phi_with_repeated_edge", &[(130, 6), (200, 6), (3, 9)]),
    ("loop_that_always_breaks", &[(0, 1)]),
    ("block_listed_before_dominator", &[(0, 2), (100, 128)]),
    ("break_out_of_two_loops", &[(35, 5), (13, 1), (4, 2)]),
    ("short_circuit", &[(2, 2), (3, 1), (5, 2)]),
    ("partly_given", &[(2, 777), (50, 102)]),
    ("entry_is_a_loop", &[(0, 12), (20, 23)]),
];

fn source(file: &str) -> String {
    fs::read_to_string(format!("{}/snapshots/flow/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn kernel(name: &str) -> Module {
    parse(&source(&format!("{name}.ir")))
}

fn check_results(compile: impl Fn(&Module) -> Program) {
    for &(name, results) in RESULTS {
        let main = compile(&kernel(name)).kernel("main").unwrap();
        for &(given, wanted) in results {
            let mut words = [given as u32, (given >> 32) as u32];
            main.dispatch([1; 3], Arguments::new().output(&mut words)).unwrap();
            assert_eq!(words[0], wanted, "{name} of {given}");
        }
    }
}

#[test]
fn results_on_the_interpreter() {
    let device = Device::interpreter();
    check_results(|module| device.compile(module).unwrap());
    for target in [Target::VULKAN_1_1, Target::VULKAN_1_4, Target::OPENCL_1_2] {
        check_results(|module| {
            compile_valid(module, &target);
            device.compile_for(module, &target).unwrap()
        });
    }
}

#[test]
fn results_on_the_drivers() {
    for (driver, kind) in [("lavapipe", DeviceKind::Vulkan), ("PoCL", DeviceKind::OpenCl)] {
        with_driver(driver, || {
            let device = open(kind);
            check_results(|module| device.compile(module).unwrap());
        });
    }
}

#[test]
fn a_loop_with_two_entries() {
    let module = lift(&assemble(&source("irreducible_two_entry_loop.spvasm"), &Default::default()).unwrap()).unwrap();
    let run = |device: Device| {
        let (words, compiled) = (Buffer::new(&[5_u32, 0, 1, 0, 0]), compile_valid(&module, &Target::VULKAN_1_3));
        let main = device.load(compiled.words()).unwrap().kernel("main").unwrap();
        main.dispatch([1; 3], Arguments::new().bind(0, 0, &words)).unwrap();
        assert_eq!(words.read::<u32>().unwrap(), [5, 0, 1, 97, 95]);
    };
    run(Device::interpreter());
    with_driver("lavapipe", || run(open(DeviceKind::Vulkan)));
}

#[test]
fn only_a_break_out_of_two_loops_needs_a_route() {
    let needs_route = |name: &&str| has_route(kernel(name).compile(&Target::VULKAN_1_3).unwrap().words());
    let routed: Vec<_> = RESULTS.iter().map(|case| case.0).filter(needs_route).collect();
    assert_eq!(routed, ["break_out_of_two_loops"]);
}

#[test]
fn a_block_comes_after_its_dominator_on_opencl() {
    let text = listing(compile_valid(&kernel("block_listed_before_dominator"), &Target::OPENCL_3_0).words());
    let labels = text.lines().filter_map(|line| line.trim().strip_suffix(" = OpLabel"));
    assert_eq!(labels.collect::<Vec<_>>(), ["%entry", "%loop", "%exit"]);
}

#[test]
fn given_merges_and_controls_stay() {
    let text = listing(compile_valid(&kernel("partly_given"), &Target::VULKAN_1_3).words());
    for merge in ["OpLoopMerge %done %next Unroll", "OpSelectionMerge %plain Flatten", "OpSelectionMerge %joined None"]
    {
        assert!(text.contains(merge), "no {merge} in\n{text}");
    }
}

#[test]
fn a_misplaced_merge_still_gives_its_controls() {
    let text = source("partly_given.ir").replace("LoopMerge ^done ^next", "LoopMerge ^entry ^lucky");
    assert!(listing(compile_valid(&parse(&text), &Target::VULKAN_1_3).words()).contains(" Unroll\n"));
    compile_valid(&parse(&text), &Target::OPENCL_3_0);
}

#[test]
fn a_merge_in_the_entry_may_name_the_middle_of_a_loop() {
    for merge in ["SelectionMerge ^miss None", "LoopMerge ^done ^miss None"] {
        let text = source("break_out_of_two_loops.ir").replacen("Branch ^outer", &format!("{merge}\nBranch ^outer"), 1);
        let mut words = [35];
        let device = Device::interpreter();
        compile_valid(&parse(&text), &Target::VULKAN_1_3);
        let main = device.compile_for(&parse(&text), &Target::VULKAN_1_3).unwrap().kernel("main").unwrap();
        main.dispatch([1; 3], Arguments::new().output(&mut words)).unwrap();
        assert_eq!(words, [5]);
    }
}
