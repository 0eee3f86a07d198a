//! The rule tables, and which of them a target uses for what.
//!
//! Repairs and shortcuts carry their conditions on the row. A fallback holds for any type on any target, and is used
//! where the target [lacks](lacks) the instruction.

mod bits;
mod conversions;
mod floats;
mod integers;
mod raw;
mod repairs;
mod shortcuts;
#[cfg(test)]
mod snapshots;
mod terms;

use crate::Api;
use crate::lower::Environment;
use crate::lower::rules::{Expansion, OpSet, Subject, Table};
use crate::spirv::{Capability, Op, Set};

const FALLBACKS: [&Table; 4] = [&integers::FALLBACKS, &bits::FALLBACKS, &floats::FALLBACKS, &conversions::FALLBACKS];

const fn roots_of(mut tables: &[&Table]) -> OpSet {
    let mut roots = OpSet::of(&[]);
    while let [table, rest @ ..] = tables {
        (roots, tables) = (roots.or(&table.roots), rest);
    }
    roots
}

/// The tables that apply to types that the target has, in order, each with whether this target uses it.
fn by_target(target: &Environment) -> [(&'static Table, bool); 6] {
    [
        (&repairs::ANY, true),
        (&repairs::SHADER, !target.is_kernel),
        (&repairs::OPENCL, matches!(target.api(), Api::OpenCl(_))),
        (&repairs::SELECT, target.version() < repairs::SELECT_VERSION),
        (&shortcuts::SHADER, !target.is_kernel),
        (&shortcuts::KERNEL, target.is_kernel),
    ]
}

/// The instructions that [`find`] may have a result for.
pub fn roots(target: &Environment) -> OpSet {
    const OF_FALLBACKS: OpSet = roots_of(&FALLBACKS);
    let used = by_target(target).into_iter().filter(|table| table.1);
    used.fold(OF_FALLBACKS.or(raw::foreign(target)), |roots, (table, _)| roots.or(&table.roots))
}

/// What an instruction becomes, if the target has its types.
pub fn find(it: &Subject) -> Option<Expansion> {
    let mut used = by_target(it.target).into_iter().filter(|table| table.1);
    used.find_map(|(table, _)| table.expansion(it)).or_else(|| lacks(it).then(|| fallback(it))?)
}

/// An instruction in terms of others.
pub fn fallback(it: &Subject) -> Option<Expansion> {
    if it.op().set().is_extended() {
        return raw::translation(it);
    }
    FALLBACKS.iter().find_map(|table| table.expansion(it))
}

/// Whether the target has no such instruction for the type, or none that means what the core specification says.
fn lacks(it: &Subject) -> bool {
    let (target, op) = (it.target, it.op());
    let is_opencl = matches!(target.api(), Api::OpenCl(_));
    match op {
        // Vulkan leaves a remainder with a negative operand undefined, and NVIDIA's is wrong.
        Op::SRem | Op::SMod => target.is_vulkan(),
        // VUID-StandaloneSpirv-None-10824.
        Op::BitCount => target.is_vulkan() && it.width() != 32,
        Op::BitReverse | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => match target.is_kernel {
            true => !target.grants(Capability::BitInstructions) && !target.grants(Capability::Shader),
            false => target.is_vulkan() && it.width() != 32,
        },
        // PoCL cannot build these, and all but one must be unsigned.
        Op::SMulExtended => is_opencl,
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended => is_opencl || it.has_signed_part(),
        Op::QuantizeToF16 => target.is_kernel && !target.grants(Capability::Shader),
        Op::IsFinite | Op::IsNormal | Op::SignBitSet | Op::Ordered | Op::Unordered => !target.is_kernel,
        Op::SatConvertSToU | Op::SatConvertUToS => !target.is_kernel,
        Op::LessOrGreater => !target.is_kernel || op.needs().last_version < Some(target.version()),
        Op::cross => it.lanes() != 3,
        // OpenCL's geometry stops at 4 lanes.
        Op::Dot => is_opencl && it.lanes() > 4,
        Op::length | Op::distance | Op::normalize if it.lanes() > 4 => true,
        _ if op.set() == Set::PORTABLE => op.mapped(target.is_kernel, it.module.class(it.lead), it.width()).is_none(),
        _ => raw::foreign(target).contains(op),
    }
}
