//! Each kind of use asks for its own capabilities and no others, and a refusal names the instruction.

use spirvgen::spirv::Capability;
use spirvgen::{ErrorKind, Module, Target};
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::capabilities;

/// A module of one stage. `head` is the stage and its modes. `; ` ends a line, and `;;` is an array's `; `.
pub fn shader(head: &str, items: &str, body: &str) -> Module {
    let (stage, modes) =
        head.split_once(' ').map_or((head, String::new()), |(stage, modes)| (stage, format!("[{modes}]")));
    let lines = |text: &str| text.replace("; ", "\n").replace(";;", "; ");
    parse(&format!(
        "%index = Variable Private u32\n{}\nentry {stage} @main\nfn @main() {modes} {{\n%i = Load %index\n{}\nReturn\n}}",
        lines(items),
        lines(body)
    ))
}

pub const COMPUTE: &str = "GLCompute LocalSize 1 1 1";
const FRAGMENT: &str = "Fragment OriginUpperLeft";

pub fn buffer(class: &str, ty: &str) -> String {
    let binding = if class == "PushConstant" { "" } else { "[DescriptorSet 0, Binding 0]" };
    format!("type $B = {{x: {ty} [Offset 0]}} [Block]; %b = Variable {class} $B {binding}")
}

fn resource(ty: &str) -> String {
    format!("%r = Variable UniformConstant {ty} [DescriptorSet 0, Binding 0]")
}

/// Compares the capabilities beyond `Shader`.
#[track_caller]
fn infers_for(target: Target, module: Module, expected: &str) {
    let compiled = compile_valid(&module, &target);
    let found = capabilities(compiled.words()).into_iter().filter(|&capability| capability != Capability::Shader);
    let found: Vec<String> = found.map(|capability| format!("{capability:?}")).collect();
    assert_eq!(found.join(" "), expected, "in\n{}", listing(compiled.words()));
}

#[track_caller]
fn infers(items: &str, body: &str, expected: &str) {
    infers_for(Target::VULKAN_1_3, shader(COMPUTE, items, body), expected);
}

#[test]
fn narrow_numbers_by_storage_class_and_use() {
    let widen = "%p = AccessChain %b 0u32; %x = Load %p; %y: u32 = UConvert %x; Store %index %y";
    for (class, ty, expected) in [
        ("StorageBuffer", "u8", "StorageBuffer8BitAccess"),
        ("StorageBuffer", "u16", "StorageBuffer16BitAccess"),
        ("Uniform", "u8", "UniformAndStorageBuffer8BitAccess"),
        ("Uniform", "u16", "UniformAndStorageBuffer16BitAccess"),
        ("PushConstant", "u8", "StoragePushConstant8"),
        ("PushConstant", "u16", "StoragePushConstant16"),
    ] {
        infers(&buffer(class, ty), widen, expected);
    }
    let halves = buffer("StorageBuffer", "f16");
    infers(
        &halves,
        "%p = AccessChain %b 0u32; %x = Load %p; %y = FAdd %x %x; Store %p %y",
        "Float16 StorageBuffer16BitAccess",
    );
    infers(&halves, "%whole = Load %b; Store %b %whole", "Float16 StorageBuffer16BitAccess");
    infers(&buffer("StorageBuffer", "u8"), "%p = AccessChain %b 0u32; Store %p 1u8", "Int8 StorageBuffer8BitAccess");
    infers("%w = Variable Workgroup u16", "%x = Load %w; Store %w %x", "Int16");
    let output = "%o = Variable Output f16 [Location 0]";
    infers_for(
        Target::VULKAN_1_0,
        shader(FRAGMENT, output, "%x: f16 = FConvert 1f32; Store %o %x"),
        "StorageInputOutput16",
    );
}

#[test]
fn atomics_by_type() {
    for (ty, step, expected) in [
        ("u32", "atomic_add", ""),
        ("u64", "atomic_add", "Int64Atomics"),
        ("f32", "atomic_exchange", ""),
        ("f32", "atomic_add", "AtomicFloat32AddEXT"),
        ("f32", "atomic_min", "AtomicFloat32MinMaxEXT"),
        ("f64", "atomic_add", "Float64 AtomicFloat64AddEXT"),
        ("f64", "atomic_max", "Float64 AtomicFloat64MinMaxEXT"),
        ("f16", "atomic_add", "Float16 AtomicFloat16AddEXT"),
        ("f16", "atomic_max", "Float16 AtomicFloat16MinMaxEXT"),
    ] {
        infers(&format!("%w = Variable Workgroup {ty}"), &format!("%x = Load %w; %old = {step} %w %x"), expected);
    }
}

