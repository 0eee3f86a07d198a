//! Inference of capabilities, what devices must have, and the features of compute kernels.

mod corpus;

use spirvgen::binary::Decoder;
use spirvgen::spirv::{Capability, Op};

/// The capabilities that a module declares, in order.
fn capabilities(words: &[u32]) -> Vec<Capability> {
    let instructions = Decoder::new(words).unwrap().map(Result::unwrap);
    instructions.filter(|it| it.op == Op::Capability).map(|it| Capability(it.operands[0])).collect()
}
