//! Splits source into words, numbers and symbols.

use spirvgen::{Error, ErrorKind, Result};

const PAIRS: [&str; 8] = ["==", "!=", "<=", ">=", "&&", "||", "<<", ">>"];

pub struct Tokens<'s> {
    /// Each token with its offset, and last an empty one.
    all: Vec<(&'s str, usize)>,
    position: usize,
}

impl<'s> Tokens<'s> {
    pub fn new(source: &'s str) -> Self {
        let (mut all, mut rest) = (Vec::new(), source.trim_start_matches('\u{feff}').trim_start());
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
            let symbol = if PAIRS.iter().any(|pair| rest.starts_with(pair)) { 2 } else { first.len_utf8() };
            let mut length = word.max(symbol);
            if rest.starts_with("//") {
                length = rest.find('\n').unwrap_or(rest.len());
            } else {
                all.push((&rest[..length], source.len() - rest.len()));
            }
            rest = rest[length..].trim_start();
        }
        all.push(("", source.len()));
        Self { all, position: 0 }
    }

    pub fn peek(&self, ahead: usize) -> &'s str {
        self.all.get(self.position + ahead).map_or("", |token| token.0)
    }

    pub fn offset(&self) -> usize {
        self.all[self.position].1
    }

    /// What `read` makes of the next token, which is then taken.
    pub fn take<T>(&mut self, needed: &str, read: impl FnOnce(&'s str) -> Option<T>) -> Result<T> {
        let misfit = || Error::mismatch(ErrorKind::Syntax, format!("`{}`", self.peek(0)), needed).at(self.offset());
        let found = Some(self.peek(0)).filter(|token| !token.is_empty()).and_then(read).ok_or_else(misfit)?;
        self.position += 1;
        Ok(found)
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        let is_next = self.peek(0) == wanted;
        self.position += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, wanted: &str) -> Result<()> {
        self.take(&format!("`{wanted}`"), |token| (token == wanted).then_some(()))
    }

    pub fn name(&mut self) -> Result<&'s str> {
        self.take("a name", |token| token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_').then_some(token))
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.take("a number", |token| token.parse().ok())
    }

    /// Items with commas between them, up to `end`.
    pub fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
