//! Offsets and strides: those that the rules give, and those that a module gives.

use spirvgen::ir::{LayoutRules, Layouts};
use spirvgen::spirv::{Decoration, StorageClass};
use spirvgen::{ErrorKind, Module, Target, Type};
use spirvgen_runner::{Arguments, Buffer};
use spirvgen_testkit::parse;

use crate::{error, lowered, on_each};

const RULES: [LayoutRules; 4] = [LayoutRules::Std140, LayoutRules::Std430, LayoutRules::Scalar, LayoutRules::C];

/// The offset of each member of a struct, and then its size.
fn offsets(ty: &str, rules: LayoutRules) -> Vec<u64> {
    let module = parse(&format!("%x = Variable Private {ty}"));
    let ty = module.pointee(module.type_of(*module.globals().last().unwrap())).unwrap();
    let layouts = Layouts::new(&module, rules);
    let members = (0..module.part_count(ty).unwrap()).map(|index| layouts.part(&module, ty, index).unwrap().offset);
    members.chain([layouts.extent(&module, ty).unwrap().size]).collect()
}

#[test]
fn each_set_of_rules_places_members() {
    let cases: [(&str, [&[u64]; 4]); 8] = [
        ("{f32, vec3<f32>, f32}", [&[0, 16, 28, 32], &[0, 16, 28, 32], &[0, 4, 16, 20], &[0, 16, 32, 48]]),
        ("{f32, [f32; 2], f32}", [&[0, 16, 48, 64], &[0, 4, 12, 16], &[0, 4, 12, 16], &[0, 4, 12, 16]]),
        ("{u8, {u16}, u8}", [&[0, 16, 32, 48], &[0, 2, 4, 6], &[0, 2, 4, 6], &[0, 2, 4, 6]]),
        ("{mat2<vec2<f32>>, mat2<vec3<f32>>}", [&[0, 32, 64], &[0, 16, 48], &[0, 16, 40], &[0, 16, 48]]),
        ("{bool, bool, ptr<Generic, u8>}", [&[0, 4, 8, 16], &[0, 4, 8, 16], &[0, 4, 8, 16], &[0, 1, 8, 16]]),
        ("{u3, u24, u72, u8}", [&[0, 4, 16, 32, 48], &[0, 4, 8, 24, 32], &[0, 4, 8, 24, 32], &[0, 4, 8, 24, 32]]),
        ("{u8, vec5<u16>, vec8<u8>}", [&[0, 16, 32, 48], &[0, 2, 12, 20], &[0, 2, 12, 20], &[0, 2, 16, 24]]),
        ("{a: u32 [Offset 8], b: u8}", [&[8, 12, 16], &[8, 12, 16], &[8, 12, 16], &[8, 12, 16]]),
    ];
    for (ty, expected) in cases {
        assert_eq!(RULES.map(|rules| offsets(ty, rules)), expected, "{ty}");
    }
}

#[test]
fn a_row_major_matrix_has_its_columns_side_by_side() {
    let module = parse("%x = Variable Private {m: [mat2<vec3<f32>>; 2] [RowMajor]}");
    let ty = module.pointee(module.type_of(*module.globals().last().unwrap())).unwrap();
    let layouts = Layouts::new(&module, LayoutRules::Std430);
    let offset = |path: &[u64]| {
        path.iter()
            .fold(ty.into(), |part: spirvgen::ir::Part, &index| layouts.part(&module, part, index).unwrap())
            .offset
    };
    assert_eq!([offset(&[0, 0, 1, 0]), offset(&[0, 0, 0, 1]), offset(&[0, 1, 1, 2])], [4, 8, 24 + 4 + 16]);
}

#[test]
fn what_has_no_size_has_no_layout() {
    let module =
        parse("%a = Variable Private {Sampler<>}\n%b = Variable Private [[[u64; 4000000000]; 4000000000]; 4000000000]");
    let layouts = Layouts::new(&module, LayoutRules::C);
    let held: Vec<_> = module.globals().iter().filter_map(|&global| module.pointee(module.type_of(global))).collect();
    assert_eq!(held.iter().map(|&ty| layouts.extent(&module, ty)).collect::<Vec<_>>(), [None, None]);
}

