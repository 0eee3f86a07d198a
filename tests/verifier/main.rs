//! One small mistake at a time in a sound shader, and what the verifier says about it.

use spirvgen::{Module, Target};
use spirvgen_testkit::{compile_valid, parse};

const SOUND: &str = include_str!("sound.ir");

/// Each line is a piece of the shader, what takes its place, and a piece of the message. `;` ends a line.
#[track_caller]
fn check(rows: &str) {
    for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let [old, new, message] = row.split(" => ").collect::<Vec<_>>()[..] else { panic!("a bad row: {row}") };
        assert!(SOUND.contains(old), "{row}");
        let text = SOUND.replacen(old, &new.replace(';', "\n"), 1);
        let error = text.parse::<Module>().and_then(|module| module.compile(&Target::VULKAN_1_2)).expect_err(row);
        assert!(error.to_string().contains(message) && error.place().offset.is_some(), "{row}\n{error}");
    }
}

#[test]
fn the_shader_is_sound() {
    compile_valid(&parse(SOUND), &Target::VULKAN_1_2);
}

#[test]
fn decorations() {
    check(
        "[NoSignedWrap] => [Location 1] => found a `IAdd`, needed an input, an output or a member
        Load %scale_at => Load %scale_at [NoSignedWrap] => needed integer arithmetic that can wrap
        [Location 0] => [Location 0, Binding 9] => needed a variable that the host binds
        [Location 0] => [Location 0, Location 1] => found `Decorate Location 0` too, needed only one of the two
        [BuiltIn FragCoord] => [BuiltIn FragCoord, Location 1] => only one of the two
        DescriptorSet 0, Binding 3 => Binding 3 => needed a `DescriptorSet` and a `Binding`
        u32 [Offset 0] => u32 [Offset 0, Offset 0] => only one of the two
        Load %scale_at => FNegate 1f32 [FPFastMathMode NotNaN, NoContraction] => only one of the two
        Load %scale_at => FNegate 1f32 [FPFastMathMode AllowTransform] => needed `AllowContract` and `AllowReassoc`
        [ArrayStride 4] => [ArrayStride 4, RelaxedPrecision] => needed a value or a member
        [Location 0] => [Location 0, AlignmentId %place] => needed a constant
        [Location 0] => [Location 2147483648] => needed a lower one
        [Block] => [Block, BufferBlock] => only one of the two
        [Block] => [Block, RowMajor] => needed a member of a struct
        u32 [Offset 0] => u32 [Offset 0, SpecId 1] => found a member of a `TypeStruct`
        u32 [Offset 0] => u32 [BuiltIn PrimitiveId] => some members that are built in
        IAdd %steps %steps => IAdd %steps %steps [SpecId 1] => needed a scalar specialization constant",
    );
}

#[test]
fn types() {
    check(
        "2D, 0, 0, 0, 1 => 2D, 0, 7, 0, 1 => 0 or 1
        Image<f32 => Image<vec2<f32> => an image of scalar numbers
        scale: f32 => scale: Float<9, BFloat16KHR> => found 9, needed 16 bits
        Store %color %texel => QuantizeToF16 1f64 => needed `f32`, or a vector of them
        entry Fragment => %bytes: u4 = ConstantSizeOfEXT $Flat;entry Fragment => an integer of 32 or 64 bits
        count: u32 => count: [u32] => needed a type of a fixed size",
    );
}

#[test]
fn images() {
    check(
        "%both %uv => %both %scale => needed floats (2 or more of them)
        %image %cell => %image %uv => needed integers (2 or more of them)
        %raw: vec4<f32> => %raw: vec4<u32> => needed a texel of 4 `f32`
        %raw: vec4<f32> => %raw: vec3<f32> => needed a texel of 4 `f32`
        ImageSampleExplicitLod => ImageSparseSampleProjExplicitLod => a reserved instruction
        ImageFetch => ImageRead => needed a storage image
        Lod|ConstOffset => Bias|ConstOffset => needed either `Lod` or `Grad`
        ConstOffset %scale => ConstOffset 1i32 => needed floats (1 of them)
        vec2<i32>(1, 0) => %cell => needed a constant
        %image %cell => %image %cell Sample 0i32 => `Sample` if, and only if
        %size: vec2<i32> => %size: i32 => needed integers (2 of them)
        %image %filter => %image %image => needed a `TypeSampler`
        ptr<Image, u32> => ptr<Workgroup, u32> => needed `ptr<Image, u32>`",
    );
}

