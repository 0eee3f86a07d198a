//! What the assembler says about a mistake, and where.

use spirvgen::assembly::{AssembleOptions, assemble};
use spirvgen::binary::{Header, MAX_INSTRUCTION_WORDS};
use spirvgen::{Error, ErrorKind};

use crate::words_of;

fn error(text: &str) -> Error {
    assemble(text, &AssembleOptions::default()).expect_err(text)
}

#[test]
fn each_mistake_is_one_error_at_its_token() {
    // `^` stands before the token at fault.
    let cases = [
        ("%a = ^OpTypeFlaot 32", "did you mean `OpTypeFloat`?"),
        ("^", "the end of the text"),
        ("^opnop", "did you mean `OpNop`?"),
        ("OpCapability ^shader", "did you mean `Shader`?"),
        (
            "OpStore %a %b ^Volatile|Alinged 4",
            "found `Alinged`, needed the name of a MemoryAccess; did you mean `Aligned`?",
        ),
        ("%s = OpExtInstImport ^\"GLSL.std.460\" %a = OpExtInst %t %s Sin %x", "did you mean `GLSL.std.450`?"),
        ("%s = OpExtInstImport \"OpenCL.std\" %a = OpExtInst %t %s ^Sin %x", "did you mean `sin`?"),
        ("%a = OpExtInst %t %s ^Sin %x", "an earlier `OpExtInstImport`"),
        ("%a = OpSpecConstantOp %t ^Plus %x %y", "without `Op`"),
        ("^OpTypeVoid", "`%id =` in front"),
        ("%a = ^OpReturn", "found a result"),
        ("%a = ^OpUndef OpNop", "needed a result type"),
        ("%a = OpIAdd %t ^%b OpNop", "found no more operands, needed IdRef"),
        ("OpStore %a %b ^Aligned", "needed LiteralInteger"),
        ("OpReturn ^%a", "takes no more operands"),
        ("^%a=OpTypeVoid", "spaces around the `=`"),
        ("^%a =", "the end of the text"),
        ("^%a.b = OpTypeVoid", "letters, digits or `_`"),
        ("OpBranch ^label", "needed an id"),
        ("OpStore %a^, %b", "found `,`"),
        ("OpName %a ^\"open\nOpNop", "starts and ends with"),
        ("OpName %a ^\"open\\\"", "starts and ends with"),
        ("OpName %a ^\"nul\0\"", "a NUL"),
        ("OpLine %a ^-1 0", "unsigned integer of 32 bits"),
        ("OpCapability ^!Shader", "unsigned integer of 32 bits"),
        ("%t = OpTypeInt 8 1 %a = OpConstant %t ^128", "fits"),
        ("%t = OpTypeInt ^x 1 %a = OpConstant %t 1 OpSwitch %a %b 1 %c", "found `x`"),
        ("%t = OpTypeBool %a = OpConstant %t ^1", "an integer or float type"),
        ("%t = OpTypeFloat 128 %a = OpConstant %t ^1", "float of 128 bits"),
        ("%t = OpTypeFloat 32 %a = OpUndef %t OpSwitch %a %b ^1 %c", "an integer that is defined earlier"),
        ("%t = OpTypeVoid ^%t = OpTypeBool", "an earlier type"),
        ("OpUnknown(5, ^4) %a \"x\"", "found a count of 4, needed 3"),
        ("OpUnknown ^5", "needed `(`"),
        ("^\x1b[2J", "`\\u{1b}[2J`"),
    ];
    for (marked, message) in cases {
        let error = error(&marked.replace('^', ""));
        assert!(error.message().contains(message), "{marked}: {error}");
        assert_eq!(error.place().offset, marked.find('^'), "{marked}: {error}");
        assert_eq!(error.all().count(), 1, "{marked}: {error}");
    }
}

#[test]
fn one_run_reports_several_mistakes_by_line_and_column() {
    let found = error("\u{feff}OpNope\r\nOpNop\r\nOpName %größe größe\r\n\tOpCapability Xyzzy");
    let places: Vec<_> = found.all().map(|error| error.place().line_column.unwrap()).collect();
    assert_eq!(places, [(1, 1), (3, 15), (4, 15)]);
    assert!(!found.all().last().unwrap().message().contains("did you mean"));
    assert_eq!(error(&"OpNope\n".repeat(1000)).all().count(), 20);
}

/// KhronosGroup/glslang#4372
#[test]
fn an_instruction_holds_65535_words_and_no_more() {
    let array = |count| format!("%array = OpConstantComposite %type{}", " %one".repeat(count));
    let words = words_of(&array(65_532));
    assert_eq!((words.len() - Header::WORDS, words[Header::WORDS] >> 16), (MAX_INSTRUCTION_WORDS, 65_535));
    let error = error(&array(65_533));
    assert_eq!((error.kind(), error.place().line_column), (ErrorKind::Limit, Some((1, 10))));
}

/// gfx-rs/wgpu#5390
#[test]
fn source_text_too_long_for_one_instruction_is_refused() {
    let error = error(&format!("OpSource GLSL 450 %file \"{}\"", "語".repeat(97_000)));
    assert_eq!(error.kind(), ErrorKind::Limit);
}
