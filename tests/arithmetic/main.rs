//! Arithmetic on every type and target. `ARITHMETIC_SAMPLES` sets the operands tried for each case, and from 1,000 on
//! also adds slower types.

mod batch;
mod cases;
mod operands;
mod oracle;
mod places;
mod reference;
mod refusals;
mod table;
mod tables;

use std::time::Duration;

use spirvgen::Target;
use spirvgen::spirv::Capability;
use spirvgen_runner::{Device, DeviceKind, Options};
use spirvgen_testkit::with_driver;

fn open(kind: DeviceKind) -> Device {
    // SAFETY: this process loads no other driver, and runs only what spirvgen compiled.
    unsafe { Device::open(kind, Options { timeout: Duration::from_secs(600), ..Options::default() }) }.unwrap()
}

fn vulkan() -> Target {
    Target::VULKAN_1_1.with(Capability::SignedZeroInfNanPreserve)
}

/// A device whose only integers have 32 bits.
fn bare_vulkan() -> Target {
    [Capability::Int8, Capability::Int16, Capability::Int64].into_iter().fold(vulkan(), Target::without)
}

fn on_vulkan(body: impl FnOnce(&Device)) {
    with_driver("lavapipe", || body(&open(DeviceKind::Vulkan)));
}

fn on_opencl(body: impl FnOnce(&Device)) {
    with_driver("PoCL", || body(&open(DeviceKind::OpenCl)));
}
