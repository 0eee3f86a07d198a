//! The records behind spirvgen's own data: type signatures and the mappings of portable operations.

use core::fmt::{self, Display};

use super::Op;

/// A set of broad classes of type. A vector has the class of its components.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(pub(super) u8);

/// The types that an instruction takes and gives, in terms of one type `T`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Signature {
    /// The classes that `T` may have. Empty where no term mentions `T`.
    pub classes: Class,
    /// Whether `T` must be a scalar or a vector.
    pub shape: Shape,
    /// The result type.
    pub result: Term,
    /// The leading operands. The rest are not checked, unless `repeats`.
    pub operands: &'static [Term],
    /// Whether the last term stands for all further operands too.
    pub repeats: bool,
}

/// Whether a signature's `T` is a scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Either.
    Any,
    /// Not a vector.
    Scalar,
    /// A vector.
    Vector,
}

/// What a signature asks of an operand or a result. As an operand, a 32-bit integer may have either sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Term {
    /// `T`.
    Same,
    /// `T`, with either sign.
    Alike,
    /// A pointer to `T`.
    PointerTo,
    /// The component of `T`.
    Lane,
    /// Bools, as many as `T` has lanes.
    Bools,
    /// Integers of any width, as many as `T` has lanes.
    Ints,
    /// Floats of any width, as many as `T` has lanes.
    Floats,
    /// `i32`s, as many as `T` has lanes.
    Int32s,
    /// A struct of two `T`.
    Pair,
    /// A struct of `T` and [`Bools`](Self::Bools).
    WithBools,
    /// A struct of `T` and [`Int32s`](Self::Int32s).
    WithInt32s,
    /// `void`.
    Void,
    /// `bool`.
    Bool,
    /// Any scalar integer.
    Int,
    /// Any scalar float.
    Float,
    /// `u32`.
    Int32,
    /// Four `u32`.
    Int32x4,
    /// `f32`.
    Float32,
    /// Two `f32`.
    Float32x2,
    /// Three `f32`.
    Float32x3,
    /// Four `f32`.
    Float32x4,
    /// Any scalar or vector of integers or floats.
    Numbers,
    /// Any pointer.
    Pointer,
    /// Any image.
    Image,
    /// Any sampled image.
    SampledImage,
    /// Any value.
    Any,
    /// A type, and not a value.
    Type,
    /// A block.
    Block,
    /// A function.
    Function,
    /// Anything.
    Unchecked,
    /// A result that follows from the structure of the operands, as a load's does.
    Derived,
}

/// The instruction that a portable operation becomes, for some types on one kind of target.
#[derive(Debug)]
#[non_exhaustive]
pub struct Mapping {
    /// The classes of the operation's `T` that it is for.
    pub classes: Class,
    /// Whether it is for `Kernel` modules, and not for `Shader` ones.
    pub kernel: bool,
    /// The widths of `T` that it is for. None listed means all.
    pub widths: &'static [u32],
    /// The instruction, which takes the same operands.
    pub op: Op,
}

impl Signature {
    /// The classes for which it is enough that the result and all operands have one type.
    pub(super) const fn uniform_classes(&self) -> Class {
        let (mut is_uniform, mut rest) = (matches!((self.shape, self.result), (Shape::Any, Term::Same)), self.operands);
        while let [term, later @ ..] = rest {
            (is_uniform, rest) = (is_uniform && matches!(term, Term::Same | Term::Alike), later);
        }
        if is_uniform { self.classes } else { Class(0) }
    }
}

impl Class {
    /// Bools.
    pub const BOOL: Self = Self(1 << 0);
    /// Signed integers.
    pub const SIGNED: Self = Self(1 << 1);
    /// Unsigned integers.
    pub const UNSIGNED: Self = Self(1 << 2);
    /// Floats, in any encoding.
    pub const FLOAT: Self = Self(1 << 3);
    /// Matrices.
    pub const MATRIX: Self = Self(1 << 4);
    /// Pointers, typed or not.
    pub const POINTER: Self = Self(1 << 5);
    /// Everything else.
    pub const OTHER: Self = Self(1 << 6);
    /// Integers of either sign.
    pub const INT: Self = Self::SIGNED.or(Self::UNSIGNED);
    /// Integers and floats.
    pub const NUMBER: Self = Self::INT.or(Self::FLOAT);
    /// Every type.
    pub const ANY: Self = Self(u8::MAX);

    /// The classes of both.
    #[inline]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two have a class in common.
    #[inline]
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [(Class, &str); 8] = [
            (Class::ANY, "values"),
            (Class::INT, "integers"),
            (Class::SIGNED, "signed integers"),
            (Class::UNSIGNED, "unsigned integers"),
            (Class::FLOAT, "floats"),
            (Class::BOOL, "bools"),
            (Class::MATRIX, "matrices"),
            (Class::POINTER, "pointers"),
        ];
        let mut left = self.0;
        for (class, name) in NAMES {
            if left & class.0 == class.0 {
                write!(formatter, "{}{name}", if left == self.0 { "" } else { " or " })?;
                left &= !class.0;
            }
        }
        Ok(())
    }
}
