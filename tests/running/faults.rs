//! What the interpreter reports, and what it lets pass.

use spirvgen_runner::{Arguments, Device, FaultKind, Options, RunError};
use spirvgen_testkit::parse;

use crate::results;

const ITEMS: &str = "
    %table = Variable Private [u32; 4]
    %unset = Variable Private u32
    fn @leak() -> ptr<Function, u32> {
        %local = Variable Function u32 1
        ReturnValue %local
    }
    fn @forever(%n: u32) -> u32 {
        %again = FunctionCall @forever %n
        ReturnValue %again
    }";

/// Checks that two invocations stop at an instruction that starts with `op`, and why.
#[track_caller]
fn assert_fault(kind: FaultKind, body: &str, op: &str, message: &str) {
    let device = Device::interpreter_with(Options { step_limit: 300_000, ..Options::default() });
    match results(&device, 1, 2, ITEMS, body) {
        Err(RunError::Fault(found, error)) => {
            assert!(found == kind && error.message().contains(message), "{found:?}: {error}");
            assert!(error.place().instruction.as_ref().is_some_and(|text| text.contains(op)), "{error}");
            assert!(error.place().offset.is_some() && error.place().function.is_some(), "{error}");
        }
        other => panic!("{other:?} for {body}"),
    }
}

#[track_caller]
fn assert_undefined(body: &str, op: &str, message: &str) {
    assert_fault(FaultKind::Undefined, body, op, message);
}

#[test]
fn access_outside_a_buffer_or_an_array() {
    let past = "%j = IAdd %i 1 \n %at = InBoundsPtrAccessChain %out %j \n %result = Load %at";
    assert_undefined(past, "Load", "4 bytes at offset 8 of `%out`, which has 8 (global id [1, 0, 0])");
    assert_undefined("%at = PtrAccessChain %out -1i32 \n Store %at 1 \n %result = IAdd %i 0", "Store", "offset -4");
    assert_undefined(
        "%j = IAdd %i 3 \n %at = AccessChain %table %j \n %result = Load %at",
        "Load",
        "outside its array",
    );
    // An offset that reaches the next allocation's addresses is still out of this one's bounds.
    assert_undefined("%at = PtrAccessChain %out 1073741824u64 \n %result = Load %at", "Load", "out-of-bounds");
}

#[test]
fn pointers_to_nothing() {
    let from = |address| format!("%at: ptr<CrossWorkgroup, u32> = ConvertUToPtr {address}u64 \n %result = Load %at");
    assert_undefined(&from(0_u64), "Load", "null");
    assert_undefined(&from(1 << 50), "Load", "in no variable or buffer");
    assert_undefined("%at = FunctionCall @leak \n %result = Load %at", "Load", "outlived");
    assert_undefined("%at = PtrAccessChain %out %i \n %result = Load %at Aligned 8", "Load", "not aligned to 8");
}

#[test]
fn an_uninitialised_value_that_decides() {
    let with = |rest: &str| format!("%x = Load %unset \n %y = IAdd %x 1 \n {rest}");
    let join = "^a: Branch ^b \n ^b: %result = IAdd %i 0";
    assert_undefined(
        &with(&format!("%c = IEqual %y 0 \n BranchConditional %c ^a ^b \n {join}")),
        "BranchC",
        "a branch",
    );
    assert_undefined(&with(&format!("Switch %y ^a 1 ^b \n {join}")), "Switch", "a switch");
    assert_undefined(&with("%at = AccessChain %table %y \n %result = Load %at"), "AccessChain", "an address");
    assert_undefined(&with("%result = UDiv %i %y"), "UDiv", "a divisor");
}

#[test]
fn undefined_values_may_be_moved_and_masked_away() {
    let body = "
        %x = Load %unset
        %all = Load %table
        Store %table %all
        %high = BitwiseAnd %x 0xffffff00
        %mixed = BitwiseOr %high 7
        %low = BitwiseAnd %mixed 0xff
        %is_seven = IEqual %low 7
        %result = Select %is_seven %i %x
        BranchConditional %is_seven ^on ^on
    ^on:";
    assert_eq!(results(&Device::interpreter(), 1, 2, ITEMS, body).unwrap(), [0, 1]);
}

#[test]
fn division_by_zero_and_its_overflow() {
    for op in ["UDiv", "SDiv", "UMod", "SRem", "SMod"] {
        assert_undefined(&format!("%result = {op} 5u32 %i"), op, "division by zero (global id [0, 0, 0])");
    }
    assert_undefined("%result = SDiv 0x80000000u32 0xffffffff", "SDiv", "overflows");
}

#[test]
fn reaching_unreachable() {
    let body = "%c = IEqual %i 1 \n BranchConditional %c ^no ^on \n ^no: Unreachable \n ^on: %result = IAdd %i 0";
    assert_undefined(body, "Unreachable", "global id [1, 0, 0]");
}

#[test]
fn a_barrier_that_not_all_reach() {
    let barrier = "ControlBarrier Workgroup Workgroup AcquireRelease|WorkgroupMemory";
    for other in ["", barrier] {
        let body = format!(
            "%c = IEqual %i 0 \n BranchConditional %c ^a ^b
            ^a: {barrier} \n Branch ^on
            ^b: {other} \n Branch ^on
            ^on: %result = IAdd %i 0"
        );
        assert_undefined(&body, "ControlBarrier", "only 1 of the workgroup's 2 invocations");
    }
}

#[test]
fn limits() {
    assert_fault(
        FaultKind::Limit,
        "Branch ^spin \n ^spin: Branch ^spin \n ^never: %result = IAdd %i 0",
        "Branch",
        "300000 steps",
    );
    assert_fault(FaultKind::Limit, "%result = FunctionCall @forever %i", "FunctionCall", "calls that nest");
    let huge =
        results(&Device::interpreter(), 1, 1, "", "%huge = Variable Function [u64; 4000000000] \n %result = IAdd %i 0");
    std::assert_matches!(huge, Err(RunError::Fault(FaultKind::Limit, why)) if why.message().contains("bytes of memory"));
}

#[test]
fn what_is_not_modelled() {
    assert_fault(
        FaultKind::Unmodelled,
        "%result: u32 = ReadClockKHR Subgroup",
        "ReadClockKHR",
        "does not model `ReadClockKHR`",
    );
    let shader = parse("entry Fragment @main \n fn @main() [OriginUpperLeft] { Return }");
    let error = Device::interpreter().run(&shader, "main", [1; 3], Arguments::new()).unwrap_err();
    assert!(
        matches!(&error, RunError::Fault(FaultKind::Unmodelled, why) if why.message().contains("Fragment")),
        "{error}"
    );
}

#[test]
fn a_test_whose_result_is_undefined_does_not_pass() {
    let module = parse("test @t { %local = Variable Function u16 \n %x = Load %local \n ReturnValue %x }");
    let device = Device::interpreter();
    for program in [device.compile(&module), device.compile_for(&module, &spirvgen::Target::OPENCL_3_0)] {
        std::assert_matches!(program.unwrap().run_test("t"), Err(RunError::Fault(FaultKind::Undefined, _)));
    }
}

#[test]
fn pointers_of_32_bits_run_until_their_bits_show() {
    let run = |body| results(&Device::interpreter(), 1, 2, "MemoryModel Physical32 OpenCL", body);
    assert_eq!(run("%result = IAdd %i 1"), Ok(vec![1, 2]));
    std::assert_matches!(run("%result: u32 = ConvertPtrToU %out"), Err(RunError::Fault(FaultKind::Unmodelled, _)));
}
