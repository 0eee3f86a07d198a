//! `grammar diff`.

use spirvgen_grammar::vendored_directory;
use spirvgen_testkit::later_grammar;

use crate::Folder;

fn diff(directory: &std::path::Path) -> String {
    let output = Folder::new().command("grammar diff").arg(directory).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_vendored_grammar_has_no_differences() {
    assert_eq!(diff(&vendored_directory()), "No differences.\n");
}

#[test]
fn changes_stand_under_their_file() {
    let folder = Folder::new();
    folder.write("spirv.core.grammar.json", r#"{"instructions": [{"opname": "OpIdle", "opcode": 0}]}"#);
    let report = folder.print("grammar diff .");
    assert!(report.starts_with("spirv.core.grammar.json\n  renamed  OpNop to OpIdle\n"), "{report}");
    assert!(report.contains("\nextinst.glsl.std.450.grammar.json\n  removed  the file\n"), "{report}");
}

#[test]
fn a_missing_or_broken_file_is_named() {
    let folder = Folder::new();
    assert!(folder.fail(1, "grammar diff nowhere").contains("nowhere/spirv.core.grammar.json"));
    folder.write("spirv.core.grammar.json", "{\n\"instructions\": [");
    assert!(folder.fail(1, "grammar diff .").contains("spirv.core.grammar.json: EOF while parsing a list at line 2"));
}

#[test]
fn release_1_4_357_is_reported() {
    let Some(later) = later_grammar() else { return };
    let core = |directory: &std::path::Path| std::fs::read(directory.join("spirv.core.grammar.json")).unwrap();
    let report = diff(&later);
    // As it is when `scripts/update-grammar` has just vendored that release.
    if core(&later) == core(&vendored_directory()) {
        return assert_eq!(report, "No differences.\n");
    }
    let expected = "\
        added    OpBitcastExtractEXT
        added    OpImageGatherQCOM
        added    OpPredicatedLoadINTEL
        added    OpPredicatedStoreINTEL
        added    the operand kind GatherModes
        added    Capability::MultipleWaitQueuesQCOM
        added    Capability::RoundedDivideSqrtINTEL
        added    FPEncoding::Float4E2M1EXT
        added    FPEncoding::Float6E2M3EXT
        added    FPEncoding::Float8UnsignedE8M0EXT
        added    FPEncoding::MXInt8EXT
        renamed  OpControlBarrierArriveINTEL to OpControlBarrierArriveEXT
        renamed  Capability::RayTracingOpacityMicromapEXT to Capability::RayTracingOpacityMicromapKHR
        changed  OpHitObjectRecordFromQueryEXT: gains `Hit Kind` (IdRef?)
        changed  OpCompositeConstructContinuedINTEL: loses IdResultType, IdResult
        changed  OpReadPipeBlockingALTERA: loses IdResultType, IdResult and gains `Pipe` (IdRef), `Pointer` (IdRef)
        changed  OpWritePipeBlockingALTERA: loses IdResultType, IdResult and gains `Pipe` (IdRef), `Pointer` (IdRef)";
    for line in expected.lines() {
        assert!(report.contains(&format!("  {}\n", line.trim())), "{line}\n{report}");
    }
    for set in ["arm.experimental-ml-operations", "nonsemantic.graph.debuginfo"] {
        assert!(report.contains(&format!("extinst.{set}.grammar.json\n  added    the file\n")), "{report}");
    }
    assert_eq!((report.matches("added    Op").count(), report.matches("removed").count()), (4, 0), "{report}");
}
