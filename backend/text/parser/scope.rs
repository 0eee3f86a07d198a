//! The table of identifiers.

use alloc::vec::Vec;

use crate::hash::HashMap;
use crate::ir::Operand;

/// What each identifier stands for, by its spelling with the sigil. Most in printed text are `%7` or `^7`, and those
/// are found by index.
#[derive(Default)]
pub(super) struct Known<'a> {
    numbered: Vec<Option<Operand>>,
    named: HashMap<&'a str, Operand>,
    /// No index reaches this, so that memory follows the text's length.
    limit: usize,
}

impl<'a> Known<'a> {
    pub fn new(text: &str) -> Self {
        Self { limit: text.len() / 4, ..Self::default() }
    }

    #[inline(always)]
    fn index(&self, spelling: &str) -> Option<usize> {
        let (sigil @ (b'%' | b'^'), digits @ ([b'0'] | [b'1'..=b'9', ..])) = spelling.as_bytes().split_first()? else {
            return None;
        };
        let digit = |high: usize, byte: &u8| byte.is_ascii_digit().then(|| high * 10 + usize::from(byte - b'0'));
        let number = (digits.len() < 9).then(|| digits.iter().try_fold(0, digit))??;
        Some(2 * number + usize::from(*sigil == b'^')).filter(|&index| index < self.limit)
    }

    #[inline(always)]
    pub fn get(&self, spelling: &str) -> Option<Operand> {
        match self.index(spelling) {
            Some(index) => *self.numbered.get(index)?,
            None => self.named.get(spelling).copied(),
        }
    }

    /// Gives what it stood for before.
    #[inline]
    pub fn insert(&mut self, spelling: &'a str, meaning: Operand) -> Option<Operand> {
        let Some(index) = self.index(spelling) else { return self.named.insert(spelling, meaning) };
        if index >= self.numbered.len() {
            self.numbered.resize(self.limit.min(2 * index + 64), None);
        }
        self.numbered[index].replace(meaning)
    }

    #[inline]
    pub fn remove(&mut self, spelling: &str) {
        match self.index(spelling) {
            Some(index) => self.numbered.get_mut(index).and_then(Option::take),
            None => self.named.remove(spelling),
        };
    }

    /// The identifiers that are no plain numbers, in no order.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.named.keys().copied()
    }
}
