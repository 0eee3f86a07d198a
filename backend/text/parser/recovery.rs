//! Goes on after a statement that is at fault, so that one run finds several mistakes.
//!
//! What such a statement would have defined is lost. A statement that uses a lost identifier is skipped in silence and
//! is lost in turn, so that one mistake gives one error.

use alloc::vec::Vec;

use super::Parser;
use crate::hash::HashMap;
use crate::text::lexer::Class;
use crate::{Error, Result};

const MOST_ERRORS: usize = 10;

#[derive(Default)]
pub(super) struct Faults<'a> {
    errors: Vec<Error>,
    /// Each lost identifier, and the function that it belongs to, counted from 1.
    lost: HashMap<&'a str, usize>,
    /// The function being read, or 0 outside them.
    pub scope: usize,
}

impl<'a> Faults<'a> {
    /// Whether the identifier was not lost already.
    pub fn lose(&mut self, identifier: &'a str) -> bool {
        !self.is_lost(identifier) && self.lost.insert(identifier, self.scope) != Some(self.scope)
    }

    fn is_lost(&self, identifier: &str) -> bool {
        self.lost.get(identifier).is_some_and(|&scope| scope == 0 || scope == self.scope)
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() >= MOST_ERRORS
    }

    pub fn report(&mut self, error: Error) {
        self.errors.push(error);
    }

    /// All the errors, in the order of the text.
    pub fn finish(mut self) -> Result<()> {
        self.errors.sort_by_key(|error| error.place().offset);
        self.errors.into_iter().take(MOST_ERRORS).reduce(Error::and).map_or(Ok(()), Err)
    }
}

impl<'a> Parser<'a> {
    /// Has `read` take the statement that is next, which is skipped if that fails.
    #[inline]
    pub(super) fn statement(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) {
        let start = self.token.offset;
        if self.faults.errors.is_empty() || !self.faults.is_full() && !self.scan(start).uses_lost {
            match read(self) {
                Ok(()) => return,
                Err(error) => self.faults.report(error),
            }
        }
        self.skip(start);
    }

    #[cold]
    fn skip(&mut self, start: usize) {
        let Scan { defined, end, .. } = self.scan(start);
        defined.into_iter().for_each(|identifier| _ = self.faults.lose(identifier));
        self.nesting = 0;
        self.operands.clear();
        self.bare.clear();
        self.ahead.clear();
        self.module.forget_mistake();
        self.go_to(end);
    }

    /// Looks through the statement at `start`, whose brackets are known to pair up.
    #[cold]
    fn scan(&self, start: usize) -> Scan<'a> {
        let mut lexer = self.lexer;
        lexer.position = start;
        let (mut scan, mut depth, mut goes_on) = (Scan::default(), 0usize, true);
        let is_function = ["fn", "kernel", "test"].contains(&{ lexer }.next().text);
        let mut head_uses_lost = None;
        for position in 0.. {
            let token = lexer.next();
            scan.end = token.offset;
            match token.class {
                Class::LineEnd if goes_on => continue,
                Class::LineEnd | Class::Mark(b';' | b'}') if depth == 0 && position != 0 => break,
                Class::End => break,
                Class::Mark(b'{') if is_function && depth == 0 => (head_uses_lost, depth) = (Some(scan.uses_lost), 1),
                Class::Mark(b'(' | b'[' | b'{') => depth += 1,
                Class::Mark(b')' | b']' | b'}') => depth = depth.saturating_sub(1),
                // A result or a label, or what follows a keyword such as `type`.
                Class::Identifier(b'%' | b'^') if position == 0 => scan.defined = Some(token.text),
                Class::Identifier(b'$' | b'@') if position == 1 && self.faults.scope == 0 => {
                    scan.defined = Some(token.text)
                }
                Class::Identifier(_) => scan.uses_lost |= self.faults.is_lost(token.text),
                _ => {}
            }
            goes_on = token.class == Class::Mark(b',');
        }
        // The statements of a body are looked at one by one.
        Scan { uses_lost: head_uses_lost.unwrap_or(scan.uses_lost), ..scan }
    }
}

#[derive(Default)]
struct Scan<'a> {
    defined: Option<&'a str>,
    uses_lost: bool,
    end: usize,
}