#[test]
fn subgroup_operations_by_group_operation() {
    infers("", "%x = subgroup_add Reduce %i", "GroupNonUniformArithmetic");
    infers("", "%x = GroupNonUniformIAdd Subgroup ClusteredReduce %i 2u32", "GroupNonUniformClustered");
    infers("", "%x = subgroup_lane", "GroupNonUniform");
    infers("", "%x = subgroup_broadcast %i 1", "GroupNonUniformBallot");
    infers("", "%x = subgroup_broadcast %i %i", "GroupNonUniformShuffle");
    infers_for(Target::VULKAN_1_0, shader(COMPUTE, "", "subgroup_barrier"), "SubgroupVoteKHR");
    let mask = "%m = Variable Input vec4<u32> [BuiltIn SubgroupEqMask]";
    infers(mask, "%x = Load %m", "GroupNonUniformBallot");
    infers_for(Target::VULKAN_1_0, shader(COMPUTE, mask, "%x = Load %m"), "SubgroupBallotKHR");
}

#[test]
fn images_by_shape_and_use() {
    for (shape, expected) in [
        ("f32, 2D, 0, 1, 1, 1, Unknown", ""),
        ("f32, 1D, 0, 0, 0, 1, Unknown", "Sampled1D"),
        ("f32, 1D, 0, 0, 0, 2, R32f", "Image1D"),
        ("f32, Buffer, 0, 0, 0, 1, Unknown", "SampledBuffer"),
        ("f32, Buffer, 0, 0, 0, 2, R32f", "ImageBuffer"),
        ("f32, Cube, 0, 1, 0, 1, Unknown", "SampledCubeArray"),
        ("f32, Cube, 0, 1, 0, 2, R32f", "ImageCubeArray"),
        ("f32, 2D, 0, 0, 1, 2, R32f", "StorageImageMultisample"),
        ("f32, 2D, 0, 1, 1, 2, R32f", "StorageImageMultisample ImageMSArray"),
        ("u64, 2D, 0, 0, 0, 2, Unknown", "Int64 Int64ImageEXT"),
    ] {
        infers(&resource(&format!("Image<{shape}>")), "%image = Load %r", expected);
    }
    let read = "%image = Load %r; %x: vec4<f32> = ImageRead %image vec2<i32>(0, 0)";
    let write = "%image = Load %r; ImageWrite %image vec2<i32>(0, 0) vec4<f32>(0, 0, 0, 0)";
    let [plain, unknown] = ["R32f", "Unknown"].map(|format| resource(&format!("Image<f32, 2D, 0, 0, 0, 2, {format}>")));
    infers(&plain, read, "");
    infers(&plain, &format!("{read} Lod 1i32"), "ImageReadWriteLodAMD");
    infers(&unknown, read, "StorageImageReadWithoutFormat");
    infers(&unknown, write, "StorageImageWriteWithoutFormat");
    infers(&plain, "%image = Load %r; %x: vec2<u32> = ImageQuerySize %image", "ImageQuery");
}

#[test]
fn descriptor_arrays_by_kind_and_index() {
    let block = "type $B = {x: u32 [Offset 0]} [Block]";
    for (class, ty, kind, before) in [
        ("Uniform", "$B", "UniformBuffer", ""),
        ("StorageBuffer", "$B", "StorageBuffer", ""),
        ("UniformConstant", "Sampler<>", "SampledImage", ""),
        ("UniformConstant", "SampledImage<Image<f32, 2D, 0, 0, 0, 1, Unknown>>", "SampledImage", ""),
        ("UniformConstant", "Image<f32, 2D, 0, 0, 0, 2, R32f>", "StorageImage", ""),
        ("UniformConstant", "Image<f32, Buffer, 0, 0, 0, 1, Unknown>", "UniformTexelBuffer", "SampledBuffer"),
        ("UniformConstant", "Image<f32, Buffer, 0, 0, 0, 2, R32f>", "StorageTexelBuffer", "ImageBuffer"),
    ] {
        let items = format!("{block}; %r = Variable {class} [{ty};;4] [DescriptorSet 0, Binding 0]");
        infers(&items, "%p = AccessChain %r 1u32; %x = Load %p", before);
        infers(&items, "%p = AccessChain %r %i; %x = Load %p", &format!("{kind}ArrayDynamicIndexing"));
        infers(&items, "%p = AccessChain %r %i [NonUniform]; %x = Load %p", &format!("{kind}ArrayNonUniformIndexing"));
    }
    infers(&resource("[Sampler<>]"), "%p = AccessChain %r 1u32; %x = Load %p", "RuntimeDescriptorArray");
    infers(&buffer("StorageBuffer", "[u32]"), "%p = AccessChain %b 0u32 %i; %x = Load %p", "");
}

