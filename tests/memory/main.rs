//! Kernel parameters, pointers, globals and layouts.

mod cases;
mod corpus;
mod errors;
mod growth;
mod layouts;
mod parameters;
mod physical;

use spirvgen::{Error, Module, Target};
use spirvgen_runner::{Device, DeviceKind, Options, Program};
use spirvgen_testkit::{assert_valid, compile_valid, listing, parse, with_driver};

const LOWERED: [Target; 4] = [Target::VULKAN_1_0, Target::VULKAN_1_3, Target::OPENCL_1_2, Target::OPENCL_3_0];

/// Runs `body` on a module as it is, as each of `targets` lowers it, and on the drivers for those targets' APIs.
fn on_each(module: &Module, targets: &[Target], body: impl Fn(&Program)) {
    let interpreter = Device::interpreter();
    body(&interpreter.compile(module).unwrap());
    for target in targets {
        let program = interpreter.compile_for(module, target).unwrap_or_else(|error| panic!("for {target}: {error}"));
        assert_valid(program.compiled().unwrap().words(), target);
        body(&program);
    }
    for (driver, kind, api) in [("lavapipe", DeviceKind::Vulkan, "vulkan"), ("PoCL", DeviceKind::OpenCl, "opencl")] {
        let own: Vec<_> = targets.iter().filter(|target| target.to_string().starts_with(api)).collect();
        if !own.is_empty() {
            with_driver(driver, || {
                // SAFETY: the same work has just run cleanly on the interpreter.
                let device = unsafe { Device::open(kind, Options { validation: true, ..Options::default() }) }.unwrap();
                own.iter().for_each(|target| body(&device.compile_for(module, target).unwrap()));
            });
        }
    }
}

/// The disassembly of what `.ir` text compiles to, which must be valid.
fn lowered(text: &str, target: &Target) -> String {
    listing(compile_valid(&parse(text), target).words())
}

fn error(text: &str, target: &Target) -> Error {
    parse(text).compile(target).expect_err("an error").in_text(text)
}
