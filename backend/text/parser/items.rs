//! What stands at the top of a file: the version, functions with their blocks, and entry points.

use alloc::vec::Vec;
use core::ops::Range;

use super::annotations::Owner;
use super::{Parser, misfit};
use crate::ir::{Annotations, Block, Function, Item, Operand, Type, Value};
use crate::spirv::{ExecutionModel, Kind};
use crate::text::VERSION;
use crate::text::lexer::{Class, Token};
use crate::text::quoting::name_in;
use crate::{Error, ErrorKind, Result};

/// The words that start a statement other than an instruction.
pub(super) const KEYWORDS: [&str; 5] = ["fn", "kernel", "test", "entry", "type"];

/// A function's body, which is still to be read.
struct Body {
    function: Function,
    offset: usize,
    /// Where its parameters are among those of all functions.
    parameters: Range<usize>,
}

impl<'a> Parser<'a> {
    pub(super) fn items(&mut self) -> Result<()> {
        self.version()?;
        let (globals, heads) = self.outline()?;
        for offset in globals {
            self.go_to(offset);
            self.statement(|parser| {
                if parser.token.text == "type" { parser.type_definition() } else { parser.instruction(None) }?;
                parser.end_statement()
            });
        }
        self.end_scope(false);

        let (mut bodies, mut parameters) = (Vec::new(), Vec::new());
        for (offset, function) in heads {
            self.go_to(offset);
            self.module.set_origin(offset);
            let first = parameters.len();
            self.statement(|parser| {
                match function {
                    Some(function) => parser.head(function, &mut parameters)?,
                    None => parser.entry_point()?,
                }
                match function.filter(|_| parser.is_at(b'{')) {
                    Some(function) => {
                        bodies.push(Body { function, offset: parser.token.offset, parameters: first..parameters.len() })
                    }
                    None if parser.is_at_statement_end() => {}
                    None => return Err(parser.unexpected("`{` or the end of the line")),
                }
                Ok(())
            });
        }
        self.end_scope(false);
        for body in bodies {
            self.faults.scope += 1;
            self.body(&body, &parameters[body.parameters.clone()]);
        }
        Ok(())
    }

    fn version(&mut self) -> Result<()> {
        self.skip_blank_lines();
        if self.token.text != "version" {
            return Ok(());
        }
        self.advance();
        let offset = self.token.offset;
        match self.word()? {
            1..=VERSION => self.end_statement(),
            other => {
                let found = format_args!("version {other} of the text format");
                let needed = format_args!("version {VERSION}, the latest that this release of spirvgen reads");
                Err(Error::mismatch(ErrorKind::Unsupported, found, needed).at(offset))
            }
        }
    }

    /// Declares the functions. Gives the offsets of the types and globals, and those of the functions and entry points.
    #[allow(clippy::type_complexity)]
    fn outline(&mut self) -> Result<(Vec<usize>, Vec<(usize, Option<Function>)>)> {
        let (mut globals, mut heads) = (Vec::new(), Vec::new());
        loop {
            self.skip_blank_lines();
            let Token { class, text, offset } = self.token;
            match text {
                _ if class == Class::End => return Ok((globals, heads)),
                "fn" | "kernel" | "test" => {
                    self.advance();
                    let identifier = self.take(Class::Identifier(b'@'), "a name such as `@main`")?;
                    self.module.set_origin(offset);
                    let function = self.module.declare_function("", &[], Type::VOID);
                    self.define(identifier, function)?;
                    heads.push((offset, Some(function)));
                }
                "entry" => heads.push((offset, None)),
                _ => globals.push(offset),
            }
            self.lexer.position = offset;
            self.lexer.skip_statement()?;
            self.advance();
        }
    }

