//! Splits assembly into words. Line ends mean nothing, and a comment runs from `;` to the end of its line.
//!
//! The usual word is scanned eight bytes at a time, since a branch for each byte would be most of the assembler's time.

use core::num::NonZero;

/// A word, a quoted string, or one of `(`, `,` and `)`. It is empty only at the end of the text.
#[derive(Clone, Copy, Default)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub offset: usize,
}

/// A walk through the tokens, which can see the next one. The `=` after a result is no token of its own.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    next: Token<'a>,
    next_is_result: bool,
    /// Where the token after `next` starts.
    position: usize,
}

pub(super) const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The lowest set bit is in the first byte that is below `limit`.
const fn below(bytes: u64, limit: u8) -> u64 {
    bytes.wrapping_sub(repeated(limit)) & !bytes & repeated(0x80)
}

/// Enough for the usual word, the blanks after it and the first byte of the next.
type Window = [u8; 64];

/// The first index from `start` on whose byte `marks` sets a bit in, looking at no more than 24.
#[inline(always)]
fn scan(window: &Window, start: usize, marks: impl Fn(u64) -> u64) -> Option<usize> {
    [start, start + 8, start + 16].into_iter().find_map(|index| {
        let marked = NonZero::new(marks(u64::from_le_bytes(*window[index..].first_chunk()?)))?;
        Some(index + marked.trailing_zeros() as usize / 8)
    })
}

/// Where the word at the start of `window` ends, where the next starts and whether `=` is between them, if all that
/// is as `spirv-dis` prints it.
#[inline(always)]
fn usual_word(window: &Window) -> Option<(usize, usize, bool)> {
    // Quotes, and everything but `;` that ends a word, come before `-` in ASCII.
    if window[0] < b'-' && window[0] != b'%' {
        return None;
    }
    let end = scan(window, 1, |bytes| below(bytes, b'-') | below(bytes ^ repeated(b';'), 1))?;
    let (next, is_result) = match window[end..] {
        [b' ', b'=', b' ', ..] if window[0] == b'%' => (end + " = ".len(), true),
        [b' ', ..] => (end + 1, false),
        [b'\n', ..] => (scan(window, end + 1, |bytes| bytes ^ repeated(b' '))?, false),
        _ => return None,
    };
    (window[next] > b' ' && !matches!(window[next], b';' | b'=')).then_some((end, next, is_result))
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lexer = Self { text, next: Token::default(), next_is_result: false, position: 0 };
        lexer.position = lexer.skip_blanks(text.len() - text.trim_start_matches('\u{feff}').len());
        lexer.take();
        lexer
    }

    #[inline]
    pub fn peek(&self) -> Token<'a> {
        self.next
    }

    #[inline(always)]
    pub fn take(&mut self) -> Token<'a> {
        let offset = self.position;
        let rest = &self.text[offset..];
        let (length, distance, is_result) =
            rest.as_bytes().first_chunk().and_then(usual_word).unwrap_or_else(|| self.any_token());
        (self.position, self.next_is_result) = (offset + distance, is_result);
        core::mem::replace(&mut self.next, Token { text: &rest[..length], offset })
    }

    /// Whether the next token is an id with `=` after it.
    #[inline]
    pub fn is_at_result(&self) -> bool {
        self.next_is_result
    }

    /// Whether the next token is no operand: it is a result or `Op…`, or the text has ended.
    #[inline]
    pub fn is_between_instructions(&self) -> bool {
        self.next_is_result || matches!(self.next.text.as_bytes(), [] | [b'O', b'p', b'A'..=b'Z', ..])
    }

    #[inline]
    fn byte(&self, position: usize) -> Option<u8> {
        self.text.as_bytes().get(position).copied()
    }

    /// As [`usual_word`], for any text.
    #[inline(never)]
    fn any_token(&self) -> (usize, usize, bool) {
        let start = self.position;
        let end = self.token_end(start);
        let next = self.skip_blanks(end);
        let is_result =
            (self.byte(start), self.byte(next)) == (Some(b'%'), Some(b'=')) && self.token_end(next) == next + 1;
        (end - start, if is_result { self.skip_blanks(next + 1) } else { next } - start, is_result)
    }

    fn skip_blanks(&self, mut position: usize) -> usize {
        loop {
            position = match self.byte(position) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => position + 1,
                Some(b';') => {
                    self.text[position..].find(['\n', '\r']).map_or(self.text.len(), |length| position + length)
                }
                _ => return position,
            };
        }
    }

    fn token_end(&self, mut position: usize) -> usize {
        if matches!(self.byte(position), Some(b'(' | b',' | b')')) {
            return position + 1;
        }
        let mut is_quoted = false;
        while let Some(byte) = self.byte(position) {
            match byte {
                b'\\' if is_quoted => position += 1,
                b'"' => is_quoted = !is_quoted,
                b' ' | b'\t' | b'\r' | b'\n' | b';' | b'(' | b',' | b')' if !is_quoted => return position,
                _ => {}
            }
            position += 1;
        }
        self.text.len()
    }
}
