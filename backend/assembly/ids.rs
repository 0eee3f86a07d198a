//! Gives each `%name` of a text its id: the lowest free one, in order of first mention.

use alloc::vec::Vec;

use super::lexer::{Lexer, Token, repeated};
use super::name_table::NameTable;
use crate::binary::{Id, IdMap};
use crate::literal::{self, Dialect, excerpt};
use crate::{Error, ErrorKind, Result};

pub(super) struct Ids<'a> {
    text: &'a [u8],
    /// The ids of names that are decimal numbers, which most are. Those not met yet have 0.
    numbered: IdMap<u32>,
    named: NameTable<'a, Id>,
    preserves_numbers: bool,
    /// The preserved numbers that `last` has not passed yet, highest first.
    reserved: Vec<u32>,
    last: u32,
    highest_preserved: u32,
}

impl<'a> Ids<'a> {
    /// With `preserves_numbers`, a name that is a number is that id.
    pub fn new(text: &'a str, preserves_numbers: bool) -> Self {
        let mut reserved = Vec::new();
        let mut lexer = Lexer::new(text);
        while preserves_numbers && !lexer.peek().text.is_empty() {
            reserved.extend(lexer.take().text.strip_prefix('%').and_then(preserved_number));
        }
        reserved.sort_unstable_by(|first, second| second.cmp(first));
        let highest_preserved = reserved.first().copied().unwrap_or(0);
        let (numbered, named) = (IdMap::growing(text.len()), NameTable::new(text));
        Self { text: text.as_bytes(), numbered, named, preserves_numbers, reserved, last: 0, highest_preserved }
    }

    pub fn bound(&self) -> u32 {
        self.last.max(self.highest_preserved).saturating_add(1)
    }

    /// The id of a token such as `%main`.
    #[inline(always)]
    pub fn get(&mut self, token: Token<'a>) -> Result<Id> {
        let Some(number) = plain_number(token, self.text) else {
            return self.named.get(token).map_or_else(|| self.add_name(token), Ok);
        };
        if self.preserves_numbers {
            return Ok(Id(number));
        }
        let id = self.numbered.entry(Id(number));
        if *id == 0 {
            self.last += 1;
            *id = self.last;
        }
        Ok(Id(*id))
    }

    #[inline(never)]
    fn add_name(&mut self, token: Token<'a>) -> Result<Id> {
        let is_sound = |name: &&str| !name.is_empty() && name.chars().all(|part| part.is_alphanumeric() || part == '_');
        let Some(name) = token.text.strip_prefix('%').filter(is_sound) else {
            return Err(Error::mismatch(
                ErrorKind::Syntax,
                excerpt(token.text),
                "an id: `%`, then letters, digits or `_`",
            ));
        };
        let id = match preserved_number(name).filter(|_| self.preserves_numbers) {
            Some(u32::MAX) => {
                return Err(Error::mismatch(ErrorKind::Limit, excerpt(token.text), "an id below a 32-bit bound"));
            }
            Some(number) => number,
            None => {
                self.last += 1;
                while let Some(passed) = self.reserved.pop_if(|number| *number <= self.last) {
                    self.last += u32::from(passed == self.last);
                }
                self.last
            }
        };
        self.named.insert(token, Id(id));
        Ok(Id(id))
    }
}

fn preserved_number(name: &str) -> Option<u32> {
    literal::parse_word(name, Dialect::Assembly)
}

/// The number in a token that is `%` and up to eight digits, spelt in the one usual way. They are read all at once.
#[inline(always)]
fn plain_number(token: Token, text: &[u8]) -> Option<u32> {
    let [b'%', digits @ ..] = token.text.as_bytes() else { return None };
    if !matches!(digits, [b'1'..=b'9', ..]) || digits.len() > 8 {
        return None;
    }
    let bytes = match text[token.offset + 1..].first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => digits.iter().rfold(0, |later, &byte| later << 8 | u64::from(byte)),
    };
    // The shift drops what follows the token, and brings in leading zeros.
    let values = (bytes ^ repeated(b'0')) << (8 * (8 - digits.len()));
    if (values | values.wrapping_add(repeated(6))) & repeated(0xF0) != 0 {
        return None;
    }
    let pairs = (values * 10 + (values >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some(fours as u32 * 10_000 + (fours >> 32) as u32)
}
