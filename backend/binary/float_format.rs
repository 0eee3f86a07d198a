//! Floats of every width and encoding, as bits.

use crate::spirv::{FPEncoding, FPRoundingMode};

/// The encoding of a float type: a sign, an exponent and a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    exponent_bits: u8,
    pub(crate) fraction_bits: u8,
    /// Without infinities, the highest exponent holds numbers too, and only all ones is a NaN.
    pub(crate) has_infinity: bool,
}

/// Where a magnitude goes that lies between two of a format's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    /// On a tie, to the even one.
    Nearest,
    Inward,
    Outward,
}

impl FloatFormat {
    /// IEEE 754's binary16.
    pub const HALF: Self = Self::ieee(5, 10);
    /// IEEE 754's binary32.
    pub const SINGLE: Self = Self::ieee(8, 23);
    /// IEEE 754's binary64.
    pub const DOUBLE: Self = Self::ieee(11, 52);

    const fn ieee(exponent_bits: u8, fraction_bits: u8) -> Self {
        Self { exponent_bits, fraction_bits, has_infinity: true }
    }

    /// The format of a float type, if it is IEEE 754's, bfloat16 or one of the two of 8 bits.
    #[inline]
    #[must_use]
    pub fn new(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        Some(match (width, encoding) {
            (16, None) => Self::HALF,
            (32, None) => Self::SINGLE,
            (64, None) => Self::DOUBLE,
            (16, Some(FPEncoding::BFloat16KHR)) => Self::ieee(8, 7),
            (8, Some(FPEncoding::Float8E5M2EXT)) => Self::ieee(5, 2),
            (8, Some(FPEncoding::Float8E4M3EXT)) => Self { has_infinity: false, ..Self::ieee(4, 3) },
            _ => return None,
        })
    }

    #[inline]
    pub(crate) fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The bits of the largest finite number. The next ones are infinity, or else the NaN.
    #[inline]
    pub(crate) fn largest_bits(self) -> u64 {
        self.sign_bit() - if self.has_infinity { 1 << self.fraction_bits } else { 1 } - 1
    }

    /// The power of two that the last bit of a subnormal number is worth.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - i32::from(self.fraction_bits)
    }

    /// The largest finite number.
    #[must_use]
    pub fn largest(self) -> f64 {
        self.decode(self.largest_bits())
    }

    /// The smallest positive number that is not subnormal.
    #[must_use]
    pub fn least_normal(self) -> f64 {
        self.decode(1 << self.fraction_bits)
    }

    /// The magnitude, as an integer and the power of two to multiply it by. The top exponent counts as any other.
    #[inline]
    pub(crate) fn split(self, bits: u64) -> (u64, i32) {
        let magnitude = bits & (self.sign_bit() - 1);
        let steps = (magnitude >> self.fraction_bits).saturating_sub(1);
        (magnitude - (steps << self.fraction_bits), self.least_exponent() + steps as i32)
    }

    /// The number that `bits` stand for, exactly.
    #[inline]
    #[must_use]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::SINGLE => return f32::from_bits(bits as u32).into(),
            Self::DOUBLE => return f64::from_bits(bits),
            _ => {}
        }
        let (significand, exponent) = self.split(bits);
        let magnitude = match (bits & (self.sign_bit() - 1)).saturating_sub(self.largest_bits()) {
            0 => significand as f64 * f64::from_bits(Self::DOUBLE.join(1, exponent.into(), Rounding::Inward)),
            1 if self.has_infinity => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
    }

    /// The bits of `number`, rounded. Where there is no infinity, a NaN stands for it.
    #[inline]
    #[must_use]
    pub fn encode(self, number: f64, mode: FPRoundingMode) -> u64 {
        let sign = if number.is_sign_negative() { self.sign_bit() } else { 0 };
        match self {
            Self::DOUBLE => number.to_bits(),
            Self::SINGLE if mode == FPRoundingMode::RTE => (number as f32).to_bits().into(),
            _ if number.is_nan() => sign | (self.largest_bits() + 1) | 1 << (self.fraction_bits - 1),
            _ if number.is_infinite() => sign | (self.largest_bits() + 1),
            _ => {
                let (significand, exponent) = Self::DOUBLE.split(number.to_bits());
                self.round(sign != 0, significand, exponent, mode)
            }
        }
    }

    /// The bits of `significand` × 2 ^ `exponent`, rounded.
    #[must_use]
    pub fn round(self, is_negative: bool, significand: u64, exponent: i32, mode: FPRoundingMode) -> u64 {
        let rounding = match (mode, is_negative) {
            (FPRoundingMode::RTE, _) => Rounding::Nearest,
            (FPRoundingMode::RTN, true) | (FPRoundingMode::RTP, false) => Rounding::Outward,
            _ => Rounding::Inward,
        };
        let most = self.largest_bits() + u64::from(rounding != Rounding::Inward);
        self.join(significand, exponent.into(), rounding).min(most) | if is_negative { self.sign_bit() } else { 0 }
    }

    /// The reverse of [`split`](Self::split). What is too large even for the top exponent gives at least the sign bit.
    pub(crate) fn join(self, significand: u64, exponent: i64, rounding: Rounding) -> u64 {
        let Some(top) = significand.checked_ilog2() else { return 0 };
        let least_exponent = i64::from(self.least_exponent());
        let last_exponent = (exponent + i64::from(top) - i64::from(self.fraction_bits)).max(least_exponent);
        // Fixed point with 64 bits after the result's last one. What is shifted out of those still counts as a rest.
        let shift = last_exponent - exponent;
        let scaled = if shift > 64 { 1 } else { u128::from(significand) << (64 - shift) };
        let (kept, rest, half) = ((scaled >> 64) as u64, scaled as u64, 1 << 63);
        let goes_up = match rounding {
            Rounding::Nearest => rest > half || rest == half && kept % 2 == 1,
            Rounding::Inward => false,
            Rounding::Outward => rest != 0,
        };
        // The leading one, and any carry, add to the exponent.
        let steps = (last_exponent - least_exponent).min(1 << self.exponent_bits) as u64;
        (steps << self.fraction_bits) + kept + u64::from(goes_up)
    }
}
