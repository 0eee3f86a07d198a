//! Numbers, strings and misspelt names, for every text format.
//!
//! A number's words are those of `OpConstant`: low first, a signed integer sign-extended and all else zero-extended.
//! Whatever is printed parses back to the same words, NaN payloads included. Errors have no place; callers add it.

#![allow(dead_code, unused_imports, reason = "each text format uses a part of this")]

mod float;
mod integer;
mod spelling;
mod string;

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display};

pub(crate) use integer::{parse_word, print_word};
pub(crate) use spelling::{excerpt, unknown_name};
pub(crate) use string::{quote, unquote};

use crate::binary::{FloatFormat, NumberType};
use crate::spirv::FPRoundingMode;
use crate::{Error, ErrorKind, Result};

/// The conventions for numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Those of SPIRV-Tools. A leading zero means octal. Hex floats and floats under 32 bits round toward zero.
    /// Floats print with 9 or 17 digits, or in hex under 32 bits.
    Assembly,
    /// There is no octal. Floats round to nearest, and print with the fewest decimal digits that identify them.
    Plain,
}

/// Appends the words of the number that is the whole of `text`. Hex may give a signed integer's bits.
pub(crate) fn parse_number(text: &str, ty: NumberType, dialect: Dialect, out: &mut Vec<u32>) -> Result<()> {
    match ty {
        NumberType::Unsigned(_) | NumberType::Signed(_) => integer::parse(text, ty, dialect, out),
        _ => {
            let bits = FloatFormat::of(ty)?.parse(text, dialect).map_err(|fault| fault.error(text, ty))?;
            out.extend_from_slice(&[bits as u32, (bits >> 32) as u32][..ty.words()]);
            Ok(())
        }
    }
}

/// Appends the text of a number. An infinity or a NaN is a hex float whose exponent is one past the largest.
///
/// Fails only on a float type whose encoding is unknown.
pub(crate) fn print_number(words: &[u32], ty: NumberType, dialect: Dialect, out: &mut String) -> Result<()> {
    match ty {
        NumberType::Unsigned(_) => integer::print(words, false, out),
        NumberType::Signed(_) => integer::print(words, true, out),
        _ => {
            let bits = words.iter().rfold(0, |high, &word| high << 32 | u64::from(word));
            FloatFormat::of(ty)?.print(bits, dialect, out);
        }
    }
    Ok(())
}

/// The bits of the float of type `ty` that is nearest to `value`.
pub(crate) fn round_float(value: f64, ty: NumberType) -> Result<u64> {
    Ok(FloatFormat::of(ty)?.encode(value, FPRoundingMode::RTE))
}

/// Why some text is no number of a type.
#[derive(Clone, Copy, Debug)]
enum Fault {
    Malformed,
    OutOfRange,
}

impl Fault {
    #[cold]
    fn error(self, text: &str, ty: NumberType) -> Error {
        let (found, ty) = (excerpt(text), describe(ty));
        match self {
            Self::Malformed => Error::mismatch(ErrorKind::Syntax, found, format_args!("a {ty}")),
            Self::OutOfRange => Error::mismatch(ErrorKind::Type, found, format_args!("a number that fits a {ty}")),
        }
    }
}

fn describe(ty: NumberType) -> impl Display {
    fmt::from_fn(move |formatter| match ty {
        NumberType::Unsigned(width) => write!(formatter, "literal unsigned integer of {width} bits"),
        NumberType::Signed(width) => write!(formatter, "literal signed integer of {width} bits"),
        NumberType::Float(width) => write!(formatter, "literal float of {width} bits"),
        NumberType::EncodedFloat(width, encoding) => write!(formatter, "literal {encoding:?} float of {width} bits"),
    })
}

/// Whether `text` starts with a minus, and the rest after either sign.
fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.trim_prefix(['-', '+']))
}

fn strip_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// `tests/assembly` holds the other dialect against SPIRV-Tools.
#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, ty: NumberType) -> Option<Vec<u32>> {
        let mut words = Vec::new();
        parse_number(text, ty, Dialect::Plain, &mut words).ok().map(|()| words)
    }

    fn print(words: &[u32], ty: NumberType) -> String {
        let mut text = String::new();
        print_number(words, ty, Dialect::Plain, &mut text).unwrap();
        text
    }

    #[test]
    fn plain_floats_round_to_nearest_even() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            // Clearing low bits makes ties common, and the range reaches below the subnormals.
            let (fraction, power) = (random.u64(..1 << 52) & u64::MAX << random.u32(..40), random.i64(-160..127));
            let nearest = f64::from_bits(((power + 1023) as u64) << 52 | fraction) as f32;
            let text = format!("0x1.{fraction:013x}p{power}");
            assert_eq!(parse(&text, NumberType::Float(32)), Some(vec![nearest.to_bits()]), "{text}");
        }
        assert_eq!(parse("0.3", NumberType::Float(16)), Some(vec![0x34CD]));
        assert_eq!(parse("65520", NumberType::Float(16)), None);
    }

    #[test]
    fn plain_numbers_print_short_and_read_back() {
        assert_eq!(print(&[0.1_f32.to_bits()], NumberType::Float(32)), "0.1");
        assert_eq!(print(&[0x34CD], NumberType::Float(16)), "0.3");
        assert_eq!(parse("010", NumberType::Unsigned(8)), Some(vec![10]));
        for bits in 0..=0xFFFF {
            assert_eq!(parse(&print(&[bits], NumberType::Float(16)), NumberType::Float(16)), Some(vec![bits]));
        }
    }
}
