//! The forms that a text can take, and the names that ids are given.

use spirvgen::assembly::{AssembleOptions, assemble, assemble_with_map};
use spirvgen::binary::{Decoder, Header, Operand, from_bytes};
use spirvgen::spirv::{Op, Version};
use spirvgen::{Error, ErrorKind};
use spirvgen_testkit::{has_tools, run_tool, spirv_as};

use crate::{BLOCK_STYLES, PLAIN_STYLES, SAMPLE, assemble_alike, disassemble_alike, text_of, words_of};

#[test]
fn odd_forms_assemble_as_with_spirv_as() {
    let texts = [
        "; only a comment",
        "OpNop OpNop;comment\nOpNop\t\r\n  OpNop",
        "%a\n=\n; between\nOpTypeInt\n32;width\n0",
        r#"OpName %a "quote \" backslash \\ letter \n semicolon ; (parentheses, comma) %b = OpNop""#,
        r#"OpName %a "one"inner"two" OpName %b "" OpName %c "four""#,
        "OpName %a \"größe 名前\"\nOpSource GLSL 450 %f \"line\n\tline\r\n\"",
        "!0x00030016 %a 32 !0x00020013 %b OpNop",
        "%a = OpTypeInt !32 0 %b = OpConstant %a !5 6 -7 1.5 \"text\" %c !010",
        "%b = OpConstant !7 5 OpNop !0x10000",
        "OpCapability !1 OpMemoryModel !0 1",
        "OpUnknown(22, 3) %a 32 OpUnknown ( 0x2b,5 ) %a 1.5 -2 !3 OpUnknown(5,3) %a \"x\" OpUnknown(9999, 1) !0x10000",
        "%010 = OpTypeVoid %0x3 = OpTypeBool %a = OpUndef %8 %b = OpUndef %1 %4000000000 = OpUndef %c %007 = OpUndef %0",
        "%a = OpLoad %t %p Nontemporal|Aligned|Volatile 0x10 OpCopyMemory %a %b Aligned 4 Aligned|Volatile 8",
        "%a = OpSpecConstantOp %t VectorShuffle %b %c 0 4294967295",
        "%s = OpExtInstImport \"NonSemantic.DebugPrintf\" %a = OpExtInst %t %s 1 %b %c",
        "%s = OpExtInstImport \"NonSemantic.Shader.DebugInfo.105\" %a = OpExtInst %t %s DebugInfoNone %later %b = OpExtInst %t %s 900",
    ];
    if has_tools("spirv-as") {
        for text in texts {
            assemble_alike(text, text, false);
            assemble_alike(text, text, true);
        }
    }
}

#[test]
fn names_clash_as_with_spirv_dis() {
    let text = r#"
        %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.105"
        %print = OpExtInstImport "NonSemantic.DebugPrintf"
        OpName %a "x" OpName %b "x_0" OpName %c "x" OpName %d "x" OpName %a "again" OpName %e "x_1" OpName %f ""
        OpName %g "1" OpName %h "1" OpName %i "19" OpName %j "größe.x" OpName %k "uint" OpName %l "02" OpName %undefined "u"
        OpDecorate %a BuiltIn Position OpDecorate %m BuiltIn Position OpDecorate %n BuiltIn Position
        %t = OpTypeInt 32 0 %t2 = OpTypeInt 32 0 %wide = OpTypeInt 48 1 %array = OpTypeArray %t %late
        %late = OpConstant %t 3 %same = OpConstant %t 3 %minus = OpConstant %wide -3 %opaque = OpTypeOpaque "a b"
        %a = OpUndef %t %b = OpUndef %t %c = OpUndef %t %d = OpUndef %t %m = OpUndef %t %n = OpUndef %t
        %o = OpExtInst %t %set DebugInfoNone %a %p = OpExtInst %t %set 900 %a %q = OpExtInst %t %print 1 %a"#;
    if has_tools("SPIRV-Tools") {
        let mut words = assemble_alike("names", text, false);
        words[crate::GENERATOR] = 0xFFF0_0007;
        PLAIN_STYLES.iter().for_each(|flags| disassemble_alike("names", &words, flags));
    }
}

#[test]
fn unknown_instructions_print_as_numbers_on_request() {
    let words = words_of(
        r#"%set = OpExtInstImport "GLSL.std.450" OpCapability !99999 %float = OpTypeFloat 32 OpUnknown(9999, 3) %float 77
           OpUnknown(9998, 1) %a = OpExtInst %float %set !900 %float 5 %one = OpConstant %float 1"#,
    );
    let flags = ["--handle-unknown-opcodes", "--offsets"];
    assert_eq!(words_of(&text_of(&words, &flags))[Header::WORDS..][..14], words[Header::WORDS..][..14]);
    if has_tools("spirv-dis") {
        disassemble_alike("unknown", &words, &flags);
    }
}

