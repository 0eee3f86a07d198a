//! Integers of any width.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::NumBuffer;
use core::iter::repeat_n;

use super::{Dialect, Fault, split_sign, strip_hex_prefix};
use crate::Result;
use crate::binary::NumberType;

/// The most decimal digits that always fit a word.
const WORD_DIGITS: usize = 9;

/// The unsigned 32-bit integer that is the whole of `text`.
#[inline]
pub(crate) fn parse_word(text: &str, dialect: Dialect) -> Option<u32> {
    let (negative, radix, digits) = split(text, dialect).ok()?;
    if negative { None } else { u32::from_str_radix(digits, radix).ok() }
}

/// Appends a number in decimal.
#[inline]
pub(crate) fn print_word(word: u32, out: &mut String) {
    out.push_str(word.format_into(&mut NumBuffer::new()));
}

/// The sign, the radix and the digits.
#[inline]
fn split(text: &str, dialect: Dialect) -> Result<(bool, u32, &str), Fault> {
    let (negative, unsigned) = split_sign(text);
    let (radix, digits) = match strip_hex_prefix(unsigned) {
        Some(digits) => (16, digits),
        None if dialect == Dialect::Assembly && unsigned.starts_with('0') => (8, unsigned),
        None => (10, unsigned),
    };
    let is_sound = !digits.is_empty() && digits.bytes().all(|digit| char::from(digit).is_digit(radix));
    if is_sound { Ok((negative, radix, digits)) } else { Err(Fault::Malformed) }
}

pub(super) fn parse(text: &str, ty: NumberType, dialect: Dialect, out: &mut Vec<u32>) -> Result<()> {
    let start = out.len();
    out.resize(start + ty.words(), 0);
    fill(text, ty, dialect, &mut out[start..]).map_err(|fault| {
        out.truncate(start);
        fault.error(text, ty)
    })
}

fn fill(text: &str, ty: NumberType, dialect: Dialect, words: &mut [u32]) -> Result<(), Fault> {
    let (negative, radix, digits) = split(text, dialect)?;
    // Seven digits fit a word in every radix.
    for chunk in digits.trim_start_matches('0').as_bytes().chunks(7) {
        let values = chunk.iter().filter_map(|&digit| char::from(digit).to_digit(radix));
        let mut carry = values.fold(0, |high, value| high * radix + value);
        let scale = radix.pow(chunk.len() as u32);
        for word in &mut *words {
            (*word, carry) = word.carrying_mul(scale, carry);
        }
        if carry != 0 {
            return Err(Fault::OutOfRange);
        }
    }

    let is_signed = matches!(ty, NumberType::Signed(_));
    let top = words.len() - 1;
    let spare_bits = words.len() as u32 * u32::BITS - ty.width();
    if words[top].leading_zeros() < spare_bits || (negative && !is_signed) {
        return Err(Fault::OutOfRange);
    }
    if is_signed {
        let wants_sign_bit = negative && words.iter().any(|&word| word != 0);
        if negative {
            negate(words);
        }
        let extended = (words[top].unbounded_shl(spare_bits) as i32).unbounded_shr(spare_bits);
        let gives_bits = radix == 16 && !negative;
        if (extended < 0) != wants_sign_bit && !gives_bits {
            return Err(Fault::OutOfRange);
        }
        words[top] = extended as u32;
    }
    Ok(())
}

fn negate(words: &mut [u32]) {
    let mut carry = true;
    for word in words {
        (*word, carry) = (!*word).overflowing_add(carry.into());
    }
}

pub(super) fn print(words: &[u32], is_signed: bool, out: &mut String) {
    let negative = is_signed && words.last().is_some_and(|&top| (top as i32) < 0);
    if negative {
        out.push('-');
    }
    if let [word] = *words {
        return print_word(if negative { word.wrapping_neg() } else { word }, out);
    }

    // Dividing in place frees words at the top no faster than it makes groups of digits, so those need their own room.
    let (mut narrow, mut wide) = ([0; 16], Vec::new());
    let room = narrow.get_mut(..3 * words.len() + 1).unwrap_or_else(|| {
        wide.resize(3 * words.len() + 1, 0);
        &mut wide
    });
    let (mut magnitude, groups) = room.split_at_mut(words.len());
    magnitude.copy_from_slice(words);
    if negative {
        negate(magnitude);
    }
    let mut count = 0;
    while let Some(top) = magnitude.iter().rposition(|&word| word != 0) {
        magnitude = &mut magnitude[..=top];
        groups[count] = take_low_digits(magnitude);
        count += 1;
    }
    let mut buffer = NumBuffer::new();
    for (index, &group) in groups[..count.max(1)].iter().rev().enumerate() {
        let digits = group.format_into(&mut buffer);
        out.extend(repeat_n('0', if index == 0 { 0 } else { WORD_DIGITS - digits.len() }));
        out.push_str(digits);
    }
}

/// Divides by a billion, and returns the remainder.
fn take_low_digits(words: &mut [u32]) -> u32 {
    const DIVISOR: u64 = 10u64.pow(WORD_DIGITS as u32);
    words.iter_mut().rfold(0, |remainder, word| {
        let dividend = u64::from(remainder) << 32 | u64::from(*word);
        *word = (dividend / DIVISOR) as u32;
        (dividend % DIVISOR) as u32
    })
}
