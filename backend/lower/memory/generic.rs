//! Generic variables on targets that have generic pointers: each gets a real class, and its address is cast.

use super::localize::{Localizer, as_instruction};
use super::prologue::Prologue;
use crate::ir::{Annotations, LayoutRules, Layouts, Module, Tail, Value};
use crate::spirv::{Decoration, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

pub(super) fn has_variables(module: &Module) -> bool {
    let locals = module.functions().flat_map(|function| module.locals(function));
    module.globals().iter().chain(locals).any(|&value| is_generic_variable(module, value))
}

pub(super) fn lower_variables(module: &mut Module) {
    let (layouts, addresses) =
        (Layouts::new(module, LayoutRules::C), Localizer::new(module, |global| module.op(global).is_variable()));
    for position in 0..module.globals().len() {
        let address = module.globals()[position];
        if is_generic_variable(module, address) {
            let variable = concrete(module, address, StorageClass::CrossWorkgroup);
            // PoCL packs globals tightly unless told not to, and cannot set a constant one to an address.
            if module.argument(address, 1).is_some_and(|first_value| addresses.moves(first_value)) {
                let kept = module.copy_annotations(variable, |_, operands| operands != [Decoration::Constant.into()]);
                module.set_annotations(variable, kept);
            }
            let extent = module.pointee(module.type_of(variable)).and_then(|pointee| layouts.extent(module, pointee));
            if let Some(extent) = extent.filter(|_| module.decoration(variable, Decoration::Alignment).is_none()) {
                module.decorate(variable, Decoration::Alignment, extent.align as u32);
            }
            module.keep_global(variable);
            module.set_op(address, Op::SpecConstantOp);
            module.set_operands(address, (Op::PtrCastToGeneric, variable));
        }
    }
    for function in module.functions() {
        if module.blocks(function).is_empty() {
            continue;
        }
        let mut prologue = Prologue::of(module, function);
        for position in 0..module.locals(function).len() {
            let address = module.locals(function)[position];
            if is_generic_variable(module, address) {
                let variable = concrete(module, address, StorageClass::Function);
                module.locals_mut(function)[position] = variable;
                prologue.adopt(module, address, Op::PtrCastToGeneric, variable);
            }
        }
    }
    specialize_composites(module);
}

fn is_generic_variable(module: &Module, value: Value) -> bool {
    module.op(value) == Op::Variable && module.storage_class(module.type_of(value)) == Some(StorageClass::Generic)
}

/// A variable like this one in another class, which takes over its annotations and belongs nowhere yet.
fn concrete(module: &mut Module, generic: Value, class: StorageClass) -> Value {
    let pointee = module.pointee(module.type_of(generic)).unwrap_or(module.type_of(generic));
    let pointer = module.pointer_type(class, pointee);
    let annotations = module.copy_annotations(generic, |_, _| true);
    let is_defined_here = module.decoration(generic, Decoration::LinkageAttributes).is_none();
    let lacks_initializer =
        class == StorageClass::CrossWorkgroup && module.argument(generic, 1).is_none() && is_defined_here;
    let zero = lacks_initializer.then(|| module.null(pointee));
    module.set_origin(module.origin(generic).unwrap_or(usize::MAX));
    let variable = module.add(Op::Variable, pointer, (class, Tail(generic, 1), zero));
    module.set_origin(usize::MAX);
    module.set_annotations(variable, annotations);
    module.set_annotations(generic, Annotations::NONE);
    variable
}

/// An address is settled only when the program is loaded, and so is any constant that holds one.
fn specialize_composites(module: &mut Module) {
    for position in 0..module.globals().len() {
        let global = module.globals()[position];
        let mut parts = module.operands(global).iter().filter_map(|part| part.value());
        if module.op(global) == Op::ConstantComposite && parts.any(|part| module.op(part).is_specialized()) {
            module.set_op(global, Op::SpecConstantComposite);
        }
    }
}

/// No generic pointer can lead to constant memory.
pub(super) fn check_casts(module: &Module) -> Result<()> {
    let values = module.globals().iter().copied().chain(module.code());
    for cast in values {
        let (op, operands) = as_instruction(module, cast);
        let concrete = match op {
            Op::PtrCastToGeneric => operands.first().and_then(|source| source.value()),
            Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => Some(cast),
            _ => None,
        };
        if let Some(pointer) = concrete
            && module.storage_class(module.type_of(pointer)) == Some(StorageClass::UniformConstant)
        {
            let found =
                format_args!("a cast between Generic and UniformConstant memory, for `{}`", module.display(pointer));
            return Err(module.locate(
                cast,
                Error::mismatch(ErrorKind::Pointer, found, "Function, Workgroup or CrossWorkgroup memory"),
            ));
        }
    }
    Ok(())
}
