//! Modules that other projects wrote.

use std::fs;

use spirvgen::binary::{Decoder, from_bytes};
use spirvgen::spirv::Op;
use spirvgen_testkit::{corpus, has_tools, spirv_dis};

use crate::{BLOCK_STYLES, PLAIN_STYLES, assemble_alike, disassemble_alike, words_of};

struct Sample {
    name: String,
    text: String,
    words: Vec<u32>,
}

/// Each file in both forms, or nothing without the corpus or the tools.
fn samples() -> Vec<Sample> {
    let Some(folder) = corpus().filter(|_| has_tools("SPIRV-Tools")) else { return Vec::new() };
    let sample = |name: &str| {
        let bytes = fs::read(folder.join(name)).unwrap();
        if name.ends_with(".spv") {
            let words = from_bytes(&bytes).unwrap();
            Sample { name: name.into(), text: spirv_dis(&words, &[]).unwrap(), words }
        } else {
            let text = String::from_utf8(bytes).unwrap();
            Sample { name: name.into(), words: words_of(&text), text }
        }
    };
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    let samples: Vec<_> = index.lines().skip(1).map(|row| sample(row.split('\t').next().unwrap())).collect();
    assert!(!samples.is_empty());
    samples
}

#[test]
fn assembles_as_spirv_as_does() {
    for Sample { name, text, .. } in samples() {
        assemble_alike(&name, &text, false);
        assemble_alike(&name, &text, true);
    }
}

#[test]
fn disassembles_as_spirv_dis_does() {
    for Sample { name, words, .. } in samples() {
        PLAIN_STYLES.iter().for_each(|flags| disassemble_alike(&name, &words, flags));
        // spirv-dis crashes when it arranges the blocks of a function that has none.
        if !declares_a_function(&words) {
            BLOCK_STYLES.iter().for_each(|flags| disassemble_alike(&name, &words, flags));
        }
    }
}

fn declares_a_function(words: &[u32]) -> bool {
    let ops: Vec<Op> = Decoder::new(words).unwrap().map(|instruction| instruction.unwrap().op).collect();
    let is_declaration = |function: &[Op]| function.contains(&Op::Function) && !function.contains(&Op::Label);
    ops.split(|&op| op == Op::FunctionEnd).any(is_declaration)
}
