//! A workgroup's size: how an entry point declares it, and how a shader, which has no input for it, reads it.

use super::built_ins::declared;
use crate::ir::{Builder, EntryPoint, Function, Item, Module, Operand, Type, Value};
use crate::lower::Work;
use crate::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Version};
use crate::{Api, Error, ErrorKind, Result};

/// Along each axis, a literal or a constant.
type Size = [Operand; 3];

fn has_workgroups(entry: &EntryPoint) -> bool {
    use ExecutionModel as Model;
    matches!(
        entry.model,
        Model::Kernel | Model::GLCompute | Model::TaskEXT | Model::MeshEXT | Model::TaskNV | Model::MeshNV
    )
}

fn size_by(module: &Module, function: Function, mode: ExecutionMode) -> Option<Size> {
    module.execution_mode(function, mode)?.try_into().ok()
}

fn size_of(module: &Module, entry: &EntryPoint) -> Option<Size> {
    size_by(module, entry.function, ExecutionMode::LocalSizeId)
        .or_else(|| size_by(module, entry.function, ExecutionMode::LocalSize))
}

/// The size that all entry points with workgroups have, if they agree.
fn common_size(module: &Module) -> Option<Size> {
    let mut sizes = module.entry_points().iter().filter(|entry| has_workgroups(entry));
    let first = size_of(module, sizes.next()?);
    first.filter(|_| sizes.all(|entry| size_of(module, entry) == first))
}

/// The constant that overrides every entry point's size.
fn overriding(module: &Module) -> Option<Value> {
    declared(module, BuiltIn::WorkgroupSize).filter(|&global| module.op(global).is_constant())
}

/// One axis of a size, as a `u32` constant.
fn constant(module: &mut Module, part: Operand) -> Value {
    match part {
        Operand::Value(id) if module.type_of(id) == Type::U32 => id,
        Operand::Value(id) => {
            let zero = module.u32(0);
            module.global(Op::SpecConstantOp, Type::U32, (Op::IAdd, id, zero))
        }
        _ => module.u32(part.literal().unwrap_or(1)),
    }
}

fn vector(module: &mut Module, size: Size) -> Value {
    let (parts, ty) = (size.map(|part| constant(module, part)), module.vector_type(Type::U32, 3));
    module.composite(ty, &parts)
}

/// Where a shader finds its workgroup's size.
pub enum Sizes {
    Common(Size),
    Overridden(Value),
    /// Entry points differ, so each stores its own in this `Private` variable as it starts.
    Stored(Value),
}

impl Sizes {
    pub fn new(module: &mut Module) -> Self {
        if let Some(constant) = overriding(module) {
            return Self::Overridden(constant);
        } else if let Some(size) = common_size(module) {
            return Self::Common(size);
        }
        let ty = module.vector_type(Type::U32, 3);
        let variable = module.global_variable(StorageClass::Private, ty, None);
        for index in 0..module.entry_points().len() {
            let entry = &module.entry_points()[index];
            let function = entry.function;
            if let Some(size) = size_of(module, entry) {
                let (size, block) = (vector(module, size), module.blocks(function)[0]);
                let store = module.add(Op::Store, Type::VOID, (variable, size));
                module.insert_after(block, block.declaration(module), store);
            }
        }
        Self::Stored(variable)
    }

    pub fn read(&self, builder: &mut Builder, axis: u32) -> Value {
        let whole = match *self {
            Self::Common(size) => return constant(builder, size[axis as usize]),
            Self::Overridden(constant) => constant,
            Self::Stored(variable) => builder.load(variable),
        };
        builder.inst(Op::CompositeExtract, None, (whole, axis))
    }
}

/// Checks each entry point's size. A kernel may leave it to the driver, and as a shader then gets a size of 1.
#[inline]
pub fn complete(work: &mut Work) -> Result<()> {
    let mut is_overridden = None;
    for index in 0..work.module().entry_points().len() {
        let (module, entry) = (work.module(), &work.module().entry_points()[index]);
        let function = entry.function;
        let is_sound = |part: &Operand| match *part {
            Operand::Value(id) => {
                matches!(module.type_of(id), Type::U32 | Type::I32)
                    && module.op(id).is_constant()
                    && module.int_value(id) != Some(0)
            }
            _ => part.literal().is_some_and(|length| length > 0),
        };
        match size_of(module, entry) {
            Some(size) => {
                if let Some(&part) = size.iter().find(|part| !is_sound(part)) {
                    let found = format_args!("the workgroup size `{}`", module.display(part));
                    let error = Error::mismatch(ErrorKind::Operands, found, "a 32-bit integer constant above 0");
                    return Err(module.locate(function.declaration(module), error));
                }
                let length = |part: Operand| part.literal().or_else(|| Some(module.int_value(part.value()?)? as u32));
                if size.into_iter().filter_map(length).try_fold(1, u32::checked_mul).is_none() {
                    let error =
                        Error::mismatch(ErrorKind::Operands, "a vast workgroup", "a 32-bit count of invocations");
                    return Err(module.locate(function.declaration(module), error));
                }
            }
            None if entry.model == ExecutionModel::Kernel
                && !work.target.is_kernel
                && !*is_overridden.get_or_insert_with(|| overriding(module).is_some()) =>
            {
                work.module_mut().set_execution_mode(function, ExecutionMode::LocalSize, [1, 1, 1]);
            }
            None => {}
        }
    }
    Ok(())
}

/// Rewrites `LocalSizeId` where the target lacks it: SPIR-V has it from 1.2 on, and Vulkan from 1.3 on.
pub fn declare(work: &mut Work) -> Result<()> {
    let target = work.target;
    let is_lacking =
        target.version() < Version::V1_2 || matches!(target.api(), Api::Vulkan(api) if api < Version::V1_3);
    if !is_lacking || !work.module().uses(Op::ExecutionModeId) {
        return Ok(());
    }
    let module = work.module_mut();
    let (common, mut is_overridden) = (common_size(module), overriding(module).is_some());
    for index in 0..module.entry_points().len() {
        let function = module.entry_points()[index].function;
        let Some(size) = size_by(module, function, ExecutionMode::LocalSizeId) else { continue };
        let fixed = size.map(|part| module.int_value(part.value()?).and_then(|number| u32::try_from(number).ok()));
        if fixed.contains(&None) && !is_overridden {
            if target.is_kernel || common.is_none() {
                let found = format_args!("a specialized workgroup size on {}", **target);
                let needed = match target.is_kernel {
                    true => "SPIR-V 1.2 or later",
                    false => "the same size for every entry point, or Vulkan 1.3",
                };
                let error = Error::mismatch(ErrorKind::Unsupported, found, needed);
                return Err(module.locate(function.declaration(module), error));
            }
            let constant = vector(module, size);
            module.decorate(constant, Decoration::BuiltIn, BuiltIn::WorkgroupSize);
            is_overridden = true;
        }
        let by_id = Operand::from(ExecutionMode::LocalSizeId);
        let others = module.copy_annotations(function, |_, operands| operands.first() != Some(&by_id));
        module.set_annotations(function.declaration(module), others);
        module.set_execution_mode(function, ExecutionMode::LocalSize, fixed.map(|number| number.unwrap_or(1)));
    }
    Ok(())
}
