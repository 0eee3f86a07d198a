//! The indices that stand for the parts of a module, and the operands that hold them.

use core::fmt::{self, Debug};

use super::Module;
use crate::spirv::{Enumerated, Kind, Op};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// Its position among those of its module, for dense side tables.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, concat!($prefix, "{}"), self.0)
            }
        }

        impl From<$name> for Operand {
            #[inline]
            fn from(handle: $name) -> Self {
                Self::$name(handle)
            }
        }
    )*};
}

handles! {
    /// An instruction, and so the value that it gives: a constant, a variable, a parameter or a result.
    Value "%";
    /// A type. The scalar ones are constants, such as [`Type::F32`], and are the same in every module.
    Type "$";
    /// A basic block.
    Block "^";
    /// A function.
    Function "@";
    /// An interned string.
    Text "text";
}

impl Value {
    /// Ends a list, and is what the builder gives back after a mistake. It has no definition.
    pub(crate) const NONE: Self = Self(0);

    #[inline]
    pub(crate) fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// One operand of an instruction. They stand in the order of the specification, without result type and result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The id of a value.
    Value(Value),
    /// The id of a type.
    Type(Type),
    /// The id of a block.
    Block(Block),
    /// The id of a function.
    Function(Function),
    /// One word of a number. A wide number is several, low word first.
    Literal(u32),
    /// An enumerant or a mask. Its parameters follow as operands of their own.
    Enum(Kind, u32),
    /// A string.
    Text(Text),
    /// The instruction inside `SpecConstantOp`.
    Op(Op),
}

macro_rules! accessors {
    ($($(#[$doc:meta])* $method:ident: $variant:ident -> $ty:ty;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $method(self) -> Option<$ty> {
            if let Self::$variant(inner) = self { Some(inner) } else { None }
        }
    )*};
}

impl Operand {
    accessors! {
        /// The value, if it is one.
        value: Value -> Value;
        /// The type, if it is one.
        ty: Type -> Type;
        /// The block, if it is one.
        block: Block -> Block;
        /// The function, if it is one.
        function: Function -> Function;
        /// The word, if it is a literal.
        literal: Literal -> u32;
        /// The string, if it is one.
        text: Text -> Text;
    }

    /// The enumerant or mask, if it is an `E`.
    #[inline]
    pub fn enumerant<E: Enumerated>(self) -> Option<E> {
        if let Self::Enum(kind, word) = self { (kind == E::KIND).then(|| E::from_word(word)) } else { None }
    }

    /// The one word that it holds, whatever its kind.
    #[inline]
    pub(super) fn payload(self) -> u32 {
        match self {
            Self::Value(Value(word))
            | Self::Type(Type(word))
            | Self::Block(Block(word))
            | Self::Function(Function(word))
            | Self::Text(Text(word))
            | Self::Literal(word)
            | Self::Enum(_, word) => word,
            Self::Op(op) => op.index() as u32,
        }
    }
}

impl From<u32> for Operand {
    #[inline]
    fn from(word: u32) -> Self {
        Self::Literal(word)
    }
}

impl From<Op> for Operand {
    fn from(op: Op) -> Self {
        Self::Op(op)
    }
}

impl<E: Enumerated> From<E> for Operand {
    #[inline]
    fn from(enumerant: E) -> Self {
        Self::Enum(E::KIND, enumerant.word())
    }
}

/// What has a declaring instruction, and so can have annotations: a [`Value`], [`Type`], [`Block`] or [`Function`].
pub trait Item: Copy {
    /// The instruction that declares it.
    fn declaration(self, module: &Module) -> Value;
}

impl Item for Value {
    #[inline]
    fn declaration(self, _: &Module) -> Value {
        self
    }
}

/// Any number of operands: a handle, `u32`, enumerant, mask or `&str`, or a tuple, array or slice of these. `()` is none.
pub trait Operands {
    /// Adds them to the instruction that `module` is building.
    #[doc(hidden)]
    fn push(&self, module: &mut Module);
}

macro_rules! single_operands {
    ($($ty:ty),*) => {$(
        impl Operands for $ty {
            #[inline]
            fn push(&self, module: &mut Module) {
                module.pool.push((*self).into());
            }
        }
    )*};
}

single_operands!(Operand, Value, Type, Block, Function, Text, u32, Op);

impl<E: Enumerated> Operands for E {
    #[inline]
    fn push(&self, module: &mut Module) {
        module.pool.push((*self).into());
    }
}

impl Operands for &str {
    fn push(&self, module: &mut Module) {
        module.intern_text(self).push(module);
    }
}

impl<O: Operands> Operands for &[O] {
    #[inline]
    fn push(&self, module: &mut Module) {
        self.iter().for_each(|operand| operand.push(module));
    }
}

impl<O: Operands, const N: usize> Operands for [O; N] {
    #[inline]
    fn push(&self, module: &mut Module) {
        self.as_slice().push(module);
    }
}

impl<O: Operands> Operands for Option<O> {
    #[inline]
    fn push(&self, module: &mut Module) {
        self.as_slice().push(module);
    }
}

macro_rules! tuple_operands {
    ($(($($item:ident $index:tt),*))*) => {$(
        impl<$($item: Operands),*> Operands for ($($item,)*) {
            #[inline]
            fn push(&self, _module: &mut Module) {
                $(self.$index.push(_module);)*
            }
        }
    )*};
}

tuple_operands!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
