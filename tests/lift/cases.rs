//! Modules that other tools have read or written wrongly.

use spirvgen::binary::{Decoder, Instruction, MAX_INSTRUCTION_WORDS, Operand};
use spirvgen::lift::lift;
use spirvgen::reflect::{Count, reflect};
use spirvgen::spirv::{Op, SourceLanguage};
use spirvgen::{ErrorKind, Module, Target, Type};
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::{lifted, shader};

fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    Decoder::new(words).unwrap().map(Result::unwrap)
}

fn table_lookup(length: usize) -> String {
    let elements: Vec<String> = (0..length).map(|index| (index % 7 + 1).to_string()).collect();
    format!(
        "%table = Variable Private [u32; {length}]({})
        %index = Variable Private u32
        entry GLCompute @main
        fn @main() [LocalSize 1 1 1] {{
            %i = Load %index; %at = AccessChain %table %i; %found = Load %at
            Store %index %found
            Return
        }}",
        elements.join(",")
    )
}

#[test]
fn constant_array_over_word_limit() {
    let compiled = compile_valid(&parse(&table_lookup(65_532)), &Target::VULKAN_1_3);
    let array = instructions(compiled.words()).find(|found| found.op == Op::ConstantComposite).unwrap();
    assert_eq!(3 + array.operands.len(), MAX_INSTRUCTION_WORDS);
    assert_eq!(
        lift(compiled.words()).unwrap().compile(&Target::VULKAN_1_3).unwrap().words().len(),
        compiled.words().len()
    );

    for length in [65_533, 65_536] {
        let outcome = table_lookup(length).parse().and_then(|module: Module| module.compile(&Target::VULKAN_1_3));
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Limit);
    }
}

fn source_pieces(words: &[u32]) -> Vec<(Op, String)> {
    let mut pieces = Vec::new();
    for found in instructions(words).filter(|found| matches!(found.op, Op::Source | Op::SourceContinued)) {
        let keep = |operand| {
            pieces.extend(
                if let Operand::String(text) = operand { Some(text) } else { None }
                    .map(|text| (found.op, text.to_text().unwrap())),
            )
        };
        found.visit(keep).unwrap();
    }
    pieces
}

#[test]
fn source_text_over_word_limit() {
    // The first instruction has room for the bytes of all its words but four, less a NUL.
    let room = (MAX_INSTRUCTION_WORDS - 4) * 4 - 1;
    let text = format!("{}€{}", "a".repeat(room - 1), "b".repeat(28_000));
    let mut module = lifted(&shader("", "", ""));
    let file = module.global(Op::String, Type::VOID, "big.comp");
    module.global(Op::Source, Type::VOID, (SourceLanguage::GLSL, 460, file, text.as_str()));

    let compiled = compile_valid(&module, &Target::VULKAN_1_3);
    let pieces = source_pieces(compiled.words());
    assert_eq!(pieces, [(Op::Source, text[..room - 1].into()), (Op::SourceContinued, text[room - 1..].into())]);
    let again = compile_valid(&lift(compiled.words()).unwrap(), &Target::VULKAN_1_3);
    assert_eq!(source_pieces(again.words()), pieces);
}

#[test]
fn local_size_by_id() {
    let globals = "%dead = OpConstant %uint 77  %width = OpSpecConstant %uint 4  %two = OpConstant %uint 2";
    let text = shader("OpDecorate %width SpecId 9", globals, "")
        .replace("OpExecutionMode %main LocalSize 1 1 1", "OpExecutionModeId %main LocalSizeId %width %two %one");
    let module = lifted(&text);
    let compiled = compile_valid(&module, &Target::VULKAN_1_3);
    assert!(!listing(compiled.words()).contains("77"));
    for module in [module, lift(compiled.words()).unwrap()] {
        let size = [Count::Specialized { id: 9, default: 4 }, Count::Fixed(2), Count::Fixed(1)];
        assert_eq!(reflect(&module).entry_points[0].workgroup_size, Some(size));
    }
}

