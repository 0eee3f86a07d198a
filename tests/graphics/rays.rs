//! A ray query on lavapipe.

use spirvgen::spirv::{
    ExecutionMode, ExecutionModel, Op, RayFlags, RayQueryCommittedIntersectionType as Kind, RayQueryIntersection,
};
use spirvgen::{Module, Type};
use spirvgen_runner::vulkan::{Bound, Feature, Interface, Slot, SlotKind};

use crate::{TIMEOUT, bytes, entry, on_lavapipe};

const EXTENSIONS: [&str; 2] = ["VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations"];
const FEATURES: [Feature; 2] = [
    Feature::new("VkPhysicalDeviceAccelerationStructureFeaturesKHR", "accelerationStructure"),
    Feature::new("VkPhysicalDeviceVulkan12Features", "bufferDeviceAddress"),
];

/// Each invocation reads a ray's origin, traces along z, and writes distance, primitive and barycentrics in its place.
fn tracer() -> Module {
    let mut module = Module::new();
    let (scene, query) =
        (module.any_type(Op::TypeAccelerationStructureKHR, ()), module.any_type(Op::TypeRayQueryKHR, ()));
    let vec4 = module.vector_type(Type::F32, 4);
    let rays = module.runtime_array_type(vec4);
    let rays = module.struct_type(&[rays]);
    let (scene, rays) = (module.resource(0, 0, scene), module.storage_buffer(0, 1, rays));

    let mut c = module.shader(ExecutionModel::GLCompute, "trace");
    c.mode(ExecutionMode::LocalSize, [4, 1, 1]);
    let (rays, index) = (c.member(rays, 0), c.global_id(0));
    let at = c.access_chain(rays, &[index]);
    let (ray, query, scene) = (c.load(at), c.local(query), c.load(scene));
    let (origin, direction) = (c.swizzle(ray, "xyz"), c.f32_vector([0.0, 0.0, 1.0]));
    let (flags, mask, near, far) = (c.u32(RayFlags::OpaqueKHR.0), c.u32(0xff), c.f32(0.0), c.f32(100.0));
    c.ray_query_initialize_khr(query, scene, flags, mask, origin, near, direction, far);
    c.while_loop(|c| c.ray_query_proceed_khr(query), |_, _| {});

    let committed = c.u32(RayQueryIntersection::RayQueryCommittedIntersectionKHR.0);
    let (kind, triangle) = (
        c.ray_query_get_intersection_type_khr(query, committed),
        c.u32(Kind::RayQueryCommittedIntersectionTriangleKHR.0),
    );
    let (is_hit, miss) = (c.eq(kind, triangle), c.f32_vector([-1.0; 4]));
    c.store(at, miss);
    c.if_then(is_hit, |c| {
        let distance = c.ray_query_get_intersection_tkhr(query, committed);
        let primitive = c.ray_query_get_intersection_primitive_index_khr(query, committed);
        let (primitive, weights) =
            (c.convert(Type::F32, primitive), c.ray_query_get_intersection_barycentrics_khr(query, committed));
        let hit = c.vector(&[distance, primitive, weights]);
        c.store(at, hit);
    });
    c.ret();
    module
}

#[test]
fn a_ray_query_finds_the_nearest_triangle() {
    on_lavapipe(&tracer(), (&EXTENSIONS, &FEATURES), |device, words| {
        let (large_and_far, small_and_near) =
            ([[0., 0., 5.], [8., 0., 5.], [0., 8., 5.]], [[0., 0., 2.], [4., 0., 2.], [0., 4., 2.]]);
        let scene = device.acceleration_structure(&[large_and_far, small_and_near]).unwrap();
        let origins = [[1., 2., 0., 0.], [4., 1., 0., 0.], [1., 2., 4., 0.], [7., 7., 0., 0.]];
        let rays = device.buffer(&bytes(origins.as_flattened())).unwrap();
        let interface = Interface {
            slots: &[Slot::new(0, 0, SlotKind::AccelerationStructure), Slot::storage(0, 1)],
            push_constant_bytes: 0,
        };
        // SAFETY: the validation layer is on, and there is a ray for each invocation.
        let pipeline = unsafe { device.compute_pipeline(&entry(words, "trace"), &interface) }.unwrap();
        let resources = [Bound { set: 0, binding: 0, resource: &scene }, Bound { set: 0, binding: 1, resource: &rays }];
        pipeline.dispatch(&resources, &[], [1; 3], TIMEOUT).unwrap();

        let hits: Vec<_> = rays.read().unwrap().as_chunks().0.iter().map(|&word| f32::from_ne_bytes(word)).collect();
        let expected = [[2., 1., 0.25, 0.5], [5., 0., 0.5, 0.125], [1., 0., 0.125, 0.25], [-1.; 4]];
        assert!(
            hits.iter().zip(expected.as_flattened()).all(|(hit, expected)| (hit - expected).abs() < 1e-5),
            "{hits:?}"
        );
    });
}
