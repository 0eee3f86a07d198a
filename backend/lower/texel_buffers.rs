//! SPIR-V 1.6 has no sampled image of a buffer. Its sampler was never used, so the image alone stands for it.

use alloc::vec::Vec;

use super::Work;
use crate::Result;
use crate::ir::{Item, Module, Type, TypeKind, Value};
use crate::spirv::{Dim, Op, Version};

/// The image inside a sampled image of a buffer.
fn buffer_image(module: &Module, ty: Type) -> Option<Type> {
    let image = module.members(ty).next().filter(|_| module.kind(ty) == TypeKind::Other(Op::TypeSampledImage))?;
    module.type_operands(image).contains(&Dim::Buffer.into()).then_some(image)
}

pub(super) fn run(work: &mut Work) -> Result<()> {
    let module = work.module();
    let applies = work.target.version() >= Version::V1_6 && module.uses(Op::TypeSampledImage);
    if !applies || module.types().all(|ty| buffer_image(module, ty).is_none()) {
        return Ok(());
    }
    let module = work.module_mut();
    let mut new_types: Vec<Option<Type>> = Vec::new();
    for ty in module.types() {
        let new_type = match module.kind(ty) {
            TypeKind::Pointer(_, part) | TypeKind::Array(part, _) | TypeKind::RuntimeArray(part) => {
                new_types.get(part.index()).copied().flatten().map(|new_part| with_part(module, ty, new_part))
            }
            _ => buffer_image(module, ty),
        };
        new_types.push(new_type);
    }
    for value in (0..module.value_count() as u32).map(Value) {
        let new_type = new_types.get(module.type_of(value).index()).copied().flatten();
        new_type.filter(|_| module.op(value).has_type()).inspect(|&new_type| module.set_type(value, new_type));
    }
    for value in (0..module.value_count() as u32).map(Value) {
        if let (Op::Image | Op::SampledImage, Some(image)) = (module.op(value), module.argument(value, 0))
            && module.type_of(image) == module.type_of(value)
        {
            module.set_op(value, Op::CopyObject);
            module.set_operands(value, image);
        }
    }
    // Any use that needed the sampler after all is now ill-typed.
    module.verify()
}

fn with_part(module: &mut Module, ty: Type, part: Type) -> Type {
    let annotations = module.copy_annotations(ty, |_, _| true);
    let declaration = module.duplicate(ty.declaration(module));
    let old_part = module.operands_mut(declaration).iter_mut().find(|operand| operand.ty().is_some());
    old_part.into_iter().for_each(|operand| *operand = part.into());
    module.set_annotations(declaration, annotations);
    module.keep_type(declaration)
}
