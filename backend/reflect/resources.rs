//! What belongs to the whole module: descriptors and specialization constants.

use alloc::vec::Vec;

use super::defaults::number;
use super::{Binding, Count, Descriptor, Reflector, Shape, SpecializationConstant, TypeIndex};
use crate::ir::{Module, Type, TypeKind, Value};
use crate::spirv::{Decoration, Dim, Op, StorageClass};

/// Arrays nested deeper than this count as the type of a descriptor, so that many bindings of one deep type stay linear.
const MOST_DIMENSIONS: usize = 16;

/// The type that a variable holds. An untyped one may not say.
pub(super) fn held_type(module: &Module, variable: Value) -> Type {
    let stated = || module.operands(variable).get(1)?.ty();
    module.pointee(module.type_of(variable)).or_else(stated).unwrap_or(Type::VOID)
}

impl Reflector<'_> {
    pub(super) fn bindings(&mut self) -> Vec<Binding> {
        let module = self.module;
        let place = |variable: Value| {
            let binding =
                number(module, variable, Decoration::Binding).filter(|_| module.op(variable).is_variable())?;
            Some((number(module, variable, Decoration::DescriptorSet).unwrap_or(0), binding, variable))
        };
        let mut places: Vec<_> = module.globals().iter().copied().filter_map(place).collect();
        places.sort_by_key(|&(set, binding, variable)| (set, binding, module.name_of(variable)));
        self.bindings.extend(places.iter().map(|place| place.2).zip(0..));
        places.into_iter().map(|(set, binding, variable)| self.binding(set, binding, variable)).collect()
    }

    fn binding(&mut self, set: u32, binding: u32, variable: Value) -> Binding {
        let module = self.module;
        let (mut ty, mut count) = (held_type(module, variable), Some(Count::Fixed(1)));
        // Vulkan takes one level of arrays. OpenGL takes more, and flattens them.
        for _ in 0..MOST_DIMENSIONS {
            (ty, count) = match module.kind(ty) {
                TypeKind::Array(element, length) => {
                    (element, count.map(|outer| times(outer, self.defaults.count(length))))
                }
                TypeKind::RuntimeArray(element) => (element, None),
                _ => break,
            };
        }
        let described = self.variable(variable, ty);
        let descriptor = match module.storage_class(module.type_of(variable)) {
            Some(StorageClass::StorageBuffer) => Descriptor::StorageBuffer,
            Some(StorageClass::Uniform) if module.decoration(ty, Decoration::BufferBlock).is_some() => {
                Descriptor::StorageBuffer
            }
            Some(StorageClass::Uniform) => Descriptor::UniformBuffer,
            _ => self.opaque_descriptor(described.ty),
        };
        self.fill_structs();
        let is = |flag: Decoration| {
            let Shape::Struct(members) = self.table.shape(described.ty) else { return described.flags.contains(&flag) };
            described.flags.contains(&flag) || members.iter().all(|member| member.flags.contains(&flag))
        };
        let is_storage = matches!(
            descriptor,
            Descriptor::StorageBuffer | Descriptor::StorageImage | Descriptor::StorageTexelBuffer | Descriptor::Other
        );
        Binding {
            set,
            binding,
            descriptor,
            count,
            is_readable: !is(Decoration::NonReadable),
            is_writable: is_storage && !is(Decoration::NonWritable),
            input_attachment_index: number(module, variable, Decoration::InputAttachmentIndex),
            variable: described,
        }
    }

    fn opaque_descriptor(&self, ty: TypeIndex) -> Descriptor {
        match *self.table.shape(ty) {
            Shape::Image { dim: Dim::SubpassData, .. } => Descriptor::InputAttachment,
            Shape::Image { dim: Dim::Buffer, is_storage: true, .. } => Descriptor::StorageTexelBuffer,
            Shape::Image { dim: Dim::Buffer, .. } => Descriptor::UniformTexelBuffer,
            Shape::Image { is_storage: true, .. } => Descriptor::StorageImage,
            Shape::Image { .. } => Descriptor::SampledImage,
            Shape::SampledImage(_) => Descriptor::CombinedImageSampler,
            Shape::Other(Op::TypeSampler) => Descriptor::Sampler,
            Shape::Other(Op::TypeAccelerationStructureKHR) => Descriptor::AccelerationStructure,
            _ => Descriptor::Other,
        }
    }

    pub(super) fn specialization_constants(&mut self) -> Vec<SpecializationConstant> {
        let module = self.module;
        let identified = |&constant: &Value| {
            let id = number(module, constant, Decoration::SpecId)?;
            Some((id, module.name_of(constant).unwrap_or_default(), self.defaults.bits(constant)?, constant))
        };
        let mut constants: Vec<_> = module.globals().iter().filter_map(identified).collect();
        constants.sort_unstable();
        let described = constants.into_iter().map(|(id, name, default, constant)| SpecializationConstant {
            id,
            name: name.into(),
            ty: self.ty(module.type_of(constant)),
            default,
        });
        described.collect()
    }
}

fn times(outer: Count, inner: Count) -> Count {
    let product = || outer.default_value()?.checked_mul(inner.default_value()?);
    match (outer, inner) {
        (Count::Fixed(1), _) => inner,
        (Count::Fixed(_), Count::Fixed(_)) => product().map_or(Count::Computed(None), Count::Fixed),
        _ => Count::Computed(product()),
    }
}
