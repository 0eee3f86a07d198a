//! The freedoms of the IR, on the interpreter.

use std::fmt::Write;

use spirvgen::Target;
use spirvgen::binary::FloatFormat;
use spirvgen::spirv::FPRoundingMode;
use spirvgen_runner::{Arguments, Device};
use spirvgen_testkit::parse;

use crate::results;

fn interpreted(size: u32, items: &str, body: &str) -> Vec<u32> {
    results(&Device::interpreter(), 1, size, items, body).unwrap()
}

#[test]
fn phis_change_all_at_once() {
    let body = "
        Branch ^swap
    ^swap:
        %a = Phi 1u32 ^entry, %b ^swap
        %b = Phi 2u32 ^entry, %a ^swap
        %k = Phi 0u32 ^entry, %next ^swap
        %next = IAdd %k 1
        %more = ULessThan %k %i
        BranchConditional %more ^swap ^done
    ^done:
        %tens = IMul %a 10
        %result = IAdd %tens %b";
    assert_eq!(interpreted(3, "", body), [12, 21, 12]);
}

#[test]
fn integers_of_any_width() {
    let body = "
        %x: u200 = UConvert %i
        %high = ShiftLeftLogical %x 190u32
        %sum = IAdd %high 5
        %local = Variable Function u200
        Store %local %sum
        %back = Load %local
        %top = ShiftRightLogical %back 188u32
        %narrow: i3 = UConvert %top
        %result: u32 = SConvert %narrow";
    assert_eq!(interpreted(3, "", body), [0, -4_i32 as u32, 0]);
}

#[test]
fn a_switch_compares_every_word() {
    let body = "
        %x: u64 = UConvert %i
        %selector = ShiftLeftLogical %x 32u32
        Switch %selector ^other 0x100000000 ^one 0 ^zero
    ^zero: Branch ^join
    ^one: Branch ^join
    ^other: Branch ^join
    ^join:
        %result = Phi 10u32 ^zero, 11 ^one, 12 ^other";
    assert_eq!(interpreted(3, "", body), [10, 11, 12]);
}

#[test]
fn globals_point_to_each_other_and_private_ones_start_afresh() {
    let items = "
        %alias = Variable Private ptr<Private, u32> %count
        %count = Variable Private u32 5";
    let body = "
        %at = Load %alias
        %number: u64 = ConvertPtrToU %at
        %same: ptr<Private, u32> = ConvertUToPtr %number
        %old = Load %same
        %new = IAdd %old %i
        Store %same %new
        %result = Load %count";
    assert_eq!(interpreted(3, items, body), [5, 6, 7]);
}

#[test]
fn a_recursive_call_keeps_the_callers_values() {
    let items = "
        fn @fibonacci(%n: u32) -> u32 {
        ^entry:
            %small = ULessThan %n 2
            BranchConditional %small ^base ^step
        ^base:
            ReturnValue %n
        ^step:
            %one = ISub %n 1
            %a = FunctionCall @fibonacci %one
            %two = ISub %n 2
            %b = FunctionCall @fibonacci %two
            %sum = IAdd %a %b
            ReturnValue %sum
        }";
    assert_eq!(interpreted(8, items, "%result = FunctionCall @fibonacci %i"), [0, 1, 1, 2, 3, 5, 8, 13]);
}

#[test]
fn deep_calls_need_no_stack() {
    const DEPTH: u32 = 10_000;
    let mut items = format!("fn @f{DEPTH}(%x: u32) -> u32 {{ ReturnValue %x }}\n");
    for depth in 0..DEPTH {
        let body = format!("%y = FunctionCall @f{} %x \n %z = IAdd %y 1 \n ReturnValue %z", depth + 1);
        writeln!(items, "fn @f{depth}(%x: u32) -> u32 {{ {body} }}").unwrap();
    }
    let run = move || interpreted(1, &items, "%result = FunctionCall @f0 %i");
    assert_eq!(std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap(), [DEPTH]);
}

