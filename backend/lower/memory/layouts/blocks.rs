//! Puts a block around each buffer that the source declares with a type that is no struct. An array of structs is
//! an array of buffers.

use alloc::vec::Vec;

use crate::ir::{Annotations, Module, TypeKind};
use crate::lower::memory::localize::Localizer;
use crate::lower::memory::survey::is_laid_out;
use crate::sort::Heapsort;
use crate::spirv::Op;

pub(super) fn wrap_bare_buffers(module: &mut Module) {
    let mut wrapped = Vec::new();
    for position in 0..module.globals().len() {
        let bare = module.globals()[position];
        if let TypeKind::Pointer(class, ty) = module.kind(module.type_of(bare))
            && module.op(bare) == Op::Variable
            && is_laid_out(class)
            && module.kind(module.innermost_element(ty)) != TypeKind::Struct
        {
            let (block, zero) = (module.struct_type(&[ty]), module.u32(0));
            let (variable, annotations) =
                (module.global_variable(class, block, None), module.copy_annotations(bare, |_, _| true));
            module.set_annotations(variable, annotations);
            module.set_annotations(bare, Annotations::NONE);
            module.set_op(bare, Op::SpecConstantOp);
            module.set_operands(bare, (Op::AccessChain, variable, zero));
            wrapped.push(bare);
        }
    }
    if !wrapped.is_empty() {
        wrapped.heapsort();
        Localizer::new(module, |global| wrapped.binary_search(&global).is_ok()).all_functions(module);
    }
}
