//! How the bits of a scalar are read as a number, and how an exact result becomes bits again.
//!
//! Integers are computed exactly and then wrapped. Floats are computed as `f64` and then rounded, which for `+`, `-`,
//! `*`, `/` and the square root gives the correctly rounded result in every narrower format too.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use num_bigint::{BigInt, BigUint};
use num_traits::{One, Signed};
use spirvgen::binary::FloatFormat;
use spirvgen::ir::TypeKind;
use spirvgen::spirv::FPRoundingMode;
use spirvgen::{Module, Type};

use super::datum::Datum;

/// The type of a scalar, or of each lane of a vector. A bool is a 1-bit integer, and a pointer a 64-bit one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    pub width: u32,
    pub is_signed: bool,
    pub float: Option<FloatFormat>,
}

/// Integers that do not overflow: `i128` for operands of up to 64 bits, and `BigInt` for any.
pub(super) trait Exact:
    Signed
    + Clone
    + Ord
    + From<u64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    fn unsigned(datum: &Datum) -> Self;
    fn signed(datum: &Datum, width: u32) -> Self;
    fn wrap(self, width: u32) -> Datum;
}

impl Exact for i128 {
    #[inline]
    fn unsigned(datum: &Datum) -> Self {
        datum.bits().into()
    }

    #[inline]
    fn signed(datum: &Datum, width: u32) -> Self {
        sign_extend(datum.bits(), width).into()
    }

    #[inline]
    fn wrap(self, width: u32) -> Datum {
        Datum::known(self as u64 & mask(width))
    }
}

impl Exact for BigInt {
    fn unsigned(datum: &Datum) -> Self {
        datum.to_big().into()
    }

    fn signed(datum: &Datum, width: u32) -> Self {
        let number = Self::unsigned(datum);
        if number.bit((width - 1).into()) { number - (Self::one() << width) } else { number }
    }

    fn wrap(self, width: u32) -> Datum {
        (self & ((Self::one() << width) - 1_u8)).into_parts().1.into()
    }
}

/// The lowest `width` bits, or all 64.
#[inline]
pub(super) fn mask(width: u32) -> u64 {
    u64::MAX.unbounded_shr(u64::BITS.saturating_sub(width))
}

#[inline]
pub(super) fn sign_extend(bits: u64, width: u32) -> i64 {
    let spare = u64::BITS.saturating_sub(width);
    (bits << spare) as i64 >> spare
}

impl Format {
    #[inline]
    pub fn of(module: &Module, ty: Type) -> Self {
        let (width, is_signed, float) = match module.kind(module.scalar(ty)) {
            TypeKind::Bool => (1, false, None),
            TypeKind::Int { width, signed } => (width, signed, None),
            TypeKind::Float { width, encoding } => (width, false, FloatFormat::new(width, encoding)),
            TypeKind::Matrix(column, _) => return Self::of(module, column),
            _ => (u64::BITS, false, None),
        };
        Self { width, is_signed, float }
    }

    pub fn is_wide(self) -> bool {
        self.width > u64::BITS
    }

    /// The same width, read with or without a sign.
    pub fn with_sign(self, is_signed: bool) -> Self {
        Self { is_signed, ..self }
    }

    pub fn lowest(self) -> BigInt {
        if self.is_signed { -self.highest() - 1 } else { BigInt::ZERO }
    }

    pub fn highest(self) -> BigInt {
        (BigInt::one() << (self.width - u32::from(self.is_signed))) - 1
    }

    pub fn holds(self, number: &BigInt) -> bool {
        (self.lowest()..=self.highest()).contains(number)
    }

    pub fn read_int(self, datum: &Datum) -> BigInt {
        if self.is_signed { BigInt::signed(datum, self.width) } else { BigInt::unsigned(datum) }
    }

    #[inline]
    pub fn read_float(self, datum: &Datum) -> f64 {
        self.float.map_or(f64::NAN, |format| format.decode(datum.bits()))
    }

    /// `number`, wrapped to this width.
    pub fn int(self, number: impl Into<BigInt>) -> Datum {
        number.into().wrap(self.width)
    }

    /// The nearest integer to `number` that this format holds.
    pub fn saturated(self, number: BigInt) -> Datum {
        self.int(number.clamp(self.lowest(), self.highest()))
    }

    /// `number`, rounded to the nearest float of this format.
    #[inline]
    pub fn float(self, number: f64) -> Datum {
        self.rounded(number, FPRoundingMode::RTE)
    }

    #[inline]
    pub fn rounded(self, number: f64, mode: FPRoundingMode) -> Datum {
        self.float.map_or(Datum::UNKNOWN, |format| Datum::known(format.encode(number, mode)))
    }

    /// An integer of any size as a float of this format, rounded once.
    pub fn rounded_int(self, number: &BigInt, mode: FPRoundingMode) -> Datum {
        // Of the bits below the top 64, it only matters whether any is set.
        let dropped = number.bits().saturating_sub(u64::BITS.into());
        let is_inexact = number.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let top: BigUint = number.magnitude() >> dropped;
        let significand = Datum::from(top).bits() | u64::from(is_inexact);
        let round = |format: FloatFormat| format.round(number.is_negative(), significand, dropped as i32, mode);
        self.float.map(round).map_or(Datum::UNKNOWN, Datum::known)
    }
}
