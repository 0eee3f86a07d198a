//! The Vulkan layer, on lavapipe, with the validation layer on.

mod common;

use std::time::Duration;

use common::{TIMEOUT, assemble, assert_refused, floats, hide_from_loader};
use spirvgen_runner::vulkan::{
    Adapter, Bound, Buffer, ComputePipeline, Device, Feature, Interface, Options, Shader, Slot, Version,
};
use spirvgen_runner::{Api, DriverError, Specialization};
use spirvgen_testkit::with_driver;

const SAXPY: Interface<'_> =
    Interface { slots: &[Slot::storage(0, 0), Slot::uniform(0, 1), Slot::storage(2, 5)], push_constant_bytes: 4 };
const ADDRESSES: Feature<'_> = Feature::new("VkPhysicalDeviceVulkan12Features", "bufferDeviceAddress");

/// Runs `body` on Vulkan 1.`minor`. The layer must have no complaint left over, such as a leaked handle.
fn with_adapter(minor: u8, body: impl FnOnce(&Adapter)) {
    with_driver("lavapipe", || {
        let adapter = Adapter::find(Options { validation: true, newest_version: Version::one_point(minor) }).unwrap();
        assert_eq!(adapter.info().version, Version::one_point(minor));
        body(&adapter);
        adapter.check_validation().unwrap();
    });
}

fn saxpy(device: &Device, entry: &str, interface: &Interface<'_>) -> Result<ComputePipeline, DriverError> {
    let words = assemble(include_str!("modules/vulkan_saxpy.spvasm"), "vulkan1.1");
    let shader =
        Shader { words: &words, entry, specialization: &[Specialization { id: 7, bytes: &16_u32.to_ne_bytes() }] };
    // SAFETY: the validation layer is on, and the tests run one invocation for each float.
    unsafe { device.compute_pipeline(&shader, interface) }
}

fn saxpy_buffers([x, bias, y]: [&Buffer; 3]) -> [Bound<'_>; 3] {
    [(2, 5, y), (0, 0, x), (0, 1, bias)].map(|(set, binding, buffer)| Bound { set, binding, resource: buffer })
}

fn counter(device: &Device) -> Result<ComputePipeline, DriverError> {
    let words = assemble(include_str!("modules/vulkan_count.spvasm"), "vulkan1.1");
    let shader = Shader { words: &words, entry: "count", specialization: &[] };
    // SAFETY: the validation layer is on, and the tests pass the address of a live buffer.
    unsafe { device.compute_pipeline(&shader, &Interface { slots: &[], push_constant_bytes: 8 }) }
}

#[test]
fn saxpy_gives_the_right_numbers() {
    with_adapter(4, |adapter| {
        let device = adapter.open(&[], &[]).unwrap();
        let pipeline = saxpy(&device, "saxpy", &SAXPY).unwrap();
        let [x, bias, y] =
            [floats(|i| i), floats(|_| 0.5), floats(|i| 100.0 * i)].map(|bytes| device.buffer(&bytes).unwrap());
        drop(device);
        for a in [2_f32, 3.0] {
            let time = pipeline.dispatch(&saxpy_buffers([&x, &bias, &y]), &a.to_ne_bytes(), [4, 1, 1], TIMEOUT);
            assert!(time.unwrap().is_some());
        }
        assert_eq!(y.read().unwrap(), floats(|i| 105.0 * i + 1.0));
        assert_eq!(y.address(), None);
    });
}

#[test]
fn addresses_work_as_core_and_as_an_extension() {
    for (minor, extensions) in [(4, &[][..]), (1, &["VK_KHR_buffer_device_address"])] {
        with_adapter(minor, |adapter| {
            let device = adapter.open(extensions, &[ADDRESSES]).unwrap();
            let buffer = device.buffer(&[0; 8]).unwrap();
            buffer.write(4, &1000_u32.to_ne_bytes()).unwrap();
            let address = buffer.address().unwrap() + 4;
            counter(&device).unwrap().dispatch(&[], &address.to_ne_bytes(), [2, 3, 4], TIMEOUT).unwrap();
            assert_eq!(buffer.read().unwrap(), [0, 1000 + 8 * 24].map(u32::to_ne_bytes).concat());
        });
    }
}

#[test]
fn only_the_features_asked_for_are_on() {
    with_adapter(4, |adapter| {
        let device = adapter.open(&[], &[Feature::new("VkPhysicalDeviceVulkan12Features", "shaderInt8")]).unwrap();
        assert_refused(counter(&device), "bufferDeviceAddress");
    });
}

#[test]
fn features_go_by_any_of_their_names() {
    with_adapter(4, |adapter| {
        let features = [
            Feature::new("VkPhysicalDeviceFeatures", "shaderInt64"),
            Feature::new("VkPhysicalDeviceVulkan11Features", "variablePointersStorageBuffer"),
            Feature::new("VkPhysicalDevice16BitStorageFeatures", "storageBuffer16BitAccess"),
            Feature::new("VkPhysicalDeviceShaderIntegerDotProductFeaturesKHR", "shaderIntegerDotProduct"),
            Feature::new("VkPhysicalDeviceVulkan14Features", "shaderFloatControls2"),
            Feature::new("VkPhysicalDeviceShaderAtomicFloatFeaturesEXT", "shaderBufferFloat32AtomicAdd"),
        ];
        adapter.open(&["VK_EXT_shader_atomic_float"], &features).unwrap();
    });
}

