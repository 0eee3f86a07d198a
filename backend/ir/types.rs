//! What a type is, and the questions that can be asked about one.

use super::{Annotations, Item, Module, Operand, Type, Value};
use crate::spirv::{Class, FPEncoding, Op, StorageClass};

/// The lanes of a type that is treated as a vector whose length is not a literal, such as a cooperative matrix.
pub(super) const UNKNOWN_LANES: u32 = u32::MAX;

/// What a type is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind {
    /// No value.
    Void,
    /// True or false.
    Bool,
    /// An integer.
    Int {
        /// Its bits.
        width: u32,
        /// Whether portable operations read it as two's complement. Core instructions say so themselves.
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
    Vector(Type, u32),
    /// So many columns, each a vector.
    Matrix(Type, u32),
    /// As many elements as a constant says.
    Array(Type, Value),
    /// As many elements as the buffer holds.
    RuntimeArray(Type),
    /// See [`Module::members`].
    Struct,
    /// The address of a value in a storage class.
    Pointer(StorageClass, Type),
    /// Any other type. Its declaration has the operands.
    Other(Op),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TypeData {
    pub kind: TypeKind,
    pub declaration: Value,
    pub class: Class,
    /// The bits in one component; 0 for all but numbers.
    pub width: u32,
    /// 0 for all but vectors.
    pub lanes: u32,
    /// The component of a vector; else the type itself.
    pub scalar: Type,
    /// Whether it is a struct that was declared before its members, and so may hold pointers to itself.
    pub is_recursive: bool,
}

macro_rules! scalar_types {
    ($($name:ident = $index:literal, $doc:literal, $op:ident $operands:expr;)*) => {
        impl Type {
            $(#[doc = $doc] pub const $name: Type = Type($index);)*
        }

        impl Module {
            pub(super) fn add_scalar_types(&mut self) {
                $(let made = self.intern_type(Op::$op, $operands, Annotations::NONE);
                debug_assert_eq!(made, Type::$name);)*
            }
        }
    };
}

scalar_types! {
    VOID = 0, "No value.", TypeVoid ();
    BOOL = 1, "True or false.", TypeBool ();
    U8 = 2, "An unsigned 8-bit integer.", TypeInt [8, 0];
    I8 = 3, "A signed 8-bit integer.", TypeInt [8, 1];
    U16 = 4, "An unsigned 16-bit integer.", TypeInt [16, 0];
    I16 = 5, "A signed 16-bit integer.", TypeInt [16, 1];
    U32 = 6, "An unsigned 32-bit integer.", TypeInt [32, 0];
    I32 = 7, "A signed 32-bit integer.", TypeInt [32, 1];
    U64 = 8, "An unsigned 64-bit integer.", TypeInt [64, 0];
    I64 = 9, "A signed 64-bit integer.", TypeInt [64, 1];
    F16 = 10, "An IEEE 754 half.", TypeFloat 16;
    F32 = 11, "An IEEE 754 single.", TypeFloat 32;
    F64 = 12, "An IEEE 754 double.", TypeFloat 64;
}

impl Item for Type {
    #[inline]
    fn declaration(self, module: &Module) -> Value {
        module.data(self).declaration
    }
}

/// Asking about types.
impl Module {
    #[inline]
    pub(super) fn data(&self, ty: Type) -> &TypeData {
        &self.types[ty.index()]
    }

    /// Every type. Each follows those that it is made of, unless it is [recursive](Self::is_recursive).
    pub fn types(&self) -> impl DoubleEndedIterator<Item = Type> + ExactSizeIterator + use<> {
        (0..self.types.len() as u32).map(Type)
    }

    /// What a type is made of.
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.data(ty).kind
    }

    /// The class of a type, or of a vector's components.
    #[inline]
    pub fn class(&self, ty: Type) -> Class {
        self.data(ty).class
    }

    /// The bits in a number, or in each component of a vector of them; 0 for other types.
    #[inline]
    pub fn width(&self, ty: Type) -> u32 {
        self.data(ty).width
    }

    /// The length of a vector.
    #[inline]
    pub fn lanes(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Vector(_, lanes) = self.kind(ty) { Some(lanes) } else { None }
    }

    /// The component of a vector or cooperative matrix. Any other type is its own.
    #[inline]
    pub fn scalar(&self, ty: Type) -> Type {
        self.data(ty).scalar
    }

    /// What a typed pointer points to.
    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer(_, pointee) = self.kind(ty) { Some(pointee) } else { None }
    }

    /// The storage class of a pointer, typed or not.
    #[inline]
    pub fn storage_class(&self, ty: Type) -> Option<StorageClass> {
        match self.kind(ty) {
            TypeKind::Pointer(class, _) => Some(class),
            TypeKind::Other(Op::TypeUntypedPointerKHR) => self.type_operands(ty).first()?.enumerant(),
            _ => None,
        }
    }

    /// The operands of the instruction that declares a type.
    #[inline]
    pub fn type_operands(&self, ty: Type) -> &[Operand] {
        self.operands(ty.declaration(self))
    }

    /// The types among a type's operands, which for a struct are its members.
    pub fn members(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> + Clone + '_ {
        self.type_operands(ty).iter().filter_map(|operand| operand.ty())
    }

    /// The number of members, elements, columns or lanes, where no specialization constant decides it.
    pub fn part_count(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Vector(_, count) | TypeKind::Matrix(_, count) => Some(count.into()),
            TypeKind::Array(_, length) => self.int_value(length),
            TypeKind::Struct => Some(self.type_operands(ty).len() as u64),
            _ => None,
        }
    }

    /// The value that an operand is, or the declaration of the type that it is.
    #[inline]
    pub(crate) fn value_or_type(&self, operand: Operand) -> Option<Value> {
        match operand {
            Operand::Type(ty) => Some(ty.declaration(self)),
            _ => operand.value(),
        }
    }

    /// Whether both are structs, or both arrays, with as many parts. That is one level of what `CopyLogical` needs.
    pub(crate) fn are_like_aggregates(&self, left: Type, right: Type) -> bool {
        matches!(
            (self.kind(left), self.kind(right)),
            (TypeKind::Struct, TypeKind::Struct) | (TypeKind::Array(..), TypeKind::Array(..))
        ) && self.part_count(left) == self.part_count(right)
    }

    /// The type of a composite's part. Only a struct looks at `index`.
    #[inline]
    pub fn part_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Matrix(part, _) | TypeKind::Array(part, _) | TypeKind::RuntimeArray(part) => Some(part),
            TypeKind::Struct => self.type_operands(ty).get(usize::try_from(index).ok()?)?.ty(),
            TypeKind::Other(Op::TypeNodePayloadArrayAMDX) => self.members(ty).next(),
            _ => Some(self.scalar(ty)).filter(|&scalar| scalar != ty),
        }
    }

    /// Whether it is a struct from [`declare_struct`](Self::declare_struct), which may hold pointers to itself.
    #[inline]
    pub fn is_recursive(&self, ty: Type) -> bool {
        self.data(ty).is_recursive
    }
}
