//! Finds the indices into arrays of descriptors.

use super::Requests;
use crate::ir::{Module, Type, TypeKind, Value};
use crate::needs::site::{Site, item};
use crate::spirv::{Decoration, Op, StorageClass};

/// The longest way from an index to its use: chains, a copy, a load, a sampled image and its image.
const MOST_STEPS: usize = 8;

/// Whether a pointer is to an array of images, samplers or buffers.
#[inline]
pub fn is_array_of_them(module: &Module, pointer: Type) -> bool {
    let TypeKind::Pointer(class, pointee) = module.kind(pointer) else { return false };
    let is_block = |decoration| module.decoration(item(module, Value::NONE, pointer), decoration).is_some();
    matches!(module.kind(pointee), TypeKind::Array(..) | TypeKind::RuntimeArray(_))
        && match class {
            StorageClass::UniformConstant => true,
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                is_block(Decoration::Block) || is_block(Decoration::BufferBlock)
            }
            _ => false,
        }
}

/// `NonUniform` may be on the index, on the chain, or on anything that is made from the descriptor.
pub fn inspect(module: &Module, value: Value, requests: &mut Requests) {
    let is_marked = |value| module.decoration(value, Decoration::NonUniform).is_some();
    let source = |&value: &Value| match module.op(value) {
        Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::ImageTexelPointer => module.argument(value, 0),
        Op::Load | Op::SampledImage | Op::Image if module.width(module.type_of(value)) == 0 => {
            module.argument(value, 0)
        }
        _ => None,
    };
    let steps = if is_marked(value) { MOST_STEPS } else { 1 };
    for chain in core::iter::successors(Some(value), source).take(steps) {
        if matches!(module.op(chain), Op::AccessChain | Op::InBoundsAccessChain)
            && let Some((base, index)) = module.argument(chain, 0).zip(module.argument(chain, 1))
            && !module.op(index).is_constant()
            && is_array_of_them(module, module.type_of(base))
        {
            let mut site = Site::about(module, false, chain, Op::AccessChain, module.type_of(base));
            site.facts[0] = (is_marked(value) || is_marked(index)).then_some(Decoration::NonUniform.into());
            requests.add_matches(site, chain);
        }
    }
}
