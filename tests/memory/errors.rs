//! What cannot be lowered is refused, at its place and in the source's terms.

use spirvgen::spirv::Capability;
use spirvgen::{ErrorKind, Target};

use crate::{error, lowered};

fn kernel(items: &str, body: &str) -> String {
    format!(
        "{items}\nkernel @main(%out: ptr<CrossWorkgroup, u32>, %flag: bool) [LocalSize 1 1 1] {{\n{body}\nReturn\n}}"
    )
}

#[track_caller]
fn refuses(text: &str, target: &Target, kind: ErrorKind, line: usize, mentions: &[&str]) {
    let error = error(text, target);
    assert_eq!((error.kind(), error.place().line_column.map(|place| place.0)), (kind, Some(line)), "{error}");
    assert!(mentions.iter().all(|part| error.to_string().contains(part)), "{error}");
}

#[test]
fn classes_that_meet_are_named() {
    let text = kernel(
        "%shared = Variable Workgroup u32",
        "%local = Variable Generic u32 1
        %other: ptr<Generic, u32> = PtrCastToGeneric %shared
        %either = Select %flag %local %other
        CopyMemory %out %either",
    );
    for target in [Target::VULKAN_1_3, Target::OPENCL_1_2, Target::OPENCL_3_0.without(Capability::GenericPointer)] {
        refuses(&text, &target, ErrorKind::Pointer, 5, &["`%either`", "Function", "Workgroup", "`main`"]);
    }
    assert!(lowered(&text, &Target::OPENCL_3_0).contains("OpSelect %_ptr_Generic_uint"));
}

#[test]
fn a_local_has_no_address_on_vulkan() {
    let text = kernel("", "%local = Variable Generic u32 1\n%number: u32 = ConvertPtrToU %local\nStore %out %number");
    refuses(&text, &Target::VULKAN_1_3, ErrorKind::Pointer, 4, &["`%local`", "as a number"]);
    lowered(&text, &Target::OPENCL_1_2);
}

#[test]
fn a_local_cannot_be_read_as_another_type_on_vulkan() {
    let wider =
        "%local = Variable Generic {u16, u16} (1, 2)\n%cast: ptr<Generic, u32> = Bitcast %local\nCopyMemory %out %cast";
    refuses(&kernel("", wider), &Target::VULKAN_1_3, ErrorKind::Pointer, 5, &["`%cast`", "`%local`"]);
    let stepped = "%local = Variable Generic {u32, u32} (1, 2)\n%cast: ptr<Generic, u32> = Bitcast %local\n%next = PtrAccessChain %cast 1\nCopyMemory %out %next";
    refuses(&kernel("", stepped), &Target::VULKAN_1_3, ErrorKind::Pointer, 5, &["`%cast`", "`%local`"]);
}

#[test]
fn a_cast_to_the_wrong_class_is_refused() {
    let text = kernel(
        "",
        "%local = Variable Generic u32 1\n%cast: ptr<Workgroup, u32> = GenericCastToPtr %local\nCopyMemory %out %cast",
    );
    refuses(&text, &Target::VULKAN_1_3, ErrorKind::Pointer, 4, &["Function", "Workgroup"]);
}

#[test]
fn a_global_cannot_be_written_on_opencl_1_2() {
    let text = kernel("%count = Variable Generic u32 0", "Store %count 1");
    refuses(&text, &Target::OPENCL_1_2, ErrorKind::Pointer, 3, &["`%count`", "writable"]);
}

#[test]
fn globals_that_point_to_each_other_show_the_cycle_on_opencl() {
    let mut module = spirvgen::Module::new();
    let node = module.declare_struct();
    let pointer = module.pointer_type(spirvgen::spirv::StorageClass::Generic, node);
    let body = module.struct_type(&[pointer]);
    module.define_struct(node, body);
    let ring = ["ping", "pong"].map(|name| {
        let global = module.global_variable(spirvgen::spirv::StorageClass::Generic, node, None);
        module.set_name(global, name);
        global
    });
    for (global, next) in [(ring[0], ring[1]), (ring[1], ring[0])] {
        let first_value = module.composite(node, &[next]);
        module.set_initializer(global, first_value);
    }
    let mut kernel = module.kernel("main", [1, 1, 1]);
    kernel.copy_memory(ring[0], ring[1]);
    kernel.ret();
    let message = module.compile(&Target::OPENCL_3_0).unwrap_err().to_string();
    assert!(["the cycle", "`%ping`", "`%pong`"].iter().all(|part| message.contains(part)), "{message}");
    spirvgen_testkit::compile_valid(&module, &Target::VULKAN_1_3);
}

#[test]
fn a_shared_global_cannot_start_with_an_invocations_address() {
    let text = kernel(
        "%own = Variable Private u32 1\n%link = Variable Generic ptr<Private, u32> %own",
        "%p = Load %link\nCopyMemory %out %p",
    );
    refuses(&text, &Target::OPENCL_3_0, ErrorKind::Pointer, 2, &["`%own`"]);
}

#[test]
fn a_writable_global_cannot_start_with_a_specialization_constant_on_vulkan() {
    let text = kernel("%start = SpecConstant 1u32 [SpecId 0]\n%count = Variable Generic u32 %start", "Store %count 1");
    refuses(&text, &Target::VULKAN_1_3, ErrorKind::Unsupported, 2, &["%start"]);
}

#[test]
fn recursion_is_shown() {
    let text = kernel(
        "fn @again(%p: ptr<Generic, u32>) {\nFunctionCall @again %p\nReturn\n}",
        "%x = Variable Generic u32\nFunctionCall @again %x",
    );
    refuses(&text, &Target::VULKAN_1_3, ErrorKind::ControlFlow, 1, &["`@again` -> `@again`"]);
}

#[test]
fn a_kernel_takes_no_sampler_on_vulkan() {
    refuses(
        "kernel @main(%s: Sampler<>) [LocalSize 1 1 1] {\nReturn\n}",
        &Target::VULKAN_1_3,
        ErrorKind::Unsupported,
        1,
        &["Sampler", "`main`"],
    );
}

#[test]
fn the_host_cannot_give_a_pointer_to_workgroup_memory_on_vulkan() {
    let text = "kernel @main(%cell: ptr<CrossWorkgroup, ptr<Workgroup, u32>>) [LocalSize 1 1 1] {\n%p = Load %cell\nStore %p 1\nReturn\n}";
    refuses(text, &Target::VULKAN_1_3, ErrorKind::Pointer, 2, &["`%p`", "Workgroup"]);
}

#[test]
fn a_packed_struct_in_a_kernels_buffer_must_suit_vulkan() {
    let text = "type $P [CPacked] = {u8, u32}
        kernel @main(%p: ptr<CrossWorkgroup, $P>) { %at = AccessChain %p 1; Store %at 1; Return }";
    assert_eq!(error(text, &Target::VULKAN_1_3.with_scalar_layout()).kind(), ErrorKind::Layout);
    crate::lowered(text, &Target::OPENCL_2_0);
    crate::lowered(&text.replace("u8", "u32"), &Target::VULKAN_1_0);
}

#[test]
fn an_emulated_byte_cannot_be_behind_a_generic_pointer_on_opencl() {
    let text = "kernel @main() { %x = Variable Generic u8; Store %x 1; Return }";
    let target = Target::OPENCL_2_0.without(spirvgen::spirv::Capability::Int8);
    assert_eq!(error(text, &target).kind(), ErrorKind::Unsupported);
}
