//! Each way that an invocation can end, what cannot pass through a phi, and recursion.

use spirvgen::spirv::Op;
use spirvgen::{ErrorKind, Target};
use spirvgen_testkit::{compile_valid, listing, parse};

use crate::{count, has_route};

/// A cycle with two entries, in which `made` dominates `used` until the cycle gets its new header. It also has an
/// endless loop and a block that nothing reaches.
fn tangled(items: &str, head: &str, made: &str, used: &str) -> String {
    format!(
        "%flag = SpecConstant 1u32 [SpecId 0]
        {items}
        {head} {{
        ^entry:
            %first = IEqual %flag 1
            Switch %flag ^left, 1 ^right, 2 ^forever
        ^left:
            BranchConditional %first ^right ^outer
        ^right:
            BranchConditional %first ^left ^outer
        ^forever:
            Branch ^forever
        ^nowhere:
            Branch ^left
        ^outer:
            Branch ^inner
        ^inner:
            BranchConditional %first ^make ^again
        ^make:
            {made}
            BranchConditional %first ^inner ^use
        ^again:
            BranchConditional %first ^outer ^other
        ^other:
            %any = GroupNonUniformElect Subgroup
            Return
        ^use:
            %each = GroupNonUniformElect Subgroup
            {used}
        }}"
    )
}

#[test]
fn every_terminator_can_end_a_tangle() {
    let task = "[LocalSize 1 1 1]";
    for (model, modes, end, op) in [
        ("Fragment", "[OriginUpperLeft]", "Kill", Op::Kill),
        ("Fragment", "[OriginUpperLeft]", "TerminateInvocation", Op::TerminateInvocation),
        ("Fragment", "[OriginUpperLeft, MaximallyReconvergesKHR]", "Unreachable", Op::Unreachable),
        ("AnyHitKHR", "", "IgnoreIntersectionKHR", Op::IgnoreIntersectionKHR),
        ("AnyHitKHR", "", "TerminateRayKHR", Op::TerminateRayKHR),
        ("TaskEXT", task, "EmitMeshTasksEXT %made %made %made", Op::EmitMeshTasksEXT),
    ] {
        let text =
            tangled(&format!("entry {model} @main"), &format!("fn @main() {modes}"), "%made = IAdd %flag 1", end);
        let compiled = compile_valid(&parse(&text), &Target::VULKAN_1_3);
        assert!(count(compiled.words(), op) > 0 && has_route(compiled.words()), "{end}");
    }
}

const RESOURCES: &str = "
    type $Flat = Image<f32, 2D, 0, 0, 0, 1, Unknown>
    type $Pair = {low: u32 [Offset 0], high: u32 [Offset 4]}
    type $Data = {pair: $Pair [Offset 0], far: ptr<PhysicalStorageBuffer, u32> [Offset 8]} [Block]
    %texture = Variable UniformConstant $Flat [DescriptorSet 0, Binding 0]
    %sampler = Variable UniformConstant Sampler<> [DescriptorSet 0, Binding 1]
    %data = Variable StorageBuffer $Data [DescriptorSet 0, Binding 2]
    fn @texture_again() -> $Flat {
        %image = Load %texture
        ReturnValue %image
    }
    entry GLCompute @main";

fn carried(made: &str, used: &str) -> String {
    tangled(RESOURCES, "fn @main() [LocalSize 1 1 1]", made, &format!("{used}\nReturn"))
}

#[test]
fn handles_and_logical_pointers_are_made_again() {
    let made = "%image = Load %texture\n%filter = Load %sampler\n%both = SampledImage %image %filter
        %plain: $Flat = Image %both\n%pair = AccessChain %data 0\n%low = AccessChain %pair 0";
    let used = "%levels: u32 = ImageQueryLevels %plain\nStore %low %levels";
    for target in [Target::VULKAN_1_2, Target::VULKAN_1_4] {
        let compiled = compile_valid(&parse(&carried(made, used)), &target);
        assert_eq!([Op::SampledImage, Op::AccessChain].map(|op| count(compiled.words(), op)), [2, 4]);
    }
}

#[test]
fn a_struct_with_a_layout_and_a_device_address_are_carried() {
    let made = "%at = AccessChain %data 0\n%pair = Load %at\n%far_at = AccessChain %data 1\n%far = Load %far_at";
    let used = "%high = CompositeExtract %pair 1\nStore %far %high Aligned 4\nStore %at %pair";
    for target in [Target::VULKAN_1_1, Target::VULKAN_1_2, Target::VULKAN_1_4] {
        assert!(listing(compile_valid(&parse(&carried(made, used)), &target).words()).contains("AliasedPointer"));
    }
}

#[test]
fn a_handle_that_cannot_be_made_again_is_an_error() {
    let text = carried("%image = FunctionCall @texture_again", "%levels: u32 = ImageQueryLevels %image");
    let error = parse(&text).compile(&Target::VULKAN_1_3).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    assert!(error.to_string().contains("FunctionCall @texture_again"), "{error}");
}

#[test]
fn recursion_is_an_error_that_shows_the_cycle() {
    let call = |name, callee| format!("fn @{name}() {{\nFunctionCall @{callee}\nReturn\n}}\n");
    let main = "kernel @main() [LocalSize 1 1 1] {\nFunctionCall @outside\nReturn\n}\n";
    for (functions, cycle) in [
        (call("outside", "even") + &call("even", "odd") + &call("odd", "even"), "`@even` -> `@odd` -> `@even`"),
        (call("outside", "outside"), "`@outside` -> `@outside`"),
    ] {
        for target in [Target::VULKAN_1_3, Target::OPENCL_3_0] {
            let error = parse(&(functions.clone() + main)).compile(&target).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::ControlFlow, "{error}");
            assert!(error.message().contains(&format!("the recursion {cycle},")), "{error}");
        }
    }
}
