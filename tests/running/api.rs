//! Buffers, constants, tests and errors, the same way on every device.

use spirvgen::Target;
use spirvgen_runner::{Arguments, Buffer, Constant, Device, DeviceKind, RunError};
use spirvgen_testkit::parse;

use crate::on_each_device;

const ADD: &str = "
    %step = SpecConstant 1u32 [SpecId 4]
    %doubles = SpecConstantFalse [SpecId 5]
    kernel @add(%data: ptr<CrossWorkgroup, u32>) [LocalSize 2 1 1] {
        %i = global_id 0
        %at = InBoundsPtrAccessChain %data %i
        %old = Load %at
        %sum = IAdd %old %step
        %twice = IAdd %sum %sum
        %new = Select %doubles %twice %sum
        Store %at %new
        Return
    }";

#[test]
fn a_buffer_stays_between_dispatches_and_moves_between_devices() {
    on_each_device(|device| {
        let (module, buffer) = (parse(ADD), Buffer::new(&[0_u32, 10]));
        let kernel = device.compile(&module).unwrap().kernel("add").unwrap();
        let report = kernel.dispatch([1; 3], Arguments::new().buffer(&buffer)).unwrap();
        assert_eq!(report.time.is_some(), device.kind() != DeviceKind::Interpreter);
        buffer.write(4, &[20_u32]).unwrap();
        kernel.dispatch([1; 3], Arguments::new().buffer(&buffer)).unwrap();
        Device::interpreter().run(&module, "add", [1; 3], Arguments::new().buffer(&buffer)).unwrap();
        kernel.dispatch([1; 3], Arguments::new().buffer(&buffer)).unwrap();
        kernel.dispatch([0, 1, 1], Arguments::new().buffer(&buffer)).unwrap();
        assert_eq!(buffer.read::<u32>().unwrap(), [4, 23]);
    });
}

#[test]
fn constants_are_specialized() {
    on_each_device(|device| {
        let (program, mut data) = (device.compile(&parse(ADD)).unwrap(), [0_u32, 10]);
        let kernel = program.specialized("add", &[Constant::new(4, 7_u32), Constant::new(5, true)]).unwrap();
        kernel.dispatch([1; 3], Arguments::new().output(&mut data)).unwrap();
        program.kernel("add").unwrap().dispatch([1; 3], Arguments::new().output(&mut data)).unwrap();
        assert_eq!(data, [15, 35]);
    });
}

#[test]
fn buffers_hold_each_others_addresses() {
    let module = parse(
        "type $Node = {next: ptr<CrossWorkgroup, $Node>, value: u64}
        kernel @third(%first: ptr<CrossWorkgroup, $Node>, %out: ptr<CrossWorkgroup, u64>) [LocalSize 1 1 1] {
            %second_at = AccessChain %first 0u32
            %second = Load %second_at
            %third_at = AccessChain %second 0u32
            %third = Load %third_at
            %value_at = AccessChain %third 1u32
            %value = Load %value_at
            Store %out %value
            Return
        }",
    );
    on_each_device(|device| {
        let (head, tail) = (Buffer::new(&[0_u64, 1]), Buffer::new(&[0_u64, 3, 0, 2]));
        head.set_address(0, &tail, 16).unwrap();
        tail.set_address(16, &tail, 0).unwrap();
        tail.set_address(0, &head, 0).unwrap();
        let third = |device: &Device| {
            let mut out = [0_u64];
            device.run(&module, "third", [1; 3], Arguments::new().buffer(&head).output(&mut out)).map(|_| out[0])
        };
        assert_eq!([device, &Device::interpreter(), device].map(third), [Ok(3), Ok(3), Ok(3)]);
        drop(tail);
        assert!(third(device).unwrap_err().to_string().contains("dropped"));
    });
}

#[test]
fn many_parameters_and_workgroup_memory() {
    let module = parse(
        "kernel @last(%many: [u32; 40], %out: ptr<CrossWorkgroup, u32>, %scratch: ptr<Workgroup, u32>) [LocalSize 2 1 1] {
            %i = local_id 0
            %last = CompositeExtract %many 39
            %sum = IAdd %last %i
            %mine = InBoundsPtrAccessChain %scratch %i
            Store %mine %sum
            ControlBarrier Workgroup Workgroup AcquireRelease|WorkgroupMemory
            %j = ISub 1 %i
            %theirs = InBoundsPtrAccessChain %scratch %j
            %swapped = Load %theirs
            %at = InBoundsPtrAccessChain %out %i
            Store %at %swapped
            Return
        }",
    );
    on_each_device(|device| {
        let (many, mut out) = (std::array::from_fn::<u32, 40, _>(|index| index as u32), [0_u32; 2]);
        device.run(&module, "last", [1; 3], Arguments::new().value(many).output(&mut out).workgroup_memory(8)).unwrap();
        assert_eq!(out, [40, 39]);
    });
}