#[test]
fn built_ins_by_stage_and_use() {
    let block = "type $V = {position: vec4<f32> [BuiltIn Position], size: f32 [BuiltIn PointSize], \
        clip: [f32;;1] [BuiltIn ClipDistance], cull: [f32;;1] [BuiltIn CullDistance]} [Block]; %v = Variable Output $V";
    let geometry = "Geometry InputPoints, OutputPoints, OutputVertices 1, Invocations 1";
    let size = "%p = AccessChain %v 1u32; Store %p 1f32";
    let layer = |class| format!("%l = Variable {class} i32 [BuiltIn Layer]");
    for (target, head, items, body, expected) in [
        (Target::VULKAN_1_0, "Vertex", block, size, ""),
        (Target::VULKAN_1_0, "Vertex", block, "%p = AccessChain %v 3u32 0u32; Store %p 1f32", "CullDistance"),
        (Target::VULKAN_1_0, geometry, block, "%p = AccessChain %v 0u32 0u32; Store %p 1f32", "Geometry"),
        (Target::VULKAN_1_0, geometry, block, size, "GeometryPointSize"),
        (Target::VULKAN_1_0, "TessellationEvaluation Triangles", block, size, "TessellationPointSize"),
        (Target::VULKAN_1_1, "Vertex", &layer("Output"), "Store %l 1i32", "ShaderViewportIndexLayerEXT"),
        (Target::VULKAN_1_2, "Vertex", &layer("Output"), "Store %l 1i32", "ShaderLayer"),
        (Target::VULKAN_1_2, geometry, &layer("Output"), "Store %l 1i32", "Geometry"),
    ] {
        infers_for(target, shader(head, items, body), expected);
    }
    let primitive = || shader(FRAGMENT, "%id = Variable Input i32 [BuiltIn PrimitiveId, Flat]", "%x = Load %id");
    infers_for(Target::VULKAN_1_2, primitive(), "Geometry");
    infers_for(Target::VULKAN_1_2.without(Capability::Geometry), primitive(), "Tessellation");
}

#[test]
fn khronos_goes_before_a_vendor() {
    let structure = resource("AccelerationStructureKHR<>");
    infers(&structure, "", "RayQueryKHR");
    infers_for(Target::VULKAN_1_2, shader("RayGenerationKHR", &structure, ""), "RayTracingKHR");
    let module = shader(FRAGMENT, "%w = Variable Input vec3<f32> [BuiltIn BaryCoordKHR]", "%x = Load %w");
    let text = listing(compile_valid(&module, &Target::VULKAN_1_2).words());
    assert!(text.contains("SPV_KHR_fragment_shader_barycentric") && !text.contains("SPV_NV"), "{text}");
}

#[test]
fn dot_products_by_operand() {
    infers("", "%x: u32 = UDot %i %i PackedVectorFormat4x8Bit", "DotProductInput4x8BitPacked DotProduct");
    infers("", "%x: u32 = UDot vec4<u8>(1, 2, 3, 4) vec4<u8>(1, 2, 3, 4)", "DotProductInput4x8Bit DotProduct");
    infers("", "%x: u32 = UDot vec2<u32>(1, 2) vec2<u32>(1, 2)", "DotProductInputAll DotProduct");
}

#[test]
fn the_models_follow_from_use() {
    let body = "%p: ptr<PhysicalStorageBuffer, u32> = ConvertUToPtr 16u64; %x = Load %p Aligned 4";
    infers("", body, "Int64 PhysicalStorageBufferAddresses");
    let shared = "%w = Variable Workgroup u32";
    infers(shared, "Store %w %i MakePointerAvailable|NonPrivatePointer 2u32", "VulkanMemoryModel");
    infers(
        shared,
        "Store %w %i MakePointerAvailable|NonPrivatePointer 1u32",
        "VulkanMemoryModel VulkanMemoryModelDeviceScope",
    );
    infers(shared, "%x = AtomicIAdd %w QueueFamily 0u32 %i", "VulkanMemoryModel");
}

#[test]
fn kernels_tell_stored_halves_from_computed_ones() {
    let kernel = |body: &str| parse(&format!("kernel @main(%h: ptr<CrossWorkgroup, f16>) {{\n{body}\nReturn\n}}"));
    infers_for(
        Target::OPENCL_1_2,
        kernel("%x: f32 = opencl.vload_half 0u64 %h"),
        "Addresses Kernel Float16Buffer Int64",
    );
    infers_for(Target::OPENCL_1_2, kernel("%x = Load %h"), "Addresses Kernel Float16");
}

