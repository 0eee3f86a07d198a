//! Constants that are written where they are used, and the types of the literals that have none of their own.

use alloc::vec::Vec;

use super::operands::Id;
use super::{Parser, misfit};
use crate::binary::NumberType;
use crate::ir::{Operand, Type, Value};
use crate::literal::{Dialect, parse_number};
use crate::spirv::{Op, Term};
use crate::text::lexer::{Class, Token};
use crate::text::spelling::number_type;
use crate::{Error, ErrorKind, Result};

/// A number's digits, and the type that ends it, if any: `7u32`, `1.5_f16`. In a hex integer, `f` is a digit.
#[inline]
pub(super) fn split_suffix(number: &str) -> (&str, &str) {
    let stem = number.trim_end_matches(|last: char| last.is_ascii_digit());
    let has_suffix = match stem.as_bytes().last() {
        _ if stem.len() == number.len() => false,
        Some(b'u' | b'i') => true,
        Some(b'f') => !stem.contains(['x', 'X']) || stem.contains(['p', 'P']),
        _ => false,
    };
    number.split_at(if has_suffix { stem.len() - 1 } else { number.len() })
}

fn is_bare_word(word: &str) -> bool {
    matches!(word, "null" | "undef" | "inf" | "nan")
}

impl<'a> Parser<'a> {
    pub(super) fn is_at_constant(&self) -> bool {
        let Token { class, text, .. } = self.token;
        class == Class::Number || matches!(text, "true" | "false" | "(") || is_bare_word(text) || self.is_at_type()
    }

