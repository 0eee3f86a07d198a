//! Reads text straight into a [`Module`], with no tree between.
//!
//! The module is read in four sweeps, so that a function can use whatever it holds: an outline that declares the
//! functions, then types and globals, then the functions' heads and the entry points, and last the bodies.
//! Only types and constants nest, and `MAX_BRACKETS` bounds the recursion on them.

mod annotations;
mod constants;
mod instructions;
mod items;
mod operands;
mod recovery;
mod scope;
mod symbols;
mod types;

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;

use super::lexer::{Class, Lexer, Token};
use super::quoting;
use crate::hash::HashMap;
use crate::ir::{Module, Operand, Text};
use crate::limits::check_limit;
use crate::literal::excerpt;
use crate::spirv::Op;
use crate::{Error, ErrorKind, Result};

/// Reads a module from `.ir` text. It is not verified yet: [`Module::verify`] and `compile` do that, and their errors
/// get a line and a column from [`Error::in_text`].
///
/// # Errors
/// The mistakes in the text, up to ten, each with its line and column: see [`Error::all`].
pub fn parse(text: &str) -> Result<Module> {
    check_limit!(text.len(), "bytes", MAX_INPUT_BYTES).map_err(|error| error.at(0).in_text(text))?;
    let mut lexer = Lexer::new(text);
    let mut parser = Parser {
        token: lexer.next(),
        lexer,
        nesting: 0,
        module: Module::new(),
        symbols: symbols::Symbols::new(text),
        faults: recovery::Faults::default(),
        ops: HashMap::default(),
        operands: Vec::new(),
        bare: Vec::new(),
        ahead: Vec::new(),
        words: Vec::new(),
        room: String::new(),
    };
    parser.module.reserve(text.len() / 24, text.len() / 12);
    parser.items().and(parser.faults.finish()).map_err(|error| error.in_text(text))?;
    // What is added to the module later comes from no place in this text.
    parser.module.set_origin(usize::MAX);
    Ok(parser.module)
}

struct Parser<'a> {
    /// The next token. The lexer stands after it.
    token: Token<'a>,
    lexer: Lexer<'a>,
    /// How many brackets are open. Line ends count only outside them.
    nesting: usize,
    module: Module,
    symbols: symbols::Symbols<'a>,
    faults: recovery::Faults<'a>,
    /// The instructions that have been looked up so far.
    ops: HashMap<&'a str, Op>,
    /// The operands of everything that is being read, innermost last.
    operands: Vec<Operand>,
    /// The places in `operands` that wait for a literal to learn its type.
    bare: Vec<(usize, Token<'a>)>,
    /// The places in `operands` that wait for an identifier to be defined.
    ahead: Vec<(usize, Token<'a>)>,
    /// The words of the latest number.
    words: Vec<u32>,
    room: String,
}

impl<'a> Parser<'a> {
    /// Takes the next token.
    #[inline]
    fn advance(&mut self) -> Token<'a> {
        let mut next = self.lexer.next();
        while self.nesting != 0 && next.class == Class::LineEnd {
            next = self.lexer.next();
        }
        core::mem::replace(&mut self.token, next)
    }

    /// The tokens after the next one, without line ends.
    fn upcoming(&self) -> impl Iterator<Item = Token<'a>> + use<'a> {
        let mut lexer = self.lexer;
        core::iter::repeat_with(move || lexer.next())
            .filter(|token| token.class != Class::LineEnd)
            .take_while(|token| token.class != Class::End)
    }

    fn is_followed_by(&self, mark: u8) -> bool {
        self.upcoming().next().is_some_and(|token| token.class == Class::Mark(mark))
    }

    fn go_to(&mut self, offset: usize) {
        self.lexer.position = offset;
        self.advance();
    }

    #[inline]
    fn is_at(&self, mark: u8) -> bool {
        self.token.class == Class::Mark(mark)
    }

    #[inline]
    fn eat(&mut self, mark: u8) -> bool {
        self.is_at(mark).then(|| self.advance()).is_some()
    }

    #[inline]
    fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.unexpected(format_args!("`{}`", char::from(mark)))) }
    }

    #[inline]
    fn take(&mut self, class: Class, needed: &str) -> Result<Token<'a>> {
        if self.token.class == class { Ok(self.advance()) } else { Err(self.unexpected(needed)) }
    }

    fn open(&mut self, bracket: u8) -> Result<()> {
        check_limit!(self.nesting + 1, "nested brackets", MAX_BRACKETS).map_err(|error| error.at(self.token.offset))?;
        self.nesting += 1;
        self.expect(bracket)
    }

    fn close(&mut self, bracket: u8) -> Result<()> {
        self.nesting -= 1;
        self.expect(bracket)
    }

    /// Reads a list with commas, between two brackets.
    fn list(&mut self, [open, close]: &[u8; 2], mut each: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.open(*open)?;
        while !self.is_at(*close) {
            each(self)?;
            if !self.eat(b',') && !self.is_at(*close) {
                return Err(self.unexpected(format_args!("`,` or `{}`", char::from(*close))));
            }
        }
        self.close(*close)
    }

    #[inline]
    fn is_at_statement_end(&self) -> bool {
        matches!(self.token.class, Class::LineEnd | Class::End | Class::Mark(b';' | b'}'))
    }

    #[inline]
    fn end_statement(&self) -> Result<()> {
        if self.is_at_statement_end() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    #[inline]
    fn skip_blank_lines(&mut self) {
        while matches!(self.token.class, Class::LineEnd | Class::Mark(b';')) {
            self.advance();
        }
    }

    /// Interns the text that a word or a string, which is in `token`, stands for.
    #[inline]
    fn text(&mut self, spelling: &str, token: Token) -> Result<Text> {
        let text = quoting::read(spelling, &mut self.room).map_err(|error| error.at(token.offset))?;
        Ok(self.module.intern_text(text))
    }

    /// Fails, at `token`, if the module has refused what was just added.
    #[inline]
    fn check(&self, token: Token) -> Result<()> {
        self.module.mistake().map_err(|error| error.at(token.offset))
    }

    #[cold]
    fn unexpected(&self, needed: impl Display) -> Error {
        misfit(ErrorKind::Syntax, self.token, needed)
    }
}

/// "found `token`, needed …", at that token.
#[cold]
fn misfit(kind: ErrorKind, token: Token, needed: impl Display) -> Error {
    let error = match token.class {
        Class::End => Error::mismatch(kind, "the end of the text", needed),
        Class::LineEnd => Error::mismatch(kind, "the end of the line", needed),
        _ => Error::mismatch(kind, excerpt(token.text), needed),
    };
    error.at(token.offset)
}
