//! What a target asks of pointers that are addresses.
//!
//! Vulkan wants an alignment on each access and a word on aliasing wherever such a pointer is kept, and has no null
//! constant and no comparison for them. OpenCL has comparisons only from SPIR-V 1.4 on, and its drivers get them wrong.

use alloc::vec::Vec;

use super::localize::Localizer;
use crate::hash::HashMap;
use crate::ir::layout::no_layout;
use crate::ir::{Builder, Edit, LayoutRules, Layouts, Module, Operand, Repeated, Tail, Type, TypeKind, Value};
use crate::lower::Work;
use crate::spirv::{Decoration, MemoryAccess, Op, StorageClass, Version};
use crate::{Api, Error, ErrorKind, Result};

/// With `has_own_offsets`, a vector may lie anywhere that its lanes can.
pub(super) fn lower(work: &mut Work, has_own_offsets: bool) -> Result<()> {
    let target = work.target;
    if !target.is_kernel {
        localize_constants(work);
        decorate_holders(work);
    }
    let wanted = |module: &Module, value: Value| match module.op(value) {
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff if target.is_kernel => {
            target.version() < Version::V1_4 || target.api() != Api::Universal
        }
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::InBoundsPtrAccessChain => takes_physical(module, value, 0),
        Op::ConvertPtrToU => takes_physical(module, value, 0) && module.width(module.type_of(value)) != u64::BITS,
        Op::ConvertUToPtr => {
            is_physical(module, module.type_of(value))
                && module.argument(value, 0).is_some_and(|number| module.width(module.type_of(number)) != u64::BITS)
        }
        op @ (Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized) => {
            let (pointers, mask) = access_shape(op);
            (0..pointers).any(|position| takes_physical(module, value, position))
                && !mask_at(module, value, mask).contains(MemoryAccess::Aligned)
        }
        _ => false,
    };
    let module = work.module();
    if !module.code().any(|value| wanted(module, value)) {
        return Ok(());
    }
    let module = work.module_mut();
    let strides = Layouts::new(module, LayoutRules::C);
    let loose = has_own_offsets.then(|| Layouts::new(module, LayoutRules::Scalar));
    let address = module.int_type(target.address_width(), false);
    module.rewrite(false, wanted, |builder, value| {
        let (op, ty, first) =
            (builder.op(value), builder.type_of(value), builder.argument(value, 0).unwrap_or(Value::NONE));
        Ok(match op {
            Op::PtrEqual | Op::PtrNotEqual if !target.is_kernel => Edit::Replace(compare_halves(builder, value)),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                Edit::Replace(compare_numbers(builder, value, address, &strides)?)
            }
            Op::InBoundsPtrAccessChain => Edit::Replace(builder.inst(Op::PtrAccessChain, Some(ty), Tail(value, 0))),
            Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let [inner, outer] = if op == Op::ConvertPtrToU { [op, Op::UConvert] } else { [Op::UConvert, op] };
                let number = builder.inst(inner, Some(address), first);
                Edit::Replace(builder.inst(outer, Some(ty), number))
            }
            _ => align(builder, value, loose.as_ref().unwrap_or(&strides))?,
        })
    })
}

fn is_physical(module: &Module, ty: Type) -> bool {
    module.storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer)
}

fn takes_physical(module: &Module, user: Value, position: usize) -> bool {
    module
        .argument(user, position)
        .map(|pointer| module.type_of(pointer))
        .is_some_and(|ty| is_physical(module, ty) && module.pointee(ty).is_some())
}

fn mask_at(module: &Module, access: Value, position: usize) -> MemoryAccess {
    module.operands(access).get(position).and_then(|mask| mask.enumerant()).unwrap_or(MemoryAccess::None)
}

/// How many pointers an access starts with, and the position of its mask.
fn access_shape(op: Op) -> (usize, usize) {
    match op {
        Op::Load => (1, 1),
        Op::Store => (1, 2),
        Op::CopyMemory => (2, 2),
        _ => (2, 3),
    }
}

fn align(module: &mut Module, access: Value, layouts: &Layouts) -> Result<Edit> {
    let (pointers, position) = access_shape(module.op(access));
    let align_of = |pointer| {
        let pointee = module.pointee(module.type_of(module.argument(access, pointer)?))?;
        Some(layouts.extent(module, pointee)?.align as u32)
    };
    let [align, other] = [0, pointers - 1].map(|pointer| align_of(pointer).unwrap_or(1));
    if align != other && module.op(access) == Op::CopyMemorySized {
        let found = format_args!("a copy between types that are aligned to {other} and to {align} bytes");
        return Err(Error::mismatch(ErrorKind::Layout, found, "an `Aligned` operand that holds for both"));
    }
    let leading = [0, 1, 2].map(|operand| module.argument(access, operand).filter(|_| operand < position));
    // Of the bits that have a parameter, the alignment's is the lowest.
    let mask = mask_at(module, access, position) | MemoryAccess::Aligned;
    module.set_operands(access, (leading, mask, align, Tail(access, position + 1)));
    Ok(Edit::Keep)
}

