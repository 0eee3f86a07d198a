//! Floats of every encoding, in decimal and in hex.

use alloc::string::String;
use core::fmt::Write;

use super::{Dialect, Fault, describe, split_sign, strip_hex_prefix};
use crate::binary::NumberType;
use crate::spirv::FPEncoding;
use crate::{Error, ErrorKind, Result};

/// A sign bit, a biased exponent and a fraction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23 };
const DOUBLE: Format = Format { exponent_bits: 11, fraction_bits: 52 };
/// It has no infinity: its top exponent holds ordinary numbers, and one NaN.
const E4M3: Format = Format { exponent_bits: 4, fraction_bits: 3 };

/// `significand` × 2^`exponent`.
#[derive(Clone, Copy)]
struct Magnitude {
    significand: u64,
    exponent: i64,
}

impl Format {
    pub fn of(ty: NumberType) -> Result<Self> {
        let exponent_bits = match ty {
            NumberType::EncodedFloat(8, FPEncoding::Float8E4M3EXT) => 4,
            NumberType::Float(16) | NumberType::EncodedFloat(8, FPEncoding::Float8E5M2EXT) => 5,
            NumberType::Float(32) | NumberType::EncodedFloat(16, FPEncoding::BFloat16KHR) => 8,
            NumberType::Float(64) => 11,
            _ => {
                let needed = "half, single, double, bfloat16, E4M3 or E5M2";
                return Err(Error::mismatch(ErrorKind::Unsupported, format_args!("a {}", describe(ty)), needed));
            }
        };
        Ok(Self { exponent_bits, fraction_bits: ty.width() - 1 - exponent_bits })
    }

    fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - self.smallest_normal()
    }

    fn largest_finite(self) -> u64 {
        if self == E4M3 { self.sign_bit() - 2 } else { self.infinity() - 1 }
    }

    /// The power of two that the lowest bit of a subnormal stands for.
    fn lowest_exponent(self) -> i64 {
        2 - (1 << (self.exponent_bits - 1)) - i64::from(self.fraction_bits)
    }

    /// What unsigned bits stand for, taking the top exponent for an ordinary one.
    fn decode(self, bits: u64) -> Magnitude {
        let steps = (bits >> self.fraction_bits).saturating_sub(1);
        Magnitude { significand: bits - (steps << self.fraction_bits), exponent: self.lowest_exponent() + steps as i64 }
    }

    /// The reverse of [`decode`](Self::decode). What is too large gives at least [`sign_bit`](Self::sign_bit).
    fn encode(self, Magnitude { significand, exponent }: Magnitude, dialect: Dialect) -> u64 {
        let Some(top) = significand.checked_ilog2() else { return 0 };
        let unit = (exponent + i64::from(top) - i64::from(self.fraction_bits)).max(self.lowest_exponent());
        // Fixed point, with 64 bits below the unit.
        let scaled = match exponent - unit + 64 {
            shift @ 0.. => u128::from(significand) << shift,
            _ => 0,
        };
        let (kept, dropped) = ((scaled >> 64) as u64, scaled as u64);
        let rounds_up = dialect == Dialect::Plain && (dropped | kept & 1) > 1 << 63;
        let steps = (unit - self.lowest_exponent()).min(1 << self.exponent_bits) as u64;
        (steps << self.fraction_bits) + kept + u64::from(rounds_up)
    }

    /// The bits of the nearest value. What is too large gives an infinity, or E4M3's NaN.
    pub fn round(self, value: f64) -> u64 {
        let bits = match self.encode(DOUBLE.decode(value.abs().to_bits()), Dialect::Plain) {
            _ if value.is_nan() => (self.largest_finite() + 1) | self.smallest_normal() >> 1,
            bits => bits.min(self.largest_finite() + 1),
        };
        if value.is_sign_negative() { bits | self.sign_bit() } else { bits }
    }

    pub fn parse(self, text: &str, dialect: Dialect) -> Result<u64, Fault> {
        let (negative, unsigned) = split_sign(text);
        let bits = match strip_hex_prefix(unsigned) {
            Some(digits) => match self.encode(parse_hex(digits).ok_or(Fault::Malformed)?, dialect) {
                bits if bits < self.sign_bit() => bits,
                _ if dialect == Dialect::Assembly => self.infinity(),
                _ => return Err(Fault::OutOfRange),
            },
            None => self.parse_decimal(unsigned, dialect)?,
        };
        Ok(if negative { bits | self.sign_bit() } else { bits })
    }

    fn parse_decimal(self, text: &str, dialect: Dialect) -> Result<u64, Fault> {
        // Rust would also take a second sign, `inf` and `nan`.
        if !text.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return Err(Fault::Malformed);
        }
        let (source, bits) = match self == SINGLE || (self != DOUBLE && dialect == Dialect::Assembly) {
            true => (SINGLE, text.parse().map(|number: f32| number.to_bits().into())),
            false => (DOUBLE, text.parse().map(f64::to_bits)),
        };
        let exact = bits.map_err(|_| Fault::Malformed)?;
        let bits = self.encode(source.decode(exact), dialect);
        // For E4M3 alone, spirv-as refuses what would round down to the largest value.
        let is_refused =
            (self, source) == (E4M3, SINGLE) && exact > source.encode(self.decode(self.largest_finite()), dialect);
        if bits <= self.largest_finite() && !is_refused { Ok(bits) } else { Err(Fault::OutOfRange) }
    }

    pub fn print(self, bits: u64, dialect: Dialect, out: &mut String) {
        if bits & self.sign_bit() != 0 {
            out.push('-');
        }
        let bits = bits & (self.sign_bit() - 1);
        let magnitude = self.decode(bits);
        let value = f64::from_bits(DOUBLE.encode(magnitude, dialect));
        let is_subnormal = (1..self.smallest_normal()).contains(&bits);
        let most_digits = if self == DOUBLE { 17 } else { 9 };
        match dialect {
            _ if bits > self.largest_finite() => print_hex(magnitude, out),
            Dialect::Assembly if is_subnormal || !matches!(self, SINGLE | DOUBLE) => print_hex(magnitude, out),
            Dialect::Assembly => print_decimal(value, most_digits, most_digits, out),
            Dialect::Plain => {
                // Any decimal this short survives a normal number of the format, so trying fewer digits finds no other.
                let fewest_digits = if is_subnormal { 1 } else { (self.fraction_bits as usize * 3 / 10).max(1) };
                let start = out.len();
                for digits in fewest_digits..=most_digits {
                    out.truncate(start);
                    print_decimal(value, digits, most_digits, out);
                    if self.parse_decimal(&out[start..], dialect).is_ok_and(|parsed| parsed == bits) {
                        break;
                    }
                }
            }
        }
    }
}

