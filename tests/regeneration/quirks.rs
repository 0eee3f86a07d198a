//! Each oddity that the loader and the generators work around is still in the vendored files, and still handled.

use serde_json::{Value, json};
use spirvgen::spirv::{Capability, Category, Dim, Enumerated, Kind, Op, Version, debug_info, opencl_debug_info};
use spirvgen_grammar::{File, Grammar, diff, vendored_directory};

use crate::{CORE, Copy, enumerant, instruction, kind, list, read_json};

fn vendored(name: &str) -> Value {
    read_json(&vendored_directory().join(name))
}

fn set(stem: &str) -> Value {
    vendored(&format!("extinst.{stem}.grammar.json"))
}

#[test]
fn a_mask_is_hexadecimal_text_and_its_zero_may_have_no_version() {
    let mut core = vendored(CORE);
    assert_eq!(enumerant(&mut core, "MemoryAccess", "Aligned")["value"], "0x0002");
    assert_eq!(Kind::MemoryAccess.enumerant_named("Aligned").unwrap().value, 2);
    assert!(enumerant(&mut core, "RawAccessChainOperands", "None")["version"].is_null());
    assert_eq!(Kind::RawAccessChainOperands.enumerant(0).unwrap().needs().version, Some(Version::V1_0));
}

#[test]
fn the_version_none_means_never_in_the_core() {
    assert_eq!(instruction(&mut vendored(CORE), "OpTraceRayKHR")["version"], "None");
    assert_eq!(Op::TraceRayKHR.needs().version, None);
}

#[test]
fn the_amd_sets_give_an_extension_and_no_version() {
    let mut gcn = set("spv-amd-gcn-shader");
    assert!(gcn["operand_kinds"].is_null() && instruction(&mut gcn, "TimeAMD")["version"].is_null());
    let needs = Op::from_name("amd_gcn.TimeAMD").unwrap().needs();
    assert_eq!((needs.version, needs.extensions.len()), (None, 1));
}

#[test]
fn one_set_spells_capabilities_in_the_singular() {
    assert_eq!(instruction(&mut set("opencl.debuginfo.100"), "DebugModuleINTEL")["capability"], "DebugInfoModuleINTEL");
    assert_eq!(opencl_debug_info::DebugModuleINTEL.needs().capabilities, [Capability::DebugInfoModuleINTEL]);
}

#[test]
fn the_debug_sets_reuse_names_with_other_values() {
    let float = |stem| enumerant(&mut set(stem), "DebugBaseTypeAttributeEncoding", "Float")["value"].clone();
    assert_eq!((float("debuginfo"), float("opencl.debuginfo.100")), (json!(4), json!(3)));
    assert_eq!(debug_info::kinds::DebugBaseTypeAttributeEncoding::Float.word(), 4);
    assert_eq!(opencl_debug_info::kinds::DebugBaseTypeAttributeEncoding::Float.word(), 3);
    // One name is both a kind and an instruction.
    assert_eq!(debug_info::DebugOperation.slots()[0].kind, debug_info::kinds::DebugOperation::KIND);
}

#[test]
fn some_names_are_not_rust_identifiers() {
    let mut core = vendored(CORE);
    assert_eq!(enumerant(&mut core, "Dim", "2D")["value"], Dim::Dim2D.word());
    assert_eq!(instruction(&mut core, "OpCooperativeMatrixLengthKHR")["operands"][2]["name"], "Type");
    let copy = &list(instruction(&mut core, "OpCopyMemory"), "operands")[2..];
    assert!(copy[0] == copy[1] && copy[0]["name"].is_null());
    assert!(instruction(&mut core, "OpTypeStruct")["operands"][1]["name"].as_str().unwrap().contains(','));
}

#[test]
fn a_switch_claims_one_word_literals() {
    assert_eq!(kind(&mut vendored(CORE), "PairLiteralIntegerIdRef")["bases"], json!(["LiteralInteger", "IdRef"]));
    let text = "%u64 = OpTypeInt 64 0  %x = OpUndef %u64  OpSwitch %x %a 0x100000002 %a";
    let words = spirvgen::assembly::assemble(text, &Default::default()).unwrap();
    assert_eq!(words[words.len() - 3..][..2], [2, 1]);
}

#[test]
fn a_specialization_operation_stops_at_its_opcode() {
    let mut core = vendored(CORE);
    let last = list(instruction(&mut core, "OpSpecConstantOp"), "operands").last().unwrap();
    assert_eq!(last["kind"], "LiteralSpecConstantOpInteger");
    assert_eq!(Op::SpecConstantOp.slots()[0].category, Category::SpecOp);
}

/// Earlier releases had these, and the vendored one does not.
#[test]
fn older_spellings_read_the_same() {
    let older = Copy::vendored().edit(CORE, |core| {
        let mut twin = instruction(core, "OpSDot").clone();
        twin["opname"] = instruction(core, "OpSDot")["aliases"].take()[0].take();
        list(core, "instructions").push(twin);
        let cube = &mut enumerant(core, "Dim", "Cube")["value"];
        *cube = json!(cube.to_string());
        instruction(core, "OpUDot")["capabilities"] = json!(["DotProductKHR"]);
        instruction(core, "OpIAdd")["operands"][2]["name"] = json!("'Operand 1'");
    });
    let read = |folder: &std::path::Path| Grammar::from_files(&File::all_in(folder).unwrap()).unwrap();
    let (older, vendored) = (read(older.path()), read(&vendored_directory()));
    assert_eq!(diff(&vendored, &older).first().map(ToString::to_string), None);
    assert_eq!(older.instructions[older.find("IAdd").unwrap()].operands[0].name, "Operand 1");
}
