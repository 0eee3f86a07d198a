//! Barriers, atomics and subgroups on the interpreter.

use spirvgen_runner::{Device, DeviceKind, Options};
use spirvgen_testkit::with_driver;

use crate::{on_each_device, open, results};

#[test]
fn a_barrier_in_a_loop_orders_a_reduction() {
    let body = "
        %lane = local_id 0
        %mine = AccessChain %sums %lane
        Store %mine %i
        Branch ^round
    ^round:
        %half = Phi 16u32 ^entry, %quarter ^next
        ControlBarrier Workgroup Workgroup AcquireRelease|WorkgroupMemory
        %works = ULessThan %lane %half
        BranchConditional %works ^add ^next
    ^add:
        %other = IAdd %lane %half
        %theirs = AccessChain %sums %other
        %a = Load %mine
        %b = Load %theirs
        %sum = IAdd %a %b
        Store %mine %sum
        Branch ^next
    ^next:
        %quarter = ShiftRightLogical %half 1
        %more = INotEqual %half 0
        BranchConditional %more ^round ^done
    ^done:
        %first = AccessChain %sums 0u32
        %result = Load %first";
    on_each_device(|device| {
        let sums = results(device, 2, 32, "%sums = Variable Workgroup [u32; 32]", body).unwrap();
        assert_eq!(sums, [[(0..32).sum::<u32>(); 32], [(32..64).sum(); 32]].concat());
    });
}

#[test]
fn atomics_take_turns() {
    let interpreted =
        |body| results(&Device::interpreter(), 2, 3, "%n = Variable CrossWorkgroup u32 10", body).unwrap();
    assert_eq!(interpreted("%result = AtomicIAdd %n Device None %i"), [10, 10, 11, 13, 16, 20]);
    assert_eq!(interpreted("%result = atomic_sub %n 2"), [10, 8, 6, 4, 2, 0]);
    assert_eq!(interpreted("%x = IMul %i 4 \n %result = atomic_max %n %x"), [10, 10, 10, 10, 12, 16]);
    assert_eq!(interpreted("%result = atomic_compare_exchange %n %i 10"), [10, 0, 0, 0, 0, 0]);
    assert_eq!(interpreted("%result = AtomicIDecrement %n Device None"), [10, 9, 8, 7, 6, 5]);
    assert_eq!(interpreted("%result = AtomicExchange %n Device None %i"), [10, 0, 1, 2, 3, 4]);
    assert_eq!(interpreted("%x = ISub 1 %i \n %result = AtomicSMin %n Device None %x"), [10, 1, 0, !0, !1, !2]);
    assert_eq!(
        interpreted("%x = IAdd %i 8 \n %result = AtomicCompareExchange %n Device None None 3 %x"),
        [10, 10, 10, 3, 3, 3]
    );
}

/// Checks a workgroup of 8 against the interpreter, and against lavapipe, whose subgroups are of 8 too.
#[track_caller]
fn assert_lanes(cases: &[(&str, [u32; 8])]) {
    let check = |device: &Device| {
        for (body, expected) in cases {
            assert_eq!(results(device, 1, 8, "", body).unwrap(), expected, "{body}");
        }
    };
    check(&Device::interpreter());
    with_driver("lavapipe", || {
        let device = open(DeviceKind::Vulkan);
        if device.subgroup_size() == Some(8) {
            check(&device);
        } else {
            eprintln!("{} has other subgroups than the interpreter", device.name());
        }
    });
}

