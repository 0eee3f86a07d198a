//! Reading a module with no merges, structuring it and writing it, beside SPIR-T.

use std::rc::Rc;

use spirvgen::binary::to_bytes;
use spirvgen::spirv::Op;
use spirvgen::{Compiler, Target};
use spirvgen_testkit::assert_valid;

use crate::program::{SIZES, build};
use crate::report::{compare, count_instructions, heading};

const GOAL: f64 = 10.0;
const TARGET: Target = Target::VULKAN_1_2;

/// SPIR-T recurses once for each block, which is too deep for the main thread.
const STACK_BYTES: usize = 1 << 30;

pub fn run() {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(compare_sizes).unwrap().join().unwrap();
}

fn compare_sizes() {
    heading("Read, structure and write", "SPIR-T", GOAL);
    let (mut compiler, context) = (Compiler::new(), Rc::new(spirt::Context::new()));
    for (size, rounds) in SIZES {
        let words = build(rounds).compile(&TARGET).unwrap().words().to_vec();
        let words = spirvgen_testkit::without(&words, &[Op::SelectionMerge, Op::LoopMerge]);
        let bytes = to_bytes(&words);
        let spirt = || {
            let mut module = spirt::Module::lower_from_spv_bytes(context.clone(), bytes.clone()).unwrap();
            spirt::passes::legalize::structurize_func_cfgs(&mut module);
            module.lift_to_spv_module_emitter().unwrap().words
        };
        let mut spirvgen =
            || compiler.compile(&spirvgen::lift::lift(&words).unwrap(), &TARGET).unwrap().words().to_vec();
        if size == "small" {
            assert_valid(&spirt(), &TARGET);
            assert_valid(&spirvgen(), &TARGET);
        }
        compare(GOAL, size, count_instructions(&words), spirvgen, spirt);
    }
}
