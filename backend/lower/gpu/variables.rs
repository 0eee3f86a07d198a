//! Refuses the variables that a device cannot make, or would not give their first values.

use crate::ir::{Module, TypeKind, Value};
use crate::lower::{Environment, Work};
use crate::spirv::{Op, StorageClass as S};
use crate::{Api, Error, ErrorKind, Result};

#[inline]
pub fn check(work: &Work) -> Result<()> {
    let (module, target) = (work.module(), work.target);
    if !module.uses(Op::Variable) || target.api() == Api::Universal {
        return Ok(());
    }
    let with_locals = module.functions().take_while(|_| module.uses(Op::TypeRuntimeArray));
    let variables = module.globals().iter().chain(with_locals.flat_map(|function| module.locals(function)));
    for &variable in variables.filter(|&&value| module.op(value) == Op::Variable) {
        check_variable(module, target, variable).map_err(|error| module.locate(variable, error))?;
    }
    Ok(())
}

fn check_variable(module: &Module, target: &Environment, variable: Value) -> Result<()> {
    let TypeKind::Pointer(class, ty) = module.kind(module.type_of(variable)) else { return Ok(()) };
    if matches!(class, S::Function | S::Private | S::Workgroup | S::Generic) {
        let last = |ty: &_| module.members(*ty).last().filter(|_| module.kind(*ty) == TypeKind::Struct);
        if core::iter::successors(Some(ty), last).any(|ty| matches!(module.kind(ty), TypeKind::RuntimeArray(_))) {
            return Err(module.wrong_type(ty, format_args!("a type of a fixed size in {class:?} memory")));
        }
    }
    let needed = match (class, module.argument(variable, 1).map(|first| module.op(first))) {
        (_, None | Some(Op::Undef)) => return Ok(()),
        // VUID-StandaloneSpirv-OpVariable-04734.
        (S::Workgroup, Some(Op::ConstantNull)) if target.is_vulkan() => return Ok(()),
        (S::Workgroup, _) if target.is_vulkan() => "`null`, or a store and a barrier",
        (S::Workgroup, _) => "a store and a barrier",
        (S::Input | S::PushConstant | S::Uniform | S::StorageBuffer, _) => "none, since the host fills it",
        _ => return Ok(()),
    };
    Err(Error::mismatch(ErrorKind::Unsupported, format_args!("a first value in {class:?} memory"), needed))
}
