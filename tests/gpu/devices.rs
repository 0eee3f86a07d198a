//! What a device must have for a module.

use spirvgen::needs::{OpenClNeeds, VulkanNeeds};
use spirvgen::spirv::Version;
use spirvgen::{Api, ErrorKind, Module, Target};
use spirvgen_testkit::parse;

use crate::inference::{COMPUTE, buffer, shader};

/// The extensions, features and properties, as one line.
#[track_caller]
fn needs(target: Target, module: &Module, expected: &str) {
    let Api::Vulkan(version) = target.api() else { unreachable!() };
    let needs = VulkanNeeds::under(module.compile(&target).unwrap().words(), version).unwrap();
    let features = needs.features.iter().map(|feature| feature.member);
    let properties = needs.properties.iter().map(|it| if it.value == "VK_TRUE" { it.member } else { it.value });
    let found: Vec<&str> = needs.extensions.iter().copied().chain(features).chain(properties).collect();
    assert_eq!((found.join(" ").as_str(), needs.version), (expected, version));
}

#[test]
fn a_plain_kernel_needs_nothing() {
    let module = parse(include_str!("../../examples/saxpy.ir"));
    needs(Target::VULKAN_1_1, &module, "");
    assert!(OpenClNeeds::of(module.compile(&Target::OPENCL_1_2).unwrap().words()).unwrap().extensions.is_empty());
}

#[test]
fn atomics_go_by_storage_class() {
    let shared = |ty, step| shader(COMPUTE, &format!("%w = Variable Workgroup {ty}"), &format!("%old = {step} %w 1"));
    let bound = shader(COMPUTE, &buffer("StorageBuffer", "u64"), "%p = AccessChain %b 0u32; %old = atomic_add %p 1");
    needs(Target::VULKAN_1_2, &bound, "shaderInt64 shaderBufferInt64Atomics");
    needs(Target::VULKAN_1_2, &shared("u64", "atomic_add"), "shaderInt64 shaderSharedInt64Atomics");
    needs(
        Target::VULKAN_1_1,
        &shared("u64", "atomic_add"),
        "VK_KHR_shader_atomic_int64 shaderInt64 shaderSharedInt64Atomics",
    );
    needs(
        Target::VULKAN_1_2,
        &shared("f32", "atomic_exchange"),
        "VK_EXT_shader_atomic_float shaderSharedFloat32Atomics",
    );
    let both = "VK_EXT_shader_atomic_float VK_EXT_shader_atomic_float2 shaderSharedFloat32AtomicMinMax";
    needs(Target::VULKAN_1_2, &shared("f32", "atomic_min"), both);
}

#[test]
fn some_features_have_no_capability() {
    let sum = shader(COMPUTE, "", "%x = subgroup_add Reduce 1u64");
    let bits = "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT VK_SUBGROUP_FEATURE_BASIC_BIT";
    needs(Target::VULKAN_1_2, &sum, &format!("shaderInt64 shaderSubgroupExtendedTypes {bits}"));
    let sized = shader("GLCompute LocalSizeId %n 1u32 1u32", "%n = SpecConstant 4u32 [SpecId 0]", "");
    needs(Target::VULKAN_1_3, &sized, "maintenance4");
    needs(Target::VULKAN_1_2, &sized, "");
    let (written, load) = (buffer("StorageBuffer", "u32"), "%x = Load %b");
    needs(Target::VULKAN_1_1, &shader("Vertex", &written, load), "vertexPipelineStoresAndAtomics");
    needs(Target::VULKAN_1_1, &shader("Vertex", &written.replace("Offset 0", "Offset 0, NonWritable"), load), "");
    let flushing = shader("GLCompute LocalSize 1 1 1, DenormFlushToZero 64", "", "");
    needs(Target::VULKAN_1_1, &flushing, "VK_KHR_shader_float_controls shaderDenormFlushToZeroFloat64");
}

#[test]
fn extensions_come_with_their_dependencies() {
    let query =
        shader(COMPUTE, "%r = Variable UniformConstant AccelerationStructureKHR<> [DescriptorSet 0, Binding 0]", "");
    let extensions = "VK_KHR_acceleration_structure VK_KHR_deferred_host_operations VK_KHR_ray_query";
    needs(Target::VULKAN_1_2, &query, &format!("{extensions} accelerationStructure rayQuery"));
    let words = query.compile(&Target::VULKAN_1_0).unwrap();
    assert_eq!(VulkanNeeds::of(words.words()).unwrap().version, Version::V1_1);
}

#[test]
fn opencl_extensions_go_by_use() {
    let module = parse(
        "kernel @main(%wide: ptr<CrossWorkgroup, u64>, %real: ptr<CrossWorkgroup, f64>) {
            %sum = subgroup_add Reduce 1u64
            %a = atomic_add %wide %sum
            %b = atomic_add %real 1
            Return
        }",
    );
    let compiled = module.compile(&Target::OPENCL_3_0).unwrap();
    assert_eq!(
        OpenClNeeds::of(compiled.words()).unwrap().extensions.join(" "),
        "cl_ext_float_atomics cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups"
    );
    assert_eq!(VulkanNeeds::of(compiled.words()).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn scalar_layout_is_asked_for_only_where_a_buffer_has_it() {
    let with_stride = |stride| {
        let globals = format!(
            "type $Points = [vec3<f32>] [ArrayStride {stride}]
            %b = Variable StorageBuffer {{$Points}} [DescriptorSet 0, Binding 0]"
        );
        shader(COMPUTE, &globals, "%p = AccessChain %b 0u32 1u32 0u32; Store %p 1")
    };
    needs(Target::VULKAN_1_2.with_scalar_layout(), &with_stride(16), "");
    needs(Target::VULKAN_1_2.with_scalar_layout(), &with_stride(12), "scalarBlockLayout");
    needs(Target::VULKAN_1_1.with_scalar_layout(), &with_stride(12), "VK_EXT_scalar_block_layout scalarBlockLayout");
}
