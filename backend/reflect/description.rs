//! The data that reflection gives.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Index;

use crate::spirv::{
    BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, FPEncoding, ImageFormat, MemoryModel, Op, StorageClass,
};
use crate::{GlobalsBuffer, Placement};

/// A module as its host sees it. Index it with a [`TypeIndex`] for that type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reflection {
    /// The one that the module declares.
    pub memory_model: Option<MemoryModel>,
    /// In the module's order.
    pub entry_points: Vec<EntryPoint>,
    /// Every descriptor, used or not, by set and binding.
    pub bindings: Vec<Binding>,
    /// Those that the host can set, by id.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The buffer that the host must bind for the globals of a compiled module.
    pub globals: Option<GlobalsBuffer>,
    /// Every type that the rest mentions.
    pub types: Vec<TypeDescription>,
}

/// A function that a host can run, with what its call tree uses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name that the host asks for.
    pub name: String,
    /// Its stage.
    pub model: ExecutionModel,
    /// Whether it is a test.
    pub is_test: bool,
    /// From `LocalSize` or `LocalSizeId`, or from a `WorkgroupSize` constant, which overrides both.
    pub workgroup_size: Option<[Count; 3]>,
    /// Its other execution modes, each with the words or the default values of its parameters.
    pub modes: Vec<(ExecutionMode, Vec<u32>)>,
    /// A kernel's parameters, in order, with their types in C's layout. A compiled test has one, for its result.
    pub parameters: Vec<Parameter>,
    /// Those that it lists or uses, by location and then by built-in.
    pub inputs: Vec<Variable>,
    /// As for `inputs`.
    pub outputs: Vec<Variable>,
    /// Those that it uses, as indices into [`Reflection::bindings`].
    pub bindings: Vec<usize>,
    /// The block of push constants that it uses.
    pub push_constants: Option<Variable>,
    /// The block that a ray stage reads from its shader binding table.
    pub shader_record: Option<Variable>,
}

/// A global variable, a parameter or a struct's member. Each number is there if a decoration gives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variable {
    /// Its debug name, or nothing.
    pub name: String,
    /// What it holds.
    pub ty: TypeIndex,
    /// Its distance in bytes from the start of its struct.
    pub offset: Option<u32>,
    /// The bytes from one column of a matrix to the next, or from row to row under `RowMajor`.
    pub matrix_stride: Option<u32>,
    /// Its first location.
    pub location: Option<u32>,
    /// Its first component in that location.
    pub component: Option<u32>,
    /// Which input of the blend equation a fragment output is.
    pub index: Option<u32>,
    /// The built-in that it is.
    pub built_in: Option<BuiltIn>,
    /// Its decorations that have no parameters, such as `Flat`, `RowMajor` or `NonWritable`, by value.
    pub flags: Vec<Decoration>,
}

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name and type.
    pub variable: Variable,
    /// Where its argument goes, once compiling has decided that.
    pub placement: Option<Placement>,
}

/// A descriptor, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
    /// What the host must bind.
    pub descriptor: Descriptor,
    /// How many there are: 1 unless it is an array, and nothing for an array with no length.
    pub count: Option<Count>,
    /// Whether the module may read it: neither it nor all its members are `NonReadable`.
    pub is_readable: bool,
    /// Whether the module may write it: it is storage, and neither it nor all its members are `NonWritable`.
    pub is_writable: bool,
    /// The attachment that an input attachment reads.
    pub input_attachment_index: Option<u32>,
    /// Its name, and the type of one descriptor.
    pub variable: Variable,
}

/// A kind of descriptor, by the name of its `VkDescriptorType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Descriptor {
    /// A sampler.
    Sampler,
    /// An image with its sampler.
    CombinedImageSampler,
    /// An image to sample or fetch from.
    SampledImage,
    /// An image to read and write.
    StorageImage,
    /// A buffer of texels to fetch from.
    UniformTexelBuffer,
    /// A buffer of texels to read and write.
    StorageTexelBuffer,
    /// A `Block` in the `Uniform` class.
    UniformBuffer,
    /// A `Block` in the `StorageBuffer` class, or a `BufferBlock`.
    StorageBuffer,
    /// An attachment of the subpass.
    InputAttachment,
    /// A scene to trace rays through.
    AccelerationStructure,
    /// Anything else, such as OpenGL's atomic counters. Its type says what.
    Other,
}

/// A constant that the host can set when it builds a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its debug name, or nothing.
    pub name: String,
    /// A number or a bool.
    pub ty: TypeIndex,
    /// The bits of its default value, extended with zeros; 0 or 1 for a bool.
    pub default: u64,
}

/// A length or a size, which specialization may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    /// Always this.
    Fixed(u64),
    /// The value of a specialization constant.
    Specialized {
        /// Its `SpecId`.
        id: u32,
        /// Its value unless the host sets it.
        default: u64,
    },
    /// An expression over specialization constants, with its value under their defaults if integers alone settle that.
    Computed(Option<u64>),
}

impl Count {
    /// Its value when nothing is specialized.
    pub fn default_value(self) -> Option<u64> {
        match self {
            Self::Fixed(default) | Self::Specialized { default, .. } => Some(default),
            Self::Computed(default) => default,
        }
    }
}

/// A position in [`Reflection::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeIndex(pub usize);

impl Index<TypeIndex> for Reflection {
    type Output = TypeDescription;

    fn index(&self, index: TypeIndex) -> &TypeDescription {
        &self.types[index.0]
    }
}

/// A type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeDescription {
    /// A name that no other type here has, such as `vec4<f32>`, `[u32; 8]`, `Light` or `Light#2`.
    pub name: String,
    /// Its bytes, where its layout is known. A block ends with its last member, and an array with no length takes none.
    pub size: Option<u64>,
    /// What it is made of.
    pub shape: Shape,
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// True or false.
    Bool,
    /// An integer.
    Int {
        /// Its bits.
        width: u32,
        /// Whether it is declared as signed.
        signed: bool,
    },
    /// A float.
    Float {
        /// Its bits.
        width: u32,
        /// Its encoding, unless that is IEEE 754's.
        encoding: Option<FPEncoding>,
    },
    /// So many scalars.
    Vector(TypeIndex, u32),
    /// So many columns, each a vector. The member that holds it has its stride.
    Matrix(TypeIndex, u32),
    /// An array.
    Array {
        /// What it holds.
        element: TypeIndex,
        /// How many, unless the buffer's size decides.
        length: Option<Count>,
        /// The bytes from one element to the next.
        stride: Option<u32>,
    },
    /// A struct's members.
    Struct(Vec<Variable>),
    /// An address in a storage class, and what is there if the pointer is typed.
    Pointer(StorageClass, Option<TypeIndex>),
    /// An image.
    Image {
        /// The type of a texel's components.
        component: TypeIndex,
        /// Its dimensions.
        dim: Dim,
        /// Whether it is declared to hold depth.
        is_depth: bool,
        /// Whether it has layers.
        is_arrayed: bool,
        /// Whether it has several samples a texel.
        is_multisampled: bool,
        /// Whether it is read and written with no sampler.
        is_storage: bool,
        /// The format of its texels.
        format: ImageFormat,
    },
    /// This image, with a sampler.
    SampledImage(TypeIndex),
    /// Any other type, by the instruction that declares it.
    Other(Op),
}