    /// Reads a function up to its body.
    fn head(&mut self, function: Function, parameters: &mut Vec<(Token<'a>, Value)>) -> Result<()> {
        let (keyword, identifier) = (self.advance().text, self.advance());
        let mut annotations = if keyword == "fn" { self.debug_name(identifier)? } else { Annotations::NONE };
        if self.is_at(b'(') {
            self.list(b"()", |parser| parser.parameter(function).map(|parameter| parameters.push(parameter)))?;
        }
        let returns = match self.token.class {
            Class::Arrow => {
                self.advance();
                self.ty()?
            }
            _ if keyword == "test" => Type::U16,
            _ => Type::VOID,
        };
        self.annotations(&mut annotations, Owner::Function(function))?;
        let declaration = function.declaration(&self.module);
        self.module.set_type(declaration, returns);
        self.module.set_annotations(declaration, annotations);
        if keyword != "fn" {
            let name = self.entry_name(identifier)?;
            match keyword {
                "test" => self.module.add_test(function, &name),
                _ => self.module.add_entry_point(ExecutionModel::Kernel, function, &name, &[]),
            }
        }
        Ok(())
    }

    fn parameter(&mut self, function: Function) -> Result<(Token<'a>, Value)> {
        let identifier = self.take(Class::Identifier(b'%'), "a parameter such as `%x: u32`")?;
        self.module.set_origin(identifier.offset);
        self.expect(b':')?;
        let (ty, mut annotations) = (self.ty()?, self.debug_name(identifier)?);
        self.annotations(&mut annotations, Owner::Other)?;
        let parameter = self.module.add_parameter(function, ty);
        self.module.set_annotations(parameter, annotations);
        Ok((identifier, parameter))
    }

    /// The name of an entry point: a string, or that of its function's identifier.
    fn entry_name(&mut self, token: Token) -> Result<alloc::string::String> {
        let spelling = if token.class == Class::String { Some(token.text) } else { name_in(token.text) };
        let spelling = spelling.ok_or_else(|| misfit(ErrorKind::Syntax, token, "a name for the entry point"))?;
        self.text(spelling, token).map(|name| self.module.text(name).into())
    }

    /// `entry Fragment @main "name" %listed`, or `entry test @function "name"`.
    fn entry_point(&mut self) -> Result<()> {
        self.advance();
        let is_test = (self.token.text == "test").then(|| self.advance()).is_some();
        let model = (!is_test).then(|| self.enumerant(Kind::ExecutionModel).map(ExecutionModel)).transpose()?;
        let identifier = self.take(Class::Identifier(b'@'), "a function such as `@main`")?;
        let function = self.meaning(identifier, Operand::function)?;
        let name = if self.token.class == Class::String { self.advance() } else { identifier };
        let name = self.entry_name(name)?;
        let Some(model) = model else {
            self.module.add_test(function, &name);
            return Ok(());
        };

        let mut interface = Vec::new();
        while !self.is_at_statement_end() {
            let listed = self.take(Class::Identifier(b'%'), "a global variable")?;
            interface.push(self.meaning(listed, Operand::value)?);
            self.eat_comma();
        }
        self.module.add_entry_point(model, function, &name, &interface);
        Ok(())
    }

    fn meaning<T>(&self, identifier: Token, handle: fn(Operand) -> Option<T>) -> Result<T> {
        self.symbols.known.get(identifier.text).and_then(handle).ok_or_else(|| self.undefined(identifier))
    }

    fn body(&mut self, body: &Body, parameters: &[(Token<'a>, Value)]) {
        for &(identifier, parameter) in parameters {
            self.define(identifier, parameter).unwrap_or_else(|error| self.faults.report(error));
        }
        self.go_to(body.offset + 1);
        let mut block = None;
        loop {
            self.skip_blank_lines();
            let is_label = self.token.class == Class::Identifier(b'^');
            let current = block.filter(|_| !is_label).unwrap_or_else(|| self.block(body.function));
            block = Some(current);
            match self.token.class {
                Class::Mark(b'}') | Class::End => break,
                _ if is_label => self.statement(|parser| parser.label(current)),
                _ => self.statement(|parser| parser.instruction(Some(current)).and_then(|()| parser.end_statement())),
            }
        }
        self.advance();
        self.end_statement().unwrap_or_else(|error| self.faults.report(error));
        self.end_scope(true)
    }

    fn block(&mut self, function: Function) -> Block {
        self.module.set_origin(self.token.offset);
        let block = self.module.add_block();
        self.module.place_block(function, block);
        block
    }

    fn label(&mut self, block: Block) -> Result<()> {
        let identifier = self.advance();
        self.define(identifier, block)?;
        let mut annotations = self.debug_name(identifier)?;
        self.annotations(&mut annotations, Owner::Other)?;
        self.module.set_annotations(block.declaration(&self.module), annotations);
        self.expect(b':')
    }
}