#[test]
fn memory() {
    check(
        "Aligned 4 => Aligned 6 => found the alignment 6, needed a power of two
        Aligned 4 => MakePointerVisible 1u32 => no `MakePointerVisible`
        Store %color %texel => Store %scale_at %scale => needed a pointer into a `BufferBlock`
        entry Fragment => Capability Shader;MemoryModel Physical64 OpenCL;entry Fragment => a shader's memory model
        entry Fragment => kernel @k(%p: ptr<Input, u32>) { Return };entry Fragment => a pointer that a host can pass
        Private RayQueryKHR<> => PhysicalStorageBuffer u32 => needed an address from the host
        AccessChain %data 0 => AccessChain %data 1u1 => a wider index, which is not negative
        %data 1 => %data 0 => ends in a runtime array
        Device Acquire => 77u32 Acquire => found the scope 77
        Device Acquire => Device Release => no release, on a load
        Device Acquire => Device Acquire|SequentiallyConsistent => at most one order",
    );
}

#[test]
fn constants() {
    check(
        "IAdd %steps %steps => UMod %steps 3i32 => needed `u32`
        %twice: u32 => %twice: f32 => needed integers
        SpecConstantOp IAdd %steps %steps => SpecConstantOp BitCount %steps => an instruction that a constant can be made by
        SpecConstantComposite => ConstantComposite => needed a constant that cannot be specialized",
    );
}

#[test]
fn frames() {
    check(
        "Return => Branch ^last;^last:;SelectionMerge ^last None;BranchConditional true ^last ^last => a merge that is itself
        entry Fragment => kernel @k() [LocalSize 65536 65536 1] { Return };entry Fragment => a vast workgroup
        Store %color %texel => Line %sum 1 1 => needed a `String`, as the file
        entry Fragment => %s: vec3<u32> = SpecConstantComposite %steps 0u32 1u32 [BuiltIn WorkgroupSize];entry Fragment => above 0
        [OriginUpperLeft] => [LinkageAttributes \"main\" Import] => found a body, needed none",
    );
}

#[test]
fn handles() {
    check(
        "%query %tree => %query %image => needed a `TypeAccelerationStructureKHR`
        Store %color %texel => CooperativeMatrixLengthKHR f32 => needed a `TypeCooperativeMatrixKHR`
        %query 1 => %color 1 => needed a pointer to a ray query
        %query 1 => %query %sum => needed a constant",
    );
}

#[test]
fn a_kernel_has_no_buffer_block() {
    let module = parse(
        "type $Data = {u32 [Offset 0]} [BufferBlock]
        %data = Variable Uniform $Data [DescriptorSet 0, Binding 0]
        kernel @main() [LocalSize 1 1 1] {
            %at = AccessChain %data 0
            Store %at 1
            Return
        }",
    );
    compile_valid(&module, &Target::VULKAN_1_0);
    assert!(module.compile(&Target::OPENCL_2_2).unwrap_err().message().contains("a shader's buffer"));
}

#[test]
fn bytes_behind_a_pointer_in_a_block_get_their_capability() {
    let module = parse(
        "type $Push = {ptr<PhysicalStorageBuffer, u8> [Offset 0]} [Block]
        %push = Variable PushConstant $Push
        kernel @main() [LocalSize 1 1 1] {
            %at = AccessChain %push 0
            %bytes = Load %at
            %byte = Load %bytes Aligned 1
            Store %bytes %byte Aligned 1
            Return
        }",
    );
    compile_valid(&module, &Target::VULKAN_1_2);
}

#[test]
fn nothing_is_read_through_a_pointer_to_void() {
    for access in ["%read = Load %nothing", "CopyMemory %nothing %nothing"] {
        let module = parse(&format!("kernel @main(%nothing: ptr<CrossWorkgroup, void>) {{ {access}; Return }}"));
        assert!(module.verify().unwrap_err().message().contains("a type that has values"), "{access}");
    }
}

#[test]
fn a_logical_copy_keeps_its_shape_at_every_level() {
    let copy = |to: &str| {
        let body = format!("%copy: {to} = CopyLogical %given; Return");
        parse(&format!("fn @copy(%given: {{u32, [{{f32}}; 2]}}) {{ {body} }}")).verify()
    };
    copy("{u32 [Offset 0], [{f32 [Offset 0]}; 2] [Offset 4]}").unwrap();
    for other in ["u32", "{u32}", "{i32, [{f32}; 2]}", "{u32, [{f32}; 3]}", "{u32, [{ptr<Private, f32>}; 2]}"] {
        assert!(copy(other).unwrap_err().message().contains("the shape of"), "{other}");
    }
}
