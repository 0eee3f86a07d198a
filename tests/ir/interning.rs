//! Equal things appear once, in the IR and in the output.

use spirvgen::spirv::{Decoration, FunctionControl};
use spirvgen::{Module, Target, Type};
use spirvgen_testkit::{compile_valid, listing, parse};

#[test]
fn equal_types_and_constants_are_one_handle() {
    let mut module = Module::new();
    assert_eq!(module.int_type(32, true), Type::I32);
    assert_eq!(module.array_type(Type::F32, 3), module.array_type(Type::F32, 3));
    assert_ne!(module.array_type(Type::F32, 3), module.array_type(Type::F32, 4));
    assert_eq!(module.int(Type::U8, -1), module.int(Type::U8, 255));
    assert_ne!(module.u32(1), module.i32(1));
    assert_ne!(module.f32(0.0), module.f32(-0.0));
}

#[test]
fn decorations_and_names_tell_aggregates_apart() {
    let mut module = Module::new();
    let array = module.array_type(Type::F32, 3);
    let [narrow, wide, narrow_again] =
        [4, 16, 4].map(|stride: u32| module.decorated_type(array, Decoration::ArrayStride, stride));
    assert_eq!(narrow, narrow_again);
    assert!(narrow != wide && narrow != array);
    assert_eq!(module.named_type(Type::F32, "meters"), Type::F32);
}

#[test]
fn each_specialization_constant_is_its_own() {
    let mut module = Module::new();
    let default = module.u32(4);
    assert_ne!(module.spec_constant(0, default), module.spec_constant(1, default));
}

#[test]
fn the_output_declares_each_thing_once_and_only_if_used() {
    let module = parse(
        "fn @a(%x: i32) -> i32 { %y = abs %x\n %z = min %y 7\n ReturnValue %z }
         fn @b(%x: u32) -> u32 { %y = max %x 7\n ReturnValue %y }
         fn @c(%x: u32) -> u32 { ReturnValue %x }
         fn @unused(%x: f64) -> f64 { ReturnValue %x }
         kernel @main() [LocalSize 1 1 1] { FunctionCall @a 7\n FunctionCall @b 7\n FunctionCall @c 7\n Return }",
    );
    let counted = ["OpExtInstImport", "OpTypeInt", "OpTypeFunction", "OpConstant ", "OpTypeFloat"];
    for (target, counts) in [(Target::VULKAN_1_3, [1, 2, 3, 2, 0]), (Target::OPENCL_2_2, [1, 1, 2, 1, 0])] {
        let text = listing(compile_valid(&module, &target).words());
        assert_eq!(counted.map(|op| text.matches(op).count()), counts, "{text}");
    }
}

#[test]
fn a_module_with_no_math_imports_nothing_and_keeps_its_function_controls() {
    let mut module = Module::new();
    let mut helper = module.function("helper", Type::VOID);
    helper.ret();
    let helper = helper.id();
    module.set_control(helper, FunctionControl::Inline | FunctionControl::Pure);
    let mut k = module.kernel("main", [1, 1, 1]);
    k.call(helper, &[]);
    k.ret();
    for target in [Target::VULKAN_1_0, Target::OPENCL_1_2] {
        let text = listing(compile_valid(&module, &target).words());
        assert!(text.contains("OpFunction %void Inline|Pure") && !text.contains("OpExtInstImport"), "{text}");
    }
}
