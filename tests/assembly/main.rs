//! The assembler and the disassembler, beside SPIRV-Tools.
#![cfg(feature = "assembly")]

mod corpus;

use spirvgen::assembly::{AssembleOptions, assemble};

/// The place of the generator in a header.
const GENERATOR: usize = 2;

fn ours(text: &str) -> Vec<u32> {
    assemble(text, &AssembleOptions::default()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// What `spirv-as` writes, with our generator word.
fn theirs(text: &str, flags: &[&str]) -> Vec<u32> {
    let mut words = spirvgen_testkit::spirv_as(text, flags).unwrap_or_else(|error| panic!("{error}\n{text}"));
    words[GENERATOR] = 0;
    words
}
