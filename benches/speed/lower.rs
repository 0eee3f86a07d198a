//! Verifying and lowering, beside naga's validator and SPIR-V writer. Both keep their buffers between runs.

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirvgen::{Compiler, Target};
use spirvgen_runner::{Arguments, Buffer, Device};
use spirvgen_testkit::assert_valid;

use crate::program::{SIZES, TAPS, build, wgsl};
use crate::report::{compare, count_instructions, heading};

const GOAL: f64 = 5.0;

/// Checks that both modules are valid, and that the interpreter gets the same numbers from them.
fn assert_same_results(ours: &[u32], theirs: &[u32]) {
    let input: Vec<_> = (0..64 + TAPS).map(|index| index as f32 / 16.0 - 2.0).collect();
    let [ours, theirs] = [ours, theirs].map(|words| {
        assert_valid(words, &Target::VULKAN_1_3);
        let (input, output) = (Buffer::new(&input), Buffer::new(&[0f32; 64]));
        let arguments = Arguments::new().bind(0, 0, &input).bind(0, 1, &output).push_constants(&[1.5f32]);
        Device::interpreter().load(words).unwrap().kernel("main").unwrap().dispatch([1; 3], arguments).unwrap();
        output.read::<f32>().unwrap()
    });
    assert_eq!(ours, theirs);
}

pub fn run() {
    heading("Verify and lower", "naga", GOAL);
    // Bounds checks are off by default. The other guards, which spirvgen does not add, are turned off here.
    let options = spv::Options {
        lang_version: (1, 6),
        flags: spv::WriterFlags::empty(),
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    };
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let (mut writer, mut compiler) = (spv::Writer::new(&options).unwrap(), Compiler::new());
    for (size, rounds) in SIZES {
        let (ours, theirs) = (build(rounds), naga::front::wgsl::parse_str(&wgsl(rounds)).unwrap());
        let mut their_words = Vec::new();
        let mut naga = |words: &mut Vec<u32>| {
            words.clear();
            writer.write(&theirs, &validator.validate(&theirs).unwrap(), None, &None, words).unwrap();
        };
        if size == "small" {
            naga(&mut their_words);
            assert_same_results(ours.compile(&Target::VULKAN_1_3).unwrap().words(), &their_words);
        }
        for target in [Target::VULKAN_1_3, Target::OPENCL_3_0] {
            let instructions = count_instructions(ours.compile(&target).unwrap().words());
            let spirvgen = || compiler.compile(&ours, &target).unwrap().words().len();
            compare(GOAL, &format!("{size}, {target}"), instructions, spirvgen, || naga(&mut their_words));
        }
    }
}
