//! Real shaders, with their merges and without.

use spirvgen::lift::lift;
use spirvgen::reflect::{Descriptor, reflect};
use spirvgen::spirv::{ExecutionModel, Op};
use spirvgen_runner::{Arguments, Buffer, Device, DeviceKind, RunError};
use spirvgen_testkit::{CorpusFile, check_each, corpus_files, has_tools, validate, with_driver, without};

use crate::{count, has_route, open};

const MERGES: &[Op] = &[Op::SelectionMerge, Op::LoopMerge];

/// The compute shaders on buffers alone that are not run, by reason.
const LEFT_OUT: &[(&str, &[&str])] = &[
    (
        "lavapipe refuses it, or crashes, as it is",
        &["cross/local-size-id-override-6efb.spvasm", "cross/trancendentals-float-controls-2-fp16-176e.spvasm"],
    ),
    ("does not end", &["cross/access-chain-dominator-in-loop-body-2-ccd3.spvasm"]),
    (
        "follows a device address in its input, and has no branch",
        &[
            "cross/bda-to-array-in-buffer-d1b2.spvasm",
            "cross/buffer-reference-pointer-to-plain-struct-f0bc.spvasm",
            "reflect/pointer_access_chain_phy_storage_buffer-09ee.spv",
            "reflect/pointer_in_struct-3631.spv",
            "reflect/pointer_in_struct_2-fc5b.spv",
            "reflect/push_constant_basic_1-851a.spv",
            "reflect/push_constant_basic_2-5018.spv",
            "reflect/push_constant_basic_3-a704.spv",
        ],
    ),
    (
        "needs a feature that the runner cannot ask lavapipe for",
        &[
            "cross/fma-ee90.spvasm",
            "cross/replicated-composites-4066.spvasm",
            "cross/replicated-composites-9218.spvasm",
        ],
    ),
];

fn compile(file: &CorpusFile, words: &[u32]) -> Result<Vec<u32>, String> {
    let compiled = lift(words).and_then(|module| module.compile(&file.vulkan.expect("a Vulkan module")));
    compiled.map(|compiled| compiled.words().to_vec()).map_err(|error| error.to_string())
}

fn shaders() -> Vec<CorpusFile> {
    corpus_files().into_iter().filter(|file| file.vulkan.is_some()).collect()
}

#[test]
fn every_shader_is_valid_without_its_merges_and_needs_no_route() {
    if !has_tools("spirv-val") {
        return;
    }
    check_each(&shaders(), |file| {
        let words = compile(file, &without(&file.words, MERGES))?;
        validate(&words, file.vulkan.unwrap().validator_environment())?;
        if has_route(&words) { Err("has a route".into()) } else { Ok(()) }
    });
}

#[test]
fn given_merges_need_no_more_blocks() {
    check_each(&shaders(), |file| {
        let words = compile(file, &file.words)?;
        let (before, after) = (count(&file.words, Op::Label), count(&words, Op::Label));
        if after > before { Err(format!("{before} blocks became {after}")) } else { Ok(()) }
    });
}

/// A compute shader's name, and the set and binding of each of its buffers, if it has no other resources.
fn buffers_of(file: &CorpusFile) -> Option<(String, Vec<(u32, u32)>)> {
    let reflection = reflect(&lift(&file.words).ok()?);
    let entry = reflection.entry_points.first().filter(|entry| entry.model == ExecutionModel::GLCompute)?;
    let mut slots = Vec::new();
    for used in entry.bindings.iter().map(|&index| &reflection.bindings[index]) {
        matches!(used.descriptor, Descriptor::StorageBuffer | Descriptor::UniformBuffer).then_some(())?;
        if !slots.contains(&(used.set, used.binding)) {
            slots.extend((0..used.count?.default_value()?).map(|_| (used.set, used.binding)));
        }
    }
    (!slots.is_empty()).then(|| (entry.name.clone(), slots))
}

/// The buffers after one workgroup, which start as small numbers.
fn run(device: &Device, words: &[u32], entry: &str, slots: &[(u32, u32)]) -> Result<Vec<Vec<u32>>, RunError> {
    let mut random = fastrand::Rng::with_seed(4);
    let buffers = Vec::from_iter(slots.iter().map(|_| Buffer::new(&[(); 8192].map(|()| random.u32(..6)))));
    let bind = |arguments: Arguments<'static>, (&(set, binding), buffer)| arguments.bind(set, binding, buffer);
    let arguments = slots.iter().zip(&buffers).fold(Arguments::new().push_constants(&[[1_u32, 2]; 16]), bind);
    device.load(words)?.kernel(entry)?.dispatch([1; 3], arguments)?;
    buffers.iter().map(Buffer::read).collect()
}

#[test]
fn compute_shaders_leave_the_same_buffers_without_their_merges() {
    let files = shaders();
    with_driver("lavapipe", || {
        let (device, mut compared, mut failures) = (open(DeviceKind::Vulkan), 0, Vec::new());

        for file in
            files.iter().filter(|file| LEFT_OUT.iter().all(|left_out| !left_out.1.contains(&file.name.as_str())))
        {
            let Some((entry, slots)) = buffers_of(file) else { continue };
            let (bare, mut original) = (without(&file.words, MERGES), file.words.clone());
            // Assembly does not state its version.
            original[1] = original[1].min(file.vulkan.unwrap().version().word());
            // If the driver crashes, this says on what.
            println!("{file}");
            match [original, compile(file, &bare).unwrap()].map(|words| run(&device, &words, &entry, &slots)) {
                [Ok(before), Ok(after)] if before == after => compared += 1,
                [Err(error), _] => failures.push(format!("{file}, as it is: {error}")),
                [_, Err(error)] => failures.push(format!("{file}: {error}")),
                _ => failures.push(format!("{file}: the buffers differ")),
            }
        }
        println!("{compared} shaders agree");
        assert!(failures.is_empty() && (files.is_empty() || compared > 0), "{}", failures.join("\n"));
    });
}
