//! The OpenCL layer, on PoCL.

mod common;

use std::time::Duration;

use common::{TIMEOUT, assemble, assert_refused, floats, hide_from_loader};
use spirvgen_runner::opencl::{Argument, Device, Program, Range};
use spirvgen_runner::{Api, DriverError, Specialization};
use spirvgen_testkit::with_driver;

const KERNELS: &str = include_str!("modules/opencl.spvasm");
const RANGE: Range<'_> = Range { global: &[64], local: Some(&[16]) };

fn build(device: &Device, text: &str, specialization: &[Specialization<'_>]) -> Result<Program, DriverError> {
    // SAFETY: the module is valid, and the tests run one work-item for each float.
    unsafe { device.program(&assemble(text, "opencl2.2"), specialization) }
}

#[test]
fn saxpy_gives_the_right_numbers() {
    with_driver("PoCL", || {
        let device = Device::open().unwrap();
        assert!(device.info().il_versions.iter().any(|version| version == "SPIR-V_1.2"));
        assert!(device.info().extensions.iter().any(|extension| extension == "cl_khr_fp64"));
        let [x, y] = [floats(|i| i), floats(|_| 0.0)].map(|bytes| device.buffer(&bytes).unwrap());
        y.write(4, &floats(|i| 100.0 * i)[4..]).unwrap();
        for (a, bias) in [(2_f32, 0.25_f32), (3.0, 0.75)] {
            let program = build(&device, KERNELS, &[Specialization { id: 7, bytes: &bias.to_ne_bytes() }]).unwrap();
            let arguments =
                [Argument::Value(&a.to_ne_bytes()), Argument::Buffer(&x), Argument::Buffer(&y), Argument::Local(64)];
            program.run("saxpy", &arguments, RANGE, TIMEOUT).unwrap();
        }
        drop(device);
        assert_eq!(y.read().unwrap(), floats(|i| 105.0 * i + 1.0));
    });
}

#[test]
fn a_failed_build_gives_its_log() {
    with_driver("PoCL", || {
        let result = build(&Device::open().unwrap(), include_str!("modules/opencl_unresolved.spvasm"), &[]);
        assert!(matches!(result, Err(DriverError::Build { .. })));
        assert_refused(result, "defined_nowhere");
    });
}

#[test]
fn a_device_outlives_its_callers_mistakes() {
    with_driver("PoCL", || {
        let device = Device::open().unwrap();
        assert_refused(
            build(&device, KERNELS, &[Specialization { id: 8, bytes: &[0; 4] }]),
            "specialization constant 8",
        );
        let program = build(&device, KERNELS, &[]).unwrap();
        let buffer = device.buffer(&floats(|_| 1.0)).unwrap();
        let foreign = Device::open().unwrap().buffer(&[]).unwrap();
        let arguments =
            |a, x| [Argument::Value(a), Argument::Buffer(x), Argument::Buffer(&buffer), Argument::Local(256)];
        let right = arguments(&[0; 4], &buffer);
        let run = |arguments: &[Argument<'_>], range| program.run("saxpy", arguments, range, TIMEOUT);
        assert_refused(
            program.run("daxpy", &right, RANGE, TIMEOUT),
            r#"no kernel named "daxpy"; the program has ["saxpy""#,
        );
        assert_refused(run(&right[1..], RANGE), r#"got 3 arguments, and kernel "saxpy" takes 4"#);
        assert_refused(run(&arguments(&[0; 2], &buffer), RANGE), "argument 0 does not fit");
        assert_refused(run(&arguments(&[0; 4], &foreign), RANGE), "another device");
        assert_refused(run(&right, Range { global: &[8, 8], ..RANGE }), "one to three axes");
        assert_refused(run(&right, Range { local: Some(&[7]), ..RANGE }), "CL_INVALID_WORK_GROUP_SIZE");
        assert_refused(buffer.write(usize::MAX, &[0]), "do not fit a buffer of 256");
        assert_eq!(foreign.read().unwrap(), []);
        run(&right, Range { local: None, ..RANGE }).unwrap();
    });
}

#[test]
fn an_endless_kernel_times_out_and_the_process_still_ends() {
    with_driver("PoCL", || {
        let device = Device::open().unwrap();
        let program = build(&device, KERNELS, &[]).unwrap();
        let flag = device.buffer(&1_f32.to_ne_bytes()).unwrap();
        let spin =
            |timeout| program.run("spin", &[Argument::Buffer(&flag)], Range { global: &[1], local: None }, timeout);
        // The driver compiles during the first run, and that is not what should time out.
        spin(TIMEOUT).unwrap();
        flag.write(0, &0_f32.to_ne_bytes()).unwrap();
        let timeout = Duration::from_millis(100);
        let result = spin(timeout);
        assert_eq!(result, Err(DriverError::Timeout(timeout)));
        assert_eq!(flag.read(), Err(DriverError::Timeout(timeout)));
    });
}

#[test]
fn a_missing_driver_is_an_error() {
    with_driver("the OpenCL loader", || {
        hide_from_loader("OCL_ICD_VENDORS");
        assert_eq!(Device::open().err(), Some(DriverError::NoDevice(Api::OpenCl)));
    });
}
