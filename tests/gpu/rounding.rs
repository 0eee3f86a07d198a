//! Conversions that round or saturate mean the same in a shader.

use spirvgen::{ErrorKind, Target};
use spirvgen_runner::Arguments;
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::everywhere;

fn converting(from: &str, to: &str, steps: &str) -> spirvgen::Module {
    parse(&format!(
        "kernel @main(%in: ptr<CrossWorkgroup, {from}>, %out: ptr<CrossWorkgroup, {to}>) [LocalSize 1 1 1] {{
            %x = Load %in; {steps}; Store %out %y; Return
        }}"
    ))
}

#[test]
fn conversions_to_integers_round_and_saturate() {
    let module = converting(
        "vec4<f32>",
        "[vec4<i32>; 6]",
        "%even: vec4<i32> = ConvertFToS %x [FPRoundingMode RTE]
        %up: vec4<i32> = ConvertFToS %x [FPRoundingMode RTP]
        %down: vec4<i32> = ConvertFToS %x [FPRoundingMode RTN]
        %bytes: vec4<u8> = ConvertFToU %x [SaturatedConversion, FPRoundingMode RTP]
        %signed: vec4<i8> = SConvert %down [SaturatedConversion]
        %unsigned: vec4<u8> = UConvert %down [SaturatedConversion]
        %a: vec4<i32> = UConvert %bytes; %b: vec4<i32> = SConvert %signed; %c: vec4<i32> = UConvert %unsigned
        %y: [vec4<i32>; 6] = CompositeConstruct %even %up %down %a %b %c",
    );
    let expected = [
        [2, -2, 300, -300],
        [3, -1, 301, -300],
        [2, -2, 300, -301],
        [3, 0, 255, 0],
        [2, -2, 127, -128],
        [2, 255, 255, 255],
    ];
    everywhere(&module, |kernel| {
        let mut found = [0i32; 24];
        kernel.dispatch([1; 3], Arguments::new().input(&[2.5f32, -1.5, 300.25, -300.25]).output(&mut found)).unwrap();
        assert_eq!(found, expected.as_flattened());
    });
}

#[test]
fn a_shader_rounds_only_the_halves_that_it_stores() {
    let has_mode = |from, to, steps| {
        listing(compile_valid(&converting(from, to, steps), &Target::VULKAN_1_2).words()).contains("FPRoundingMode")
    };
    assert!(has_mode("f32", "f16", "%y: f16 = FConvert %x [FPRoundingMode RTZ]"));
    assert!(!has_mode("f16", "f32", "%y: f32 = FConvert %x [FPRoundingMode RTP]"));
    assert!(!has_mode("u16", "f32", "%y: f32 = ConvertUToF %x [FPRoundingMode RTP]"));
    for (from, to, steps) in [
        ("f32", "f16", "%y: f16 = FConvert %x [FPRoundingMode RTP]"),
        ("f32", "f16", "%half: f16 = FConvert %x [FPRoundingMode RTZ]; %y = FNegate %half"),
        ("f64", "f32", "%y: f32 = FConvert %x [FPRoundingMode RTZ]"),
        ("u32", "f32", "%y: f32 = ConvertUToF %x [FPRoundingMode RTZ]"),
    ] {
        let error = converting(from, to, steps).compile(&Target::VULKAN_1_2).unwrap_err();
        assert_eq!((error.kind(), error.place().function.as_deref()), (ErrorKind::Unsupported, Some("main")));
    }
}
