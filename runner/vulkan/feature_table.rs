//! The feature structs that can be asked for. Tags, layouts and extension names all come from ash.
//!
//! A row reads `Struct | OtherName (in MINOR, @vendor::extension) { members }`: the struct is core from Vulkan 1.MINOR
//! on, or comes with the extension. A member's name means the same feature wherever it appears, so a vendor's
//! namesake of a different feature (NVIDIA's `cooperativeMatrix`) has no row.

use std::ffi::CStr;
use std::mem::offset_of;

use ash::vk::{self, TaggedStructure};

use super::features::same_name;

/// The booleans in the largest feature struct, which is Vulkan 1.0's.
pub(super) const MOST_FLAGS: usize = size_of::<vk::PhysicalDeviceFeatures>() / size_of::<vk::Bool32>();

pub(super) struct FeatureStruct {
    /// The names that `vk.xml` gives the struct, without `Vk`.
    pub(super) names: &'static [&'static str],
    pub(super) tag: vk::StructureType,
    pub(super) core_since: Option<u8>,
    pub(super) extension: Option<&'static CStr>,
    /// ash's name for each member, and its position among the struct's booleans.
    members: &'static [(&'static str, usize)],
}

impl FeatureStruct {
    pub(super) fn position(&self, member: &str) -> Option<usize> {
        self.members.iter().find(|(name, _)| same_name(name, member)).map(|&(_, position)| position)
    }
}

macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

macro_rules! members {
    ($structure:ident after $header:ty { $($member:ident)* }) => {
        &[$((
            stringify!($member),
            (offset_of!(vk::$structure, $member) - size_of::<$header>()) / size_of::<vk::Bool32>(),
        )),*]
    };
}

