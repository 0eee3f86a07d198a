//! The interpreter on the corpus: its compute shaders beside lavapipe, and its OpenCL kernels.

use spirvgen::ir::{LayoutRules, Layouts};
use spirvgen::lift::lift;
use spirvgen::reflect::{Descriptor, reflect};
use spirvgen::spirv::{Class, ExecutionModel, StorageClass};
use spirvgen_runner::{Arguments, Buffer, Device, DeviceKind, Options, RunError};
use spirvgen_testkit::{CorpusFile, corpus_files, with_driver};

use crate::open;

const BUFFER_WORDS: usize = 4096;

/// All their invocations load and store one place, so the result depends on the order.
const RACES: [&str; 4] = [
    "cross/specialization-constant-workgroup-9166.spvasm",
    "cross/storage-buffer-basic-34d3.spvasm",
    "cross/storage-buffer-basic-44ce.spvasm",
    "naga/atomic_load_and_store-bbf0.spv",
];

/// The buffers after one workgroup, if the file is a compute shader on buffers alone, and runs.
fn buffers_after(device: &Device, file: &CorpusFile) -> Option<Vec<Buffer>> {
    let (module, mut words) = (lift(&file.words).ok()?, file.words.clone());
    // Assembly does not state its version.
    words[1] = words[1].min(file.vulkan?.version().word());
    let reflection = reflect(&module);
    let has_floats = module
        .functions()
        .flat_map(|function| module.blocks(function))
        .any(|&block| module.instructions(block).any(|value| module.class(module.type_of(value)) == Class::FLOAT));
    let word = |number: u32| if has_floats { (number as f32).to_bits() } else { number };
    let entry = reflection.entry_points.first().filter(|entry| entry.model == ExecutionModel::GLCompute)?;
    let (mut arguments, mut buffers) = (Arguments::new().push_constants(&[1_u32; 64]), Vec::new());
    let mut random = fastrand::Rng::with_seed(1);
    for used in entry.bindings.iter().map(|&index| &reflection.bindings[index]) {
        matches!(used.descriptor, Descriptor::StorageBuffer | Descriptor::UniformBuffer).then_some(())?;
        for _ in 0..used.count?.default_value()? {
            buffers.push(Buffer::new(&Vec::from_iter((0..BUFFER_WORDS).map(|_| word(random.u32(1..8))))));
            arguments = arguments.bind(used.set, used.binding, buffers.last()?);
        }
    }
    let kernel = device.load(&words).and_then(|program| program.kernel(&entry.name));
    kernel.and_then(|kernel| kernel.dispatch([1; 3], arguments)).ok().map(|_| buffers)
}

#[test]
fn compute_shaders_leave_the_same_buffers() {
    let files = corpus_files();
    with_driver("lavapipe", || {
        let interpreter = Device::interpreter_with(Options { step_limit: 100_000, ..Options::default() });
        let (vulkan, mut compared) = (open(DeviceKind::Vulkan), 0);
        for file in files.iter().filter(|file| !RACES.contains(&file.name.as_str())) {
            // On made-up data, some go out of bounds or do not end. Others need more than the driver has.
            let Some(ours) = buffers_after(&interpreter, file).filter(|buffers| !buffers.is_empty()) else { continue };
            let Some(theirs) = buffers_after(&vulkan, file) else { continue };
            for (ours, theirs) in ours.iter().zip(&theirs) {
                let defined = |buffer: &Buffer| -> Vec<u8> {
                    let bytes = buffer.read::<u8>().unwrap().into_iter();
                    bytes.zip(ours.undefined_bits()).map(|(byte, undefined)| byte & !undefined).collect()
                };
                assert!(defined(ours) == defined(theirs), "{file} differs");
            }
            compared += 1;
        }
        println!("{compared} shaders agree");
        assert!(files.is_empty() || compared >= 85, "only {compared} shaders ran on both");
    });
}

#[test]
fn kernels_end_or_stop_at_a_fault() {
    let (files, mut ended) = (corpus_files(), 0);
    let device = Device::interpreter_with(Options { step_limit: 20_000, ..Options::default() });
    for file in files.iter().filter(|file| file.vulkan.is_none()) {
        let (Ok(module), Ok(program)) = (lift(&file.words), device.load(&file.words)) else { continue };
        let layouts = Layouts::new(&module, LayoutRules::C);
        for entry in module.entry_points().iter().filter(|entry| entry.model == ExecutionModel::Kernel) {
            let ones = |ty| vec![1; layouts.extent(&module, ty).map_or(0, |extent| extent.size as usize)];
            let types = module.parameters(entry.function).iter().map(|&parameter| module.type_of(parameter));
            let arguments = types.fold(Arguments::new(), |arguments, ty| match module.storage_class(ty) {
                Some(StorageClass::Workgroup) => arguments.workgroup_memory(BUFFER_WORDS),
                Some(StorageClass::Function) => arguments.bytes(&ones(module.pointee(ty).unwrap_or(ty))),
                Some(_) => arguments.input(&[1_u32; BUFFER_WORDS]),
                None => arguments.bytes(&ones(ty)),
            });
            match program.kernel(module.text(entry.name)).and_then(|kernel| kernel.dispatch([1; 3], arguments)) {
                Ok(_) => ended += 1,
                Err(RunError::Fault(_, why)) => println!("FAULT {file}: {}", why.message()),
                Err(error) => assert!(error.to_string().contains("needed a pointer or plain data"), "{file}: {error}"),
            }
        }
    }
    println!("{ended} kernels end");
    assert!(files.is_empty() || ended >= 200, "only {ended} kernels end");
}
