//! The modes and decorations that the user need not write.

use spirvgen::lift::lift;
use spirvgen::spirv::{
    BuiltIn, Capability, Decoration, Dim, Enumerated, ExecutionMode, ExecutionModel, Op, StorageClass,
};
use spirvgen::{ErrorKind, Module, Type, Value};
use spirvgen_testkit::compile_valid;

use crate::{VULKAN, assembly};

/// What a module compiles to, read back.
fn output(module: &Module) -> Module {
    lift(compile_valid(module, &VULKAN).words()).unwrap()
}

fn all(module: &Module, op: Op) -> Vec<Value> {
    let blocks = module.functions().flat_map(|function| module.blocks(function));
    blocks.flat_map(|&block| module.instructions(block)).filter(|&value| module.op(value) == op).collect()
}

/// For each `op`, whether its first operand is `NonUniform`.
fn consumes_non_uniform(module: &Module, op: Op) -> Vec<bool> {
    let is_marked = |user| module.decoration(module.argument(user, 0).unwrap(), Decoration::NonUniform).is_some();
    all(module, op).into_iter().map(is_marked).collect()
}

/// Eight textures and a sampler.
fn textures(module: &mut Module) -> (Value, Value) {
    let (texture, sampler) = (module.texture_type(Dim::Dim2D, Type::F32), module.sampler_type());
    let textures = module.array_type(texture, 8);
    (module.resource(0, 0, textures), module.resource(0, 1, sampler))
}

#[test]
fn nonuniform_on_consumed_operand() {
    let mut module = Module::new();
    let (textures, sampler) = textures(&mut module);
    let mut f = module.fragment("main");
    let (index, uv) = (f.input(0, Type::U32), f.f32_vector([0.5; 2]));
    let index = f.non_uniform(index);
    let texture = f.access_chain(textures, &[index]);
    let combined = f.combine(texture, sampler);
    let color = f.sample(combined, uv);
    f.output(0, color);
    f.ret();
    assert_eq!(consumes_non_uniform(&output(&module), Op::ImageSampleImplicitLod), [true]);
    let text = assembly(&module, &VULKAN);
    assert!(text.contains("OpCapability SampledImageArrayNonUniformIndexing\n"), "{text}");
    // Declaring that one declares this one too.
    assert_eq!(Capability::SampledImageArrayNonUniformIndexing.needs().capabilities, [Capability::ShaderNonUniform]);
}

#[test]
fn nonuniform_follows_arithmetic_and_calls_and_stops_at_a_broadcast() {
    let mut module = Module::new();
    let (textures, sampler) = textures(&mut module);
    let (uv, one) = (module.f32_vector([0.5; 2]), module.u32(1));
    let mut next = module.function("next", Type::U32);
    let index = next.param(Type::U32);
    let sum = next.add(index, one);
    next.ret_value(sum);
    let next = next.id();

    let mut f = module.fragment("main");
    let index = f.input(0, Type::U32);
    let index = f.non_uniform(index);
    let shared = f.group_non_uniform_broadcast_first(spirvgen::spirv::Scope::Subgroup, index);
    for (location, index) in (0..).zip([f.call(next, &[index]), shared, one]) {
        let texture = f.access_chain(textures, &[index]);
        let combined = f.combine(texture, sampler);
        let color = f.sample(combined, uv);
        f.output(location, color);
    }
    f.ret();
    assert_eq!(consumes_non_uniform(&output(&module), Op::ImageSampleImplicitLod), [true, false, false]);
}

#[test]
fn nonuniform_reaches_a_pointer_into_one_of_many_buffers_and_not_into_one_buffer() {
    let mut module = Module::new();
    let words = module.runtime_array_type(Type::U32);
    let block = module.struct_type(&[words]);
    let blocks = module.array_type(block, 4);
    let (many, one) = (module.storage_buffer(0, 0, blocks), module.storage_buffer(0, 1, block));
    let mut f = module.fragment("main");
    let (index, zero) = (f.input(0, Type::U32), f.u32(0));
    let index = f.non_uniform(index);
    let buffer = f.access_chain(many, &[index]);
    for (buffer, position) in [(buffer, zero), (one, index)] {
        let at = f.access_chain(buffer, &[zero, position]);
        f.store(at, zero);
    }
    f.ret();
    assert_eq!(consumes_non_uniform(&output(&module), Op::Store), [true, false]);
}

