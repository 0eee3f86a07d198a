//! Which invocations run a subgroup operation together, on lavapipe.

use spirvgen_runner::{Arguments, DeviceKind};
use spirvgen_testkit::{parse, with_driver};

use crate::open;

/// Invocation `i` leaves a loop after `i` turns, and then counts those that are with it. None takes the early exit.
fn company(merge: &str, count: &str) -> Vec<u32> {
    let module = parse(&format!(
        "fn @company() -> u32 {{
            %count: u32 = GroupNonUniformIAdd Subgroup Reduce 1u32
            ReturnValue %count
        }}
        kernel @main(%out: ptr<CrossWorkgroup, u32>) [LocalSize 4 1 1] {{
        ^entry:
            %i = global_id 0
            %at = InBoundsPtrAccessChain %out %i
            %limit = Load %at
            Branch ^header
        ^header:
            %turn = Phi 0u32 ^entry, %next ^latch
            %fails = UGreaterThan %turn %limit
            {merge}
            BranchConditional %fails ^end ^test
        ^test:
            %is_mine = IEqual %turn %i
            BranchConditional %is_mine ^count ^latch
        ^latch:
            %next = IAdd %turn 1
            Branch ^header
        ^count:
            %count: u32 = {count}
            Store %at %count
            Branch ^end
        ^end:
            Return
        }}"
    ));
    let mut counts = vec![100; 4];
    open(DeviceKind::Vulkan).run(&module, "main", [1; 3], Arguments::new().output(&mut counts)).unwrap();
    counts
}

#[test]
fn invocations_reconverge_before_a_subgroup_operation_after_a_loop() {
    with_driver("lavapipe", || {
        assert_eq!(company("", "GroupNonUniformIAdd Subgroup Reduce 1u32"), [4; 4]);
        assert_eq!(company("", "FunctionCall @company"), [4; 4]);
    });
}

#[test]
fn a_given_merge_keeps_it_inside_the_loop() {
    with_driver("lavapipe", || assert_eq!(company("LoopMerge ^end ^latch None", "FunctionCall @company"), [1; 4]));
}