/// Reads what follows `0x`, such as `1.8p+3`.
fn parse_hex(text: &str) -> Option<Magnitude> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let value = u64::from(digit.to_digit(16)?);
        if significand.leading_zeros() >= 4 {
            significand = significand << 4 | value;
        } else {
            // Far below the last bit of any format, so it can only break a tie.
            significand |= u64::from(value != 0);
            exponent += 4;
        }
    }
    Some(Magnitude { significand, exponent })
}

fn print_hex(Magnitude { significand, exponent }: Magnitude, out: &mut String) {
    let Some(top) = significand.checked_ilog2() else { return out.push_str("0x0p+0") };
    let mut fraction = significand.unbounded_shl(u64::BITS - top);
    out.push_str(if fraction == 0 { "0x1" } else { "0x1." });
    while fraction != 0 {
        out.extend(char::from_digit((fraction >> 60) as u32, 16));
        fraction <<= 4;
    }
    _ = write!(out, "p{:+}", exponent + i64::from(top));
}

/// As C's `%g`, but with `digits` significant digits and an exponent from 10^`plain_limit` up.
fn print_decimal(value: f64, digits: usize, plain_limit: usize, out: &mut String) {
    let start = out.len();
    _ = write!(out, "{value:.*e}", digits - 1);
    let (mantissa, exponent) = out[start..].split_once('e').unwrap_or_default();
    let exponent: isize = exponent.parse().unwrap_or_default();
    let kept = mantissa.trim_end_matches('0').len().max(1);
    out.truncate(start + kept);
    if kept > 1 {
        out.remove(start + 1);
    }

    // Only the significant digits are left. Pad them, and put the point back.
    let is_plain = (-4..plain_limit as isize).contains(&exponent);
    let point = start + 1 + if is_plain { exponent.max(0) as usize } else { 0 };
    if is_plain && exponent < 0 {
        out.insert_str(start, &"0000"[..exponent.unsigned_abs()]);
    }
    match point.checked_sub(out.len()) {
        Some(zeros) => out.extend(core::iter::repeat_n('0', zeros)),
        None => out.insert(point, '.'),
    }
    if !is_plain {
        _ = write!(out, "e{exponent:+03}");
    }
}
