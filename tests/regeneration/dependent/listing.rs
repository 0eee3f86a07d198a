//! What an input compiles to, as text that holds no opcode or enumerant number.

use std::path::Path;

use spirvgen::assembly::{assemble, disassemble};
use spirvgen::spirv::Capability;
use spirvgen::{Module, Target};

pub fn of(input: &Path) -> String {
    let text = std::fs::read_to_string(input).unwrap();
    let module: spirvgen::Result<Module> = match input.extension().is_some_and(|extension| extension == "ir") {
        true => text.parse(),
        false => assemble(&text, &Default::default()).and_then(|words| spirvgen::lift::lift(&words)),
    };
    let Ok(module) = module else { return "does not parse".into() };
    // Debug information has languages and storage classes as the values of constants.
    let listing = |target: Target| match module.compile(&target.stripped()) {
        Ok(compiled) => disassemble(compiled.words(), &Default::default()).unwrap(),
        Err(error) => format!("{:?}\n", error.kind()),
    };
    [Target::VULKAN_1_0.without(Capability::Int64), Target::VULKAN_1_3, Target::OPENCL_3_0].map(listing).concat()
}
