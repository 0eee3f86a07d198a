//! Control flow: what is kept, what is built, and that the result means the same.

mod cases;
mod corpus;
mod large;
mod reconvergence;
mod shaders;

use spirvgen::binary::Decoder;
use spirvgen::spirv::Op;
use spirvgen_runner::{Device, DeviceKind, Options};
use spirvgen_testkit::listing;

fn count(words: &[u32], op: Op) -> usize {
    Decoder::new(words).unwrap().filter(|instruction| instruction.as_ref().unwrap().op == op).count()
}

fn has_route(words: &[u32]) -> bool {
    listing(words).contains("\"route\"")
}

fn open(kind: DeviceKind) -> Device {
    // SAFETY: these tests give drivers only what runs cleanly on the interpreter.
    unsafe { Device::open(kind, Options::default()) }.unwrap()
}
