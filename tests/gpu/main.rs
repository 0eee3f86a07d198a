//! Inference of capabilities, what devices must have, and the features of compute kernels.

mod cases;
mod compute;
mod corpus;
mod data;
mod devices;
mod floats;
mod inference;
mod older;
mod rounding;
mod subgroups;
mod variables;

use spirvgen::binary::Decoder;
use spirvgen::spirv::{Capability, Op};
use spirvgen::{Module, Target};
use spirvgen_runner::{Device, DeviceKind, Kernel, Options};
use spirvgen_testkit::{compile_valid, with_driver};

/// The capabilities that a module declares, in order.
fn capabilities(words: &[u32]) -> Vec<Capability> {
    let instructions = Decoder::new(words).unwrap().map(Result::unwrap);
    instructions.filter(|it| it.op == Op::Capability).map(|it| Capability(it.operands[0])).collect()
}

/// Runs `body` on a driver, in a process of its own. On Vulkan, a word from the validation layers is an error.
fn on(kind: DeviceKind, body: impl FnOnce(&Device)) {
    with_driver(if kind == DeviceKind::Vulkan { "lavapipe" } else { "PoCL" }, || {
        // SAFETY: these kernels stay inside their buffers, and end.
        body(&unsafe { Device::open(kind, Options { validation: true, ..Options::default() }) }.unwrap());
    });
}

/// Checks the kernel of a module on both drivers, and in the interpreter before and after it is lowered.
fn everywhere(module: &Module, check: impl Fn(&Kernel)) {
    let name = module.text(module.entry_points()[0].name);
    let interpreter = Device::interpreter();
    check(&interpreter.compile(module).unwrap().kernel(name).unwrap());
    for (kind, target) in [(DeviceKind::Vulkan, Target::VULKAN_1_3), (DeviceKind::OpenCl, Target::OPENCL_3_0)] {
        compile_valid(module, &target);
        check(&interpreter.compile_for(module, &target).unwrap().kernel(name).unwrap());
        on(kind, |device| check(&device.compile_for(module, &target).unwrap().kernel(name).unwrap()));
    }
}

fn random_words(count: usize, seed: u64) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.u32(..1 << 20)).collect()
}
