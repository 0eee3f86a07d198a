//! A shader has no `memcpy`. One that copies a whole value, as front ends for C write an assignment, is a plain copy.

use crate::Result;
use crate::ir::{Edit, LayoutRules, Layouts, Module, Tail, Value};
use crate::lower::Work;
use crate::spirv::{Capability, Op};

#[inline]
pub fn give_types(work: &mut Work) -> Result<()> {
    let target = work.target;
    if target.is_kernel || !work.module().uses(Op::CopyMemorySized) || target.declared.contains(Capability::Shader) {
        return Ok(());
    }
    let module = work.module_mut();
    let layouts = Layouts::new(module, LayoutRules::C);
    let typed_ends = |module: &Module, copy: Value| {
        let size = module.int_value(module.argument(copy, 2).filter(|_| module.op(copy) == Op::CopyMemorySized)?)?;
        let whole = |position| {
            let uncast = |&cast: &Value| module.argument(cast, 0).filter(|_| module.op(cast) == Op::Bitcast);
            core::iter::successors(module.argument(copy, position), uncast).take(2).filter_map(|pointer| {
                let pointee = module.pointee(module.type_of(pointer))?;
                layouts.extent(module, pointee).filter(|it| it.is_sized && it.size == size).map(|_| (pointer, pointee))
            })
        };
        whole(0).find_map(|(to, ty)| whole(1).find(|from| from.1 == ty).map(|from| (to, from.0)))
    };
    module.rewrite(
        false,
        |module, copy| typed_ends(module, copy).is_some(),
        |builder, copy| {
            let Some((to, from)) = typed_ends(builder, copy) else { return Ok(Edit::Keep) };
            builder.inst(Op::CopyMemory, None, (to, from, Tail(copy, 3)));
            Ok(Edit::Remove)
        },
    )
}
