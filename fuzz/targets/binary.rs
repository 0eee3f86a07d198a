//! The decoder and the disassembler, on any bytes.

#![no_main]

use spirvgen::assembly::{DisassembleOptions, disassemble};
use spirvgen::binary::{Header, from_bytes};

spirvgen_fuzz::target!(check);

fn check(bytes: &[u8]) {
    let Ok(words) = from_bytes(bytes) else { return };
    // The options ride in the header's reserved word, so that a seed is a plain module.
    let flag = |bit: u32| Header::read(&words).is_ok_and(|header| header.schema >> bit & 1 != 0);
    let options = DisassembleOptions {
        raw_id: flag(0),
        no_header: flag(1),
        no_indent: flag(2),
        nested_indent: flag(3),
        reorder_blocks: flag(4),
        offsets: flag(5),
        comment: flag(6),
        handle_unknown_opcodes: flag(7),
        color: flag(8),
    };
    if let Err(error) = disassemble(&words, &options) {
        assert!(error.place().offset.is_some_and(|offset| offset <= bytes.len()), "an error with no place: {error}");
    }
}
