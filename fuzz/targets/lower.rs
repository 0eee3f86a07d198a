//! Lifting a binary, or parsing `.ir` text, and lowering it. What comes out must lift and verify again.

#![no_main]

use spirvgen::Target;
use spirvgen::binary::from_bytes;
use spirvgen::lift::lift;
use spirvgen::spirv::Capability;

spirvgen_fuzz::target!(check);

fn check(bytes: &[u8]) {
    let from_text = |error| str::from_utf8(bytes).map_or(Err(error), str::parse);
    let Ok(module) = from_bytes(bytes).and_then(|words| lift(&words)).or_else(from_text) else { return };
    if module.verify().is_err() {
        return;
    }
    let narrow = [Capability::Int8, Capability::Int16, Capability::Int64].into_iter();
    for target in [narrow.fold(Target::VULKAN_1_0, Target::without), Target::VULKAN_1_3, Target::OPENCL_2_2] {
        if let Ok(compiled) = module.compile(&target) {
            let again = lift(compiled.words()).and_then(|output| output.verify());
            again.unwrap_or_else(|error| panic!("the output for {target} is unsound: {error}"));
        }
    }
}