    pub(super) fn constant_or_type(&mut self) -> Result<Id<'a>> {
        let first = self.token;
        let value = match first.text {
            "true" | "false" => self.module.bool(first.text == "true"),
            text if first.class == Class::Number || is_bare_word(text) => match self.suffix_type(first)? {
                Some(ty) => self.literal(first, ty)?,
                None => return Ok(Id::Bare(self.advance())),
            },
            _ if self.is_at_type() => {
                let ty = self.ty()?;
                return Ok(Id::Known(if self.is_at(b'(') { self.parts(ty)?.into() } else { ty.into() }));
            }
            _ => return Err(self.unexpected("a value such as `%x` or `1u32`")),
        };
        self.advance();
        Ok(Id::Known(value.into()))
    }

    /// A constant, or a value that is defined already. It must be of type `ty`, if that is given.
    pub(super) fn constant(&mut self, ty: Option<Type>) -> Result<Value> {
        let first = self.token;
        if let Some(ty) = ty.filter(|_| self.is_at(b'(')) {
            return self.parts(ty);
        }
        let value = match self.read_id()? {
            Id::Known(Operand::Value(value)) => value,
            Id::Known(Operand::Type(_)) => return Err(self.unexpected("`(` and a value of that type")),
            Id::Known(_) => return Err(misfit(ErrorKind::Syntax, first, "a constant")),
            Id::Bare(literal) => self.literal(literal, ty.ok_or_else(|| self.untyped(literal))?)?,
            Id::Ahead(identifier) => return Err(self.too_early(identifier, "its definition above this use")),
        };
        match ty.filter(|&ty| ty != self.module.type_of(value)) {
            Some(ty) => {
                Err(self.module.wrong_value(value, format_args!("`{}`", self.module.display(ty))).at(first.offset))
            }
            None => Ok(value),
        }
    }

    /// What follows a constant's type: `(null)`, `(7)`, `(1, 2, 3)`.
    fn parts(&mut self, ty: Type) -> Result<Value> {
        let (opening, mut upcoming) = (self.token, self.upcoming().map(|token| token.text));
        let is_whole = matches!((upcoming.next(), upcoming.next()), (Some("null" | "undef"), Some(")")));
        if is_whole || self.module.scalar(ty) == ty && (self.module.width(ty) != 0 || ty == Type::BOOL) {
            self.open(b'(')?;
            let value = self.constant(Some(ty))?;
            return self.close(b')').map(|()| value);
        }
        let mut parts = Vec::new();
        self.list(b"()", |parser| {
            let part = parser.constant(parser.module.part_type(ty, parts.len() as u64))?;
            parts.push(part);
            Ok(())
        })?;
        if let (&[only], Some(lanes)) = (parts.as_slice(), self.module.lanes(ty)) {
            parts.resize(lanes as usize, only);
        }
        let value = self.module.composite(ty, &parts);
        self.check(opening).map(|()| value)
    }

    /// The constant of type `ty` that a literal stands for. A vector has it in every lane.
    pub(super) fn literal(&mut self, literal: Token, ty: Type) -> Result<Value> {
        match (literal.text, number_type(&self.module, self.module.scalar(ty))) {
            ("null", _) => Ok(self.module.null(ty)),
            ("undef", _) => Ok(self.module.undef(ty)),
            (_, Some(number)) => self.read_number(literal, number).map(|()| self.module.bits(ty, &self.words)),
            (_, None) => Err(misfit(ErrorKind::Type, literal, format_args!("`{}`", self.module.display(ty)))),
        }
    }

    pub(super) fn suffix_type(&mut self, literal: Token) -> Result<Option<Type>> {
        let suffix = split_suffix(literal.text).1;
        if suffix.is_empty() { Ok(None) } else { self.scalar_type(Token { text: suffix, ..literal }) }
    }

    /// Leaves the words of a number in `self.words`.
    pub(super) fn read_number(&mut self, literal: Token, ty: NumberType) -> Result<()> {
        let mut digits = split_suffix(literal.text).0;
        if digits.contains(['_', 'n']) {
            let name = digits.trim_start_matches(['-', '+']);
            // An infinity or a NaN is a hex float whose exponent is one past the largest.
            let exponent = match ty {
                NumberType::Float(16) => "16",
                NumberType::Float(32) => "128",
                NumberType::Float(64) => "1024",
                _ => "",
            };
            let sign = &digits[..digits.len() - name.len()];
            self.room.clear();
            match name {
                "inf" if !exponent.is_empty() => self.room.extend([sign, "0x1p", exponent]),
                "nan" if !exponent.is_empty() => self.room.extend([sign, "0x1.8p", exponent]),
                _ => self.room.extend(digits.split('_')),
            }
            digits = &self.room;
        }
        self.words.clear();
        parse_number(digits, ty, Dialect::Plain, &mut self.words).map_err(|error| error.at(literal.offset))
    }

    #[cold]
    pub(super) fn untyped(&self, literal: Token) -> Error {
        match self.ahead.iter().find(|(_, early)| early.class == Class::Identifier(b'%')) {
            Some(&(_, early)) => self.too_early(early, "its definition above this use, or a type on each literal here"),
            None => {
                misfit(ErrorKind::Type, literal, "a type on it, as in `1u32` or `f32(inf)`, since nothing settles one")
            }
        }
    }

    /// Makes the bare literals among the operands from `start` on `u32`s, or `i32`s if they are negative.
    pub(super) fn settle_as_integers(&mut self, start: usize) -> Result<()> {
        while let Some((position, literal)) = self.bare.pop_if(|(position, _)| *position >= start) {
            self.operands[position] = self.literal(literal, integer_for(literal))?.into();
        }
        Ok(())
    }

    /// Gives each bare literal of an instruction the type that its place calls for. Its function gives back `returns`.
    #[inline]
    pub(super) fn settle_literals(&mut self, op: Op, ty: Option<Type>, returns: Option<Type>) -> Result<()> {
        let (op, start) = if let Some(&Operand::Op(inner)) = self.operands.first() { (inner, 1) } else { (op, 0) };
        for index in 0..self.bare.len() {
            let (position, literal) = self.bare[index];
            let needed = match op {
                Op::ReturnValue => returns,
                _ => self.type_by_structure(op, ty, start, position),
            };
            let needed = needed.or_else(|| self.type_by_signature(op, ty, start, (position, literal)));
            self.operands[position] = self.literal(literal, needed.ok_or_else(|| self.untyped(literal))?)?.into();
        }
        self.bare.clear();
        Ok(())
    }

    fn type_by_structure(&self, op: Op, ty: Option<Type>, start: usize, position: usize) -> Option<Type> {
        let (module, operands, position) = (&self.module, &self.operands[start..], position - start);
        let type_at = |position: usize| self.first_known_type(operands.get(position..=position)?);
        match (op, position) {
            (Op::Phi, _) => ty,
            (Op::Select, 1 | 2) => ty.or(type_at(1)).or(type_at(2)),
            (Op::Store, 1) => module.pointee(type_at(0)?),
            (Op::Variable, _) => module.pointee(ty?),
            (Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, _) => type_at(0).or(type_at(1)),
            (Op::CompositeInsert, 0) => module.descend(ty.or(type_at(1))?, &operands[2..]).ok(),
            (Op::CompositeInsert, 1) => ty,
            (Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                module.part_type(ty?, position as u64)
            }
            (Op::FunctionCall, 1..) => {
                Some(module.type_of(*module.parameters(operands[0].function()?).get(position - 1)?))
            }
            _ => None,
        }
    }

    fn type_by_signature(&mut self, op: Op, ty: Option<Type>, start: usize, bare: (usize, Token)) -> Option<Type> {
        let (signature, module) = (op.signature()?, &mut self.module);
        let last = signature.operands.last().filter(|_| signature.repeats);
        let from_operands = signature.operands.iter().zip(&self.operands[start..]).find_map(|(term, operand)| {
            let ty = module.type_of(operand.value()?.some()?);
            match term {
                Term::Same | Term::Alike => Some(ty),
                Term::PointerTo => module.pointee(ty),
                _ => None,
            }
        });
        let lead = ty.filter(|_| matches!(signature.result, Term::Same | Term::Alike)).or(from_operands);
        Some(match signature.operands.get(bare.0 - start).or(last)? {
            Term::Same | Term::Alike => lead?,
            Term::Lane => module.scalar(lead?),
            Term::Int | Term::Int32 => integer_for(bare.1),
            Term::Ints => module.shaped_like(lead?, integer_for(bare.1)),
            Term::Int32s => module.shaped_like(lead?, Type::I32),
            Term::Float | Term::Float32 => Type::F32,
            _ => return None,
        })
    }
}

fn integer_for(literal: Token) -> Type {
    if literal.text.starts_with('-') { Type::I32 } else { Type::U32 }
}
