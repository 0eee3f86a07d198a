//! Operands whose reading depends on more than their own instruction's layout, and damaged words.

use spirvgen::assembly::{AssembleOptions, assemble};
use spirvgen::binary::{Decoder, Header, Id, NumberType, Operand, from_bytes, to_bytes};
use spirvgen::spirv::*;
use spirvgen::{ErrorKind, Result};

use crate::shader;

fn words_of(text: &str) -> Vec<u32> {
    assemble(text, &AssembleOptions { preserve_numeric_ids: true, ..Default::default() }).unwrap()
}

/// The operands of the last instruction.
fn operands(words: &[u32]) -> Result<Vec<Operand<'_>>> {
    let mut operands = Vec::new();
    for instruction in Decoder::new(words)? {
        operands.clear();
        instruction?.visit(|operand| operands.push(operand))?;
    }
    Ok(operands)
}

fn id(number: u32) -> Operand<'static> {
    Operand::Id(Id(number))
}

fn named<E: Enumerated>(value: E) -> Operand<'static> {
    Operand::Enum(E::KIND, value.word())
}

#[test]
fn both_byte_orders_give_the_same_words() {
    let words = shader();
    let big_endian: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(from_bytes(&big_endian).unwrap(), words);
    assert_eq!(from_bytes(&to_bytes(&words)).unwrap(), words);
    assert_eq!(from_bytes(&big_endian[..22]).unwrap_err().place().offset, Some(20));
}

#[test]
fn switch_cases_are_as_wide_as_the_selector() {
    let words = words_of("%1 = OpTypeInt 64 1 %2 = OpFunctionParameter %1 OpSwitch %2 %3 -1 %4 0x500000006 %5");
    let case = |words| Operand::Number(NumberType::Signed(64), words);
    assert_eq!(operands(&words).unwrap(), [id(2), id(3), case(&[u32::MAX; 2]), id(4), case(&[6, 5]), id(5)]);
}

#[test]
fn ids_past_the_bound_keep_their_types_without_a_table_that_large() {
    let mut words = words_of("%4000000000 = OpTypeFloat 64 %2 = OpConstant %4000000000 2");
    for bound in [0, u32::MAX] {
        words[..Header::WORDS].copy_from_slice(&Header::new(Version::V1_6, bound).words());
        assert_eq!(operands(&words).unwrap(), [Operand::Number(NumberType::Float(64), &[0, 0x4000_0000])]);
    }
}

#[test]
fn mask_parameters_follow_lowest_bit_first() {
    let words = words_of("%1 = OpImageSampleExplicitLod %2 %3 %4 MinLod|Grad %5 %6 %7");
    let mask = named(ImageOperands::Grad | ImageOperands::MinLod);
    assert_eq!(operands(&words).unwrap(), [id(3), id(4), mask, id(5), id(6), id(7)]);

    let words = words_of("OpCopyMemory %1 %2 MakePointerAvailable|Aligned 16 %3 Aligned 8");
    let [to, from] = [MemoryAccess::Aligned | MemoryAccess::MakePointerAvailable, MemoryAccess::Aligned].map(named);
    assert_eq!(operands(&words).unwrap(), [id(1), id(2), to, Operand::Integer(16), id(3), from, Operand::Integer(8)]);
}

#[test]
fn an_inner_instruction_brings_its_own_operands() {
    let words = words_of("%1 = OpSpecConstantOp %2 CompositeExtract %3 4 5");
    let expected = [Operand::Op(Op::CompositeExtract), id(3), Operand::Integer(4), Operand::Integer(5)];
    assert_eq!(operands(&words).unwrap(), expected);

    let words = words_of("%1 = OpExtInstImport \"OpenCL.std\" %2 = OpExtInst %3 %1 vloadn %4 %5 16");
    assert_eq!(operands(&words).unwrap(), [id(1), Operand::Op(opencl::vloadn), id(4), id(5), Operand::Integer(16)]);
}

#[test]
fn non_semantic_instructions_pass_through_though_unknown_or_longer() {
    let words = words_of("%1 = OpExtInstImport \"NonSemantic.Mine\" %2 = OpExtInst %3 %1 77 %4 %5");
    assert_eq!(operands(&words).unwrap(), [id(1), Operand::UnknownExtInst(77), id(4), id(5)]);

    let words = words_of("%1 = OpExtInstImport \"NonSemantic.DebugBreak\" %2 = OpExtInst %3 %1 1 %4");
    assert_eq!(operands(&words).unwrap(), [id(1), Operand::Op(debug_break::DebugBreak), id(4)]);
}

#[test]
fn damage_is_named_at_the_offset_of_its_instruction() {
    let cases = [
        ("!0x0001FFFF", ErrorKind::Encoding, "65535 is no opcode"),
        ("!0", ErrorKind::Encoding, "a count of 0 words"),
        ("!0x00090000", ErrorKind::Encoding, "at most the 1 that are left"),
        ("OpName %1 !0x61616161", ErrorKind::Encoding, "a NUL"),
        ("OpCapability !99999", ErrorKind::Operands, "99999 is no Capability"),
        ("OpStore %1 %2 !0x40000000", ErrorKind::Operands, "no MemoryAccess"),
        ("OpStore %1 !2 !2", ErrorKind::Operands, "needed LiteralInteger"),
        ("OpBranch !1 !2", ErrorKind::Operands, "1 more words"),
        ("%1 = OpConstant %2 !3", ErrorKind::Type, "declared earlier"),
        ("%1 = OpExtInst %2 %3 !4", ErrorKind::Definition, "an imported set"),
    ];
    for (text, kind, message) in cases {
        let error = operands(&words_of(&format!("!0x00010000 {text}"))).expect_err(text);
        assert_eq!((error.kind(), error.place().offset), (kind, Some(24)), "{text}: {error}");
        assert!(error.message().contains(message), "{text}: {error}");
    }
    assert_eq!(Decoder::new(&words_of("!0 !0 OpNop")).unwrap().count(), 1);
}
