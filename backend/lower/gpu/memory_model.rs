//! Keeps barriers meaningful under the Vulkan memory model.
//!
//! There a barrier covers only the accesses that are marked as not private, and only if it makes them available and
//! visible. Code that was written for that model says so itself. Other code gets the marks here: a module that has
//! portable barriers, or one that is moved to the model by a cooperative matrix.

use super::all_values;
use super::ordering::{self, ACQUIRES, ORDERING, RELEASES, VULKAN_MODEL, change_constants};
use crate::Result;
use crate::ir::{Edit, Module, Operand, Tail, Value};
use crate::lower::{Environment, Work};
use crate::needs::site::constants;
use crate::spirv::{
    Capability, ImageOperands, Kind, MemoryAccess, MemoryModel, MemorySemantics, Op, Scope, StorageClass,
};

#[inline]
pub fn upgrade(work: &mut Work, has_portable_barriers: bool) -> Result<()> {
    let (module, target) = (work.module(), work.target);
    let has_matrices = module.uses(Op::TypeCooperativeMatrixKHR);
    if target.is_kernel || !has_portable_barriers && !has_matrices || !ordering::is_present(module) {
        return Ok(());
    }
    let is_wanted = if is_declared(target) { has_portable_barriers } else { is_vulkan(module, target) };
    if !is_wanted {
        return Ok(());
    }
    change_constants(work, &|_, _, kind, word| {
        let flag = |orders, flag: MemorySemantics| {
            if kind == Kind::MemorySemantics && word & orders != 0 { flag.0 } else { 0 }
        };
        word | flag(RELEASES, MemorySemantics::MakeAvailable) | flag(ACQUIRES, MemorySemantics::MakeVisible)
    })?;
    work.module_mut().rewrite(
        false,
        |module, value| shared_mark(module, value).is_some(),
        |builder, value| {
            let Some((position, kind, mark)) = shared_mark(builder, value) else { return Ok(Edit::Keep) };
            if builder.operands(value).len() == position {
                builder.set_operands(value, (Tail(value, 0), Operand::Enum(kind, 0)));
            }
            for operand in builder.operands_mut(value).iter_mut().skip(position) {
                if let Operand::Enum(_, mask) = operand {
                    *mask |= mark;
                }
            }
            Ok(Edit::Keep)
        },
    )
}

fn is_declared(target: &Environment) -> bool {
    target.models.is_some_and(|models| models.1 == MemoryModel::Vulkan)
        || target.declared.contains(Capability::VulkanMemoryModel)
}

/// Whether a shader will have the Vulkan memory model.
pub fn is_vulkan(module: &Module, target: &Environment) -> bool {
    is_declared(target)
        || module.uses(Op::TypeCooperativeMatrixKHR)
        || all_values(module).any(|value| needs_model(module, value))
}

#[inline]
fn needs_model(module: &Module, value: Value) -> bool {
    let is_of_model = |(kind, word)| match kind {
        Kind::Scope => word == Scope::QueueFamily.0,
        _ => word & VULKAN_MODEL != 0,
    };
    match module.op(value) {
        Op::Load | Op::Store | Op::ImageRead | Op::ImageWrite => {
            module.operands(value).iter().any(|operand| match *operand {
                Operand::Enum(Kind::MemoryAccess, mask) => mask & MemoryAccess::NonPrivatePointer.0 != 0,
                Operand::Enum(_, mask) => {
                    mask & (ImageOperands::NonPrivateTexel.0 | ImageOperands::VolatileTexel.0) != 0
                }
                _ => false,
            })
        }
        op => ORDERING.contains(op) && constants(module, value, op).any(is_of_model),
    }
}

/// For an access to memory that others can write: where its mask stands, and the bit that says so.
fn shared_mark(module: &Module, value: Value) -> Option<(usize, Kind, u32)> {
    let is_shared = |position| {
        let class = module.argument(value, position).and_then(|pointer| module.storage_class(module.type_of(pointer)));
        use StorageClass as S;
        matches!(class, Some(S::Workgroup | S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform))
    };
    let position = match module.op(value) {
        Op::ImageRead => return Some((2, Kind::ImageOperands, ImageOperands::NonPrivateTexel.0)),
        Op::ImageWrite => return Some((3, Kind::ImageOperands, ImageOperands::NonPrivateTexel.0)),
        Op::Load => 1,
        Op::Store => 2,
        Op::CopyMemory if is_shared(1) => 2,
        Op::CooperativeMatrixLoadKHR => 3,
        Op::CooperativeMatrixStoreKHR => 4,
        _ => return None,
    };
    is_shared(0).then_some((position, Kind::MemoryAccess, MemoryAccess::NonPrivatePointer.0))
}
