//! What tells std140, std430, scalar and C layouts apart.

use crate::ir::{Module, Type, TypeKind};
use crate::spirv::{Class, StorageClass};

/// In std140 every array and struct is aligned to a `vec4<f32>`.
const STD140_ALIGN: u64 = 16;
/// The bytes in a pointer, and in each limb of an integer that is wider than any device's.
const WORD: u64 = 8;

/// A way to lay types out in memory.
///
/// Under all of them a pointer takes 8 bytes. An integer takes the least of 1, 2, 4 or 8 bytes that holds it, and a
/// wider one is a row of 8-byte limbs, low first. A vector that no device has lies like a struct of its lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayoutRules {
    /// OpenCL C's: a bool is 1 byte, and a vector of 3 takes the room of 4.
    #[default]
    C,
    /// GLSL's for storage buffers: a bool is 4 bytes, and a vector of 3 is aligned like one of 4.
    Std430,
    /// GLSL's for uniform buffers: as std430, with arrays, structs and matrix columns aligned to 16 bytes.
    Std140,
    /// As std430, with everything aligned to its widest scalar.
    Scalar,
}

/// The room that a type takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extent {
    /// Its bytes, without those of an array that has no end.
    pub size: u64,
    /// What its offset must be a multiple of.
    pub align: u64,
    /// Whether it is free of arrays that have no end.
    pub is_sized: bool,
}

impl LayoutRules {
    /// The rules for memory of a storage class, where a type's decorations leave anything open.
    pub fn of(class: StorageClass) -> Self {
        match class {
            StorageClass::Uniform => Self::Std140,
            StorageClass::StorageBuffer | StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR => {
                Self::Std430
            }
            _ => Self::C,
        }
    }

    /// The integer that holds a bool.
    pub(crate) fn bool_type(self) -> Type {
        if self == Self::C { Type::U8 } else { Type::U32 }
    }

    /// The extent of a scalar or a vector, which takes no table to find.
    pub(crate) fn plain(self, module: &Module, ty: Type) -> Option<Extent> {
        match module.kind(ty) {
            TypeKind::Vector(scalar, lanes) => self.vector(module, scalar, lanes),
            _ => self.scalar(module, ty).map(|scalar| self.alone(scalar)),
        }
    }

    pub(super) fn scalar(self, module: &Module, ty: Type) -> Option<Extent> {
        let bytes = |width: u32| u64::from(width.div_ceil(u8::BITS));
        let size = match module.kind(ty) {
            TypeKind::Bool => bytes(module.width(self.bool_type())),
            TypeKind::Int { width, .. } if bytes(width) > WORD => bytes(width).next_multiple_of(WORD),
            TypeKind::Int { width, .. } | TypeKind::Float { width, .. } => bytes(width).next_power_of_two(),
            _ if module.class(ty) == Class::POINTER => WORD,
            _ => return None,
        };
        Some(Extent { size, align: size.min(WORD), is_sized: true })
    }

    /// A scalar that is no lane of a vector. A wide integer lies like a struct of its limbs.
    fn alone(self, scalar: Extent) -> Extent {
        self.aggregate(scalar).filter(|_| scalar.size > WORD).unwrap_or(scalar)
    }

    pub(super) fn vector(self, module: &Module, scalar: Type, lanes: u32) -> Option<Extent> {
        let lane = self.scalar(module, scalar)?;
        let packed = Extent { size: lane.size * u64::from(lanes), ..lane };
        let whole = packed.size.next_power_of_two();
        match (self, lanes) {
            _ if lane.size > WORD => self.aggregate(packed),
            (Self::Scalar, _) | (_, 1) => Some(packed),
            (Self::C, 2..=4 | 8 | 16) => Some(Extent { size: whole, align: whole, ..lane }),
            (_, 2..=4) => Some(Extent { align: whole, ..packed }),
            _ => self.aggregate(packed),
        }
    }

    /// Pads a struct or an array to its alignment.
    pub(super) fn aggregate(self, extent: Extent) -> Option<Extent> {
        let align = if self == Self::Std140 { extent.align.max(STD140_ALIGN) } else { extent.align };
        let size = if extent.is_sized { extent.size.checked_next_multiple_of(align)? } else { extent.size };
        Some(Extent { size, align, ..extent })
    }

    pub(super) fn stride(self, element: Extent) -> Option<u64> {
        self.aggregate(element).filter(|padded| padded.is_sized).map(|padded| padded.size)
    }

    pub(super) fn array(self, element: Extent, stride: u64, length: Option<u64>) -> Option<Extent> {
        let size = stride.checked_mul(length.unwrap_or(0))?;
        self.aggregate(Extent { size, align: element.align, is_sized: length.is_some() })
    }
}
