//! Literals of every type: beside SPIRV-Tools up to 64 bits, and beside a big-integer library past that.

use std::fmt::Write;

use fastrand::Rng;
use num_bigint::{BigInt, Sign};
use spirvgen::assembly::{AssembleOptions, assemble};
use spirvgen::binary::{Decoder, Header};
use spirvgen_testkit::{has_tools, spirv_as};

use crate::{assemble_alike, disassemble_alike, text_of, words_of};

/// The operands of each float type, and its largest power of two.
const FLOATS: &[(&str, i32)] =
    &[("8 Float8E4M3EXT", 7), ("8 Float8E5M2EXT", 15), ("16", 15), ("16 BFloat16KHR", 127), ("32", 127), ("64", 1023)];

fn constants(ty: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = format!("%type = {ty}\n");
    for (index, value) in values.into_iter().enumerate() {
        writeln!(text, "%{index} = OpConstant %type {}", value.as_ref()).unwrap();
    }
    text
}

/// The words of one constant, unless it is refused.
fn literal(ty: &str, value: &str) -> Option<Vec<u32>> {
    let words = assemble(&constants(ty, [value]), &AssembleOptions::default()).ok()?;
    Some(Decoder::new(&words).unwrap().last().unwrap().unwrap().operands.to_vec())
}

#[test]
fn any_float_prints_as_spirv_dis_prints_it_and_reads_back() {
    let mut random = Rng::with_seed(1);
    for (ty, _) in FLOATS {
        // The high bits take every exponent, with fractions that are empty, short or full.
        let mut word = |_| random.u32(..) & [0xFFF0_0000, 0xFFFF_F000, u32::MAX, 0x800F_FFFF][random.usize(..4)];
        let values: Vec<String> = match ty.split(' ').next().unwrap() {
            "8" => (0..=0xFF).map(|bits| format!("!{bits}")).collect(),
            "16" => (0..=0xFFFF).step_by(7).chain([0x7C00, 0x7F80, 0x8000]).map(|bits| format!("!{bits}")).collect(),
            "32" => (0..8000).map(|index| format!("!{}", word(index))).collect(),
            _ => (0..8000).map(|index| format!("!{} !{}", word(index) * (index % 2), word(index))).collect(),
        };
        let words = words_of(&constants(&format!("OpTypeFloat {ty}"), values));
        assert!(words_of(&text_of(&words, &[])) == words, "{ty}");
        if has_tools("spirv-dis") {
            disassemble_alike(ty, &words, &[]);
        }
    }
}

#[test]
fn any_float_reads_as_spirv_as_reads_it() {
    if !has_tools("spirv-as") {
        return;
    }
    let mut random = Rng::with_seed(2);
    for &(ty, largest) in FLOATS {
        let mut values = Vec::new();
        for _ in 0..3000 {
            let sign = ["", "-"][random.usize(..2)];
            let mut digits = |radix| (0..random.usize(1..22)).map(|_| random.digit(radix)).collect::<String>();
            let (decimal, hex) = (digits(10), digits(16));
            let power = random.i32(-largest - 60..largest);
            values.push(format!("{sign}0x1.{hex}p{power}"));
            values.push(format!("{sign}0.{decimal}e{}", power * 3 / 10));
            values.push(format!("{sign}{}.{decimal}", random.u8(..)));
        }
        assemble_alike(ty, &constants(&format!("OpTypeFloat {ty}"), values), false);
    }
}

