//! No opcode or enumerant number is written by hand: on a grammar that numbers all of them otherwise, the library
//! compiles each snapshot's input to the same text. That grammar also changes in the other ways that releases do.

#[path = "dependent/listing.rs"]
mod listing;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::builds::Dependent;
use crate::{CORE, Copy, ROOT, assert_mentions, enumerant, instruction, list};

fn renumber_instructions(json: &mut Value) {
    for entry in list(json, "instructions") {
        entry["opcode"] = json!(entry["opcode"].as_u64().unwrap() + 1);
    }
}

/// Kinds that travel as the values of constants stay, since the inputs and the listings have those as numbers.
fn renumber_enumerants(json: &mut Value) {
    let text = json["instructions"].to_string();
    for kind in list(json, "operand_kinds") {
        let is_operand = text.contains(&format!("\"kind\":{}", kind["kind"])) || kind["kind"] == "BuiltIn";
        for entry in kind["enumerants"].as_array_mut().filter(|_| is_operand).into_iter().flatten() {
            entry["value"] = match &entry["value"] {
                Value::String(bit) => json!(u32::from_str_radix(&bit[2..], 16).unwrap().rotate_left(1)),
                value => json!(value.as_u64().unwrap() + 1),
            };
        }
    }
}

/// What `dependent/listings.rs` must outlive.
fn age(json: &mut Value) {
    let rename = |entry: &mut Value, key: &str, name: &str| {
        entry["aliases"] = json!([std::mem::replace(&mut entry[key], json!(name))])
    };
    rename(instruction(json, "OpSizeOf"), "opname", "OpBytesIn");
    rename(enumerant(json, "SourceLanguage", "HERO_C"), "enumerant", "HeroC");
    let appended = json!({"kind": "IdRef", "quantifier": "?", "name": "Mode"});
    list(instruction(json, "OpFmaKHR"), "operands").push(appended);
}

fn inputs() -> Vec<PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut inputs: Vec<_> = entries(&Path::new(ROOT).join("snapshots")).flat_map(|topic| entries(&topic)).collect();
    inputs.retain(|path| path.extension().is_some_and(|extension| extension == "ir" || extension == "spvasm"));
    inputs
}

#[test]
fn other_numbers_give_the_same_text_and_only_a_change_builds_again() {
    let grammar = Copy::vendored()
        .edit(CORE, |json| [renumber_instructions, renumber_enumerants, age].iter().for_each(|change| change(json)))
        .edit("extinst.glsl.std.450.grammar.json", renumber_instructions)
        .edit("extinst.opencl.std.100.grammar.json", renumber_instructions)
        .write("extinst.unheard.of.grammar.json", "{}");
    let (dependent, inputs) = (Dependent::new("listings"), inputs());
    let (printed, log) = dependent.run(grammar.path(), &Vec::from_iter(inputs.iter().map(|path| path.as_os_str())));
    assert_mentions(&log, &["warning: spirvgen", "extinst.unheard.of.grammar.json is left out"]);

    let listings: Vec<&str> = printed.split_terminator('\0').collect();
    assert!(listings.len() == inputs.len() && printed.contains("OpFunctionEnd"));
    for (input, renumbered) in inputs.iter().zip(listings) {
        let usual = listing::of(input);
        let difference = usual.lines().zip(renumbered.lines()).find(|(usual, renumbered)| usual != renumbered);
        assert!(usual == renumbered, "{}: {difference:#?}", input.display());
    }

    let (_, log) = dependent.run(grammar.path(), &[]);
    assert!(log.contains("Fresh spirvgen v") && !log.contains("Compiling"), "{log}");
    assert_mentions(&dependent.fail(grammar.write(CORE, "{").path()), &[CORE]);
}