macro_rules! table {
    (
        PhysicalDeviceFeatures $original_members:tt
        $(
            $structure:ident $(| $alias:ident)*
            ($(in $minor:literal)? $(,)? $(@ $vendor:ident :: $extension:ident)?) $members:tt
        )*
    ) => {
        &[
            FeatureStruct {
                names: &["PhysicalDeviceFeatures"],
                tag: vk::PhysicalDeviceFeatures2::STRUCTURE_TYPE,
                core_since: Some(0),
                extension: None,
                members: members!(PhysicalDeviceFeatures after () $original_members),
            },
            $({
                assert!(size_of::<vk::$structure<'_>>() <= size_of::<vk::PhysicalDeviceFeatures2<'_>>());
                FeatureStruct {
                    names: &[stringify!($structure) $(, stringify!($alias))*],
                    tag: vk::$structure::STRUCTURE_TYPE,
                    core_since: optional!($($minor)?),
                    extension: optional!($(ash::$vendor::$extension::NAME)?),
                    members: members!($structure after vk::BaseOutStructure<'_> $members),
                }
            }),*
        ]
    };
}

/// The structs of core versions come first, so that a device which has them is asked through them.
pub(super) static FEATURE_STRUCTS: &[FeatureStruct] = table! {
    PhysicalDeviceFeatures {
        robust_buffer_access image_cube_array geometry_shader tessellation_shader sample_rate_shading multi_viewport
        vertex_pipeline_stores_and_atomics fragment_stores_and_atomics shader_tessellation_and_geometry_point_size
        shader_image_gather_extended shader_storage_image_extended_formats shader_storage_image_multisample
        shader_storage_image_read_without_format shader_storage_image_write_without_format
        shader_uniform_buffer_array_dynamic_indexing shader_sampled_image_array_dynamic_indexing
        shader_storage_buffer_array_dynamic_indexing shader_storage_image_array_dynamic_indexing shader_clip_distance
        shader_cull_distance shader_float64 shader_int64 shader_int16 shader_resource_residency shader_resource_min_lod
    }
    PhysicalDeviceVulkan11Features (in 2) {
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        storage_input_output16 multiview variable_pointers_storage_buffer variable_pointers shader_draw_parameters
    }
    PhysicalDeviceVulkan12Features (in 2) {
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        shader_buffer_int64_atomics shader_shared_int64_atomics shader_float16 shader_int8 descriptor_indexing
        shader_input_attachment_array_dynamic_indexing shader_uniform_texel_buffer_array_dynamic_indexing
        shader_storage_texel_buffer_array_dynamic_indexing shader_uniform_buffer_array_non_uniform_indexing
        shader_sampled_image_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
        shader_storage_image_array_non_uniform_indexing shader_input_attachment_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_non_uniform_indexing shader_storage_texel_buffer_array_non_uniform_indexing
        runtime_descriptor_array scalar_block_layout uniform_buffer_standard_layout shader_subgroup_extended_types
        buffer_device_address vulkan_memory_model vulkan_memory_model_device_scope
        vulkan_memory_model_availability_visibility_chains shader_output_viewport_index shader_output_layer
        subgroup_broadcast_dynamic_id
    }
    PhysicalDeviceVulkan13Features (in 3) {
        shader_demote_to_helper_invocation shader_terminate_invocation subgroup_size_control compute_full_subgroups
        shader_zero_initialize_workgroup_memory dynamic_rendering shader_integer_dot_product maintenance4
    }

    // Promoted to those, for older devices.
    PhysicalDevice16BitStorageFeatures (in 1) {
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        storage_input_output16
    }
    PhysicalDeviceMultiviewFeatures (in 1) { multiview }
    PhysicalDeviceVariablePointersFeatures (in 1) { variable_pointers_storage_buffer variable_pointers }
    PhysicalDeviceShaderDrawParametersFeatures (in 1) { shader_draw_parameters }
    PhysicalDevice8BitStorageFeatures (@khr::_8bit_storage) {
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
    }
    PhysicalDeviceBufferDeviceAddressFeatures (@khr::buffer_device_address) { buffer_device_address }
    PhysicalDeviceDescriptorIndexingFeatures (@ext::descriptor_indexing) {
        shader_input_attachment_array_dynamic_indexing shader_uniform_texel_buffer_array_dynamic_indexing
        shader_storage_texel_buffer_array_dynamic_indexing shader_uniform_buffer_array_non_uniform_indexing
        shader_sampled_image_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
        shader_storage_image_array_non_uniform_indexing shader_input_attachment_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_non_uniform_indexing shader_storage_texel_buffer_array_non_uniform_indexing
        runtime_descriptor_array
    }
    PhysicalDeviceScalarBlockLayoutFeatures (@ext::scalar_block_layout) { scalar_block_layout }
    PhysicalDeviceShaderAtomicInt64Features (@khr::shader_atomic_int64) {
        shader_buffer_int64_atomics shader_shared_int64_atomics
    }
    PhysicalDeviceShaderFloat16Int8Features (@khr::shader_float16_int8) { shader_float16 shader_int8 }
    PhysicalDeviceShaderSubgroupExtendedTypesFeatures (@khr::shader_subgroup_extended_types) {
        shader_subgroup_extended_types
    }
    PhysicalDeviceUniformBufferStandardLayoutFeatures (@khr::uniform_buffer_standard_layout) {
        uniform_buffer_standard_layout
    }
    PhysicalDeviceVulkanMemoryModelFeatures (@khr::vulkan_memory_model) {
        vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains
    }
    PhysicalDeviceMaintenance4Features (@khr::maintenance4) { maintenance4 }
    PhysicalDeviceShaderDemoteToHelperInvocationFeatures | PhysicalDeviceShaderDemoteToHelperInvocationFeaturesEXT
        (@ext::shader_demote_to_helper_invocation) { shader_demote_to_helper_invocation }
    PhysicalDeviceShaderIntegerDotProductFeatures | PhysicalDeviceShaderIntegerDotProductFeaturesKHR
        (@khr::shader_integer_dot_product) { shader_integer_dot_product }
    PhysicalDeviceShaderTerminateInvocationFeatures (@khr::shader_terminate_invocation) { shader_terminate_invocation }
    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures (@khr::zero_initialize_workgroup_memory) {
        shader_zero_initialize_workgroup_memory
    }

    // ash has no struct for Vulkan 1.4, but those of the extensions that it took in are core there too.
    PhysicalDeviceShaderExpectAssumeFeaturesKHR | PhysicalDeviceShaderExpectAssumeFeatures
        | PhysicalDeviceVulkan14Features (in 4, @khr::shader_expect_assume) {
        shader_expect_assume
    }
    PhysicalDeviceShaderFloatControls2FeaturesKHR | PhysicalDeviceShaderFloatControls2Features
        | PhysicalDeviceVulkan14Features (in 4, @khr::shader_float_controls2) {
        shader_float_controls2
    }
    PhysicalDeviceShaderSubgroupRotateFeaturesKHR | PhysicalDeviceShaderSubgroupRotateFeatures
        | PhysicalDeviceVulkan14Features (in 4, @khr::shader_subgroup_rotate) {
        shader_subgroup_rotate shader_subgroup_rotate_clustered
    }

    // Compute.
    PhysicalDeviceComputeShaderDerivativesFeaturesNV | PhysicalDeviceComputeShaderDerivativesFeaturesKHR
        (@nv::compute_shader_derivatives) { compute_derivative_group_quads compute_derivative_group_linear }
    PhysicalDeviceCooperativeMatrixFeaturesKHR (@khr::cooperative_matrix) { cooperative_matrix }
    PhysicalDeviceShaderAtomicFloatFeaturesEXT (@ext::shader_atomic_float) {
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add shader_buffer_float64_atomics
        shader_buffer_float64_atomic_add shader_shared_float32_atomics shader_shared_float32_atomic_add
        shader_shared_float64_atomics shader_shared_float64_atomic_add shader_image_float32_atomics
        shader_image_float32_atomic_add
    }
    PhysicalDeviceShaderAtomicFloat2FeaturesEXT (@ext::shader_atomic_float2) {
        shader_buffer_float16_atomics shader_buffer_float16_atomic_add shader_buffer_float16_atomic_min_max
        shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max shader_shared_float16_atomics
        shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max shader_shared_float32_atomic_min_max
        shader_shared_float64_atomic_min_max shader_image_float32_atomic_min_max
    }
    PhysicalDeviceShaderAtomicFloat16VectorFeaturesNV (@nv::shader_atomic_float16_vector) {
        shader_float16_vector_atomics
    }
    PhysicalDeviceShaderClockFeaturesKHR (@khr::shader_clock) { shader_subgroup_clock shader_device_clock }
    PhysicalDeviceShaderImageAtomicInt64FeaturesEXT (@ext::shader_image_atomic_int64) { shader_image_int64_atomics }
    PhysicalDeviceShaderIntegerFunctions2FeaturesINTEL (@intel::shader_integer_functions2) { shader_integer_functions2 }
    PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR (@khr::shader_maximal_reconvergence) {
        shader_maximal_reconvergence
    }
    PhysicalDeviceShaderQuadControlFeaturesKHR (@khr::shader_quad_control) { shader_quad_control }
    PhysicalDeviceShaderSMBuiltinsFeaturesNV (@nv::shader_sm_builtins) { shader_sm_builtins }
    PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR (@khr::shader_subgroup_uniform_control_flow) {
        shader_subgroup_uniform_control_flow
    }
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR (@khr::workgroup_memory_explicit_layout) {
        workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
        workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access
    }

    // Rays.
    PhysicalDeviceAccelerationStructureFeaturesKHR (@khr::acceleration_structure) { acceleration_structure }
    PhysicalDeviceRayQueryFeaturesKHR (@khr::ray_query) { ray_query }
    PhysicalDeviceRayTracingMaintenance1FeaturesKHR (@khr::ray_tracing_maintenance1) { ray_tracing_maintenance1 }
    PhysicalDeviceRayTracingPipelineFeaturesKHR (@khr::ray_tracing_pipeline) {
        ray_tracing_pipeline ray_traversal_primitive_culling
    }
    PhysicalDeviceRayTracingPositionFetchFeaturesKHR (@khr::ray_tracing_position_fetch) { ray_tracing_position_fetch }

    // Graphics.
    PhysicalDeviceFragmentShaderBarycentricFeaturesKHR | PhysicalDeviceFragmentShaderBarycentricFeaturesNV
        (@khr::fragment_shader_barycentric) { fragment_shader_barycentric }
    PhysicalDeviceFragmentShaderInterlockFeaturesEXT (@ext::fragment_shader_interlock) {
        fragment_shader_sample_interlock fragment_shader_pixel_interlock fragment_shader_shading_rate_interlock
    }
    PhysicalDeviceFragmentShadingRateFeaturesKHR (@khr::fragment_shading_rate) {
        pipeline_fragment_shading_rate primitive_fragment_shading_rate attachment_fragment_shading_rate
    }
    PhysicalDeviceMeshShaderFeaturesEXT (@ext::mesh_shader) { task_shader mesh_shader }
    PhysicalDeviceTransformFeedbackFeaturesEXT (@ext::transform_feedback) { transform_feedback geometry_streams }
};
