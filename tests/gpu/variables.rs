//! Variables that no device can make are errors.

use spirvgen::Target;
use spirvgen_testkit::{compile_valid, parse};

fn kernel(globals: &str, locals: &str) -> spirvgen::Module {
    parse(&format!("{globals}\nkernel @main() [LocalSize 1 1 1] {{ {locals}\n%x = Load %w; Return }}"))
}

#[test]
fn a_first_value_is_never_lost() {
    let zeroed = kernel("%w = Variable Workgroup u32 null", "");
    compile_valid(&zeroed, &Target::VULKAN_1_3);
    assert!(zeroed.compile(&Target::OPENCL_2_0).unwrap_err().message().contains("a first value in Workgroup"));
    for class in ["Workgroup", "PushConstant"] {
        let error = kernel(&format!("%w = Variable {class} u32 5"), "").compile(&Target::VULKAN_1_3).unwrap_err();
        assert!(error.message().contains("a first value"), "{error}");
    }
}

#[test]
fn only_a_buffer_has_no_length() {
    for declaration in ["%open = Variable Function [u32]", "%open = Variable Generic {u32, [u32]}"] {
        let error = kernel("%w = Variable Private u32", declaration).compile(&Target::VULKAN_1_3).unwrap_err();
        assert!(error.message().contains("a fixed size"), "{error}");
    }
}

#[test]
fn workgroup_blocks_keep_their_layouts_without_the_capability() {
    let blocks = "type $A = {u32 [Offset 0], u32 [Offset 8]} [Block]\ntype $B = {f32 [Offset 8]} [Block]
        %w = Variable Workgroup $A [Aliased]\n%v = Variable Workgroup $B [Aliased]";
    let compiled = compile_valid(&kernel(blocks, "Store %v $B(1)"), &Target::VULKAN_1_3);
    assert_eq!(spirvgen_testkit::listing(compiled.words()).matches("Offset 8").count(), 2);
}
