//! One instruction, in a block or outside every function: `%result: Type = Name operands [annotations]`.

use alloc::string::ToString;

use super::annotations::Owner;
use super::items::KEYWORDS;
use super::operands::Context;
use super::{Parser, misfit};
use crate::ir::{Annotations, Block, Builder, Operand, Type, Value};
use crate::literal::unknown_name;
use crate::spirv::{Kind, Op, Section, StorageClass};
use crate::text::lexer::{Class, Token};
use crate::text::spelling::is_shared;
use crate::{Error, ErrorKind, Result};

impl<'a> Parser<'a> {
    pub(super) fn instruction(&mut self, block: Option<Block>) -> Result<()> {
        let first = self.token;
        self.module.set_origin(first.offset);
        let (mut result, mut ty) = (None, None);
        if first.class == Class::Identifier(b'%') {
            result = Some(self.advance());
            ty = self.is_at(b':').then(|| self.result_type(block.is_some())).transpose()?;
            self.expect(b'=')?;
        }
        let name = self.token;
        let op = match (self.op_named(name), result) {
            (Some(op), _) if !(op == Op::Image && self.is_followed_by(b'<')) => op,
            (_, Some(result)) if self.is_at_constant() => {
                let constant = self.constant(ty)?;
                return self.define(result, constant);
            }
            _ => return Err(self.unknown_op(block.is_some() || result.is_some())),
        };
        check_form(op, name, result, ty)?;
        self.advance();

        let is_interned = block.is_none() && is_shared(op);
        let mut annotations = match result {
            Some(result) if !is_interned => self.debug_name(result)?,
            _ => Annotations::NONE,
        };
        let in_instruction = |error: Error| error.in_instruction(op);
        let ty = self.operands_and_type(op, ty, result.is_some(), block).map_err(in_instruction)?;
        if op.has_result() {
            self.annotations(&mut annotations, if is_interned { Owner::Interned } else { Owner::Other })?;
        }
        // An equal one is looked for at once, and a local's first value may turn into a store.
        if is_interned || block.is_some() && op.is_variable() {
            self.refuse_ahead(0).map_err(in_instruction)?;
        }
        self.module.set_origin(first.offset);
        let value = self.add_instruction(op, ty, annotations, block);
        // The module knows no identifier for the result yet, so it could only show a number.
        self.check(first).map_err(|error| error.map_places(|place| place.instruction = Some(op.to_string())))?;
        self.defer(value, 0);
        self.operands.clear();
        result.map_or(Ok(()), |result| self.define(result, value))
    }

    /// Reads `: Type`. A function spells the same few again and again, and by then every `$name` is settled.
    #[inline]
    fn result_type(&mut self, is_in_function: bool) -> Result<Type> {
        let spelling = self.lexer.plain_text_before_equals().filter(|_| is_in_function);
        let end = spelling.map(|spelling| self.lexer.position + spelling.len());
        if let Some((&ty, end)) = spelling.and_then(|spelling| self.symbols.result_types.get(spelling)).zip(end) {
            self.go_to(end);
            return Ok(ty);
        }
        self.advance();
        let ty = self.ty()?;
        if let Some(spelling) = spelling.filter(|_| end == Some(self.token.offset)) {
            self.symbols.result_types.insert(spelling, ty);
        }
        Ok(ty)
    }

    fn add_instruction(&mut self, op: Op, ty: Option<Type>, annotations: Annotations, block: Option<Block>) -> Value {
        let operands = self.operands.as_slice();
        let value = match block {
            // The operands were read by the grammar, so the builder need only check that the instruction can stand here.
            Some(block) if op.section() == Section::Code => {
                Builder::at(&mut self.module, block).fixed(op, ty, operands)
            }
            Some(block) => Builder::at(&mut self.module, block).inst(op, ty, operands),
            None => self.module.add(op, ty.unwrap_or(Type::VOID), operands),
        };
        self.module.set_annotations(value, annotations);
        if block.is_some() { value } else { self.module.keep_global(value) }
    }