#[test]
fn edges_are_taken_or_refused_as_by_spirv_as() {
    if !has_tools("spirv-as") {
        return;
    }
    let floats = "0 -0 +1.5 .5 1. 1e 1e+2 1E2 010 inf nan -nan 1.5f --1 0x1 0x.8p1 0x1.p1 0x10.8p-3 0x0.01p+4 448 470 57344 65504 \
                  65519 65536 1e39 1e-50 1e309 1e-400 0x1p16 0x1.8p128 0x1p129 0x1p1025 0x1p-149 0x1.8p-150 0x1p-1074";
    let integers = "0 -0 +5 -1 010 09 0x 0X1f -0x1 1.0 1e2 127 128 255 256 -128 -129 0xff 0x100 -0x80 -0x81 4294967295 4294967296 \
                    -2147483648 -2147483649 0xffffffff 18446744073709551615 18446744073709551616 -9223372036854775808 \
                    9223372036854775808 0xffffffffffffffff 0x800000000000";
    let float_types = FLOATS.iter().map(|(ty, _)| (format!("OpTypeFloat {ty}"), floats));
    let integer_types =
        ["8 0", "8 1", "32 0", "32 1", "48 1", "64 0", "64 1"].map(|ty| (format!("OpTypeInt {ty}"), integers));
    for (ty, values) in float_types.chain(integer_types) {
        for value in values.split_whitespace() {
            let text = constants(&ty, [value]);
            let ours = assemble(&text, &AssembleOptions::default()).ok();
            let [ours, theirs] = [ours, spirv_as(&text, &[]).ok()].map(|words| Some(words?.split_off(Header::WORDS)));
            assert_eq!(ours, theirs, "{text}");
        }
    }
}

#[test]
fn integers_of_any_width_read_and_print() {
    let mut random = Rng::with_seed(3);
    for width in [1_u32, 2, 7, 31, 32, 33, 63, 64, 65, 96, 127, 128, 129, 160, 161, 256, 1000, 1024, 4099] {
        for signedness in [0, 1] {
            let ty = format!("OpTypeInt {width} {signedness}");
            let span = BigInt::from(1) << width;
            let lowest: BigInt = -(&span >> 1_u32) * signedness;
            let highest: BigInt = &lowest + &span - 1;
            let mut values = vec![lowest.clone(), highest.clone(), BigInt::ZERO];
            for _ in 0..20 {
                let digits = (0..random.u32(1..=width.div_ceil(32))).map(|_| random.u32(..)).collect();
                let magnitude = BigInt::new(Sign::Plus, digits) % (&highest + 1);
                values.extend([-&magnitude * signedness, magnitude]);
            }
            for value in values {
                let count = width.div_ceil(32);
                let mut expected = (&value + (BigInt::from(3) << (count * 32))).to_u32_digits().1;
                expected.truncate(count as usize);
                let bits = (&value + &span) % &span;
                for spelling in [format!("{value}"), format!("{value:#x}"), format!("{bits:#x}")] {
                    assert_eq!(literal(&ty, &spelling).as_ref(), Some(&expected), "{ty}: {spelling}");
                }
                let text = text_of(&words_of(&constants(&ty, [value.to_string()])), &["--raw-id"]);
                assert!(text.ends_with(&format!("OpConstant %1 {value}\n")), "{ty}: {value}: {text}");
            }
            for outside in [(lowest - 1_u32).to_string(), (highest + 1_u32).to_string(), format!("{span:#x}")] {
                assert_eq!(literal(&ty, &outside), None, "{ty}: {outside}");
            }
        }
    }
}

#[test]
fn a_switch_takes_cases_as_wide_as_its_selector() {
    let text = "%1 = OpTypeInt 96 1\n%2 = OpUndef %1\nOpSwitch %2 %3 -18446744073709551616 %4 7 %3\n";
    let words = words_of(text);
    assert!(words.ends_with(&[2, 3, 0, 0, u32::MAX, 4, 7, 0, 0, 3]));
    assert_eq!(text_of(&words, &["--raw-id", "--no-header", "--no-indent"]), text);
}

/// KhronosGroup/SPIRV-Tools#6221
#[test]
fn bfloat16_and_fp8_constants_keep_their_words_and_types() {
    let cases = [("16", 0x3E00), ("16 BFloat16KHR", 0x3FC0), ("8 Float8E4M3EXT", 0x3C), ("8 Float8E5M2EXT", 0x3E)];
    let mut text = String::new();
    for (ty, word) in cases {
        assert_eq!(literal(&format!("OpTypeFloat {ty}"), "1.5"), Some(vec![word]));
        writeln!(text, "%type{word:x} = OpTypeFloat {ty}\n%value{word:x} = OpConstant %type{word:x} 1.5").unwrap();
    }
    let words = words_of(&text);
    let printed = text_of(&words, &[]);
    for name in ["half", "bfloat16", "fp8e4m3", "fp8e5m2"] {
        assert!(printed.contains(&format!("OpConstant %{name} 0x1.8p+0\n")), "{printed}");
    }
    assert_eq!(words_of(&printed), words);
}
