//! Graphics stages, ray queries and debugging.

mod corpus;
mod debugging;
mod errors;
mod every_stage;
mod pixels;
mod rays;
mod supplied;

use std::time::Duration;

use spirvgen::needs::VulkanNeeds;
use spirvgen::{Module, Target};
use spirvgen_runner::vulkan::{Adapter, Device, Feature, Options, Shader};
use spirvgen_testkit::{compile_valid, listing, with_driver};

const VULKAN: Target = Target::VULKAN_1_3;
const TIMEOUT: Duration = Duration::from_secs(60);

/// The disassembly of what a module compiles to, which must be valid.
#[track_caller]
fn assembly(module: &Module, target: &Target) -> String {
    listing(compile_valid(module, target).words())
}

/// Runs `body` on lavapipe, opened with just what the module needs and `more`. The validation layer must stay silent.
fn on_lavapipe(module: &Module, more: (&[&str], &[Feature]), body: impl FnOnce(&Device, &[u32])) {
    let compiled = compile_valid(module, &VULKAN);
    with_driver("lavapipe", || {
        let adapter = Adapter::find(Options { validation: true, ..Options::default() }).unwrap();
        let needs = VulkanNeeds::under(compiled.words(), spirvgen::spirv::Version::V1_3).unwrap();
        let features = needs.features.iter().map(|feature| Feature::new(feature.structure, feature.member));
        let features: Vec<_> = features.chain(more.1.iter().copied()).collect();
        let mut extensions = [&needs.extensions[..], more.0].concat();
        extensions.sort_unstable();
        extensions.dedup();
        body(&adapter.open(&extensions, &features).unwrap(), compiled.words());
        adapter.check_validation().unwrap();
    });
}

fn entry<'a>(words: &'a [u32], entry: &'a str) -> Shader<'a> {
    Shader { words, entry, specialization: &[] }
}

fn bytes(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|float| float.to_ne_bytes()).collect()
}
