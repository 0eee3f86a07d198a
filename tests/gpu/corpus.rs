//! Real modules with their bookkeeping deleted: what is inferred must be enough, and no more than enough.

use spirvgen::binary::{Decoder, Header};
use spirvgen::lift::lift;
use spirvgen::needs::{OpenClNeeds, VulkanNeeds};
use spirvgen::spirv::{Capability, MemoryModel, Op, Version};
use spirvgen::{Api, Target};
use spirvgen_testkit::{CorpusFile, check_each, corpus_files, has_tools, validate};

use crate::capabilities;

/// How the names end of the capabilities that a specification asks for and `spirv-val` does not miss.
const UNCHECKED: &[&str] = &[
    // It lets Int8, Int16 and Float16 stand in for these, while a device needs its storage features all the same.
    "BitAccess",
    "StorageInputOutput16",
    // It does not look at how arrays of descriptors are indexed.
    "DynamicIndexing",
    "NonUniformIndexing",
    // It takes these built-ins to be declared and never used.
    "ClipDistance",
    "CullDistance",
    "PointSize",
    // It does not derive these from an image's type.
    "ImageBasic",
    "SampledCubeArray",
];

/// These say what kind of module it is, so they are declared even where another implies them.
const SPELLED_OUT: &[Capability] = &[Capability::Shader, Capability::Kernel, Capability::Addresses];

/// A module with each instruction replaced by the part of its words that `keep` gives, if any.
fn edited(words: &[u32], keep: impl Fn(Op, &[u32]) -> Option<usize>) -> Vec<u32> {
    let mut out = words[..Header::WORDS].to_vec();
    for instruction in Decoder::new(words).unwrap().map(Result::unwrap) {
        let start = instruction.offset / size_of::<u32>();
        let whole = &words[start..start + (words[start] >> 16) as usize];
        if let Some(length) = keep(instruction.op, whole) {
            out.push((length as u32) << 16 | instruction.op.number());
            out.extend(&whole[1..length]);
        }
    }
    out
}

fn without_bookkeeping(words: &[u32]) -> Vec<u32> {
    edited(words, |op, whole| match op {
        Op::Capability | Op::Extension => None,
        Op::EntryPoint => Some(4 + whole[3..].iter().position(|word| word >> 24 == 0)?),
        _ => Some(whole.len()),
    })
}

/// Vulkan's own target for a shader, and for a kernel the latest OpenCL that `spirv-val` knows.
fn target_of(file: &CorpusFile) -> Target {
    let mut instructions = Decoder::new(&file.words).unwrap().map(Result::unwrap);
    let is_kernel = instructions.any(|it| it.op == Op::MemoryModel && it.operands[1] == MemoryModel::OpenCL.0);
    let opencl = Target::OPENCL_2_2.with_version(file.spirv.version().max(Version::V1_2));
    match file.vulkan {
        Some(vulkan) => vulkan,
        None if is_kernel && validate(&file.words, opencl.validator_environment()).is_ok() => opencl,
        None => file.spirv,
    }
}

#[test]
fn inference_is_complete_and_minimal() {
    if !has_tools("spirv-val") {
        return;
    }
    check_each(&corpus_files(), |file| {
        let target = target_of(file);
        let compiled = lift(&without_bookkeeping(&file.words)).and_then(|module| module.compile(&target));
        let compiled = compiled.map_err(|error| format!("{target}: {error}"))?;
        let (words, environment) = (compiled.words(), target.validator_environment());
        validate(words, environment)?;
        match target.api() {
            Api::Vulkan(version) => VulkanNeeds::under(words, version).map(drop),
            _ => OpenClNeeds::of(words).map(drop),
        }
        .map_err(|error| error.to_string())?;

        let is_spare = |capability: &Capability| {
            let rest =
                edited(words, |op, whole| (op != Op::Capability || whole[1] != capability.0).then_some(whole.len()));
            let is_listed = UNCHECKED.iter().any(|end| format!("{capability:?}").ends_with(end));
            !is_listed && !SPELLED_OUT.contains(capability) && validate(&rest, environment).is_ok()
        };
        let spare: Vec<_> = capabilities(words).into_iter().filter(is_spare).collect();
        if spare.is_empty() { Ok(()) } else { Err(format!("valid without {spare:?}")) }
    });
}
