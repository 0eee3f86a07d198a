//! What Vulkan asks of physical pointers: an alignment on each access, and a word on aliasing wherever one is kept.

use crate::Result;
use crate::ir::{Edit, LayoutRules, Layouts, Module, Operand, Tail, Type, Value};
use crate::lower::Work;
use crate::spirv::{Decoration, MemoryAccess, Op, StorageClass};

/// With `has_own_offsets`, a vector may lie anywhere that its lanes can.
pub(super) fn annotate(work: &mut Work, has_own_offsets: bool) -> Result<()> {
    let module = work.module();
    let lacks_any = |function| {
        let mut instructions = module.blocks(function).iter().flat_map(|&block| module.instructions(block));
        let mut holders = module.parameters(function).iter().chain(module.locals(function));
        instructions.any(|value| lacks_alignment(module, value))
            || holders.any(|&holder| missing_aliasing(module, holder).is_some())
    };
    if !module.functions().any(lacks_any)
        && module.globals().iter().all(|&global| missing_aliasing(module, global).is_none())
    {
        return Ok(());
    }
    let module = work.module_mut();
    let holders =
        module.functions().flat_map(|function| module.parameters(function).iter().chain(module.locals(function)));
    let missing: alloc::vec::Vec<_> = holders
        .chain(module.globals())
        .filter_map(|&holder| Some((holder, missing_aliasing(module, holder)?)))
        .collect();
    missing.into_iter().for_each(|(holder, decoration)| module.decorate(holder, decoration, ()));

    let layouts = Layouts::new(module, if has_own_offsets { LayoutRules::Scalar } else { LayoutRules::C });
    module.rewrite(false, lacks_alignment, |module, access| {
        let pointee = module.argument(access, 0).and_then(|pointer| module.pointee(module.type_of(pointer)));
        let align = pointee.and_then(|pointee| layouts.extent(module, pointee)).map_or(1, |extent| extent.align as u32);
        let (position, mask) = memory_access(module, access).unwrap_or((1, MemoryAccess::None));
        let (pointer, stored) = (module.argument(access, 0), module.argument(access, 1).filter(|_| position == 2));
        // The alignment's bit is the lowest that has a parameter.
        module.set_operands(access, (pointer, stored, mask | MemoryAccess::Aligned, align, Tail(access, position + 1)));
        Ok(Edit::Keep)
    })
}

fn is_physical(module: &Module, ty: Type) -> bool {
    module.storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer)
}

/// Where an access has its mask, or would, and the mask.
fn memory_access(module: &Module, access: Value) -> Option<(usize, MemoryAccess)> {
    let position = match module.op(access) {
        Op::Load => 1,
        Op::Store | Op::CopyMemory => 2,
        _ => return None,
    };
    Some((
        position,
        module.operands(access).get(position).and_then(|mask| mask.enumerant()).unwrap_or(MemoryAccess::None),
    ))
}

fn lacks_alignment(module: &Module, access: Value) -> bool {
    let Some((_, mask)) = memory_access(module, access) else { return false };
    let pointers = &module.operands(access)[..if module.op(access) == Op::CopyMemory { 2 } else { 1 }];
    let is_typed_physical = |pointer: &Operand| {
        pointer
            .value()
            .map(|pointer| module.type_of(pointer))
            .is_some_and(|ty| is_physical(module, ty) && module.pointee(ty).is_some())
    };
    mask.0 & MemoryAccess::Aligned.0 == 0 && pointers.iter().any(is_typed_physical)
}

/// The decoration that a parameter or a variable must get, since it is or holds physical pointers.
fn missing_aliasing(module: &Module, holder: Value) -> Option<Decoration> {
    let ty = module.innermost_element(module.type_of(holder));
    let holds_pointers =
        module.pointee(ty).is_some_and(|pointee| is_physical(module, module.innermost_element(pointee)));
    let choices = match module.op(holder) {
        Op::FunctionParameter
            if is_physical(module, ty)
                && module.decoration(holder, Decoration::Aliased).is_none()
                && module.decoration(holder, Decoration::Restrict).is_none() =>
        {
            return Some(Decoration::Aliased);
        }
        Op::FunctionParameter | Op::Variable if holds_pointers && !is_physical(module, ty) => {
            [Decoration::AliasedPointer, Decoration::RestrictPointer]
        }
        _ => return None,
    };
    choices.iter().all(|&choice| module.decoration(holder, choice).is_none()).then_some(choices[0])
}
