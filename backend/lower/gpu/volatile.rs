//! Marks the built-in inputs whose values can change while an invocation runs.
//!
//! A ray shader may move to another subgroup at each call of a shader (VUID-StandaloneSpirv-VulkanMemoryModel-04678 and
//! 04679), and a demote changes `HelperInvocation`. The mark does no harm in another stage that shares the variable.

use alloc::vec::Vec;

use super::memory_model;
use crate::Result;
use crate::ir::{Edit, Module, Operand, Tail, Value};
use crate::lower::Work;
use crate::spirv::stages::StageSet;
use crate::spirv::{BuiltIn, Decoration, ExecutionModel as Model, Kind, MemoryAccess, Op, Version};

const CALLING: &[Model] =
    &[Model::RayGenerationKHR, Model::ClosestHitKHR, Model::MissKHR, Model::IntersectionKHR, Model::CallableKHR];

const OF_SUBGROUP: [BuiltIn; 9] = [
    BuiltIn::SMIDNV,
    BuiltIn::WarpIDNV,
    BuiltIn::SubgroupSize,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLtMask,
];

#[inline]
pub fn mark(work: &mut Work) -> Result<()> {
    let module = work.module();
    let has_stage = |stages| module.entry_points().iter().any(|entry| StageSet::of(stages).has(entry.model));
    let (calls, demotes) = (has_stage(CALLING), module.uses(Op::DemoteToHelperInvocation));
    if !calls && !demotes {
        return Ok(());
    }
    let intersects = has_stage(&[Model::IntersectionKHR]);
    let changes = |global: &Value| match built_in(module, *global) {
        Some(BuiltIn::HelperInvocation) => demotes,
        Some(BuiltIn::RayTmaxKHR) => intersects,
        other => calls && other.is_some_and(|built_in| OF_SUBGROUP.contains(&built_in)),
    };
    let changing: Vec<_> = module.globals().iter().copied().filter(changes).collect();
    changing.into_iter().try_for_each(|variable| mark_variable(work, variable))
}

fn built_in(module: &Module, global: Value) -> Option<BuiltIn> {
    module.decoration(global, Decoration::BuiltIn)?.first()?.enumerant()
}

fn mark_variable(work: &mut Work, variable: Value) -> Result<()> {
    // Before SPIR-V 1.6 only an instruction tells of a demote.
    let is_stale =
        built_in(work.module(), variable) == Some(BuiltIn::HelperInvocation) && work.target.version() < Version::V1_6;
    // The Vulkan memory model bans the decoration, and has an operand on each load in its place.
    if !is_stale && !memory_model::is_vulkan(work.module(), work.target) {
        if work.module().decoration(variable, Decoration::Volatile).is_none() {
            work.module_mut().decorate(variable, Decoration::Volatile, ());
        }
        return Ok(());
    }
    let module = work.module_mut();
    super::retain(module, variable, |operands| operands != [Decoration::Volatile.into()]);
    let reads = |module: &Module, load: Value| {
        let base = |pointer: &Value| match module.op(*pointer) {
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => module.argument(*pointer, 0),
            _ => None,
        };
        module.op(load) == Op::Load && core::iter::successors(module.argument(load, 0), base).any(|it| it == variable)
    };
    module.rewrite(false, reads, |builder, load| {
        if is_stale {
            let ty = builder.type_of(load);
            return Ok(Edit::Replace(builder.inst(Op::IsHelperInvocationEXT, Some(ty), ())));
        }
        match builder.operands_mut(load).get_mut(1) {
            Some(Operand::Enum(_, mask)) => *mask |= MemoryAccess::Volatile.0,
            _ => {
                builder.set_operands(load, (Tail(load, 0), Operand::Enum(Kind::MemoryAccess, MemoryAccess::Volatile.0)))
            }
        }
        Ok(Edit::Keep)
    })
}
