//! Each id has one kind, and a mistake names the id and the offset of its instruction.

use spirvgen::assembly::{AssembleOptions, assemble_with_map};
use spirvgen::lift::lift;
use spirvgen::limits::MAX_GROUP_WORDS;
use spirvgen::{Error, ErrorKind};

use crate::{shader, words_of};

/// Lifts a shader with these globals and instructions, and checks that the error is at the one marked `;!`.
#[track_caller]
fn refusal(globals: &str, body: &str) -> Error {
    let text = shader("", globals, body);
    let options = AssembleOptions { version: None, preserve_numeric_ids: true };
    let (words, map) = assemble_with_map(&text, &options).unwrap();
    let error = map.locate(lift(&words).map(drop).unwrap_err(), &text);
    let marked = text.lines().position(|line| line.ends_with(";!")).map(|index| index + 1);
    assert_eq!(error.place().line_column.map(|place| place.0), marked, "{error}\n{text}");
    error
}

#[test]
fn an_id_of_the_wrong_kind_is_named() {
    let (set, string) = ("%70 = OpExtInstImport \"GLSL.std.450\"", "%70 = OpString \"text\"");
    let (ty, constant) = ("%70 = OpTypeFloat 32", "%70 = OpConstant %uint 2");
    for (globals, body, found, needed) in [
        (ty, "%x = OpIAdd %uint %one %70 ;!", "a type", "a value"),
        (set, "%x = OpIAdd %uint %one %70 ;!", "an instruction set", "a value"),
        (string, "%x = OpIAdd %uint %70 %one ;!", "a string", "a value"),
        (constant, "%x = OpIAdd %70 %one %one ;!", "a constant", "a type"),
        (constant, "%x = OpLoad %uint %70 ;!", "a constant", "a pointer"),
        (constant, "OpBranch %70 ;!\n%next = OpLabel", "a constant", "a block"),
        (constant, "%x = OpFunctionCall %void %70 ;!", "a constant", "a function"),
        (constant, "OpLine %70 1 1 ;!", "a constant", "a string"),
        ("", "OpBranch %70  %70 = OpLabel\n%x = OpIAdd %uint %one %70 ;!", "a block", "a value"),
        ("", "OpBranch %70 ;!\n%next = OpLabel  %70 = OpIAdd %uint %one %one", "a value", "a block"),
        ("%70 = OpUndef %uint\n%array = OpTypeArray %uint %70 ;!", "", "a value", "a constant"),
        ("%70 = OpDecorationGroup", "%x = OpIAdd %uint %one %70 ;!", "a decoration group", "a value"),
    ] {
        let error = refusal(globals, body);
        assert_eq!(error.message(), format!("found %70, which is {found}, needed {needed}"));
        assert_eq!(error.kind(), ErrorKind::Operands);
    }
}

#[test]
fn an_id_is_defined_exactly_once() {
    let undefined = refusal("", "%x = OpIAdd %uint %one %70 ;!");
    assert_eq!(undefined.message(), "found %70, which is not defined, needed a value");
    let named = refusal("OpName %70 \"ghost\" ;!", "");
    assert_eq!(named.message(), "found %70, which is not defined, needed an id that the module defines");
    let twice = refusal("%70 = OpConstant %uint 2", "!0x00050080 %uint %70 %one %one ;!\n%x = OpUndef %uint");
    assert_eq!(twice.message(), "found a second definition of %70, needed one");
    assert!([undefined, named, twice].iter().all(|error| error.kind() == ErrorKind::Definition));
}

#[test]
fn an_id_past_the_bound_is_refused() {
    for (globals, body) in [("%70 = OpConstant %uint 2", ""), ("", "%x = OpIAdd %uint %one %70")] {
        let mut words = words_of(&shader("", globals, body));
        words[3] = 70;
        let error = lift(&words).unwrap_err();
        assert_eq!(error.message(), "found %70, needed an id above 0 and below the bound, 70");
        assert!(words[error.place().offset.unwrap() / 4..][..5].contains(&70));
    }
}

#[test]
fn a_huge_bound_costs_nothing() {
    let mut words = words_of(&shader("", "%4000000000 = OpConstant %uint 2", "%x = OpIAdd %uint %one %4000000000"));
    words[3] = u32::MAX;
    assert!(lift(&words).unwrap().to_string().contains("IAdd 1u32 2u32"));
}

#[test]
fn a_broken_frame_is_refused() {
    for (globals, body, kind) in [
        ("%x = OpIAdd %uint %one %one ;!", "", ErrorKind::Misplaced),
        ("", "%inner = OpFunction %void None %action ;!", ErrorKind::Misplaced),
        ("", "%late = OpFunctionParameter %uint ;!", ErrorKind::Misplaced),
        ("", "%next = OpLabel ;!", ErrorKind::ControlFlow),
        ("%f = OpFunction %uint None %action ;!\nOpFunctionEnd", "", ErrorKind::Type),
        ("OpTypeForwardPointer %never PhysicalStorageBuffer ;!", "", ErrorKind::Definition),
        ("%pair = OpTypeStruct %uint %pair ;!", "", ErrorKind::Definition),
    ] {
        assert_eq!(refusal(globals, body).kind(), kind, "{globals}{body}");
    }
}

#[test]
fn groups_may_expand_only_so_far() {
    // Each of the 64 decorations has 4 words: the group, and `UserSemantic` with a string of two.
    let module = |targets: usize| {
        let decorations = "OpDecorateString %group UserSemantic \"seven..\"\n".repeat(64);
        let applied =
            format!("{decorations} %group = OpDecorationGroup  OpGroupDecorate %group{}", " %main".repeat(targets));
        words_of(&shader(&applied, "", ""))
    };
    let most = (MAX_GROUP_WORDS + module(0).len()) / (64 * 4 - 1);
    lift(&module(most)).unwrap();
    assert!(lift(&module(most + 1)).unwrap_err().message().contains("MAX_GROUP_WORDS"));
}
