//! Control flow: what is kept, what is built, and that the result means the same.

mod corpus;

use spirvgen::binary::Decoder;
use spirvgen::spirv::Op;
use spirvgen_testkit::listing;

fn count(words: &[u32], op: Op) -> usize {
    Decoder::new(words).unwrap().filter(|instruction| instruction.as_ref().unwrap().op == op).count()
}

fn has_route(words: &[u32]) -> bool {
    listing(words).contains("\"route\"")
}
