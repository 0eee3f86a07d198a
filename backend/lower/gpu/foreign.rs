//! Reads built-in variables that were declared for the other API, through the portable operations.
//!
//! OpenCL's ids are `size_t` and Vulkan's have 32 bits. OpenCL also has a few that Vulkan must work out.

use super::built_ins::size_type;
use crate::ir::{Builder, Edit, Module, Type, Value};
use crate::lower::{Environment, Work};
use crate::spirv::{BuiltIn, Decoration, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

/// Each built-in, whether a shader has it as a variable, and the operations whose product it is. None gives 0.
const FACTORS: &[(BuiltIn, bool, &[Op])] = &[
    (BuiltIn::GlobalInvocationId, true, &[Op::global_id]),
    (BuiltIn::LocalInvocationId, true, &[Op::local_id]),
    (BuiltIn::WorkgroupId, true, &[Op::workgroup_id]),
    (BuiltIn::NumWorkgroups, true, &[Op::workgroup_count]),
    (BuiltIn::WorkgroupSize, false, &[Op::workgroup_size]),
    (BuiltIn::EnqueuedWorkgroupSize, false, &[Op::workgroup_size]),
    (BuiltIn::GlobalSize, false, &[Op::workgroup_count, Op::workgroup_size]),
    (BuiltIn::GlobalOffset, false, &[]),
];

/// The factors of a variable that the target cannot have as it is declared.
#[inline]
fn factors(module: &Module, target: &Environment, variable: Value) -> Option<&'static [Op]> {
    let pointer = module.type_of(variable);
    if module.op(variable) != Op::Variable || module.storage_class(pointer) != Some(StorageClass::Input) {
        return None;
    }
    let built_in = module.decoration(variable, Decoration::BuiltIn)?.first()?.enumerant()?;
    let &(_, is_in_shaders, factors) = FACTORS.iter().find(|row| row.0 == built_in)?;
    let ty = module.pointee(pointer).filter(|&ty| module.lanes(ty) == Some(3))?;
    let is_of_other_kind = module.uses(Op::MemoryModel) && target.models.is_none();
    let is_foreign = match target.is_kernel {
        true => is_in_shaders && target.models.is_none() && module.width(ty) != module.width(size_type(target)),
        false => is_of_other_kind || !is_in_shaders || module.width(ty) != 32,
    };
    is_foreign.then_some(factors)
}

#[inline]
pub fn lower(work: &mut Work) -> Result<()> {
    let target = work.target;
    if target.is_kernel {
        refuse_uniform_buffers(work.module())?;
    }
    let is_foreign = |module: &Module, value| factors(module, target, value).is_some();
    if !work.module().uses(Op::Variable)
        || !work.module().globals().iter().any(|&global| is_foreign(work.module(), global))
    {
        return Ok(());
    }
    // A pointer to such a variable or to one of its lanes: the variable, and the lane.
    let place = |module: &Module, pointer: Value| match module.op(pointer) {
        Op::AccessChain | Op::InBoundsAccessChain => {
            Some((factors(module, target, module.argument(pointer, 0)?)?, module.argument(pointer, 1)))
        }
        _ => Some((factors(module, target, pointer)?, None)),
    };
    let used = |module: &Module, user| module.operands(user).iter().find_map(|operand| place(module, operand.value()?));
    let module = work.module_mut();
    module.rewrite(
        false,
        |module, user| used(module, user).is_some(),
        |builder, user| match (builder.op(user), used(builder, user)) {
            (Op::Load, Some((factors, lane))) => Ok(Edit::Replace(read(builder, builder.type_of(user), factors, lane))),
            (Op::AccessChain | Op::InBoundsAccessChain, Some((_, None))) => Ok(Edit::Remove),
            _ => Err(Error::mismatch(
                ErrorKind::Unsupported,
                "the address of another API's built-in",
                "only loads of it",
            )),
        },
    )?;

    let mut globals = core::mem::take(module.globals_mut());
    globals.retain(|&global| !is_foreign(module, global));
    *module.globals_mut() = globals;
    let mut entry_points = core::mem::take(module.entry_points_mut());
    entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&listed| !is_foreign(module, listed)));
    *module.entry_points_mut() = entry_points;
    Ok(())
}

/// Inference would refuse one too, but only after the memory pass has taken away what says which kind it is.
fn refuse_uniform_buffers(module: &Module) -> Result<()> {
    let is_uniform = |&&global: &&Value| {
        module.op(global).is_variable() && module.storage_class(module.type_of(global)) == Some(StorageClass::Uniform)
    };
    module.globals().iter().find(is_uniform).map_or(Ok(()), |&buffer| {
        let error =
            Error::mismatch(ErrorKind::Unsupported, "a shader's buffer, which needs Shader", "a kernel's parameter");
        Err(module.locate(buffer, error))
    })
}

fn read(builder: &mut Builder, ty: Type, factors: &[Op], lane: Option<Value>) -> Value {
    let scalar = builder.scalar(ty);
    let along = |builder: &mut Builder, axis: u32| {
        let product = factors.iter().fold(None, |product, &op| {
            let factor = builder.inst(op, None, axis);
            Some(product.map_or(factor, |product| builder.mul(product, factor)))
        });
        let number = product.unwrap_or_else(|| builder.u32(0));
        builder.convert(scalar, number)
    };
    if let Some(axis @ 0..3) = lane.and_then(|lane| builder.int_value(lane)) {
        return along(builder, axis as u32);
    }
    let (parts, vector) = ([0, 1, 2].map(|axis| along(builder, axis)), builder.vector_type(scalar, 3));
    let whole = builder.inst(Op::CompositeConstruct, Some(vector), parts);
    lane.map_or(whole, |lane| builder.inst(Op::VectorExtractDynamic, None, (whole, lane)))
}