    /// Reads the operands. Gives the result type, unless there is none or the builder is to infer it.
    fn operands_and_type(
        &mut self,
        op: Op,
        mut ty: Option<Type>,
        is_named: bool,
        block: Option<Block>,
    ) -> Result<Option<Type>> {
        if op == Op::Variable && ty.is_none() {
            return self.variable().map(Some);
        }
        let name_end = self.token;
        self.operand_list(op, op.layout(), 0, &mut ty, Context::Instruction)?;
        let returns = block.and_then(|block| self.module.function_of(block)).map(|own| self.module.return_type(own));
        if ty.is_none() && op.has_type() {
            ty = self.plain_result_type(op, is_named);
        }
        if ty.is_none() && op.has_type() {
            if let Some(&(_, early)) = self.ahead.iter().find(|(_, early)| early.class != Class::Identifier(b'^')) {
                return Err(self.too_early(early, "its definition above this use, or a result type here"));
            } else if block.is_none() {
                let found = Error::mismatch(ErrorKind::Type, "no result type", "one, outside a function");
                return Err(found.at(name_end.offset));
            }
        }
        self.settle_literals(op, ty, returns)?;
        Ok(ty)
    }

    /// The result type of the instructions whose signature does not give one, where it is still plain to see.
    fn plain_result_type(&self, op: Op, is_named: bool) -> Option<Type> {
        match op {
            Op::Phi => self.first_known_type(&self.operands),
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => Some(Type::BOOL),
            _ => (!is_named && op.signature().is_none()).then_some(Type::VOID),
        }
    }

    /// The short form of a variable: its class, then the type that it holds, its first value, or both.
    fn variable(&mut self) -> Result<Type> {
        let class = StorageClass(self.enumerant(Kind::StorageClass)?);
        self.operands.push(class.into());
        self.eat_comma();
        let first = self.token;
        if self.is_at_operands_end(Context::Instruction) {
            return Err(self.unexpected("the type that the variable holds, or its first value"));
        }
        self.id()?;
        let held = match self.operands[1] {
            Operand::Type(held) => {
                self.operands.pop();
                self.eat_comma();
                if !self.is_at_operands_end(Context::Instruction) {
                    self.id()?;
                }
                held
            }
            _ => {
                self.refuse_ahead(0)?;
                let needed = "the type that the variable holds, or a first value that has a type";
                self.first_known_type(&self.operands).ok_or_else(|| misfit(ErrorKind::Type, first, needed))?
            }
        };
        let pointer = self.module.pointer_type(class, held);
        self.settle_literals(Op::Variable, Some(pointer), None)?;
        Ok(pointer)
    }

    #[inline]
    fn op_named(&mut self, name: Token<'a>) -> Option<Op> {
        self.ops.get(name.text).copied().or_else(|| {
            let op = Op::from_name(name.text)?;
            self.ops.insert(name.text, op);
            Some(op)
        })
    }

    #[cold]
    pub(super) fn unknown_op(&self, only_ops: bool) -> Error {
        let needed = if only_ops { "an instruction" } else { "a function, a type, an entry point or an instruction" };
        if self.token.class != Class::Word {
            return self.unexpected(needed);
        }
        let keywords = KEYWORDS.iter().filter(|_| !only_ops).map(ToString::to_string);
        let known = keywords.chain(Op::all().map(|op| op.to_string()));
        unknown_name(ErrorKind::Syntax, self.token.text, needed, known).at(self.token.offset)
    }
}

/// Checks that an instruction is one that is written as such, and that it has the result that it is given.
#[inline]
fn check_form(op: Op, name: Token, result: Option<Token>, ty: Option<Type>) -> Result<()> {
    let (kind, needed) = match op {
        Op::EntryPoint => (ErrorKind::Misplaced, "`entry`"),
        Op::Function | Op::FunctionParameter | Op::FunctionEnd => (ErrorKind::Misplaced, "`fn @name(…) { … }`"),
        Op::Label => (ErrorKind::Misplaced, "`^name:`"),
        _ if op.is_type() => (ErrorKind::Misplaced, "an instruction; a type is defined by `type $name = …`"),
        _ if op.is_annotation() => (ErrorKind::Misplaced, "it in square brackets, after what it describes"),
        _ if result.is_some() && !op.has_result() => (ErrorKind::Operands, "an instruction that has a result"),
        _ if ty.is_some() && !op.has_type() => (ErrorKind::Operands, "an instruction that has a result type"),
        _ => return Ok(()),
    };
    Err(misfit(kind, name, needed))
}