/// Compares addresses as pairs of words, which takes no 64-bit integers.
fn compare_halves(builder: &mut Builder, comparison: Value) -> Value {
    let halves = builder.vector_type(Type::U32, 2);
    let operands = [0, 1].map(|position| {
        let pointer = builder.argument(comparison, position);
        builder.inst(Op::Bitcast, Some(halves), pointer)
    });
    let (each, both) =
        if builder.op(comparison) == Op::PtrEqual { (Op::IEqual, Op::All) } else { (Op::INotEqual, Op::Any) };
    let lanes = builder.inst(each, None, operands);
    builder.inst(both, None, lanes)
}

fn compare_numbers(builder: &mut Builder, comparison: Value, address: Type, strides: &Layouts) -> Result<Value> {
    let pointers = [0, 1].map(|position| builder.argument(comparison, position).unwrap_or(Value::NONE));
    let numbers = pointers.map(|pointer| builder.inst(Op::ConvertPtrToU, Some(address), pointer));
    let (ty, pointer) = (builder.type_of(comparison), builder.type_of(pointers[0]));
    Ok(match builder.op(comparison) {
        Op::PtrEqual => builder.inst(Op::IEqual, None, numbers),
        Op::PtrNotEqual => builder.inst(Op::INotEqual, None, numbers),
        _ => {
            let stride = strides
                .stride(builder, pointer)
                .filter(|&stride| stride != 0)
                .ok_or_else(|| no_layout(builder, pointer))?;
            let operands = [builder.inst(Op::ISub, Some(address), numbers), builder.int(address, stride)];
            let is_as_wide = builder.width(ty) == builder.width(address);
            let count = builder.inst(Op::SDiv, Some(if is_as_wide { ty } else { address }), operands);
            if is_as_wide { count } else { builder.inst(Op::SConvert, Some(ty), count) }
        }
    })
}

/// Whether a type holds a physical pointer. `known` has the answers so far.
fn holds_physical(module: &Module, ty: Type, known: &mut HashMap<Type, bool>) -> bool {
    let mut stack = vec![ty];
    while let Some(&top) = stack.last() {
        let is_aggregate = matches!(module.kind(top), TypeKind::Struct | TypeKind::Array(..));
        let parts = module.members(top).filter(|_| is_aggregate);
        if known.insert(top, known.get(&top) == Some(&true)).is_none() {
            stack.extend(parts.filter(|part| !known.contains_key(part)));
        } else {
            let holds = is_physical(module, top) || { parts }.any(|part| known.get(&part) == Some(&true));
            known.insert(top, holds);
            stack.pop();
        }
    }
    known[&ty]
}

/// No constant can hold a physical pointer, so each one that does is built where it is used. A null is cast from zeros.
fn localize_constants(work: &mut Work) {
    let mut known = HashMap::default();
    let mut holds = |module: &Module, global: Value| {
        let is_plain = module.scalar(module.type_of(global)) != module.type_of(global)
            || module.width(module.type_of(global)) != 0;
        module.op(global).is_constant() && !is_plain && holds_physical(module, module.type_of(global), &mut known)
    };
    if !work.module().globals().iter().any(|&global| holds(work.module(), global)) {
        return;
    }
    let module = work.module_mut();
    let mut seeds = HashMap::default();
    let mut position = 0;
    while let Some(&global) = module.globals().get(position) {
        position += 1;
        if holds(module, global) {
            seeds.insert(global, ());
            if module.op(global) == Op::ConstantNull {
                spell_out_null(module, global);
            }
        }
    }
    Localizer::new(module, |global| seeds.contains_key(&global)).all_functions(module);
}

fn spell_out_null(module: &mut Module, null: Value) {
    let ty = module.type_of(null);
    if is_physical(module, ty) {
        let halves = module.vector_type(Type::U32, 2);
        let zero = module.null(halves);
        module.set_op(null, Op::SpecConstantOp);
        return module.set_operands(null, (Op::Bitcast, zero));
    }
    let parts: Vec<Operand> =
        module.members(ty).collect::<Vec<_>>().into_iter().map(|part| module.null(part).into()).collect();
    let copies = if module.kind(ty) == TypeKind::Struct {
        1
    } else {
        module.part_count(ty).map_or(0, |count| count.min(u16::MAX.into()) as u32)
    };
    module.set_op(null, Op::SpecConstantComposite);
    module.set_operands(null, Repeated(parts.as_slice(), copies));
}

fn decorate_holders(work: &mut Work) {
    let module = work.module();
    let holders =
        module.functions().flat_map(|function| module.parameters(function).iter().chain(module.locals(function)));
    let missing: Vec<_> = holders
        .chain(module.globals())
        .filter_map(|&holder| Some((holder, missing_aliasing(module, holder)?)))
        .collect();
    missing.into_iter().for_each(|(holder, decoration)| work.module_mut().decorate(holder, decoration, ()));
}

/// The decoration that a parameter or a variable must get, since it is or holds physical pointers.
fn missing_aliasing(module: &Module, holder: Value) -> Option<Decoration> {
    let ty = module.innermost_element(module.type_of(holder));
    let holds_pointers =
        module.pointee(ty).is_some_and(|pointee| is_physical(module, module.innermost_element(pointee)));
    let choices = match module.op(holder) {
        Op::FunctionParameter if is_physical(module, ty) => [Decoration::Aliased, Decoration::Restrict],
        Op::FunctionParameter | Op::Variable if holds_pointers => {
            [Decoration::AliasedPointer, Decoration::RestrictPointer]
        }
        _ => return None,
    };
    choices.iter().all(|&choice| module.decoration(holder, choice).is_none()).then_some(choices[0])
}