#[test]
fn a_type_can_be_laid_out_by_any_rules() {
    let mut module = Module::new();
    let position = module.vector_type(Type::F32, 3);
    let plain = module.struct_type(&[Type::F32, position]);
    let tight = module.laid_out(plain, LayoutRules::Scalar);
    assert_eq!(module.member_decoration(tight, 1, Decoration::Offset), Some(&[4.into()][..]));
    let buffer = module.global_variable(StorageClass::StorageBuffer, tight, None);
    module.decorate(buffer, Decoration::DescriptorSet, 0);
    module.decorate(buffer, Decoration::Binding, 0);
    module.kernel("main", [1, 1, 1]).ret();
    assert_eq!(module.compile(&Target::VULKAN_1_0).unwrap_err().kind(), ErrorKind::Layout);
    spirvgen_testkit::compile_valid(&module, &Target::VULKAN_1_1);
}

fn shader_with(class: &str, ty: &str) -> String {
    format!(
        "{ty}\n%data = Variable {class} $T [DescriptorSet 0, Binding 0]\nentry GLCompute @main\nfn @main() [LocalSize 1 1 1] {{\nReturn\n}}"
    )
}

#[test]
fn offsets_are_checked_against_the_target() {
    let cases = [
        ("StorageBuffer", "type $T = {a: vec2<f32> [Offset 0], b: vec3<f32> [Offset 8]}", "straddle", true),
        (
            "StorageBuffer",
            "type $A = [vec3<f32>; 2] [ArrayStride 12]\ntype $T = {a: $A [Offset 0]}",
            "a stride of 12",
            true,
        ),
        ("Uniform", "type $A = [f32; 2] [ArrayStride 4]\ntype $T = {a: $A [Offset 0]}", "std140", true),
        ("Uniform", "type $T = {m: mat2<vec2<f32>> [Offset 0, ColMajor, MatrixStride 8]}", "a stride of 8", true),
        ("StorageBuffer", "type $T = {a: u32 [Offset 0], b: u32 [Offset 6]}", "a multiple of 4", false),
        ("StorageBuffer", "type $T = {a: u64 [Offset 0], b: u32 [Offset 4]}", "8 or more", false),
    ];
    for (class, ty, mention, fits_scalar) in cases {
        let (text, scalar) = (shader_with(class, ty), Target::VULKAN_1_3.with_scalar_layout());
        let refusal = error(&text, &Target::VULKAN_1_3);
        assert!(refusal.kind() == ErrorKind::Layout && refusal.message().contains(mention), "{refusal}");
        assert!(refusal.place().line_column.is_some());
        if fits_scalar {
            _ = lowered(&text, &scalar)
        } else {
            assert_eq!(error(&text, &scalar).kind(), ErrorKind::Layout)
        }
    }
}

#[test]
fn one_type_serves_uniform_storage_and_local_memory() {
    let module = parse(
        "type $T = {set: bool, words: [u32; 2], turn: mat2<vec2<f32>>}
        %from = Variable Uniform $T [DescriptorSet 0, Binding 0]
        %to = Variable StorageBuffer {[$T]} [DescriptorSet 0, Binding 1]
        %shared = Variable Workgroup $T
        entry GLCompute @main
        fn @main() [LocalSize 1 1 1] {
            %local = Variable Function $T
            CopyMemory %local %from
            CopyMemory %shared %local
            %second = AccessChain %to 0 1
            CopyMemory %second %shared
            Return
        }",
    );
    on_each(&module, &[Target::VULKAN_1_0, Target::VULKAN_1_3], |program| {
        let [one, two, three, four] = [1f32, 2., 3., 4.].map(f32::to_bits);
        let from = Buffer::new(&[[1, 0, 0, 0], [5, 0, 0, 0], [6, 0, 0, 0], [one, two, 0, 0], [three, four, 0, 0]]);
        let to = Buffer::new(&[0u32; 16]);
        program
            .kernel("main")
            .unwrap()
            .dispatch([1, 1, 1], Arguments::new().bind(0, 0, &from).bind(0, 1, &to))
            .unwrap();
        let words = to.read::<u32>().unwrap();
        assert_eq!((&words[8..11], &words[12..]), (&[1, 5, 6][..], &[one, two, three, four][..]));
    });
}
