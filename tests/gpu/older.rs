//! What a later version of SPIR-V allows compiles for an earlier one.

use spirvgen::Target;
use spirvgen_testkit::{compile_valid, listing, parse};

fn assembly(text: &str, target: &str) -> String {
    listing(compile_valid(&parse(text), &target.parse::<Target>().unwrap()).words())
}

#[test]
fn a_local_is_non_writable_only_from_1_4_on() {
    let text = "kernel @main(%out: ptr<CrossWorkgroup, u32>) [LocalSize 1 1 1] {
        %answer = Variable Function u32 42 [NonWritable]; %x = Load %answer; Store %out %x; Return
    }";
    for (target, is_kept) in
        [("vulkan1.1", false), ("opencl2.0", false), ("vulkan1.2", true), ("opencl3.0spv1.4", true)]
    {
        assert_eq!(assembly(text, target).contains("NonWritable"), is_kept, "{target}");
    }
}

#[test]
fn a_broadcast_from_a_computed_lane_is_a_shuffle_before_1_5() {
    let text = "kernel @main(%out: ptr<CrossWorkgroup, u32>, %lane: u32) [LocalSize 8 1 1] {
        %id = local_id 0; %x: u32 = GroupNonUniformBroadcast Subgroup %id %lane; Store %out %x; Return
    }";
    for op in ["GroupNonUniformBroadcast", "GroupNonUniformQuadBroadcast"] {
        let text = text.replace("GroupNonUniformBroadcast", op);
        assert!(assembly(&text, "vulkan1.1").contains("OpGroupNonUniformShuffle"));
        assert!(assembly(&text, "vulkan1.2").contains(op));
    }
}

#[test]
fn promises_and_empty_fences_are_valid_everywhere() {
    let text = "fn @set(%at: ptr<Function, u32> [NonReadable]) { Store %at 1; Return }
        kernel @main() [LocalSize 1 1 1] {
            %x = Variable Function u32 [Alignment 16]; FunctionCall @set %x; MemoryBarrier Device None; Return
        }";
    assert!(!assembly(text, "vulkan1.1").contains("Alignment"));
    assert!(assembly(text, "opencl2.0").contains("Alignment 16"));
}

#[test]
fn an_api_is_not_paired_with_a_version_that_it_cannot_take() {
    let parses = |name: &str| name.parse::<Target>().is_ok();
    assert_eq!(["vulkan1.1spv1.4", "vulkan1.3spv1.0", "opencl3.0spv1.6"].map(parses), [true; 3]);
    assert_eq!(["vulkan1.0spv1.1", "vulkan1.1spv1.5", "vulkan1.2spv1.6"].map(parses), [false; 3]);
}

#[test]
fn a_sized_copy_has_one_mask_before_1_4() {
    let text = "kernel @main(%to: ptr<CrossWorkgroup, u32>, %from: ptr<CrossWorkgroup, u32>) {
        CopyMemorySized %to %from 4u32 Aligned 4 Volatile; Return
    }";
    assert!(assembly(text, "opencl2.0").contains("%uint_4 Volatile\n"));
    assert!(assembly(text, "opencl3.0spv1.4").contains("%uint_4 Aligned 4 Volatile\n"));
}

#[test]
fn a_shader_drops_how_a_result_is_extended() {
    let text = "fn @yes() -> bool [FuncParamAttr Zext] { ReturnValue true }
        kernel @main() [LocalSize 1 1 1] { %x = FunctionCall @yes; Return }";
    assert!(!assembly(text, "vulkan1.1").contains("FuncParamAttr"));
    assert!(assembly(text, "opencl2.0").contains("FuncParamAttr"));
}
