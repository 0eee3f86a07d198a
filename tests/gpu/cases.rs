//! Faults that other SPIR-V tools have had.

use spirvgen::Target;
use spirvgen::assembly::assemble;
use spirvgen::lift::lift;
use spirvgen::spirv::Capability;
use spirvgen_runner::{Arguments, Device, DeviceKind};
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::inference::{COMPUTE, buffer, shader};
use crate::{capabilities, on};

/// microsoft/DirectXShaderCompiler#7950
#[test]
fn half_storage_without_float16() {
    let module = parse(
        "kernel @main(%half: ptr<CrossWorkgroup, f16>, %single: ptr<CrossWorkgroup, f32>) [LocalSize 1 1 1] {
            %x = Load %half
            %y: f32 = FConvert %x
            Store %single %y
            Return
        }",
    );
    let compiled = compile_valid(&module, &Target::VULKAN_1_1);
    assert_eq!(capabilities(compiled.words()), [Capability::Shader, Capability::StorageBuffer16BitAccess]);
    on(DeviceKind::Vulkan, |device| {
        let (program, mut single) = (device.compile_for(&module, &Target::VULKAN_1_1).unwrap(), [0_f32]);
        program
            .kernel("main")
            .unwrap()
            .dispatch([1; 3], Arguments::new().input(&[0x3E00_u16, 0]).output(&mut single))
            .unwrap();
        assert_eq!(single, [1.5]);
    });
}

/// KhronosGroup/glslang#3441
#[test]
fn device_scope_under_vulkan_memory_model() {
    let items = format!("MemoryModel Logical Vulkan; {}", buffer("StorageBuffer", "u32"));
    for step in ["%x = AtomicIAdd %p SCOPE 0u32 %i", "MemoryBarrier SCOPE Release|UniformMemory"] {
        for (scope, is_needed) in [("1u32", true), ("2u32", false)] {
            let module =
                shader(COMPUTE, &items, &format!("%p = AccessChain %b 0u32; {}", step.replace("SCOPE", scope)));
            let declared = capabilities(compile_valid(&module, &Target::VULKAN_1_2).words());
            assert_eq!(declared.contains(&Capability::VulkanMemoryModelDeviceScope), is_needed, "{step} at {scope}");
        }
    }
}

/// KhronosGroup/SPIRV-Reflect#210
#[test]
fn local_size_by_id() {
    let words = assemble(include_str!("../../snapshots/gpu/local_size_by_id.spvasm"), &Default::default()).unwrap();
    let module = lift(&words).unwrap();
    let check = |device: &Device| {
        for (target, expected) in [(Target::VULKAN_1_3, "LocalSizeId"), (Target::VULKAN_1_1, "BuiltIn WorkgroupSize")] {
            let compiled = compile_valid(&module, &target);
            assert!(listing(compiled.words()).contains(expected));
            let highest = spirvgen_runner::Buffer::new(&[0_u32; 3]);
            let kernel = device.load(compiled.words()).unwrap().kernel("main").unwrap();
            kernel.dispatch([1; 3], Arguments::new().bind(0, 0, &highest)).unwrap();
            assert_eq!(highest.read::<u32>().unwrap(), [3, 1, 0]);
        }
    };
    check(&Device::interpreter());
    on(DeviceKind::Vulkan, check);
}