#[test]
fn bfloat16_and_fp8_constants() {
    let kinds = ["16", "16 BFloat16KHR", "8 Float8E4M3EXT", "8 Float8E5M2EXT"];
    let declare = |(n, kind)| format!("%t{n} = OpTypeFloat {kind}  %k{n} = OpConstant %t{n} 1.5\n");
    let globals: String = kinds.into_iter().enumerate().map(declare).collect();
    let keep = |n| format!("%wide{n} = OpFConvert %float %k{n}  OpStore %kept %wide{n}\n");
    let body: String = (0..kinds.len()).map(keep).collect();
    let kept = "%float = OpTypeFloat 32  %private = OpTypePointer Private %float  %kept = OpVariable %private Private";
    let module = lifted(&shader("", &format!("{kept} {globals}"), &body));
    assert_eq!(module.to_string().matches("1.5").count(), 4, "{module}");

    let compiled = compile_valid(&parse(&module.to_string()), &Target::VULKAN_1_3);
    let constants = instructions(compiled.words()).filter(|found| found.op == Op::Constant);
    assert_eq!(constants.map(|found| found.operands[0]).collect::<Vec<_>>(), [0x3E00, 0x3FC0, 0x3C, 0x3E]);
}

#[test]
fn groups_member_names_and_unknown_non_semantic_sets_survive() {
    let annotations = "OpMemberName %pair 1 \"second\"
        OpDecorate %loose RelaxedPrecision  %loose = OpDecorationGroup
        OpGroupDecorate %loose %sum  OpGroupMemberDecorate %loose %pair 0";
    let globals = "%pair = OpTypeStruct %uint %uint  %note = OpExtInst %void %ours 12 %one";
    let body = "%sum = OpIAdd %uint %one %one  %both = OpCompositeConstruct %pair %sum %sum";
    let text = format!("%ours = OpExtInstImport \"NonSemantic.Ours\" {}", shader(annotations, globals, body));
    let output = listing(compile_valid(&lifted(&text), &Target::VULKAN_1_1).words());
    for kept in ["1 \"second\"", " 0 RelaxedPrecision", "NonSemantic.Ours", " 12 %uint_1", "SPV_KHR_non_semantic_info"]
    {
        assert!(output.contains(kept), "{kept}\n{output}");
    }
    assert_eq!(output.matches("RelaxedPrecision").count(), 2);
}

#[test]
fn what_a_decoration_names_comes_before_its_target() {
    let compile = |decoration: &str| {
        let globals = "%float = OpTypeFloat 32  %list = OpTypeRuntimeArray %uint
            %pointer = OpTypePointer Private %list  %kept = OpVariable %pointer Private";
        let text =
            shader(&format!("OpDecorateId %list {decoration} %float"), globals, "%copy = OpCopyObject %pointer %kept");
        lifted(&text).compile(&"spv1.6".parse().unwrap())
    };
    let compiled = compile("NodeSharesPayloadLimitsWithAMDX").unwrap();
    let position = |op| instructions(compiled.words()).position(|found| found.op == op).unwrap();
    assert!(position(Op::TypeFloat) < position(Op::TypeRuntimeArray));
    assert!(compile("ArrayStrideIdEXT").unwrap_err().message().contains("a constant"));
}

#[test]
fn a_buffer_has_no_sampler_to_use() {
    let using = |instruction: &str| {
        parse(&format!(
            "%texels = Variable UniformConstant SampledImage<Image<f32, Buffer, 0, 0, 0, 1, Unknown>>
            entry Fragment @main
            fn @main() {{ %both = Load %texels; %used: {instruction}; Return }}"
        ))
    };
    let error = using("vec4<f32> = ImageSampleImplicitLod %both 0f32").verify().unwrap_err();
    assert!(error.message().contains("no buffer"), "{error}");

    let packed = using("{SampledImage<Image<f32, Buffer, 0, 0, 0, 1, Unknown>>} = CompositeConstruct %both");
    packed.verify().unwrap();
    assert_eq!(packed.compile(&Target::VULKAN_1_3).unwrap_err().kind(), ErrorKind::Type);
}
