//! A table keyed by tokens of one text. Most are short, and those are hashed and compared as one integer.

use super::lexer::Token;
use crate::hash::HashMap;

pub(super) struct NameTable<'a, T> {
    text: &'a [u8],
    short: HashMap<u128, T>,
    long: HashMap<&'a str, T>,
}

impl<'a, T: Copy> NameTable<'a, T> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), short: HashMap::default(), long: HashMap::default() }
    }

    #[inline(always)]
    pub fn get(&self, token: Token) -> Option<T> {
        match self.short_key(token) {
            Some(key) => self.short.get(&key).copied(),
            None => self.long.get(token.text).copied(),
        }
    }

    pub fn insert(&mut self, token: Token<'a>, value: T) {
        match self.short_key(token) {
            Some(key) => self.short.insert(key, value),
            None => self.long.insert(token.text, value),
        };
    }

    /// The token's bytes and then a set bit, if they fit.
    #[inline(always)]
    fn short_key(&self, token: Token) -> Option<u128> {
        let end_bit = 1_u128.checked_shl(u32::try_from(token.text.len() * 8).ok()?)?;
        let bytes = match self.text[token.offset..].first_chunk() {
            Some(&bytes) => u128::from_le_bytes(bytes),
            None => token.text.bytes().rfold(0, |later, byte| later << 8 | u128::from(byte)),
        };
        Some(bytes & (end_bit - 1) | end_bit)
    }
}
