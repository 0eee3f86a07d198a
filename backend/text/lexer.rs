//! Cuts text into tokens. It never fails: what it cannot read is a [`Class::Stray`], which no rule accepts.

use alloc::vec::Vec;

use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// A keyword, or the name of an instruction, a type or an enumerant.
    Word,
    /// Whatever starts with a digit or a sign, so also `2D` and `-inf`.
    Number,
    /// With its quotes.
    String,
    /// An identifier, by its first character: `%`, `$`, `^` or `@`.
    Identifier(u8),
    Mark(u8),
    Arrow,
    LineEnd,
    End,
    /// A string that its line does not close.
    OpenString,
    Stray,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    pub position: usize,
}

/// Whether it may stand in a word, or in an identifier with no quotes.
#[inline]
pub(super) fn is_plain(byte: u8) -> bool {
    const PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
            byte += 1;
        }
        table
    };
    PLAIN[usize::from(byte)]
}

/// A table of whether each byte is one of `members`.
const fn set_of(mut members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [member, rest @ ..] = members {
        (table[*member as usize], members) = (true, rest);
    }
    table
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: text.len() - text.trim_prefix('\u{feff}').len() }
    }

    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.byte() == Some(byte);
        self.position += usize::from(is_there);
        is_there
    }

    #[inline]
    fn skip_while(&mut self, goes_on: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.position..];
        self.position += rest.iter().position(|&byte| !goes_on(byte)).unwrap_or(rest.len());
    }

    #[inline]
    pub fn next(&mut self) -> Token<'a> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
        if self.byte().is_some_and(|byte| !byte.is_ascii()) {
            self.skip_wide_blanks();
        }
        let offset = self.position;
        let Some(first) = self.byte() else { return Token { class: Class::End, text: "", offset } };
        self.position += 1;
        let class = match first {
            b'%' | b'$' | b'^' | b'@' => self.identifier(first),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                self.skip_while(is_plain);
                Class::Word
            }
            b'\n' | b'\r' => Class::LineEnd,
            b'-' if self.eat(b'>') => Class::Arrow,
            b'0'..=b'9' | b'-' | b'+' => self.number(),
            b'"' => self.string(),
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b',' | b':' | b';' | b'=' | b'|' => {
                Class::Mark(first)
            }
            b'/' if self.eat(b'/') => {
                self.skip_while(|byte| !is_line_end(byte));
                Class::LineEnd
            }
            _ => {
                self.position = self.text.ceil_char_boundary(self.position);
                Class::Stray
            }
        };
        Token { class, text: &self.text[offset..self.position], offset }
    }

    /// Text that was copied from a page has spaces that do not break.
    #[cold]
    fn skip_wide_blanks(&mut self) {
        let rest = &self.text[self.position..];
        self.position += rest.len() - rest.trim_start_matches([' ', '\t', '\u{a0}']).len();
    }

    #[inline]
    fn identifier(&mut self, sigil: u8) -> Class {
        let start = self.position;
        if self.eat(b'"') {
            if self.string() == Class::OpenString {
                return Class::OpenString;
            }
        } else {
            self.skip_while(is_plain);
            if self.byte().is_some_and(|byte| !byte.is_ascii()) {
                let rest = &self.text[self.position..];
                let is_letter = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.');
                self.position += rest.len() - rest.trim_start_matches(is_letter).len();
            }
        }
        if self.position == start {
            return Class::Stray;
        }
        if self.eat(b'#') {
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        Class::Identifier(sigil)
    }

    fn number(&mut self) -> Class {
        loop {
            self.skip_while(is_plain);
            let is_exponent = matches!(self.text.as_bytes()[self.position - 1], b'e' | b'E' | b'p' | b'P');
            if !(is_exponent && (self.eat(b'-') || self.eat(b'+'))) {
                return Class::Number;
            }
        }
    }

    /// Goes past the rest of a string, from after its first quote.
    fn string(&mut self) -> Class {
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\') && !is_line_end(byte));
            if !self.eat(b'\\') {
                return if self.eat(b'"') { Class::String } else { Class::OpenString };
            }
            _ = self.eat(b'"') || self.eat(b'\\');
        }
    }

    /// What is left of the line up to an `=`, unless that has a value or a string in it.
    #[inline]
    pub fn plain_text_before_equals(&self) -> Option<&'a str> {
        const ENDS: [bool; 256] = set_of(b"=%\"\n\r");
        const LONGEST: usize = 200;
        let rest = &self.text[self.position..];
        let length = rest.bytes().take(LONGEST).position(|byte| ENDS[usize::from(byte)])?;
        (rest.as_bytes()[length] == b'=').then(|| &rest[..length])
    }

    /// Goes past the rest of a module-level statement, far faster than by tokens, and checks that its brackets pair up.
    pub fn skip_statement(&mut self) -> Result<()> {
        const PAIRS: [(u8, u8); 3] = [(b'(', b')'), (b'[', b']'), (b'{', b'}')];
        const MATTERS_INSIDE: [bool; 256] = set_of(b"()[]{}\"/");
        let unpaired = |offset: usize, found: u8, needed: u8, side: &str| {
            let (found, needed) = (char::from(found), char::from(needed));
            Error::mismatch(ErrorKind::Syntax, format_args!("`{found}`"), format_args!("a `{needed}` {side} it"))
                .at(offset)
        };
        let mut open: Vec<(usize, (u8, u8))> = Vec::new();
        let mut goes_on = false;
        while let Some(byte) = self.byte() {
            let offset = self.position;
            self.position += 1;
            match byte {
                b' ' | b'\t' => continue,
                b'/' if self.eat(b'/') => {
                    self.skip_while(|byte| !is_line_end(byte));
                    continue;
                }
                b'\n' | b'\r' if goes_on => continue,
                b'\n' | b'\r' | b';' if open.is_empty() => return Ok(()),
                b'"' if self.string() == Class::OpenString => {
                    return Err(unpaired(offset, byte, byte, "on the line of"));
                }
                b'(' | b'[' | b'{' => open.extend(PAIRS.iter().find(|pair| pair.0 == byte).map(|&pair| (offset, pair))),
                b')' | b']' | b'}' => {
                    let pair = PAIRS.into_iter().find(|pair| pair.1 == byte).unwrap_or_default();
                    match open.pop() {
                        Some((_, last)) if last == pair => {}
                        Some((start, last)) if open.iter().any(|outer| outer.1 == pair) => {
                            return Err(unpaired(start, last.0, last.1, "after"));
                        }
                        _ => return Err(unpaired(offset, byte, pair.0, "before")),
                    }
                }
                _ if open.is_empty() => self.skip_while(|byte| is_plain(byte) || !byte.is_ascii()),
                _ => self.skip_while(|byte| !MATTERS_INSIDE[usize::from(byte)]),
            }
            goes_on = byte == b',';
        }
        open.pop().map_or(Ok(()), |(start, pair)| Err(unpaired(start, pair.0, pair.1, "after")))
    }
}
