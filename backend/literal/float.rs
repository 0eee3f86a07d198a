//! Floats of every encoding, in decimal and in hex.

use alloc::string::String;
use core::fmt::Write;

use super::{Dialect, Fault, describe, split_sign, strip_hex_prefix};
use crate::binary::{FloatFormat, NumberType, Rounding};
use crate::{Error, ErrorKind, Result};

const SINGLE: FloatFormat = FloatFormat::SINGLE;
const DOUBLE: FloatFormat = FloatFormat::DOUBLE;

/// `significand` × 2^`exponent`.
#[derive(Clone, Copy)]
struct Magnitude {
    significand: u64,
    exponent: i64,
}

impl FloatFormat {
    pub(super) fn of(ty: NumberType) -> Result<Self> {
        let format = match ty {
            NumberType::Float(width) => Self::new(width.into(), None),
            NumberType::EncodedFloat(width, encoding) => Self::new(width.into(), Some(encoding)),
            _ => None,
        };
        let needed = "half, single, double, bfloat16, E4M3 or E5M2";
        format.ok_or_else(|| Error::mismatch(ErrorKind::Unsupported, format_args!("a {}", describe(ty)), needed))
    }

    fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - self.smallest_normal()
    }

    fn magnitude(self, bits: u64) -> Magnitude {
        let (significand, exponent) = self.split(bits);
        Magnitude { significand, exponent: exponent.into() }
    }

    /// What is too large gives at least the sign bit.
    fn bits(self, Magnitude { significand, exponent }: Magnitude, dialect: Dialect) -> u64 {
        self.join(significand, exponent, if dialect == Dialect::Plain { Rounding::Nearest } else { Rounding::Inward })
    }

    pub(super) fn parse(self, text: &str, dialect: Dialect) -> Result<u64, Fault> {
        let (negative, unsigned) = split_sign(text);
        let bits = match strip_hex_prefix(unsigned) {
            Some(digits) => match self.bits(parse_hex(digits).ok_or(Fault::Malformed)?, dialect) {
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
        let bits = self.bits(source.magnitude(exact), dialect);
        // For E4M3 alone, spirv-as refuses what would round down to the largest value.
        let is_refused =
            !self.has_infinity && source == SINGLE && exact > source.bits(self.magnitude(self.largest_bits()), dialect);
        if bits <= self.largest_bits() && !is_refused { Ok(bits) } else { Err(Fault::OutOfRange) }
    }

    pub(super) fn print(self, bits: u64, dialect: Dialect, out: &mut String) {
        if bits & self.sign_bit() != 0 {
            out.push('-');
        }
        let bits = bits & (self.sign_bit() - 1);
        let magnitude = self.magnitude(bits);
        let value = f64::from_bits(DOUBLE.bits(magnitude, dialect));
        let is_subnormal = (1..self.smallest_normal()).contains(&bits);
        let most_digits = if self == DOUBLE { 17 } else { 9 };
        match dialect {
            _ if bits > self.largest_bits() => print_hex(magnitude, out),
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
