//! What each spelling means.

use spirvgen::{Module, Type};
use spirvgen_testkit::parse;

use crate::manual::samples;
use crate::round_trip;

/// How the last instruction of `body` is printed, in a function that has a few values to work on.
#[track_caller]
fn printed(body: &str) -> String {
    let head = "fn @f(%n: u32, %x: f32, %v: vec2<i16>, %c: bool, %p: ptr<Function, {u8, f64}>)";
    let text = round_trip(&parse(&format!("{head} {{\n{body}\nReturn\n}}")));
    text.lines().rev().nth(2).unwrap().trim().into()
}

#[test]
fn a_bare_literal_takes_its_type_from_its_place() {
    for (written, meant) in [
        ("%r = IAdd %n 0x10", "%r: u32 = IAdd %n 16u32"),
        ("%r = FMul 2 %x", "%r: f32 = FMul 2f32 %x"),
        ("%r = ISub %v -1", "%r: vec2<i16> = ISub %v vec2<i16>(-1)"),
        ("%r = Select %c %x 1e-3", "%r: f32 = Select %c %x 0.001f32"),
        ("%r: u64 = Select %c 1_000 0", "%r: u64 = Select %c 1000u64 0u64"),
        ("%m = AccessChain %p 1; Store %m 0x1.8p1", "Store %m 3f64"),
        ("Store %p null", "Store %p {u8, f64}(null)"),
        ("%r: vec2<f32> = CompositeConstruct %x undef", "%r: vec2<f32> = CompositeConstruct %x f32(undef)"),
        ("MemoryBarrier 2 0x108", "MemoryBarrier Workgroup AcquireRelease|WorkgroupMemory"),
    ] {
        assert_eq!(printed(written), meant);
    }
}

#[test]
fn constants_keep_every_bit() {
    for constant in [
        "340282366920938463463374607431768211455u128",
        "-128i8",
        "1u1",
        "-0f32",
        "0.1f16",
        "1e-45f32",
        "3.4028235e+38f32",
        "0.30000000000000004f64",
        "0x1.800002p+128f32",
        "BFloat16KHR(1.5)",
        "[{u8, bool}; 2]((1, true), (2, false))",
    ] {
        assert!(printed(&format!("%r = CopyObject {constant}")).ends_with(&format!(" {constant}")), "{constant}");
    }
}

#[test]
fn any_float_round_trips() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut module = Module::new();
        let (ty, mask) = *random.choice(&[(Type::F16, 0xFFFF), (Type::F32, u32::MAX), (Type::F64, u32::MAX)]).unwrap();
        let value = module.bits(ty, &[random.u32(..) & mask, random.u32(..)]);
        let constant = module.spec_constant(0, value);
        let again = parse(&module.to_string());
        assert_eq!(again.operands(*again.globals().last().unwrap()), module.operands(constant), "{module}");
    }
}

#[test]
fn an_identifier_is_a_debug_name_unless_it_is_a_number() {
    let module =
        parse(r#"fn @f(%7: u32, %x: u32, %x#1: u32, %größe: u32, %"a b\n\"": u32, %"7": u32, %07: u32) { Return }"#);
    let names = module.parameters(module.functions().next().unwrap()).iter().map(|&each| module.name_of(each));
    let expected = [None, Some("x"), Some("x"), Some("größe"), Some("a b\n\""), Some("7"), None];
    assert_eq!(names.collect::<Vec<_>>(), expected);
    round_trip(&module);
}

#[test]
fn functions_share_no_identifiers_and_a_huge_number_costs_nothing() {
    let function = |name, ty| {
        format!("fn @{name}(%0: {ty}) {{ ^1: %99999999: {ty} = CopyObject %0; %n = CopyObject %99999999; Return }}\n")
    };
    let text = round_trip(&parse(&(function("f", "u8") + &function("g", "f32"))));
    assert!(text.contains("%n: u8") && text.contains("%n: f32"), "{text}");
}

#[test]
fn kernels_and_tests_are_entry_points() {
    let module = parse(
        r#"test @first { ReturnValue 0 }
        kernel @"second one"() { Return }
        fn @helper() -> u16 { ReturnValue 1 }
        entry test @helper "third""#,
    );
    for module in [parse(&round_trip(&module)), module] {
        let entries: Vec<_> =
            module.entry_points().iter().map(|entry| (module.text(entry.name), entry.is_test)).collect();
        assert_eq!(entries, [("first", true), ("second one", false), ("third", true)]);
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for sample in samples() {
        let clean = parse(sample).to_string();
        for saved in [
            sample.replace('\n', "\r\n"),
            sample.replace('\n', "\r"),
            sample.replace('\n', " \t\n\n"),
            sample.replace("    ", "\t"),
            sample.replace("    ", "\u{a0} \u{a0}"),
            format!("\u{feff}{}", sample.trim()),
        ] {
            assert_eq!(parse(&saved).to_string(), clean);
        }
    }
}
