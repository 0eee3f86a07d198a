//! `asm` and `dis`: their flags and their messages.

use spirvgen::assembly::{DisassembleOptions, disassemble};
use spirvgen::binary::{Header, from_bytes, to_bytes};
use spirvgen_testkit::{has_tools, spirv_as, spirv_dis};

use crate::{Folder, TEXT};

#[test]
fn standard_streams_and_default_names_work() {
    let folder = Folder::new();
    let binary = folder.read("in.spv");
    assert_eq!(folder.succeed("asm - -o - <in.spvasm"), binary);
    folder.succeed("asm in.spvasm");
    assert_eq!(folder.read("out.spv"), binary);
    assert_eq!(folder.print("dis --no-header --no-indent <in.spv"), TEXT.replace("%7", "%real"));
    folder.succeed("dis in.spv -o out.spvasm");
    assert_eq!(folder.read("out.spvasm"), folder.succeed("dis - <in.spv"));
}

#[test]
fn a_long_text_is_written_whole_or_not_at_all() {
    let folder = Folder::new();
    let undefined = String::from_iter((0..20_000).map(|index| format!(" %v{index} = OpUndef %7")));
    folder.write("long.spvasm", format!("{TEXT}{undefined}"));
    folder.succeed("asm long.spvasm");
    folder.succeed("dis --color --offsets out.spv -o text");
    let mut words = from_bytes(&folder.read("out.spv")).unwrap();
    let text = disassemble(&words, &DisassembleOptions { color: true, offsets: true, ..Default::default() }).unwrap();
    assert!(folder.read("text") == text.as_bytes());

    words.pop();
    folder.write("cut.spv", to_bytes(&words));
    assert!(folder.fail(1, "dis cut.spv -o text").contains("cut.spv"));
    assert!(folder.read("text") == text.as_bytes());
}

#[test]
fn the_flags_of_asm_are_those_of_spirv_as() {
    if !has_tools("spirv-as") {
        return;
    }
    let folder = Folder::new();
    let refusal = folder.fail(2, "asm --target-env none");
    let listed = refusal.split_once("possible values: ").unwrap().1.split_once(']').unwrap().0;
    // spirv-as has no name for OpenCL 3.0.
    for environment in listed.split(", ").filter(|&name| name != "opencl3.0") {
        let flags = ["--preserve-numeric-ids", "--target-env", environment];
        let mut theirs = spirv_as(TEXT, &flags).unwrap();
        let header = Header { generator: 0, ..Header::read(&theirs).unwrap() };
        theirs[..Header::WORDS].copy_from_slice(&header.words());
        assert_eq!(
            folder.succeed(&format!("asm {} in.spvasm -o -", flags.join(" "))),
            to_bytes(&theirs),
            "{environment}"
        );
    }
}

#[test]
fn the_flags_of_dis_are_those_of_spirv_dis() {
    if !has_tools("spirv-dis") {
        return;
    }
    let folder = Folder::new();
    let blocks = "%f = OpFunction %7 None %t %a = OpLabel OpBranch %c %b = OpLabel OpReturn %c = OpLabel OpBranch %b";
    folder.write("blocks.spvasm", format!("{TEXT} {blocks} OpFunctionEnd"));
    folder.succeed("asm blocks.spvasm");
    let (words, plain) = (from_bytes(&folder.read("out.spv")).unwrap(), folder.print("dis out.spv"));
    for flag in "--raw-id --no-header --no-indent --nested-indent --reorder-blocks --offsets --comment".split(' ') {
        let text = folder.print(&format!("dis {flag} {flag} out.spv"));
        assert_eq!(text, spirv_dis(&words, &[flag]).unwrap());
        assert_ne!(text, plain, "{flag}");
    }
    folder.write("new.spvasm", "OpUnknown(9999, 2) 7");
    folder.succeed("asm new.spvasm");
    assert!(folder.print("dis --handle-unknown-opcodes out.spv").contains("OpUnknown(9999, 2) 7"));
}

#[test]
fn the_last_colour_flag_wins() {
    let folder = Folder::new();
    for (flags, is_colored) in
        [("", false), ("--color", true), ("--color --no-color", false), ("--no-color --color", true)]
    {
        assert_eq!(folder.print(&format!("dis {flags} in.spv")).contains('\x1b'), is_colored, "{flags}");
    }
}

#[test]
fn each_mistake_in_a_text_is_shown_in_its_line() {
    let folder = Folder::new();
    folder.write("bad.spvasm", "\u{feff}OpCapability Shadr\r\n%größe = OpTypeFlaot 32\r\n");
    let expected = "\
error: found `Shadr`, needed the name of a Capability; did you mean `Shader`?
 --> bad.spvasm:1:14
  |
1 | OpCapability Shadr
  |              ^^^^^ in `OpCapability`

error: found `OpTypeFlaot`, needed an instruction; did you mean `OpTypeFloat`?
 --> bad.spvasm:2:10
  |
2 | %größe = OpTypeFlaot 32
  |          ^^^^^^^^^^^
";
    assert_eq!(folder.fail(1, "asm bad.spvasm"), expected);
}

#[test]
fn input_of_the_wrong_sort_exits_with_1_and_says_why() {
    let folder = Folder::new();
    folder.write("cut.spv", &folder.read("in.spv")[..32]);
    folder.write("latin1.spvasm", b"OpNop\nOpName %a \"gr\xF6\xDFe\"");
    folder.write("empty", "");
    let cases = [
        ("dis cut.spv", "at byte 28"),
        ("dis in.spvasm", "needed a binary SPIR-V module"),
        ("dis empty", "a header"),
        ("dis missing.spv", "cannot read missing.spv"),
        ("asm .", "cannot read ."),
        ("asm in.spv", "found a binary module"),
        ("asm empty", "the end of the text"),
        ("asm latin1.spvasm", "latin1.spvasm:2:14"),
    ];
    for (arguments, part) in cases {
        let message = folder.fail(1, arguments);
        assert!(message.contains(part), "{arguments}: {message}");
    }
}
