//! The assembler and the disassembler, beside SPIRV-Tools.
#![cfg(feature = "assembly")]

mod corpus;
mod damage;
mod errors;
mod grammar;
mod numbers;
mod syntax;

use spirvgen::assembly::{AssembleOptions, DisassembleOptions, assemble, disassemble};
use spirvgen::spirv::Version;
use spirvgen_testkit::{spirv_as, spirv_dis};

const SAMPLE: &str = include_str!("sample.spvasm");

/// The place of the generator in a header.
const GENERATOR: usize = 2;

/// Sets of flags that between them reach every way of printing but colour.
const PLAIN_STYLES: &[&[&str]] = &[&[], &["--raw-id"], &["--no-header", "--no-indent", "--offsets", "--comment"]];
const BLOCK_STYLES: &[&[&str]] = &[&["--nested-indent", "--comment"], &["--reorder-blocks", "--offsets"]];

#[track_caller]
fn words_of(text: &str) -> Vec<u32> {
    assemble(text, &AssembleOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn text_of(words: &[u32], flags: &[&str]) -> String {
    let has = |flag| flags.contains(&flag);
    let options = DisassembleOptions {
        raw_id: has("--raw-id"),
        no_header: has("--no-header"),
        no_indent: has("--no-indent"),
        nested_indent: has("--nested-indent"),
        reorder_blocks: has("--reorder-blocks"),
        offsets: has("--offsets"),
        comment: has("--comment"),
        handle_unknown_opcodes: has("--handle-unknown-opcodes"),
        color: has("--color"),
    };
    disassemble(words, &options).unwrap_or_else(|error| panic!("{error}"))
}

/// Checks that both assemblers give the same words, and returns those of `spirv-as`.
#[track_caller]
fn assemble_alike(name: &str, text: &str, preserve_numeric_ids: bool) -> Vec<u32> {
    // Some texts state too low a version, at which spirv-as would not know their instructions.
    let flags = ["--target-env", "spv1.6", "--preserve-numeric-ids"];
    let theirs = spirv_as(text, &flags[..2 + usize::from(preserve_numeric_ids)]);
    let theirs = theirs.unwrap_or_else(|error| panic!("{name}: spirv-as: {error}"));
    let options = AssembleOptions { version: Some(Version::V1_6), preserve_numeric_ids };
    let mut ours = assemble(text, &options).unwrap_or_else(|error| panic!("{name}: {error}"));
    ours[GENERATOR] = theirs[GENERATOR];
    for (index, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
        assert!(ours == theirs, "{name}: word {index} is {ours:#x}, and {theirs:#x} from spirv-as");
    }
    assert_eq!(ours.len(), theirs.len(), "{name}");
    theirs
}

/// Checks that both disassemblers give the same text.
#[track_caller]
fn disassemble_alike(name: &str, words: &[u32], flags: &[&str]) {
    let theirs = spirv_dis(words, flags).unwrap_or_else(|error| panic!("{name}: spirv-dis: {error}"));
    let ours = text_of(words, flags);
    for (ours, theirs) in ours.split('\n').zip(theirs.split('\n')) {
        assert_eq!(ours, theirs, "{name} {flags:?}");
    }
    assert_eq!(ours.len(), theirs.len(), "{name} {flags:?}");
}
