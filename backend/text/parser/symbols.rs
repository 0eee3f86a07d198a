//! Identifiers: what each stands for, the debug name that it gives, and uses that come before the definition.

use alloc::vec::Vec;

use super::scope::Known;
use super::{Parser, misfit};
use crate::hash::HashMap;
use crate::ir::{Annotations, Operand, Type, Value};
use crate::literal::unknown_name;
use crate::spirv::Op;
use crate::text::lexer::{Class, Token};
use crate::text::quoting::name_in;
use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub(super) struct Symbols<'a> {
    pub known: Known<'a>,
    /// The result types that have been read in functions, by spelling.
    pub result_types: HashMap<&'a str, Type>,
    /// Those that the current function defines.
    own: Vec<&'a str>,
    /// An instruction, the position of an operand, and the identifier that is to fill it.
    patches: Vec<(Value, usize, Token<'a>)>,
    /// The structs that have been pointed to or declared, and not yet defined, each with its first mention.
    pub open_structs: HashMap<Type, Token<'a>>,
}

impl Symbols<'_> {
    pub fn new(text: &str) -> Self {
        Self { known: Known::new(text), ..Self::default() }
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn define(&mut self, identifier: Token<'a>, meaning: impl Into<Operand>) -> Result<()> {
        self.symbols.own.push(identifier.text);
        match self.symbols.known.insert(identifier.text, meaning.into()) {
            None => Ok(()),
            Some(_) => Err(misfit(ErrorKind::Definition, identifier, "an identifier that is not defined already")),
        }
    }

    /// Starts the annotations of what `identifier` defines with its debug name, if it gives one.
    #[inline]
    pub(super) fn debug_name(&mut self, identifier: Token) -> Result<Annotations> {
        let mut annotations = Annotations::NONE;
        if let Some(name) = name_in(identifier.text) {
            let name = self.text(name, identifier)?;
            annotations.add(&mut self.module, Op::Name, name);
        }
        Ok(annotations)
    }

    /// Hands the identifiers that wait in the operands from `start` on to `user`, to be filled in when the scope ends.
    #[inline]
    pub(super) fn defer(&mut self, user: Value, start: usize) {
        while let Some((position, identifier)) = self.ahead.pop_if(|(position, _)| *position >= start) {
            self.symbols.patches.push((user, position - start, identifier));
        }
    }

    /// Fails if an identifier waits in the operands from `start` on.
    #[inline]
    pub(super) fn refuse_ahead(&self, start: usize) -> Result<()> {
        let first = self.ahead.iter().rev().take_while(|(position, _)| *position >= start).last();
        first.map_or(Ok(()), |&(_, identifier)| Err(self.too_early(identifier, "its definition above this use")))
    }

    /// Fills in the uses that came before their definitions. With `forget`, the scope's identifiers then go.
    pub(super) fn end_scope(&mut self, forget: bool) {
        let Symbols { known, patches, open_structs, .. } = &mut self.symbols;
        let mut missing: Vec<Token> = open_structs.drain().map(|(_, mention)| mention).collect();
        for (user, position, identifier) in patches.drain(..) {
            match known.get(identifier.text) {
                Some(meaning) => self.module.operands_mut(user)[position] = meaning,
                None => missing.push(identifier),
            }
        }
        missing.sort_unstable_by_key(|identifier| identifier.offset);
        for identifier in missing {
            if self.faults.lose(identifier.text) && !self.faults.is_full() {
                self.symbols.known.remove(identifier.text);
                self.faults.report(self.undefined(identifier));
            }
        }
        let Symbols { known, own, .. } = &mut self.symbols;
        own.drain(..).filter(|_| forget).for_each(|spelling| known.remove(spelling));
    }

    /// The error for an identifier that is not known yet, where that will not do. It may be misspelt, or defined below.
    #[cold]
    pub(super) fn too_early(&self, identifier: Token, needed: &str) -> Error {
        let tokens = || core::iter::once(self.token).chain(self.upcoming());
        let defines = |(name, next): (Token, Token)| {
            name.text == identifier.text && matches!(next.class, Class::Mark(b'=' | b':'))
        };
        match tokens().zip(tokens().skip(1)).any(defines) {
            true => misfit(ErrorKind::Definition, identifier, needed),
            false => self.undefined(identifier),
        }
    }

    #[cold]
    pub(super) fn undefined(&self, identifier: Token) -> Error {
        let needed = match identifier.class {
            Class::Identifier(b'$') => "a type that is defined",
            Class::Identifier(b'^') => "a block of this function",
            Class::Identifier(b'@') => "a function that is defined",
            _ => "a value that is defined",
        };
        // In order, so that a tie goes the same way everywhere. One letter is no misspelling of another.
        let is_alike = |known: &&str| known[..1] == identifier.text[..1] && identifier.text.len() > 2;
        let mut known: Vec<&str> = self.symbols.known.names().filter(is_alike).collect();
        known.sort_unstable();
        unknown_name(ErrorKind::Definition, identifier.text, needed, known).at(identifier.offset)
    }
}
