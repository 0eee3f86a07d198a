//! What cannot be done is an error that says why.

use spirvgen::limits::{MAX_EMULATED_PIECES, MAX_INT_WIDTH, MAX_LANES};
use spirvgen::spirv::Capability;
use spirvgen::{ErrorKind, Target};
use spirvgen_testkit::{compile_valid, parse};

use crate::bare_vulkan;

fn kernel(globals: &str, ty: &str, body: &str) -> String {
    format!(
        "{globals}\nkernel @main(%p: ptr<CrossWorkgroup, {ty}>) [LocalSize 1 1 1] {{\n\
         %a = Load %p\n{body}\nStore %p %r\nReturn\n}}"
    )
}

#[track_caller]
fn assert_refused(text: &str, target: Target, kind: ErrorKind, words: &str) {
    let error = parse(text).compile(&target).map(drop).expect_err(text).in_text(text);
    assert!(error.kind() == kind && error.message().contains(words), "{:?}: {error}", error.kind());
    assert!(error.place().line_column.is_some(), "no place: {error}");
}

#[test]
fn an_operation_that_a_target_lacks_is_named() {
    let (vulkan, opencl) = (Target::VULKAN_1_3, Target::OPENCL_3_0);
    assert_refused(&kernel("", "f64", "%r = sin %a"), vulkan, ErrorKind::Unsupported, "no `sin` for `f64`");
    assert_refused(&kernel("", "f32", "%r = opencl.erf %a"), vulkan, ErrorKind::Unsupported, "no OpenCL.std");
    let facing = kernel("", "f32", "%r = glsl.FaceForward %a %a %a");
    assert_refused(&facing, opencl, ErrorKind::Unsupported, "no GLSL.std.450");
}

#[test]
fn a_shape_that_an_operation_lacks_is_named() {
    for target in [Target::VULKAN_1_3, Target::OPENCL_3_0] {
        assert_refused(&kernel("", "u12", "%r = swap_bytes %a"), target, ErrorKind::Type, "whole bytes");
        for ty in ["vec4<f32>", "vec5<f32>"] {
            assert_refused(&kernel("", ty, "%r = cross %a %a"), target, ErrorKind::Type, "a vector of 3 floats");
        }
    }
}

#[test]
fn a_place_where_emulation_cannot_work_is_named() {
    let refused = |text: &str, target, words| assert_refused(text, target, ErrorKind::Unsupported, words);
    refused(&kernel("", "u64", "%r = AtomicIAdd %p Device None %a"), bare_vulkan(), "this atomic");
    refused(&kernel("", "u24", "%r = AtomicUMax %p Device None %a"), bare_vulkan(), "this atomic");
    refused(&kernel("", "u16", "%r = AtomicOr %p Device None %a"), bare_vulkan(), "this atomic");
    refused(&kernel("%n = SpecConstant 4u64 [SpecId 0]", "u64", "%r = IAdd %a %n"), bare_vulkan(), "specialization");
    refused(&kernel("", "vec8<f32>", "%r = FNegate %a"), Target::OPENCL_3_0.without(Capability::Vector16), "the host");
    let shader = |global: &str| format!("{global}\nentry Vertex @main\nfn @main() {{\n%a = Load %v\nReturn\n}}");
    refused(&shader("%v = Variable Input vec5<f32> [Location 0]"), Target::VULKAN_1_3, "an interface");
}

#[test]
fn bytes_in_a_buffer_are_never_written_as_words() {
    let text = kernel("", "u8", "%r = IAdd %a 1");
    compile_valid(&parse(&text), &bare_vulkan());
    let stores = [Capability::StorageBuffer8BitAccess, Capability::UniformAndStorageBuffer8BitAccess];
    for target in
        [stores.into_iter().fold(bare_vulkan(), Target::without), Target::OPENCL_3_0.without(Capability::Int8)]
    {
        let error = parse(&text).compile(&target).map(drop).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains('8'), "{error}");
    }
}

#[test]
fn one_access_reaches_only_so_many_pieces() {
    let copy = |count: u32| kernel("", &format!("[u5; {count}]"), "%r = CopyObject %a");
    parse(&copy(MAX_EMULATED_PIECES)).compile(&Target::OPENCL_3_0).unwrap();
    assert_refused(&copy(MAX_EMULATED_PIECES + 1), Target::OPENCL_3_0, ErrorKind::Limit, "MAX_EMULATED_PIECES");
}

#[test]
fn a_high_product_has_at_most_half_the_widest_width() {
    let square = |width: u32| kernel("", &format!("u{width}"), "%r = mul_high %a %a");
    parse(&square(MAX_INT_WIDTH / 2)).compile(&Target::VULKAN_1_3).unwrap();
    assert_refused(&square(MAX_INT_WIDTH / 2 + 1), Target::VULKAN_1_3, ErrorKind::Limit, "bits");
}

#[test]
fn the_widest_integer_and_the_longest_vector_compile() {
    for ty in [format!("i{MAX_INT_WIDTH}"), format!("vec{MAX_LANES}<i3>")] {
        compile_valid(&parse(&kernel("", &ty, "%r = SMod %a -3")), &Target::VULKAN_1_3);
    }
}

#[test]
fn a_broadcast_takes_its_whole_id_in_any_width() {
    let broadcast = |ty, id| kernel("", ty, &format!("%id: {id} = Undef\n%r = GroupBroadcast Subgroup %a %id"));
    for ty in ["u32", "u24", "u128", "vec5<u32>", "vec2<u128>"] {
        for id in ["u128", "vec2<u24>", "vec3<u128>"] {
            compile_valid(&parse(&broadcast(ty, id)), &Target::OPENCL_2_2);
        }
    }
    for id in ["f32", "vec5<u32>"] {
        assert_refused(&broadcast("u32", id), Target::OPENCL_2_2, ErrorKind::Type, id);
    }
}
