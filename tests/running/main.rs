//! The runner: its API on all three devices, and the interpreter itself.

mod api;
mod corpus;
mod examples;
mod faults;
mod groups;
mod programs;

use spirvgen_runner::{Arguments, Device, DeviceKind, Options, RunError};
use spirvgen_testkit::{parse, with_driver};

/// Runs `body` on the interpreter, and on each driver in a process of its own.
fn on_each_device(body: impl Fn(&Device)) {
    body(&Device::interpreter());
    with_driver("PoCL", || body(&open(DeviceKind::OpenCl)));
    with_driver("lavapipe", || body(&open(DeviceKind::Vulkan)));
}

fn open(kind: DeviceKind) -> Device {
    // SAFETY: these tests give drivers only kernels that run cleanly on the interpreter.
    unsafe { Device::open(kind, Options { validation: true, ..Options::default() }) }.unwrap()
}

/// The words that `size` invocations in each of `groups` workgroups leave in a buffer, one each.
///
/// `body` is given `%i`, its global id, and `%out`, the buffer, and must define `%result`. `items` stand beside it.
fn results(device: &Device, groups: u32, size: u32, items: &str, body: &str) -> Result<Vec<u32>, RunError> {
    let module = parse(&format!(
        "{items}
        kernel @main(%out: ptr<CrossWorkgroup, u32>) [LocalSize {size} 1 1] {{
        ^entry:
            %i = global_id 0
            {body}
            %own = InBoundsPtrAccessChain %out %i
            Store %own %result
            Return
        }}"
    ));
    let mut words = vec![0; (groups * size) as usize];
    device.run(&module, "main", [groups, 1, 1], Arguments::new().output(&mut words)).map(|_| words)
}
