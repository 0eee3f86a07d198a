//! The example kernels give the right numbers everywhere.

use spirvgen::{Module, Target};
use spirvgen_runner::{Arguments, DeviceKind, Kernel};
use spirvgen_testkit::parse;

use crate::on_each_device;

/// Checks the kernel on each device, and on the interpreter again after lowering for each API.
fn everywhere(module: &Module, name: &str, check: impl Fn(&Kernel)) {
    on_each_device(|device| {
        check(&device.compile(module).unwrap().kernel(name).unwrap());
        if device.kind() == DeviceKind::Interpreter {
            for target in [Target::OPENCL_1_2, Target::VULKAN_1_0, Target::VULKAN_1_3] {
                check(&device.compile_for(module, &target).unwrap().kernel(name).unwrap());
            }
        }
    });
}

/// Small whole numbers, on which float arithmetic is exact.
fn numbers(count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.i8(..).into()).collect()
}

#[test]
fn saxpy() {
    everywhere(&parse(include_str!("../../examples/saxpy.ir")), "saxpy", |kernel| {
        let (x, mut y) = (numbers(100, 1), numbers(101, 2));
        let mut expected = y.clone();
        expected.iter_mut().zip(&x).for_each(|(y, x)| *y += 2.5 * x);
        kernel.dispatch([2, 1, 1], Arguments::new().value(100_u32).value(2.5_f32).input(&x).output(&mut y)).unwrap();
        assert_eq!(y, expected);
    });
}

#[test]
fn clamp() {
    everywhere(&parse(include_str!("../../examples/clamp.ir")), "clamp", |kernel| {
        let mut data = numbers(70, 3);
        let expected: Vec<_> = data.iter().map(|x| x.abs().clamp(20.5, 90.0)).collect();
        let arguments = Arguments::new().value(70_u32).value(20.5_f32).value(90_f32).output(&mut data);
        kernel.dispatch([2, 1, 1], arguments).unwrap();
        assert_eq!(data, expected);
    });
}

#[test]
fn matmul() {
    everywhere(&parse(include_str!("../../examples/matmul.ir")), "matmul", |kernel| {
        let (rows, columns, depth) = (35, 4, 7);
        let (a, b, mut c) = (numbers(rows * depth, 4), numbers(depth * columns, 5), vec![0_f32; rows * columns]);
        let entry = |at: usize| (0..depth).map(|k| a[at / columns * depth + k] * b[k * columns + at % columns]).sum();
        let expected: Vec<f32> = (0..c.len()).map(entry).collect();
        let sizes = Arguments::new().value(rows as u32).value(columns as u32).value(depth as u32);
        kernel.dispatch([2, 1, 1], sizes.input(&a).input(&b).output(&mut c)).unwrap();
        assert_eq!(c, expected);
    });
}
