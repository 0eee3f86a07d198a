//! Kernel parameters that a target takes in another form than the source's.

use super::parameters::by_value;
use super::prologue::Prologue;
use crate::Api;
use crate::ir::{Function, Module, Type, TypeKind, Value};
use crate::lower::Work;
use crate::spirv::{Class, Decoration, FunctionParameterAttribute, Op, StorageClass};

/// A shader takes the value behind a `ByVal` pointer, and copies it to a local.
pub(super) fn copy_by_value_pointers(module: &mut Module) {
    for entry_point in 0..module.entry_points().len() {
        let function = module.entry_points()[entry_point].function;
        let mut prologue = Prologue::of(module, function);
        for parameter in core::mem::take(module.parameters_mut(function)) {
            let Some(ty) = by_value(module, parameter) else {
                module.parameters_mut(function).push(parameter);
                continue;
            };
            let value = module.add_parameter(function, ty);
            module.set_op(parameter, Op::Variable);
            module.set_operands(parameter, StorageClass::Function);
            module.locals_mut(function).push(parameter);
            prologue.add(module, Op::Store, Type::VOID, [parameter, value]);
        }
    }
}

/// OpenCL takes no bools, arrays, matrices or generic pointers, and its drivers take a struct only behind a pointer.
/// Says whether it changed any parameter.
pub(super) fn pass_by_opencl_rules(work: &mut Work) -> bool {
    let is_foreign = |module: &Module, parameter: Value| {
        let ty = module.type_of(parameter);
        module.class(ty) == Class::BOOL
            || matches!(
                module.kind(ty),
                TypeKind::Struct | TypeKind::Array(..) | TypeKind::Pointer(StorageClass::Generic, _)
            )
    };
    let mut has_changed = false;
    for entry_point in 0..work.module().entry_points().len() {
        let function = work.module().entry_points()[entry_point].function;
        if work.target.api() == Api::Universal
            || !work.module().parameters(function).iter().any(|&parameter| is_foreign(work.module(), parameter))
        {
            continue;
        }
        has_changed = true;
        let module = work.module_mut();
        let mut prologue = Prologue::of(module, function);
        for parameter in core::mem::take(module.parameters_mut(function)) {
            if is_foreign(module, parameter) {
                pass_differently(module, &mut prologue, function, parameter);
            } else {
                module.parameters_mut(function).push(parameter);
            }
        }
    }
    has_changed
}

fn pass_differently(module: &mut Module, prologue: &mut Prologue, function: Function, parameter: Value) {
    let ty = module.type_of(parameter);
    if let Some(pointee) = module.pointee(ty) {
        let pointer = module.pointer_type(StorageClass::CrossWorkgroup, pointee);
        let passed = module.add_parameter(function, pointer);
        prologue.adopt(module, parameter, Op::PtrCastToGeneric, passed);
    } else if module.class(ty) == Class::BOOL {
        let bytes = module.shaped_like(ty, Type::U8);
        let operands = [module.add_parameter(function, bytes), module.int(bytes, 0)];
        prologue.adopt(module, parameter, Op::INotEqual, operands);
    } else {
        let holder = if module.kind(ty) == TypeKind::Struct { ty } else { module.struct_type(&[ty]) };
        let pointer = module.pointer_type(StorageClass::Function, holder);
        let mut address = module.add_parameter(function, pointer);
        module.decorate(address, Decoration::FuncParamAttr, FunctionParameterAttribute::ByVal);
        if holder != ty {
            let (pointer, zero) = (module.pointer_type(StorageClass::Function, ty), module.u32(0));
            address = prologue.add(module, Op::InBoundsAccessChain, pointer, [address, zero]);
        }
        prologue.adopt(module, parameter, Op::Load, address);
    }
}
