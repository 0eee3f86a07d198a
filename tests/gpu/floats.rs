//! Float control keeps its meaning on each target.

use spirvgen::spirv::{Capability, ExecutionMode, FPFastMathMode};
use spirvgen::{Builder, Module, Target, Type, Value};
use spirvgen_runner::{Arguments, DeviceKind};
use spirvgen_testkit::{compile_valid, listing};

use crate::inference::refuses;
use crate::{everywhere, on};

/// A kernel that replaces the first of three floats by what `body` makes of them.
fn kernel(body: impl FnOnce(&mut Builder, [Value; 3]) -> Value) -> Module {
    let mut module = Module::new();
    let mut k = module.kernel("main", [1; 3]);
    let data = k.buffer(Type::F32);
    let inputs = [0, 1, 2].map(|index| {
        let index = k.u32(index);
        let at = k.element(data, index);
        k.load(at)
    });
    let result = body(&mut k, inputs);
    k.store(data, result);
    k.ret();
    module
}

fn product_under(modes: &[ExecutionMode]) -> Module {
    kernel(|k, [a, b, _]| {
        modes.iter().for_each(|&mode| k.float_mode(Type::F32, mode));
        k.mul(a, b)
    })
}

fn text(module: &Module, target: Target) -> String {
    listing(compile_valid(module, &target).words())
}

#[test]
fn a_precise_product_is_rounded_before_it_is_added() {
    let module = kernel(|k, [a, b, c]| {
        let product = k.mul(a, b);
        let sum = k.add(product, c);
        k.precise(product);
        k.precise(sum)
    });
    assert!(text(&module, Target::VULKAN_1_0).contains("NoContraction"));
    assert!(text(&module, Target::OPENCL_1_2).contains("ContractionOff"));
    everywhere(&module, |kernel| {
        // Fused, this is -2^-46.
        let mut data = [1.0 + f32::EPSILON, 1.0 - f32::EPSILON, -1.0];
        kernel.dispatch([1; 3], Arguments::new().output(&mut data)).unwrap();
        assert_eq!(data[0], 0.0);
    });
}

#[test]
fn contraction_off_marks_each_operation_of_a_shader() {
    let module = kernel(|k, [a, b, c]| {
        let (function, product) = (k.id(), k.mul(a, b));
        k.set_execution_mode(function, ExecutionMode::ContractionOff, ());
        k.add(product, c)
    });
    assert_eq!(text(&module, Target::VULKAN_1_0).matches("NoContraction").count(), 2);
}

#[test]
fn a_nan_is_preserved_on_request() {
    let module = kernel(|k, [a, _, _]| {
        k.float_mode(Type::F32, ExecutionMode::SignedZeroInfNanPreserve);
        k.float_mode(Type::F32, ExecutionMode::RoundingModeRTE);
        let zero = k.f32(0.0);
        k.mul(a, zero)
    });
    assert!(text(&module, Target::VULKAN_1_1).contains("SPV_KHR_float_controls"));
    everywhere(&module, |kernel| {
        let mut data = [f32::INFINITY, 0.0, 0.0];
        kernel.dispatch([1; 3], Arguments::new().output(&mut data)).unwrap();
        assert!(data[0].is_nan());
    });
}

#[test]
fn opencl_keeps_denormals_only_where_the_target_says_so() {
    let module = product_under(&[ExecutionMode::DenormPreserve]);
    refuses(&module, Target::OPENCL_3_0, "DenormPreserve 32", "does not allow");
    refuses(
        &product_under(&[ExecutionMode::RoundingModeRTZ]),
        Target::OPENCL_3_0,
        "RoundingModeRTZ 32",
        "does not allow",
    );
    on(DeviceKind::OpenCl, |device| {
        let program = device.compile_for(&module, &Target::OPENCL_3_0.with(Capability::DenormPreserve)).unwrap();
        let mut data = [f32::MIN_POSITIVE, 0.25, 0.0];
        program.kernel("main").unwrap().dispatch([1; 3], Arguments::new().output(&mut data)).unwrap();
        assert_eq!(data[0], f32::MIN_POSITIVE / 4.0);
    });
}

#[test]
fn opposite_modes_are_an_error() {
    let module = product_under(&[ExecutionMode::DenormFlushToZero, ExecutionMode::DenormPreserve]);
    refuses(&module, Target::VULKAN_1_2, "DenormPreserve 32", "only one of them");
}

#[test]
fn permissions_are_dropped_where_the_target_cannot_say_them() {
    let module = kernel(|k, [a, b, _]| {
        let product = k.mul(a, b);
        k.relaxed_precision(product);
        k.fast_math(product, FPFastMathMode::NotNaN | FPFastMathMode::AllowContract)
    });
    let (vulkan, opencl) = (text(&module, Target::VULKAN_1_2), text(&module, Target::OPENCL_1_2));
    assert!(
        ["FloatControls2", "NotNaN|AllowContract", "RelaxedPrecision"].iter().all(|part| vulkan.contains(part)),
        "{vulkan}"
    );
    assert!(opencl.contains("FPFastMathMode NotNaN\n") && !opencl.contains("RelaxedPrecision"), "{opencl}");
}
