//! Lowers what a kernel knows of the GPU around it: its place in the dispatch, its subgroup, barriers and atomics, how
//! floats behave, and what the host may specialize.

mod built_ins;
mod copies;
mod floats;
mod foreign;
mod groups;
mod memory_model;
mod older;
mod ordering;
mod portable;
mod rounding;
mod specialization;
mod turns;
mod unshared;
mod variables;
mod volatile;
mod workgroup_size;

use alloc::vec::Vec;

use super::{Work, rules};
use crate::Result;
use crate::ir::{Module, Operand, Value};
use crate::spirv::Op;

#[derive(Debug, Default)]
pub(super) struct Gpu {
    turns: turns::Turns,
    /// The operands of the instruction that is being built.
    operands: Vec<Operand>,
    has_portable_barriers: bool,
}

impl Gpu {
    /// Runs before memory is lowered, so that pointers and entry points are as the input has them.
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        self.has_portable_barriers = uses_any(work.module(), portable::BARRIERS);
        variables::check(work)?;
        workgroup_size::complete(work)?;
        foreign::lower(work)?;
        self.groups(work)?;
        ordering::legalize(work)?;
        floats::legalize(work)?;
        rounding::legalize(work)?;
        copies::give_types(work)?;
        older::instructions(work)?;
        built_ins::lower(work)?;
        workgroup_size::declare(work)
    }

    /// Runs after memory and arithmetic are lowered, so that it sees the instructions that they add.
    pub fn finish(&mut self, work: &mut Work) -> Result<()> {
        if !work.target.is_kernel && ordering::is_present(work.module()) {
            rules::apply(work, &[&unshared::RULES])?;
        }
        memory_model::upgrade(work, self.has_portable_barriers)?;
        volatile::mark(work)?;
        older::promises(work);
        specialization::legalize(work)
    }
}

#[inline(always)]
fn uses_any<const N: usize>(module: &Module, ops: [Op; N]) -> bool {
    ops.iter().fold(false, |any, &op| any | module.uses(op))
}

/// Every instruction that the module has made, in use or not. It is the fastest way to rule something out.
#[inline]
fn all_values(module: &Module) -> impl Iterator<Item = Value> + use<> {
    (0..module.value_count() as u32).map(Value)
}

/// Leaves `owner` only the annotations that `keep` picks by their operands.
fn retain(module: &mut Module, owner: Value, keep: impl Fn(&[Operand]) -> bool) {
    if !module.annotations(owner).all(|annotation| keep(module.operands(annotation))) {
        let kept = module.copy_annotations(owner, |_, operands| keep(operands));
        module.set_annotations(owner, kept);
    }
}
