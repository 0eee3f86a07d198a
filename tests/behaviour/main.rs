//! Runs the `.ir` tests beside this file, unchanged, on every device and through every way of lowering them.

use std::fs;
use std::path::Path;

use spirvgen::spirv::Capability;
use spirvgen::{ErrorKind, Module, Target};
use spirvgen_runner::{Device, DeviceKind, Options};
use spirvgen_testkit::{compile_valid, parse, with_driver};

/// How the names start of the files whose globals are written, which takes generic pointers on OpenCL.
const WRITABLE_GLOBALS: &str = "globals";

fn suite() -> Vec<(String, Module)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/behaviour");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ir"));
    paths.sort();
    let read =
        |path: &Path| (path.file_stem().unwrap().to_str().unwrap().into(), parse(&fs::read_to_string(path).unwrap()));
    paths.iter().map(|path| read(path)).collect()
}

/// The files that compile for a target.
fn suite_for(target: &Target) -> Vec<(String, Module)> {
    let lacks_generic = *target == Target::OPENCL_1_2 || target.forbidden().contains(Capability::GenericPointer);
    suite().into_iter().filter(|(file, _)| !(lacks_generic && file.starts_with(WRITABLE_GLOBALS))).collect()
}

/// With no target, the device has the module as it is, or compiles it for itself.
fn passes(device: &Device, target: Option<Target>) {
    let compile =
        |module: &Module| target.map_or_else(|| device.compile(module), |target| device.compile_for(module, &target));
    let mut failures = Vec::new();
    for (file, module) in target.as_ref().map_or_else(suite, suite_for) {
        let program = compile(&module).unwrap_or_else(|error| panic!("{file}: {error}"));
        assert_eq!(program.tests().count(), module.entry_points().len());
        for test in program.tests() {
            match program.run_test(test) {
                Ok(0) => {}
                outcome => failures.push(format!("{file}::{test}: {outcome:?}")),
            }
        }
    }
    assert!(failures.is_empty(), "on {} for {target:?}:\n{}", device.name(), failures.join("\n"));

    let failing = parse("test @fails {\n %x = Variable Generic u16 7\n %code = Load %x\n ReturnValue %code\n}");
    assert_eq!(compile(&failing).unwrap().run_test("fails").unwrap(), 7);
}

fn open(kind: DeviceKind) -> Device {
    // SAFETY: every test also runs on the interpreter, which finds whatever is undefined.
    unsafe { Device::open(kind, Options { validation: true, ..Options::default() }) }.unwrap()
}

#[test]
fn the_suite_is_large() {
    assert!(suite().iter().map(|(_, module)| module.entry_points().len()).sum::<usize>() >= 150);
}

#[test]
fn it_compiles_to_valid_modules() {
    for target in [
        Target::VULKAN_1_0,
        Target::VULKAN_1_1,
        Target::VULKAN_1_3,
        Target::OPENCL_1_2,
        Target::OPENCL_2_0,
        Target::OPENCL_3_0,
    ] {
        suite_for(&target).iter().for_each(|(_, module)| _ = compile_valid(module, &target));
    }
}

#[test]
fn writable_globals_are_refused_on_opencl_1_2() {
    let (_, module) = suite().into_iter().find(|(file, _)| file == WRITABLE_GLOBALS).unwrap();
    assert_eq!(module.compile(&Target::OPENCL_1_2).unwrap_err().kind(), ErrorKind::Pointer);
}

#[test]
fn it_passes_on_the_interpreter() {
    passes(&Device::interpreter(), None);
}

#[test]
fn it_passes_on_the_interpreter_after_lowering() {
    for target in [Target::VULKAN_1_0, Target::VULKAN_1_3, Target::OPENCL_1_2, Target::OPENCL_3_0] {
        passes(&Device::interpreter(), Some(target));
    }
}

#[test]
fn it_passes_on_vulkan() {
    with_driver("lavapipe", || passes(&open(DeviceKind::Vulkan), None));
}

#[test]
fn it_passes_on_opencl() {
    with_driver("PoCL", || passes(&open(DeviceKind::OpenCl), None));
}
