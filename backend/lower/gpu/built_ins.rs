//! Turns the portable operations that ask where an invocation stands into loads of built-in variables.

use super::workgroup_size::Sizes;
use crate::ir::{Builder, Edit, Module, Operand, Type, Value};
use crate::lower::{Environment, Work};
use crate::spirv::{BuiltIn, Decoration, Op, Set, StorageClass};
use crate::{Error, ErrorKind, Result};

/// An operation with an axis reads a vector of three, whose lanes are `size_t` under `Kernel`. The others read a `u32`.
const BUILT_INS: [(Op, BuiltIn); 9] = [
    (Op::global_id, BuiltIn::GlobalInvocationId),
    (Op::local_id, BuiltIn::LocalInvocationId),
    (Op::workgroup_id, BuiltIn::WorkgroupId),
    (Op::workgroup_count, BuiltIn::NumWorkgroups),
    (Op::workgroup_size, BuiltIn::WorkgroupSize),
    (Op::subgroup_size, BuiltIn::SubgroupSize),
    (Op::subgroup_lane, BuiltIn::SubgroupLocalInvocationId),
    (Op::subgroup_id, BuiltIn::SubgroupId),
    (Op::subgroup_count, BuiltIn::NumSubgroups),
];

pub fn lower(work: &mut Work) -> Result<()> {
    if !BUILT_INS.iter().any(|row| work.module().uses(row.0)) {
        return Ok(());
    }
    let target = work.target;
    let module = work.module_mut();
    let sizes = (module.uses(Op::workgroup_size) && !target.is_kernel).then(|| Sizes::new(module));
    let mut variables = [None; BUILT_INS.len()];
    let row_of = |module: &Module, value| BUILT_INS.iter().position(|row| row.0 == module.op(value));
    module.rewrite(
        false,
        |module, value| module.op(value).set() == Set::PORTABLE && row_of(module, value).is_some(),
        |builder, value| {
            let Some(row) = row_of(builder, value) else { return Ok(Edit::Keep) };
            let axis = axis(builder, value)?;
            let number = match (&sizes, BUILT_INS[row].1, axis) {
                (Some(sizes), BuiltIn::WorkgroupSize, Some(axis)) => sizes.read(builder, axis),
                (_, mut built_in, _) => {
                    // A kernel's `SubgroupSize` is less in a last subgroup that is not full.
                    if built_in == BuiltIn::SubgroupSize && target.is_kernel {
                        built_in = BuiltIn::SubgroupMaxSize;
                    }
                    let variable = *variables[row].get_or_insert_with(|| variable(builder, target, built_in, axis));
                    let whole = builder.load(variable);
                    axis.map_or(whole, |axis| builder.inst(Op::CompositeExtract, None, (whole, axis)))
                }
            };
            let ty = builder.type_of(value);
            Ok(Edit::Replace(builder.convert(ty, number)))
        },
    )
}

/// The lanes of the built-ins that have an axis.
pub fn size_type(target: &Environment) -> Type {
    if target.is_kernel && target.address_width() == 64 { Type::U64 } else { Type::U32 }
}

fn axis(module: &Module, value: Value) -> Result<Option<u32>> {
    match module.operands(value).first().and_then(|axis| axis.literal()) {
        Some(axis @ 3..) => Err(Error::mismatch(ErrorKind::Operands, format_args!("the axis {axis}"), "0, 1 or 2")),
        axis => Ok(axis),
    }
}

/// The global that is decorated as `built_in`.
pub fn declared(module: &Module, built_in: BuiltIn) -> Option<Value> {
    let wanted = [Operand::from(built_in)];
    module.globals().iter().copied().find(|&global| module.decoration(global, Decoration::BuiltIn) == Some(&wanted))
}

/// An entry point may have each built-in only once, so one that the input declares is shared.
pub fn variable(builder: &mut Builder, target: &Environment, built_in: BuiltIn, axis: Option<u32>) -> Value {
    declared(builder, built_in).filter(|&global| builder.op(global) == Op::Variable).unwrap_or_else(|| {
        let ty = if axis.is_some() { builder.vector_type(size_type(target), 3) } else { Type::U32 };
        let variable = builder.global_variable(StorageClass::Input, ty, None);
        builder.decorate(variable, Decoration::BuiltIn, built_in);
        variable
    })
}
