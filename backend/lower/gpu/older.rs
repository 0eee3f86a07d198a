//! Says in other words what the input's version of SPIR-V or its API allows, and the target's does not.

use alloc::vec::Vec;

use super::{retain, uses_any};
use crate::Result;
use crate::ir::{Edit, Item, Module, Operand, Type, Value};
use crate::lower::rules::prelude::*;
use crate::lower::{Environment, Work, rules};
use crate::spirv::{Capability, Decoration, MemoryAccess, StorageClass, Version};

/// Before SPIR-V 1.5, the lane of a broadcast is a constant.
const BROADCASTS: Table = rules! {
    GroupNonUniformBroadcast(scope, x, lane) if !it.module.op(value(lane)).is_constant()
        => GroupNonUniformShuffle<R>(scope, x, lane);
    GroupNonUniformQuadBroadcast(scope, x, index) if !it.module.op(value(index)).is_constant()
        => GroupNonUniformShuffle<R>(scope, x, @lane_in_quad(index));
};

fn lane_in_quad(site: &mut Site, index: Operand) -> Operand {
    let builder = &mut *site.builder;
    let (own, mask, index) = (builder.subgroup_lane(), builder.u32(!3), builder.convert(Type::U32, value(index)));
    let first = builder.bitwise_and(own, mask);
    builder.add(first, index).into()
}

#[inline]
pub fn instructions(work: &mut Work) -> Result<()> {
    if work.target.version() < Version::V1_5
        && uses_any(work.module(), [Op::GroupNonUniformBroadcast, Op::GroupNonUniformQuadBroadcast])
    {
        rules::apply(work, &[&BROADCASTS])?;
    }
    if work.target.version() < Version::V1_4 && work.module().uses(Op::CopyMemorySized) {
        join_accesses(work.module_mut())?;
    }
    Ok(())
}

/// Before SPIR-V 1.4, one mask serves both ends of a copy. An alignment is only a promise, and is left out.
fn join_accesses(module: &mut Module) -> Result<()> {
    let joined = |module: &Module, copy: Value| {
        let mut masks = module.operands(copy).iter().filter_map(|operand| operand.enumerant::<MemoryAccess>());
        let both = MemoryAccess((masks.next()?.0 | masks.next()?.0) & !MemoryAccess::Aligned.0);
        (module.op(copy) == Op::CopyMemorySized && (MemoryAccess::Volatile | MemoryAccess::Nontemporal).contains(both))
            .then_some(both)
    };
    module.rewrite(
        false,
        |module, copy| joined(module, copy).is_some(),
        |builder, copy| {
            if let (Some(mask), &[to, from, size, ..]) = (joined(builder, copy), builder.operands(copy)) {
                builder.set_operands(copy, [to, from, size, mask.into()]);
            }
            Ok(Edit::Keep)
        },
    )
}

/// Drops the decorations that only promise something, where the target has no place for them.
#[inline]
pub fn promises(work: &mut Work) {
    let (module, target) = (work.module(), work.target);
    if !module.uses(Op::Decorate) {
        return;
    }
    let of_functions = module.functions().flat_map(|function| {
        let variables = module.parameters(function).iter().chain(module.locals(function));
        variables.copied().chain([function.declaration(module)])
    });
    let misplaced = |owner: Value| {
        let decorations = module.annotations(owner).filter_map(|it| module.operands(it).first()?.enumerant());
        decorations.filter(move |&it| is_misplaced(module, target, owner, it)).map(move |it| (owner, it))
    };
    let found: Vec<_> = module.globals().iter().copied().chain(of_functions).flat_map(misplaced).collect();
    for (owner, decoration) in found {
        retain(work.module_mut(), owner, |operands| operands.first() != Some(&decoration.into()));
    }
}

#[inline]
fn is_misplaced(module: &Module, target: &Environment, owner: Value, decoration: Decoration) -> bool {
    use StorageClass as S;
    match decoration {
        Decoration::NonWritable | Decoration::NonReadable => match module.storage_class(module.type_of(owner)) {
            Some(S::Function | S::Private) => {
                decoration == Decoration::NonReadable
                    || target.version() < Version::V1_4
                    || !module.op(owner).is_variable()
            }
            Some(S::Workgroup | S::CrossWorkgroup | S::Generic | S::PushConstant | S::Input) => true,
            _ => target.is_kernel && !target.declared.contains(Capability::Shader),
        },
        Decoration::Alignment | Decoration::MaxByteOffset => !target.is_kernel,
        // On a function it says how the result is extended in a register.
        Decoration::FuncParamAttr => !target.is_kernel && module.op(owner) == Op::Function,
        _ => false,
    }
}