#[test]
fn globals_last_for_a_kernel_and_start_afresh_for_a_test() {
    let module = parse(
        "%count = Variable CrossWorkgroup u32 5
        fn @next() -> u32 {
            %old = Load %count
            %new = IAdd %old 1
            Store %count %new
            ReturnValue %new
        }
        kernel @counts(%out: ptr<CrossWorkgroup, u32>) [LocalSize 1 1 1] {
            %n = FunctionCall @next
            Store %out %n
            Return
        }
        test @gives_six {
            %n = FunctionCall @next
            %code: u16 = UConvert %n
            ReturnValue %code
        }",
    );
    on_each_device(|device| {
        let (program, mut out) = (device.compile(&module).unwrap(), [0_u32]);
        let kernel = program.kernel("counts").unwrap();
        for expected in [6, 7] {
            kernel.dispatch([1; 3], Arguments::new().output(&mut out)).unwrap();
            assert_eq!((out, program.run_test("gives_six")), ([expected], Ok(6)));
        }
        assert!(program.tests().eq(["gives_six"]) && program.kernels().eq(["counts"]));
    });
}

#[test]
fn ready_words_run_with_bindings() {
    let compiled = parse(ADD).compile(&Target::VULKAN_1_1).unwrap();
    let (kernel, buffer) =
        (Device::interpreter().load(compiled.words()).unwrap().kernel("add").unwrap(), Buffer::new(&[1_u32, 2]));
    kernel.dispatch([1; 3], Arguments::new().bind(0, 0, &buffer)).unwrap();
    assert_eq!(buffer.read::<u32>().unwrap(), [2, 3]);
    let error = kernel.dispatch([1; 3], Arguments::new()).unwrap_err().to_string();
    assert!(error.contains("found no buffer at set 0, binding 0"), "{error}");
}

#[test]
fn what_does_not_fit_is_explained() {
    let (program, buffer) = (Device::interpreter().compile(&parse(ADD)).unwrap(), Buffer::new(&[0_u8; 10]));
    let dispatch = |arguments| program.kernel("add").unwrap().dispatch([1; 3], arguments).err();
    let specialize = |constant| program.specialized("add", &[constant]).err();
    for (error, message) in [
        (program.kernel("sub").err(), r#"found the kernel "sub", needed one of the module's: ["add"]"#),
        (dispatch(Arguments::new()), r#"found 0 arguments for "add", needed 1"#),
        (dispatch(Arguments::new().value(1_u8)), "for `%data: ptr<CrossWorkgroup, u32>`, needed a buffer"),
        (dispatch(Arguments::new().buffer(&buffer).bind(1, 2, &buffer)), "set 1, binding 2"),
        (dispatch(Arguments::new().buffer(&buffer).workgroup_size([4, 1, 1])), "the kernel's own, [2, 1, 1]"),
        (specialize(Constant::new(6, 0_u32)), "found the constant 6"),
        (specialize(Constant::new(4, 0_u64)), "found 8 bytes for constant 4, needed a `u32`"),
        (buffer.read::<u32>().err(), "a multiple of 4"),
        (buffer.write(8, &[0_u32]).err(), "4 bytes at offset 8"),
        (buffer.set_address(0, &buffer, 11).err(), "offset 11"),
        ("cuda".parse::<DeviceKind>().err(), "interp, vulkan or opencl"),
    ] {
        std::assert_matches!(&error, Some(RunError::Arguments(found)) if found.contains(message));
    }
}

#[test]
fn a_workgroup_that_is_too_large_is_an_error() {
    let module = parse("kernel @k() [LocalSize 512 512 1] { Return }");
    on_each_device(|device| {
        let error = device.run(&module, "k", [1; 3], Arguments::new()).unwrap_err();
        assert!(error.to_string().contains("workgroup"), "{error}");
    });
}