#[test]
fn a_library_has_linkage() {
    let library = parse("fn @one() -> u32 [LinkageAttributes \"one\" Export] {\nReturnValue 1\n}");
    infers_for(Target::OPENCL_2_0, library.clone(), "Addresses Linkage Kernel");
    infers_for(Target::SPV_1_0, Module::new(), "Linkage");
    assert_eq!(library.compile(&Target::VULKAN_1_3).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[track_caller]
pub fn refuses(module: &Module, target: Target, instruction: &str, message: &str) {
    let error = module.compile(&target).unwrap_err();
    assert!(error.message().contains(message), "{error}");
    assert!(error.place().instruction.as_ref().is_some_and(|found| found.contains(instruction)), "{error}");
}

#[test]
fn a_refusal_names_the_instruction() {
    let compute = |items: &str, body| shader(COMPUTE, items, body);
    let double = compute("", "%one = IAdd %i 1; %wide: f64 = ConvertUToF %one");
    refuses(
        &double,
        Target::VULKAN_1_3.without(Capability::Float64),
        "%wide = ConvertUToF",
        "Float64, which the target lacks",
    );
    let elect = compute("", "%first = subgroup_elect");
    refuses(&elect, Target::VULKAN_1_0, "%first", "GroupNonUniform, which takes SPIR-V 1.3, while vulkan1.0 has 1.0");
    let rectangle = compute(&resource("Image<f32, Rect, 0, 0, 0, 1, Unknown>"), "%image = Load %r");
    refuses(&rectangle, Target::VULKAN_1_3, "%image = Load", "SampledRect, which vulkan1.3 does not allow");
    let sample = shader(FRAGMENT, "%id = Variable Input i32 [BuiltIn SampleId, Flat]", "%x = Load %id");
    refuses(&sample, Target::VULKAN_1_0.without(Capability::SampleRateShading), "%id = Variable", "SampleRateShading");
    let vote = parse("kernel @main() {\n%all = subgroup_all true\nReturn\n}");
    refuses(&vote, Target::OPENCL_1_2, "%all", "Groups, which opencl1.2 does not allow");
    refuses(&compute("", "%x = global_id 3"), Target::VULKAN_1_0, "global_id 3", "0, 1 or 2");
    refuses(&compute("", "%x = subgroup_add ClusteredReduce %i"), Target::VULKAN_1_1, "subgroup_add", "ExclusiveScan");
    refuses(
        &compute("%w = Variable Workgroup u8", "%x = atomic_add %w 1"),
        Target::VULKAN_1_1,
        "atomic_add",
        "32 or 64 bits",
    );
    let product = compute("%s = SpecConstant 1f32 [SpecId 0]; %t: f32 = SpecConstantOp FMul %s %s", "%x = FAdd %t %t");
    refuses(&product, Target::VULKAN_1_3, "%t = SpecConstantOp FMul", "a function can compute the rest");
    refuses(
        &compute("", "ControlBarrier Device Device 0u32"),
        Target::VULKAN_1_1,
        "ControlBarrier",
        "Workgroup or Subgroup",
    );
    let specialized = compute("%s = SpecConstant 2u32 [SpecId 0]", "ControlBarrier Workgroup %s 0u32");
    refuses(&specialized, Target::VULKAN_1_1, "ControlBarrier", "a plain constant");
    let coherent = buffer("StorageBuffer", "u32").replace("Binding 0", "Binding 0, Coherent");
    refuses(
        &compute(&coherent, "MemoryBarrier QueueFamily Release|UniformMemory"),
        Target::VULKAN_1_3,
        "Coherent",
        "Vulkan memory model",
    );
}

#[test]
fn each_capability_has_a_reason() {
    let module = shader(COMPUTE, "Capability MinLod; %w = Variable Workgroup u64", "%old = atomic_add %w 1");
    let reasons: Vec<String> = module.explain(&Target::VULKAN_1_2).unwrap().iter().map(ToString::to_string).collect();
    assert_eq!(
        reasons,
        [
            "Shader: the kind of module",
            "Int64: `%old = AtomicIAdd %w 2 0 1` in function `main`",
            "Int64Atomics: `%old = AtomicIAdd %w 2 0 1` in function `main`",
            "MinLod: the input declares it",
        ]
    );
}

#[test]
fn a_warm_compiler_forgets_the_last_module() {
    let rich = shader(
        COMPUTE,
        &resource("[Sampler<>]"),
        "%p = AccessChain %r %i; %x: u8 = UConvert %i; %y = IAdd %x %x; fence",
    );
    let (plain, mut compiler) = (shader(COMPUTE, "", ""), spirvgen::Compiler::new());
    for module in [&rich, &plain, &rich] {
        assert_eq!(
            compiler.compile(module, &Target::VULKAN_1_1).unwrap(),
            &module.compile(&Target::VULKAN_1_1).unwrap()
        );
    }
}
