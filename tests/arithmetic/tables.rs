//! Every instruction on every type and target, against the interpreter, and the interpreter against the oracle.

use std::env;

use fastrand::Rng;
use spirvgen::Target;
use spirvgen::spirv::{Class, Op};
use spirvgen_runner::{Device, Options};
use spirvgen_testkit::has_tools;

use crate::batch::Batch;
use crate::table::{Case, Number, cases, numbers};
use crate::{bare_vulkan, on_opencl, on_vulkan, operands, vulkan};

const NATIVE: &str = "u8 i8 u16 i16 u32 i32 u64 i64 i32x3 u64x2";
const FLOATS: &str = "f32 f64 f32x3 f32x5 f32x8";
const EMULATED: &str = "i13 u24 u40 i96 u5x4 u32x5";
const SLOW: &str = "i24 i40 i64x3 u8x4 i16x8 u32x16 u100 i128 u128 i72x2 f64x4 f64x16 u256 i300";

fn samples() -> usize {
    env::var("ARITHMETIC_SAMPLES").map_or(32, |count| count.parse().unwrap())
}

fn is_campaign() -> bool {
    samples() >= 1000
}

/// Whether it is a mapping with no row for doubles, or is built on one.
pub fn lacks_doubles(op: Op) -> bool {
    matches!(op, Op::exp10 | Op::log10 | Op::pow)
        || op.mappings().iter().any(|row| !row.kernel && row.widths == [16, 32])
}

/// Runs the cases of each type as one batch, on each target.
fn check(device: &Device, leads: &str, others: &str, targets: &[Target]) {
    let (mut failures, others) = (Vec::new(), numbers(others));
    let is_vulkan = matches!(targets[0].api(), spirvgen::Api::Vulkan(_));
    let is_offered = |case: &Case| !(is_vulkan && case.operands[0].width == 64 && lacks_doubles(case.op));
    for (seed, lead) in (0..).zip(numbers(&env::var("ARITHMETIC_TYPES").unwrap_or(leads.into()))) {
        let (cases, mut random) = (cases(lead, &others).into_iter().filter(is_offered).collect(), Rng::with_seed(seed));
        let batch = Batch::new(cases, samples(), |case, _| operands::random(case, &mut random));
        failures.extend(targets.iter().flat_map(|target| batch.against(device, target, validates(device))));
    }
    assert_none(&failures);
}

/// What the interpreter runs is validated, which leaves the drivers' tests able to run without the validator.
fn validates(device: &Device) -> bool {
    device.target().is_none() && has_tools("spirv-val")
}

#[track_caller]
fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

fn check_all(device: &Device, target: Target) {
    check(device, NATIVE, "u8 i32 i64 f32 f64", &[target]);
    check(device, FLOATS, "i8 u32 i32 u64 u5 i96 f32 f64", &[target]);
    check(device, EMULATED, "u5 i32 u64 i70 f32 f64", &[target]);
    if is_campaign() {
        check(device, SLOW, "u5 i32 u64 i70 u200 f32 f64", &[target]);
    }
}

#[test]
fn vulkan_agrees_with_the_interpreter() {
    on_vulkan(|device| {
        check_all(device, vulkan());
        check(device, "f16 f16x3", "i8 u32 i70 f32", &[vulkan()]);
        check(device, "i8 u16 i64", "u8 i16 u64 f16 f32 f64", &[bare_vulkan()]);
    });
}

#[test]
fn opencl_agrees_with_the_interpreter() {
    on_opencl(|device| check_all(device, Target::OPENCL_3_0));
}

#[test]
fn lowered_modules_are_valid_and_agree_with_the_interpreter() {
    let device = &Device::interpreter_with(Options { step_limit: u64::MAX, ..Options::default() });
    check_all(device, vulkan());
    check_all(device, Target::OPENCL_1_2);
    check(device, "i8 u16 i64 u64x2 f16", "u8 i16 u64 f16 f32 f64", &[bare_vulkan()]);
    check(device, "b16 b16x5", "f32", &[Target::VULKAN_1_3]);
}

#[test]
fn the_interpreter_agrees_with_big_integers() {
    let mut random = Rng::with_seed(0);
    for lead in numbers("u8 i8 i13 u32 i32 u63 i64 u64 i65 u128 i200 u1024 i1024") {
        let cases = cases(lead, &numbers("u5 i32 u64 i70 u1000"));
        assert_none(&Batch::new(cases, samples(), |case, _| operands::random(case, &mut random)).against_oracle());
    }
}

/// Every case of each width up to 5, in batches of cases that have about as many combinations of operands.
fn exhaustive() -> impl Iterator<Item = Batch> {
    let others = numbers("u1 i2 u3 i4 i5 u32");
    let lead = |width, class| Number { class, width, lanes: 1, encoding: None };
    let leads = (1..=5).flat_map(|width| [Class::SIGNED, Class::UNSIGNED].map(|class| lead(width, class)));
    let mut all: Vec<_> = leads.flat_map(|lead| cases(lead, &others)).collect();
    let size = |case: &Case| operands::combinations(case).next_power_of_two().max(64).ilog2().div_ceil(2);
    all.retain(|case| is_campaign() || operands::combinations(case) <= 1024);
    all.sort_by_key(size);
    let batch = |cases: &[Case]| {
        Batch::new(cases.into(), cases.iter().map(operands::combinations).max().unwrap(), operands::nth)
    };
    let groups = all.chunk_by(|a, b| size(a) == size(b)).flat_map(|cases| cases.chunks(150));
    groups.map(<[Case]>::to_vec).collect::<Vec<_>>().into_iter().map(move |cases| batch(&cases))
}

fn check_narrow(check: impl Fn(&Batch) -> Vec<String>) {
    assert_none(&exhaustive().flat_map(|batch| check(&batch)).collect::<Vec<_>>());
}

#[test]
fn vulkan_is_right_for_every_narrow_operand() {
    on_vulkan(|device| check_narrow(|batch| batch.against(device, &vulkan(), false)));
}

#[test]
fn opencl_is_right_for_every_narrow_operand() {
    on_opencl(|device| check_narrow(|batch| batch.against(device, &Target::OPENCL_3_0, false)));
}

#[test]
fn the_interpreter_is_right_for_every_narrow_operand() {
    check_narrow(Batch::against_oracle);
}

/// The helpers' loops are long here, so there are few samples.
#[test]
fn a_thousand_bits_are_lowered_right() {
    let (mut random, device) = (Rng::with_seed(0), Device::interpreter());
    let mut cases = cases(numbers("i1024")[0], &numbers("f64"));
    cases.retain(|case| {
        is_campaign() || matches!(case.op, Op::IMul | Op::rotate_left | Op::SLessThan | Op::ConvertSToF)
    });
    let batch = Batch::new(cases, 8, |case, _| operands::random(case, &mut random));
    assert_none(&batch.against(&device, &vulkan(), validates(&device)));
}