#[test]
fn output_of_glslang_with_debug_information_reads_and_prints_alike() {
    let shader = "#version 460
        #extension GL_EXT_debug_printf : require
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer Data { dvec2 wide; mat3 turn; float values[]; };
        void main() { // \"quoted\" größe
            for (uint i = 0; i < gl_WorkGroupSize.x * 2; i++) {
                if (values[i] > 1e-40) continue;
                switch (i) { case 0: wide *= 0.1lf; case 7: turn = inverse(turn); break; default: return; }
                debugPrintfEXT(\"%f\", values[i]);
            }
        }";
    if has_tools("glslang") {
        let path = format!("{}/debug-information.spv", env!("CARGO_TARGET_TMPDIR"));
        run_tool("glslang", &["-V", "-gVS", "--stdin", "-S", "comp", "-o", &path], shader.as_bytes()).unwrap();
        let words = from_bytes(&std::fs::read(path).unwrap()).unwrap();
        PLAIN_STYLES.iter().chain(BLOCK_STYLES).for_each(|flags| disassemble_alike("glslang", &words, flags));
        assemble_alike("glslang", &text_of(&words, &[]), false);
    }
}

#[test]
fn the_version_comes_from_the_options_then_from_a_leading_comment() {
    let cases = [
        ("", Version::V1_6),
        ("; Version: 1.3\n", Version::V1_3),
        ("\n; SPIR-V\r\n  ; Version: 1.0\r\n", Version::V1_0),
        ("; Version: 1.30\n", Version::V1_6),
        ("; see ; Version: 1.3\n", Version::V1_6),
        ("OpNop\n; Version: 1.3\n", Version::V1_6),
    ];
    for (start, version) in cases {
        let text = format!("{start}OpNop");
        assert_eq!(Header::read(&words_of(&text)).unwrap().version, version, "{text}");
        if has_tools("spirv-as") {
            assert_eq!(Header::read(&spirv_as(&text, &[]).unwrap()).unwrap().version, version, "{text}");
        }
        let chosen = assemble(&text, &AssembleOptions { version: Some(Version::V1_1), ..Default::default() });
        assert_eq!(Header::read(&chosen.unwrap()).unwrap().version, Version::V1_1);
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let variants = [
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace("\n  ", "\r  "),
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.replace(" = ", "\t=\t").replace("  ", "\t"),
        SAMPLE.trim_end().to_owned(),
        SAMPLE.replace("%counter", "%zähler_数"),
    ];
    for variant in variants {
        assert_ne!(variant, SAMPLE);
        assert_eq!(words_of(&variant), words_of(SAMPLE), "{variant}");
    }
}

#[test]
fn any_string_stays_a_string_in_every_style() {
    let text =
        "%a = OpString \"crlf\r\nquote \\\" OpNop\"\nOpDecorate %b UserSemantic \"one\nOpNop\"\n%b = OpTypeVoid\n";
    let words = words_of(text);
    let mut strings = Vec::new();
    for instruction in Decoder::new(&words).unwrap() {
        let keep =
            |operand| strings.extend(if let Operand::String(text) = operand { text.to_text().ok() } else { None });
        instruction.unwrap().visit(keep).unwrap();
    }
    assert_eq!(strings, ["crlf\r\nquote \" OpNop", "one\nOpNop"]);
    for flags in PLAIN_STYLES {
        assert_eq!(words_of(&text_of(&words, flags)), words, "{flags:?}");
    }
}

#[test]
fn colour_adds_nothing_but_colour() {
    let words = words_of(SAMPLE);
    for flags in PLAIN_STYLES.iter().chain(BLOCK_STYLES) {
        let colored = text_of(&words, &[flags, &["--color"][..]].concat());
        assert!(colored.contains("\x1b[32mmain\x1b[0m"));
        let (first, rest) = colored.split_once('\x1b').unwrap();
        let rest: String = rest.split('\x1b').map(|piece| piece.split_once('m').unwrap().1).collect();
        assert_eq!(first.to_owned() + &rest, text_of(&words, flags));
    }
}

#[test]
fn a_function_without_blocks_can_be_nested() {
    let text = "%2 = OpFunction %1 None %3\nOpFunctionEnd\n";
    let flags = ["--nested-indent", "--reorder-blocks", "--no-header", "--no-indent"];
    assert_eq!(text_of(&words_of(text), &flags), text);
}

#[test]
fn names_that_double_at_each_step_stop_growing() {
    let step = |index| format!("%{} = OpTypeArray %{index} %{index}\n", index + 1);
    let words = words_of(&(1..200).map(step).fold("%1 = OpTypeVoid\n".to_owned(), |text, line| text + &line));
    let text = text_of(&words, &[]);
    assert!(text.len() < 1 << 20, "{}", text.len());
    assert_eq!(words_of(&text), words);
}

/// KhronosGroup/SPIRV-Reflect#210
#[test]
fn sizes_by_id_are_renumbered_with_their_constants() {
    let text = "OpExecutionModeId %9 LocalSizeId %70 %60 %50 %5 = OpTypeInt 32 0
        %50 = OpConstant %5 1 %60 = OpConstant %5 2 %70 = OpSpecConstant %5 4";
    assert!(text_of(&words_of(text), &[]).contains("OpExecutionModeId %1 LocalSizeId %2 %uint_2 %uint_1\n"));
}

#[test]
fn the_map_leads_from_an_instruction_to_its_line() {
    let (words, map) = assemble_with_map(SAMPLE, &AssembleOptions::default()).unwrap();
    assert_eq!(map.text_offset(0), None);
    for instruction in Decoder::new(&words).unwrap().map(Result::unwrap) {
        let start = map.text_offset(instruction.offset).unwrap();
        assert_eq!(map.text_offset(instruction.offset + 3), Some(start));
        let name = SAMPLE[start..].split_whitespace().nth(if instruction.result.is_some() { 2 } else { 0 });
        assert_eq!(name.unwrap(), format!("Op{}", instruction.op));
        if instruction.op == Op::MemoryModel {
            let error = map.locate(Error::new(ErrorKind::Misplaced, "here").at(instruction.offset), SAMPLE);
            assert_eq!(error.to_string(), "line 6, column 3: here");
        }
    }
}