#[test]
fn every_half_survives_a_round_trip_and_ties_go_to_even() {
    let (half, nearest) = (FloatFormat::HALF, FPRoundingMode::RTE);
    assert_eq!([0x3c00, 0x7bff, 1].map(|bits| half.decode(bits)), [1.0, 65504.0, 2_f64.powi(-24)]);
    for bits in 0..0x7bff {
        let (low, high) = (half.decode(bits), half.decode(bits + 1));
        assert_eq!((half.encode(low, nearest), half.encode(-low, nearest)), (bits, bits | 0x8000));
        let rounded =
            [nearest, FPRoundingMode::RTZ, FPRoundingMode::RTP].map(|mode| half.encode(low.midpoint(high), mode));
        assert_eq!(rounded, [bits + bits % 2, bits, bits + 1]);
    }
}

/// Scalars take a short cut through the interpreter, and the lanes of vectors do not.
#[test]
fn scalars_and_lanes_agree() {
    let arithmetic = "IAdd ISub IMul UDiv UMod BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical ShiftRightLogical \
        ShiftRightArithmetic IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual SLessThan \
        SLessThanEqual SGreaterThan SGreaterThanEqual";
    let integers = arithmetic.split(' ').flat_map(|op| [("u8", 8), ("i32", 32), ("u64", 64)].map(|ty| (op, ty)));
    let mut random = fastrand::Rng::with_seed(1);
    for (op, (ty, width)) in integers.chain(["FAdd", "FSub", "FMul"].map(|op| (op, ("f32", 32)))) {
        let result = if op.contains("Equal") || op.contains("Than") { "bool" } else { ty };
        let module = parse(&format!(
            "kernel @k(%a: {ty}, %b: {ty}, %scalar: ptr<CrossWorkgroup, {result}>, %lane: ptr<CrossWorkgroup, {result}>) {{
                %direct = {op} %a %b
                Store %scalar %direct
                %left: vec2<{ty}> = CompositeConstruct %a %a
                %right: vec2<{ty}> = CompositeConstruct %b %b
                %both = {op} %left %right
                %second = CompositeExtract %both 1
                Store %lane %second
                Return
            }}"
        ));
        let kernel = Device::interpreter().compile(&module).unwrap().kernel("k").unwrap();
        for _ in 0..40 {
            let mut number =
                || [random.u64(..) | 1, random.u64(1..70), u64::MAX, 1 << (width - 1)][random.usize(..4)].to_le_bytes();
            let (a, b, mut scalar, mut lane) = (number(), number(), [0_u64], [0_u64]);
            let operands = Arguments::new().bytes(&a[..width / 8]).bytes(&b[..width / 8]);
            kernel.dispatch([1; 3], operands.output(&mut scalar).output(&mut lane)).unwrap();
            assert_eq!(scalar, lane, "{op} of {ty}: {a:?}, {b:?}");
        }
    }
}

#[test]
fn printing_is_the_same_before_and_after_lowering() {
    let module = parse(
        r#"kernel @k() [LocalSize 2 1 1] {
            %i = global_id 0
            printf "%03u: %d%% %x [%.1f] %e %d\n" %i -5i8 0x1ffffffffu64 vec2<f32>(1, 0.25) 1500f64 true
            Return
        }"#,
    );
    let device = Device::interpreter();
    let lowered = [Target::VULKAN_1_3, Target::OPENCL_3_0].map(|target| device.compile_for(&module, &target));
    for program in lowered.into_iter().chain([device.compile(&module)]) {
        let report = program.unwrap().kernel("k").unwrap().dispatch([1; 3], Arguments::new()).unwrap();
        let rest = ": -5% 1ffffffff [1.0, 0.2] 1.500000e+03 1\n";
        assert_eq!(report.printed, format!("000{rest}001{rest}"));
    }
    let error = results(&device, 1, 1, "", "printf \"i is %u\" %i \n %result = UDiv %i %i").unwrap_err();
    assert!(error.to_string().ends_with(r#"division by zero (it last printed "i is 0")"#), "{error}");
}

#[test]
fn a_generic_global_starts_as_zero() {
    assert_eq!(
        interpreted(
            1,
            "%global = Variable Generic u32",
            "%x = Load %global \n %y = IAdd %x 2 \n %result = UDiv 6u32 %y"
        ),
        [3]
    );
}