#[test]
fn what_is_missing_is_named() {
    with_adapter(4, |adapter| {
        let absent = Feature::new("VkPhysicalDeviceShaderSMBuiltinsFeaturesNV", "shaderSMBuiltins");
        let misplaced = Feature::new("VkPhysicalDeviceFeatures", "shaderInt8");
        assert_eq!([ADDRESSES, absent, misplaced].map(|feature| adapter.has_feature(feature)), [true, false, false]);
        assert_refused(
            adapter.open(&["VK_KHR_spirv_1_4", "VK_NO_such"], &[ADDRESSES, absent, misplaced]),
            &format!("does not support VK_NO_such, {absent}, {misplaced} (which the runner cannot ask for)"),
        );
    });
}

#[test]
fn properties_are_read_from_the_device() {
    with_adapter(4, |adapter| {
        let subgroups =
            |bit| adapter.has_property("VkPhysicalDeviceVulkan11Properties", "subgroupSupportedOperations", bit);
        assert!(subgroups("VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"));
        assert!(!subgroups("VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV"));
        let floats = |member| adapter.has_property("VkPhysicalDeviceVulkan12Properties", member, "VK_TRUE");
        assert!(floats("shaderRoundingModeRTEFloat32"));
        assert!(!floats("shaderRoundingModeRTZFloat32"));
    });
}

#[test]
fn a_device_outlives_its_callers_mistakes() {
    with_adapter(4, |adapter| {
        let device = adapter.open(&[], &[]).unwrap();
        let with_slots = |slots| saxpy(&device, "saxpy", &Interface { slots, ..SAXPY });
        assert!(matches!(saxpy(&device, "misnamed", &SAXPY), Err(DriverError::Validation(_))));
        assert!(matches!(with_slots(&[]), Err(DriverError::Validation(_))));
        assert_refused(with_slots(&const { [Slot::storage(0, 0); 2] }), "set 0, binding 0 is declared twice");
        assert_refused(with_slots(&const { [Slot::storage(999, 0)] }), "1000 descriptor sets: its limit is");

        let pipeline = saxpy(&device, "saxpy", &SAXPY).unwrap();
        let buffer = device.buffer(&floats(|_| 1.0)).unwrap();
        let foreign = adapter.open(&[], &[]).unwrap().buffer(&[]).unwrap();
        let bound = saxpy_buffers([&buffer; 3]);
        let run =
            |buffers: &[Bound<'_>], push: &[u8], groups| pipeline.dispatch(buffers, push, [1, groups, 1], TIMEOUT);
        assert_refused(run(&bound[1..], &[0; 4], 1), "got 0 buffers for set 2, binding 5, which takes 1");
        assert_refused(
            run(&[Bound { set: 1, ..bound[0] }], &[0; 4], 1),
            "set 1, binding 5, which the pipeline does not",
        );
        assert_refused(run(&saxpy_buffers([&foreign; 3]), &[0; 4], 1), "another device");
        assert_refused(run(&bound, &[0; 3], 1), "got 3 bytes of push constants, and the pipeline takes 4");
        assert_refused(run(&bound, &[0; 4], u32::MAX), "4294967295 workgroups");
        assert_refused(buffer.write(255, &[0; 2]), "2 bytes at offset 255 do not fit a buffer of 256");
        assert_eq!(foreign.read().unwrap(), []);
        run(&bound, &[0; 4], 0).unwrap();
    });
}

#[test]
fn endless_work_times_out_and_the_process_still_ends() {
    with_adapter(4, |adapter| {
        let device = adapter.open(&[], &[ADDRESSES]).unwrap();
        let buffer = device.buffer(&[0; 4]).unwrap();
        let (address, timeout) = (buffer.address().unwrap().to_ne_bytes(), Duration::from_millis(100));
        let pipeline = counter(&device).unwrap();
        // The driver compiles during the first dispatch, and that is not what should time out.
        pipeline.dispatch(&[], &address, [1, 1, 1], TIMEOUT).unwrap();
        let result = pipeline.dispatch(&[], &address, [65_535, 30_000, 1], timeout);
        assert_eq!(result, Err(DriverError::Timeout(timeout)));
        assert_eq!(buffer.read(), Err(DriverError::Timeout(timeout)));
    });
}

#[test]
fn a_missing_driver_or_layer_is_told_apart() {
    for (variable, error) in
        [("VK_DRIVER_FILES", DriverError::NoDevice(Api::Vulkan)), ("VK_LAYER_PATH", DriverError::NoValidationLayer)]
    {
        with_driver("the Vulkan loader", || {
            hide_from_loader(variable);
            assert_eq!(Adapter::find(Options { validation: true, ..Options::default() }).err(), Some(error));
        });
    }
}