#[test]
fn a_sampled_image_is_made_again_in_each_block_and_cannot_be_chosen() {
    let build = |chooses: bool| {
        let mut module = Module::new();
        let (textures, sampler) = textures(&mut module);
        let mut f = module.fragment("main");
        let (texture, uv, is_front) = (f.member(textures, 3), f.f32_vector([0.5; 2]), f.built_in(BuiltIn::FrontFacing));
        let combined = f.combine(texture, sampler);
        let combined = if chooses { f.select(is_front, combined, combined) } else { combined };
        f.if_then(is_front, |f| _ = [f.sample(combined, uv), f.sample(combined, uv)]);
        f.sample(combined, uv);
        f.ret();
        module
    };
    assert_eq!(all(&output(&build(false)), Op::SampledImage).len(), 3);
    assert_eq!(build(true).compile(&VULKAN).unwrap_err().kind(), ErrorKind::Misplaced);
}

#[test]
fn only_an_entry_point_that_reaches_the_depth_replaces_it() {
    let mut module = Module::new();
    let mut helper = module.function("push_back", Type::VOID);
    let depth = helper.f32(1.0);
    helper.set_built_in(BuiltIn::FragDepth, depth);
    helper.ret();
    let helper = helper.id();
    module.fragment("plain").ret();
    let mut deep = module.fragment("deep");
    deep.call(helper, &[]);
    deep.ret();

    let output = output(&module);
    let modes = |mode| {
        output
            .entry_points()
            .iter()
            .map(|entry| output.execution_mode(entry.function, mode).is_some())
            .collect::<Vec<_>>()
    };
    assert_eq!(modes(ExecutionMode::OriginUpperLeft), [true, true]);
    assert_eq!(modes(ExecutionMode::DepthReplacing), [false, true]);
}

#[test]
fn integer_and_double_inputs_are_flat_only_in_fragment_shaders() {
    let mut module = Module::new();
    for model in [ExecutionModel::Vertex, ExecutionModel::Fragment] {
        let mut shader = module.shader(model, "main");
        shader.built_in(BuiltIn::ViewIndex);
        let ints = shader.vector_type(Type::I32, 2);
        for (location, ty) in [(0, ints), (1, Type::F64), (2, Type::F32), (0, ints)] {
            shader.input(location, ty);
        }
        shader.ret();
    }
    let output = output(&module);
    let flat = |entry: usize| {
        let interface = output.entry_points()[entry].interface.iter();
        interface.map(|&input| output.decoration(input, Decoration::Flat).is_some()).collect::<Vec<_>>()
    };
    assert_eq!((flat(0), flat(1)), (vec![false; 4], vec![true, true, true, false]));
}

#[test]
fn a_built_in_stays_one_variable_after_it_is_named() {
    let mut module = Module::new();
    let position = module.built_in_variable(StorageClass::Output, BuiltIn::Position);
    module.set_name(position, "clip");
    assert_eq!(module.built_in_variable(StorageClass::Output, BuiltIn::Position), position);
}

#[test]
fn volatile_on_the_subgroup_built_ins_of_ray_shaders() {
    let text = |stage: &str, first: &str| {
        let text = format!(
            "{first}\n%kept = Variable Private u32\nentry {stage} @main
            fn @main() {{ %lane = subgroup_lane; Store %kept %lane; Return }}"
        );
        assembly(&spirvgen_testkit::parse(&text), &VULKAN)
    };
    let marks = |text: String| {
        ["OpDecorate", "OpLoad"].map(|op| text.lines().any(|it| it.contains(op) && it.ends_with("Volatile")))
    };
    assert_eq!(marks(text("RayGenerationKHR", "")), [true, false]);
    assert_eq!(marks(text("MissKHR", "Capability VulkanMemoryModel")), [false, true]);
    assert_eq!(marks(text("AnyHitKHR", "")), [false, false]);
}

#[test]
fn helper_invocation_is_read_afresh_after_a_demote() {
    let text = |first: &str, target: &spirvgen::Target| {
        let text = format!(
            "%helper = Variable Input bool [BuiltIn HelperInvocation]\n%kept = Variable Private bool\nentry Fragment @main
            fn @main() {{ {first}\n%is_helper = Load %helper; Store %kept %is_helper; Return }}"
        );
        assembly(&spirvgen_testkit::parse(&text), target)
    };
    assert!(text("DemoteToHelperInvocation", &VULKAN).contains("OpDecorate %helper Volatile"));
    assert!(text("DemoteToHelperInvocation", &spirvgen::Target::VULKAN_1_2).contains("OpIsHelperInvocationEXT"));
    assert!(!text("", &VULKAN).contains("Volatile"));
}
