//! A grammar or a data row that cannot be used is refused by file and item.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use spirvgen_grammar::{Build, Grammar, data_directory, generate, vendored_directory};

use crate::{CORE, Copy, ROOT, assert_mentions, enumerant, instruction, kind, list};

fn build(grammar: &Copy) -> Result<Build, String> {
    Build::new(grammar.path(), &Path::new(ROOT).join("backend")).map_err(|error| error.to_string())
}

#[track_caller]
fn refused(grammar: Copy, parts: &[&str]) {
    assert_mentions(&build(&grammar).err().expect("the grammar is refused"), parts);
}

fn core(change: impl FnOnce(&mut Value)) -> Copy {
    Copy::vendored().edit(CORE, change)
}

fn without_instruction(name: &str) -> Copy {
    core(|json| list(json, "instructions").retain(|entry| entry["opname"] != name))
}

#[test]
fn a_broken_grammar_names_the_file_and_the_item() {
    refused(Copy::vendored().write(CORE, "{\n\"instructions\": ["), &[CORE, "line 2"]);
    refused(Copy::vendored().write(CORE, "[]"), &[CORE, "no `instructions`"]);
    let breakages = [
        ("opcode", json!("many"), "needed a 32-bit number"),
        ("opcode", json!(70_000), "16 bits"),
        ("operands", json!([{"kind": "Riddle"}]), "no operand kind `Riddle`"),
        ("operands", json!([{"kind": "IdRef", "quantifier": "+"}]), "the quantifier `+`"),
        ("version", json!("soon"), "the version `soon`"),
        ("capabilities", json!(["Flight"]), "no capability `Flight`"),
        ("aliases", json!(["Op Two"]), "needed letters, digits and `_`"),
        ("aliases", json!(["OpNop"]), "two instructions with this name"),
    ];
    for (key, value, problem) in breakages {
        let item = if problem.starts_with("two") { "Nop" } else { "SizeOf" };
        refused(core(|json| instruction(json, "OpSizeOf")[key] = value), &[CORE, item, problem]);
    }
    refused(core(|json| enumerant(json, "Dim", "Cube")["value"] = json!(-1)), &[CORE, "Dim: Cube: found -1"]);
    refused(core(|json| enumerant(json, "Dim", "Cube")["aliases"] = json!(["2D"])), &[CORE, "Dim: Cube", "one name"]);
    refused(core(|json| kind(json, "PairIdRefIdRef")["bases"] = json!(["IdRef"])), &[CORE, "PairIdRefIdRef"]);
}

#[test]
fn a_name_that_a_data_row_needs_is_missed_at_that_row() {
    refused(without_instruction("OpAbortKHR"), &[".txt:", CORE, "no instruction `AbortKHR`", "too old"]);

    let (grammar, glsl) = (Copy::vendored(), "extinst.glsl.std.450.grammar.json");
    fs::remove_file(grammar.path().join(glsl)).unwrap();
    refused(grammar, &[".txt:", glsl, "no instruction `glsl."]);

    let longer = |json: &mut Value| list(instruction(json, "OpFAdd"), "operands").push(json!({"kind": "IdRef"}));
    refused(core(longer), &["core.txt:", "`FAdd` takes 3"]);
}

#[test]
fn a_name_that_handwritten_rust_needs_is_missed_at_that_line() {
    refused(without_instruction("OpTypeForwardPointer"), &[".rs:", CORE, "no instruction `TypeForwardPointer`"]);
    let renamed = core(|json| enumerant(json, "LinkageType", "Import")["enumerant"] = json!("Inbound"));
    refused(renamed, &[".rs:", CORE, "no LinkageType `Import`"]);
}

#[test]
fn a_name_that_nothing_needs_may_go() {
    let mut gone =
        core(|json| list(kind(json, "SourceLanguage"), "enumerants").retain(|each| each["enumerant"] != "HERO_C"));
    gone = gone.edit(CORE, |json| json["a key from the future"] = json!({}));
    let Build { files, warnings } = build(&gone).unwrap();
    assert!(warnings.is_empty() && files.iter().all(|(_, code)| !code.contains("HERO_C")));
}

#[test]
fn a_set_that_gains_a_version_is_imported_by_it() {
    let later =
        Copy::vendored().edit("extinst.nonsemantic.clspvreflection.grammar.json", |json| json["revision"] = json!(80));
    assert!(build(&later).unwrap().files.iter().any(|(_, code)| code.contains("\"NonSemantic.ClspvReflection.80\"")));
}

#[test]
fn a_bad_row_of_our_data_is_named() {
    let rows = [
        ("signatures/zz.txt", "Nonsense | int | T | T", "no instruction `Nonsense`"),
        ("signatures/zz.txt", "IAdd | int | T | T T", "`IAdd` already has a signature"),
        ("signatures/zz.txt", "IAdd | int | T", "found 3 cells, needed 4"),
        ("signatures/zz.txt", "Nop | | | any", "found 1 operands, but `Nop` takes 0"),
        ("signatures/zz.txt", "Nop | | maybe |", "no term `maybe`"),
        ("signatures/zz.txt", "Nop | quaternion | |", "found `quaternion`"),
        ("mappings/zz.txt", "min | float | glsl.FAbs | -", "`glsl.FAbs` takes 1 operands"),
        ("mappings/zz.txt", "min | float | glsl.FMin 33 | -", "found `33`"),
        ("traits.txt", "shiny | Nop", "found `shiny`"),
        ("sections.txt", "Attic | Nop", "found `Attic`"),
        ("derived/vulkan.txt", "Shader | rumour | 1 0 |", "is no `rumour`"),
    ];
    let grammar = Grammar::load(&vendored_directory(), &data_directory()).unwrap();
    for (file, row, problem) in rows {
        let data = Copy::of(&data_directory()).write(file, &format!("\u{feff}# A comment.\r\n\r\n{row}\r\n"));
        let error = generate(&grammar, data.path()).expect_err(row).to_string();
        assert_mentions(&error, &[&format!("{file}:3: "), problem]);
    }
}
