//! The assembler, on any text, and the disassembler on what that gives.

#![no_main]

use spirvgen::assembly::{AssembleOptions, assemble, disassemble};

spirvgen_fuzz::target!(check);

fn check(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let options = AssembleOptions { preserve_numeric_ids: text.len().is_multiple_of(4), ..Default::default() };
    match assemble(text, &options) {
        Ok(words) => _ = disassemble(&words, &Default::default()),
        Err(error) => spirvgen_fuzz::assert_located(&error),
    }
}
