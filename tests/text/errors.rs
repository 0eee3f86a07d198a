//! Bad text gets an error with its place, what was found and what was needed.

use spirvgen::limits::MAX_BRACKETS;
use spirvgen::{Error, ErrorKind, Module};

#[track_caller]
fn refusal(text: &str) -> Error {
    text.parse::<Module>().map(drop).unwrap_err()
}

/// Checks that there is one error, at the `▶`, whose message has `part` in it.
#[track_caller]
fn check(marked: &str, kind: ErrorKind, part: &str) {
    let error = refusal(&marked.replace('▶', ""));
    assert_eq!(
        (error.place().offset, error.kind(), error.all().count()),
        (marked.find('▶'), kind, 1),
        "{error}\n{marked}"
    );
    assert!(error.message().contains(part), "{error}");
}

fn in_function(body: &str) -> String {
    format!("fn @twice(%count: u32, %x: f32) {{\n{body}\nReturn\n}}")
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for (body, kind, meant) in [
        ("%y = ▶IAd %count 1", ErrorKind::Syntax, "IAdd"),
        ("%y = ▶fmul %x 1", ErrorKind::Syntax, "FMul"),
        ("%y = ▶globalid 0", ErrorKind::Syntax, "global_id"),
        ("%y: f32 = ▶glsl.Sqr %x", ErrorKind::Syntax, "glsl.Sqrt"),
        ("%y = IAdd ▶%cuont 1", ErrorKind::Definition, "%count"),
        ("FunctionCall ▶@twise %count %x", ErrorKind::Definition, "@twice"),
        ("Branch ▶^nxet\n^next:", ErrorKind::Definition, "^next"),
        ("%y = Variable ▶Funtion u32", ErrorKind::Syntax, "Function"),
        ("%y: ▶boool = IEqual %count 1", ErrorKind::Syntax, "bool"),
        ("%y = FMul %x 2 [▶NoContracton]", ErrorKind::Syntax, "NoContraction"),
    ] {
        check(&in_function(body), kind, &format!("did you mean `{meant}`?"));
    }
    check("▶kernl @f() { Return }", ErrorKind::Syntax, "did you mean `kernel`?");
    check("type $Pair = {u32}\n%g = Variable Private ▶$Piar", ErrorKind::Definition, "did you mean `$Pair`?");
}

#[test]
fn a_mistake_is_placed_and_explained() {
    for (body, kind, part) in [
        ("%y = IAdd %count▶", ErrorKind::Operands, "needed another operand"),
        ("%y = IAdd %count 1 ▶2", ErrorKind::Operands, "no more operands"),
        ("%y = IAdd ▶1 2", ErrorKind::Type, "as in `1u32`"),
        ("▶%count = IAdd %count 1", ErrorKind::Definition, "not defined already"),
        ("%y = IAdd ▶%z %z\n%z = IAdd %count 1", ErrorKind::Definition, "or a result type here"),
        ("%y = ▶Store %x %x", ErrorKind::Operands, "an instruction that has a result"),
        ("▶Decorate %x Flat", ErrorKind::Misplaced, "square brackets"),
        ("%y = IAdd %count ▶“1”", ErrorKind::Syntax, "found `“`"),
        ("%y = CopyObject vec2<u32>▶(1, 2", ErrorKind::Syntax, "a `)` after it"),
    ] {
        check(&in_function(body), kind, part);
    }
    check("version ▶2", ErrorKind::Unsupported, "needed version 1");
    check("Extension ▶\"SPV_\nCapability Shader", ErrorKind::Syntax, "a `\"` on the line of it");
    check("Extension ▶\"a\\qb\"", ErrorKind::Syntax, "found `\\q`");
    check("type $A = {▶$A}", ErrorKind::Definition, "a type that is defined");
    check("%g = Variable Private ptr<Private, ▶$Never>", ErrorKind::Definition, "a type that is defined");
}

#[test]
fn one_run_finds_each_mistake_once() {
    let text = "type $Bad = {u33x}
        %lost = Variable Private $Bad
        fn @skipped(%b: $Bad) { Return }
        fn @f(%n: u32) {
            %a = IAd %n 1
            %b = IMul %a %a; %c: u32 = IMul %b %n
            %d = CompositeExtract %n 0
            Store %lost %d
            FunctionCall @skipped %d
            Branch ^nowhere
        }
        fn @g(%a: u32) { %e = IAdd %a 256u8; Branch ^nowhere }";
    let error = refusal(text);
    let lines: Vec<_> = error.all().map(|each| each.place().line_column.unwrap().0).collect();
    assert_eq!(lines, [1, 5, 7, 10, 12, 12], "{error}");
    assert_eq!(refusal(&in_function(&"Nonsense\n".repeat(5000))).all().count(), 10);
}

#[test]
fn lines_and_columns_count_characters_however_the_file_was_saved() {
    for (start, end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let error = refusal(&format!("{start}// é{end}%größe = Nonsense"));
        assert_eq!(error.place().line_column, Some((2, 10)));
    }
}

#[test]
fn brackets_nest_only_so_deep() {
    let nested = |depth: usize| format!("type $Deep = {}u32{}", "{".repeat(depth), "}".repeat(depth));
    nested(MAX_BRACKETS).parse::<Module>().unwrap();
    for depth in [MAX_BRACKETS + 1, 100_000] {
        assert!(refusal(&nested(depth)).message().contains("MAX_BRACKETS"));
    }
}
