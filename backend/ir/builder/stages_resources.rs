//! What the host binds to a shader: uniforms, push constants, images and samplers, and reading them.

use super::Builder;
use crate::ir::{Module, Operands, Type, TypeKind, Value};
use crate::spirv::{Class, Decoration, Dim, ImageFormat, ImageOperands, Op, StorageClass};

/// The values of `TypeImage`'s `Sampled` operand.
const SAMPLED: u32 = 1;
const STORAGE: u32 = 2;

/// Resources. Each function that declares one gives its address.
impl Module {
    /// The type of a texture whose texels are read as `component`s. For layers or samples, see [`any_type`](Self::any_type).
    pub fn texture_type(&mut self, dim: Dim, component: Type) -> Type {
        self.any_type(Op::TypeImage, (component, dim, [0, 0, 0, SAMPLED], ImageFormat::Unknown))
    }

    /// The type of an image that is read and written with no sampler.
    pub fn storage_image_type(&mut self, dim: Dim, component: Type, format: ImageFormat) -> Type {
        self.any_type(Op::TypeImage, (component, dim, [0, 0, 0, STORAGE], format))
    }

    /// The type of a sampler.
    pub fn sampler_type(&mut self) -> Type {
        self.any_type(Op::TypeSampler, ())
    }

    /// The type of a texture and a sampler in one descriptor.
    pub fn sampled_image_type(&mut self, texture: Type) -> Type {
        self.any_type(Op::TypeSampledImage, texture)
    }

    /// A texture, image, sampler or acceleration structure, or an array of them.
    pub fn resource(&mut self, set: u32, binding: u32, ty: Type) -> Value {
        self.bound_variable(StorageClass::UniformConstant, set, binding, ty)
    }

    /// A uniform buffer that holds a struct, laid out as std140 unless it has a layout. An array of structs is an
    /// array of buffers.
    pub fn uniform_buffer(&mut self, set: u32, binding: u32, ty: Type) -> Value {
        self.bound_variable(StorageClass::Uniform, set, binding, ty)
    }

    /// As [`uniform_buffer`](Self::uniform_buffer), for a storage buffer, whose layout is std430.
    pub fn storage_buffer(&mut self, set: u32, binding: u32, ty: Type) -> Value {
        self.bound_variable(StorageClass::StorageBuffer, set, binding, ty)
    }

    /// The push constants: a struct, laid out as std430 unless it has a layout.
    pub fn push_constants(&mut self, ty: Type) -> Value {
        self.global_variable(StorageClass::PushConstant, ty, None)
    }

    fn bound_variable(&mut self, class: StorageClass, set: u32, binding: u32, ty: Type) -> Value {
        let variable = self.global_variable(class, ty, None);
        self.decorate(variable, Decoration::DescriptorSet, set);
        self.decorate(variable, Decoration::Binding, binding);
        variable
    }
}

/// Using resources. A texture, image or sampler may be given by its address or as a loaded value.
impl Builder<'_> {
    /// Reads one member, or a fixed element, of what `pointer` points to.
    pub fn load_member(&mut self, pointer: Value, index: u32) -> Value {
        let member = self.member(pointer, index);
        self.load(member)
    }

    /// Says that an index may differ between the invocations of a draw or a workgroup. A descriptor that is picked by
    /// it, or by a number that is computed from it, gets the `NonUniform` decorations that Vulkan needs.
    pub fn non_uniform(&mut self, index: Value) -> Value {
        let copy = self.copy_object(index);
        self.decorate(copy, Decoration::NonUniform, ());
        copy
    }

    /// A texture and a sampler as one value to sample with, in any block that this one dominates.
    pub fn combine(&mut self, texture: Value, sampler: Value) -> Value {
        let (texture, sampler) = (self.handle(texture), self.handle(sampler));
        self.sampled_image(texture, sampler)
    }

    /// Four components from a combined texture and sampler, at the level of detail that derivatives give.
    pub fn sample(&mut self, combined: Value, coordinate: Value) -> Value {
        self.read_texel(Op::ImageSampleImplicitLod, combined, coordinate)
    }

    /// As [`sample`](Self::sample), at a level of detail, and so in any stage.
    pub fn sample_level(&mut self, combined: Value, coordinate: Value, level: Value) -> Value {
        self.read_texel(Op::ImageSampleExplicitLod, combined, (coordinate, ImageOperands::Lod, level))
    }

    /// How much of a depth texture around `coordinate` passes the sampler's comparison with `depth`, from 0 to 1.
    pub fn sample_compare(&mut self, combined: Value, coordinate: Value, depth: Value) -> Value {
        self.read_texel(Op::ImageSampleDrefImplicitLod, combined, (coordinate, depth))
    }

    /// The four components of one texel of a texture, by integer coordinates and level.
    pub fn fetch(&mut self, texture: Value, coordinate: Value, level: Value) -> Value {
        let mut texture = self.handle(texture);
        if self.kind(self.type_of(texture)) == TypeKind::Other(Op::TypeSampledImage) {
            texture = self.image(texture);
        }
        self.read_texel(Op::ImageFetch, texture, (coordinate, ImageOperands::Lod, level))
    }

    /// The four components of one texel of a storage image.
    pub fn load_texel(&mut self, image: Value, coordinate: Value) -> Value {
        self.read_texel(Op::ImageRead, image, coordinate)
    }

    /// Writes one texel of a storage image.
    pub fn store_texel(&mut self, image: Value, coordinate: Value, texel: Value) {
        let image = self.handle(image);
        self.image_write(image, coordinate, texel);
    }

    fn handle(&mut self, value: Value) -> Value {
        if self.class(self.type_of(value)) == Class::POINTER { self.load(value) } else { value }
    }

    fn read_texel(&mut self, op: Op, source: Value, rest: impl Operands) -> Value {
        let source = self.handle(source);
        let ty = self.type_of(source);
        let image = self.members(ty).take(1).chain([ty]).find(|&ty| self.kind(ty) == TypeKind::Other(Op::TypeImage));
        let Some(component) = image.and_then(|image| self.members(image).next()) else {
            return self.fail(self.wrong_value(source, "an image").in_instruction(op));
        };
        let ty = if op == Op::ImageSampleDrefImplicitLod { component } else { self.vector_type(component, 4) };
        self.inst(op, Some(ty), (source, rest))
    }
}