#[test]
fn subgroup_operations() {
    let ballot = "%odd = UGreaterThan %i 2 \n %votes = GroupNonUniformBallot Subgroup %odd \n";
    assert_lanes(&[
        ("%result = GroupNonUniformIAdd Subgroup Reduce %i", [28; 8]),
        ("%x = IAdd %i 1 \n %result = subgroup_mul ExclusiveScan %x", [1, 1, 2, 6, 24, 120, 720, 5040]),
        (
            "subgroup_barrier \n %lane = subgroup_lane \n %result = subgroup_shuffle_xor %lane 1u32",
            [1, 0, 3, 2, 5, 4, 7, 6],
        ),
        ("%mask = subgroup_active_mask \n %result = CompositeExtract %mask 0", [0xff; 8]),
        (
            "%last = IEqual %i 7 \n %any = subgroup_any %last \n %size = subgroup_size \n %result = Select %any %size 0",
            [8; 8],
        ),
        ("%result = GroupNonUniformIAdd Subgroup InclusiveScan %i", [0, 1, 3, 6, 10, 15, 21, 28]),
        ("%result = GroupNonUniformUMin Subgroup ExclusiveScan %i", [!0, 0, 0, 0, 0, 0, 0, 0]),
        ("%result = GroupNonUniformUMax Subgroup ClusteredReduce %i 4u32", [3, 3, 3, 3, 7, 7, 7, 7]),
        ("%result = GroupNonUniformBroadcast Subgroup %i 5u32", [5; 8]),
        ("%result = GroupNonUniformShuffleXor Subgroup %i 3u32", [3, 2, 1, 0, 7, 6, 5, 4]),
        ("%result = GroupNonUniformQuadSwap Subgroup %i 1u32", [2, 3, 0, 1, 6, 7, 4, 5]),
        ("%first = GroupNonUniformElect Subgroup \n %result: u32 = Select %first 1 0", [1, 0, 0, 0, 0, 0, 0, 0]),
        (&format!("{ballot} %result = CompositeExtract %votes 0"), [0b1111_1000; 8]),
        (&format!("{ballot} %result: u32 = GroupNonUniformBallotFindLSB Subgroup %votes"), [3; 8]),
        (
            &format!("{ballot} %result: u32 = GroupNonUniformBallotBitCount Subgroup ExclusiveScan %votes"),
            [0, 0, 0, 0, 1, 2, 3, 4],
        ),
    ]);
}

#[test]
fn subgroups_part_and_reconverge() {
    let branches = "
        %low = ULessThan %i 3
        BranchConditional %low ^left ^right
    ^left:
        %few = GroupNonUniformIAdd Subgroup Reduce 1u32
        Branch ^join
    ^right:
        %many = GroupNonUniformIAdd Subgroup Reduce 10u32
        Branch ^join
    ^join:
        %apart = Phi %few ^left, %many ^right
        %together = GroupNonUniformIAdd Subgroup Reduce 100u32
        %result = IAdd %apart %together";
    // Those that skip the addition in one iteration must not run ahead to the next.
    let iterations = "
        Branch ^head
    ^head:
        %k = Phi 0u32 ^entry, %next ^latch
        %sum = Phi 0u32 ^entry, %more ^latch
        %ends = UGreaterThan %k %i
        BranchConditional %ends ^exit ^body
    ^body:
        %both = BitwiseXor %k %i
        %parity = BitwiseAnd %both 1
        %skips = IEqual %parity 1
        BranchConditional %skips ^latch ^count
    ^count:
        %active = GroupNonUniformIAdd Subgroup Reduce 1u32
        %added = IAdd %sum %active
        Branch ^latch
    ^latch:
        %more = Phi %sum ^body, %added ^count
        %next = IAdd %k 1
        Branch ^head
    ^exit:
        %all = GroupNonUniformIAdd Subgroup Reduce 100u32
        %result = IAdd %sum %all";
    assert_lanes(&[
        (branches, [803, 803, 803, 850, 850, 850, 850, 850]),
        (iterations, [804, 804, 807, 807, 809, 809, 810, 810]),
    ]);
}

#[test]
fn the_size_of_a_subgroup_can_be_set() {
    let sums = |subgroup_size, body| {
        results(&Device::interpreter_with(Options { subgroup_size, ..Options::default() }), 1, 6, "", body)
    };
    assert_eq!(sums(4, "%result = GroupIAdd Subgroup Reduce %i").unwrap(), [6, 6, 6, 6, 9, 9]);
    assert_eq!(sums(1, "%result = GroupIAdd Subgroup Reduce %i").unwrap(), [0, 1, 2, 3, 4, 5]);
    assert_eq!(sums(2, "%result = GroupIAdd Workgroup ExclusiveScan %i").unwrap(), [0, 0, 1, 3, 6, 10]);
    assert_eq!(sums(128, "%result = GroupBroadcast Workgroup %i 4u32").unwrap(), [4; 6]);
    assert!(sums(3, "%result = IAdd %i 0").unwrap_err().to_string().contains("a power of two"));
}
