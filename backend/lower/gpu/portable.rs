//! Barriers, and the atomics and subgroup operations that are not one instruction of the target's.

use super::groups::{is_emulated, native};
use crate::ir::{Operand, Type};
use crate::lower::rules::prelude::*;
use crate::spirv::{GroupOperation, MemorySemantics as Memory, Scope};

pub const BARRIERS: [Op; 4] = [Op::barrier, Op::workgroup_barrier, Op::subgroup_barrier, Op::fence];

// These are a shader's terms. `ordering` puts them in a kernel's.
const SHARED: u32 = Memory::AcquireRelease.0 | Memory::WorkgroupMemory.0;
const ALL: u32 = SHARED | Memory::UniformMemory.0;

pub const RULES: Table = rules! {
    barrier() => ControlBarrier([Scope::Workgroup.0]<word>, [Scope::Workgroup.0]<word>, [ALL]<word>);
    workgroup_barrier() => ControlBarrier([Scope::Workgroup.0]<word>, [Scope::Workgroup.0]<word>, [SHARED]<word>);
    subgroup_barrier() => ControlBarrier([Scope::Subgroup.0]<word>, [Scope::Subgroup.0]<word>, [ALL]<word>);
    fence() => MemoryBarrier([Scope::Device.0]<word>, [ALL]<word>);

    atomic_sub(pointer, x): float => atomic_add(pointer, FNegate(x));

    subgroup_active_mask() => subgroup_ballot(#(site.builder.bool(true)));
    /// The instruction takes only a constant before SPIR-V 1.5, and needs a feature of the device for more.
    subgroup_broadcast(x, lane) if native(it).is_some() && it.module.int_value(value(lane)).is_none() =>
        subgroup_shuffle(x, lane);

    /// From here on all lanes are active, as OpenCL's `Groups` instructions demand.
    subgroup_elect() if is_emulated(it) => IEqual(subgroup_lane(), 0<word>);
    subgroup_ballot(condition) if is_emulated(it) => {
        let lane = subgroup_lane();
        let bit = Select(condition, ShiftLeftLogical(1<word>, BitwiseAnd(lane, 31<word>)), 0<word>);
        let index = ShiftRightLogical(lane, 5<word>);
        CompositeConstruct<R>(
            @sum_at(bit, index, 0<word>),
            @sum_at(bit, index, 1<word>),
            @sum_at(bit, index, 2<word>),
            @sum_at(bit, index, 3<word>)
        )
    };
    subgroup_shuffle_xor(x, mask) if is_emulated(it) => subgroup_shuffle(x, BitwiseXor(subgroup_lane(), mask));
    subgroup_shuffle_up(x, delta) if is_emulated(it) => subgroup_shuffle(x, ISub(subgroup_lane(), delta));
    subgroup_shuffle_down(x, delta) if is_emulated(it) => subgroup_shuffle(x, IAdd(subgroup_lane(), delta));

    /// OpenCL moves only numbers between lanes.
    subgroup_broadcast(x, lane): bool if target.is_kernel => @as_bool(subgroup_broadcast(@as_word(x), lane));
    subgroup_shuffle(x, lane): bool if target.is_kernel => @as_bool(subgroup_shuffle(@as_word(x), lane));
    subgroup_shuffle_xor(x, mask): bool if target.is_kernel => @as_bool(subgroup_shuffle_xor(@as_word(x), mask));
    subgroup_shuffle_up(x, delta): bool if target.is_kernel => @as_bool(subgroup_shuffle_up(@as_word(x), delta));
    subgroup_shuffle_down(x, delta): bool if target.is_kernel => @as_bool(subgroup_shuffle_down(@as_word(x), delta));
    subgroup_and(how, x): bool if is_emulated(it) => @as_bool(subgroup_min(how, @as_word(x)));
    subgroup_or(how, x): bool if is_emulated(it) => @as_bool(subgroup_max(how, @as_word(x)));
    subgroup_xor(how, x): bool if is_emulated(it) => @as_bool(BitwiseAnd(subgroup_add(how, @as_word(x)), 1<word>));
};

fn word(_: &mut Site) -> Type {
    Type::U32
}

fn as_word(site: &mut Site, truth: Operand) -> Operand {
    site.builder.convert(Type::U32, value(truth)).into()
}

fn as_bool(site: &mut Site, word: Operand) -> Operand {
    let zero = site.builder.u32(0);
    site.builder.ne(value(word), zero).into()
}

/// The sum of `bit` over the lanes whose `index` is `wanted`.
fn sum_at(site: &mut Site, bit: Operand, index: Operand, wanted: Operand) -> Operand {
    let (is_wanted, zero) = (site.builder.eq(value(index), value(wanted)), site.builder.u32(0));
    let share = site.builder.select(is_wanted, value(bit), zero);
    site.builder.subgroup_add(GroupOperation::Reduce, share).into()
}
