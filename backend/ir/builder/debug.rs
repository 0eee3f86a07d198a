//! Source files for debuggers, and the formats of `printf`.

use crate::ir::{Module, Type, Value};
use crate::spirv::{Op, SourceLanguage};
use crate::{Error, ErrorKind, Result};

impl Module {
    /// Records a source file, perhaps with its text, of any length. The value names it in
    /// [`line`](super::Builder::line) and [`debug_function`](super::Builder::debug_function).
    pub fn source_file(&mut self, path: &str, text: Option<&str>) -> Value {
        let file = self.global(Op::String, Type::VOID, path);
        self.global(Op::Source, Type::VOID, (SourceLanguage::Unknown, 0, file, text));
        file
    }
}

/// A part of the format of [`printf`](super::Builder::printf).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrintfPiece<'a> {
    /// Text to print as it is. `%%` in a format is the text `%`.
    Text(&'a str),
    /// How to print the next argument, or each lane of it.
    Conversion {
        /// Whether it has the flag `0`, the only one that Vulkan takes.
        pads_with_zeros: bool,
        /// The fewest characters.
        width: Option<u32>,
        /// The digits after the point, or the fewest of an integer.
        precision: Option<u32>,
        /// One of `diuoxX` for an integer or a bool, and of `fFeEgG` for a float.
        letter: char,
    },
}

/// The parts of a format of [`printf`](super::Builder::printf). They end at the first error.
pub fn printf_pieces(mut format: &str) -> impl Iterator<Item = Result<PrintfPiece<'_>>> {
    core::iter::from_fn(move || {
        let whole = core::mem::take(&mut format);
        let (piece, rest) = match whole.find('%') {
            None if whole.is_empty() => return None,
            None => (PrintfPiece::Text(whole), ""),
            Some(0) if whole.starts_with("%%") => (PrintfPiece::Text("%"), &whole[2..]),
            Some(0) => {
                let Some(parsed) = conversion(&whole[1..]) else {
                    let found = format_args!("{:?} in the format", whole.split_whitespace().next().unwrap_or(whole));
                    let needed =
                        "`%%`, or a width, a precision and one of `diuoxXfFeEgG`, with no length and no flag but `0`";
                    return Some(Err(Error::mismatch(ErrorKind::Syntax, found, needed)));
                };
                parsed
            }
            Some(end) => (PrintfPiece::Text(&whole[..end]), &whole[end..]),
        };
        format = rest;
        Some(Ok(piece))
    })
}

/// Reads what follows a `%`, and gives the rest of the format too.
fn conversion(text: &str) -> Option<(PrintfPiece<'_>, &str)> {
    let split = |text, set: &str| str::split_at(text, text.find(|letter| !set.contains(letter)).unwrap_or(text.len()));
    let number =
        |digits: &str| if digits.is_empty() { Some(None) } else { digits.parse::<u16>().ok().map(|n| Some(n.into())) };
    let (zeros, rest) = split(text, "0");
    let (width, mut rest) = split(rest, "0123456789");
    let mut precision = None;
    if let Some(after_point) = rest.strip_prefix('.') {
        let (digits, after) = split(after_point, "0123456789");
        (precision, rest) = (number(digits)?.or(Some(0)), after);
    }
    let letter = rest.chars().next().filter(|&letter| "diuoxXfFeEgG".contains(letter))?;
    Some((
        PrintfPiece::Conversion { pads_with_zeros: !zeros.is_empty(), width: number(width)?, precision, letter },
        &rest[1..],
    ))
}
