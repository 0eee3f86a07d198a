//! The operands of any instruction, type or annotation, read by the slots that the grammar gives it.

use super::constants::split_suffix;
use super::{Parser, misfit};
use crate::binary::NumberType;
use crate::ir::{Operand, Type, Value};
use crate::literal::{Dialect, parse_word, unknown_name};
use crate::spirv::{Category, Kind, Layout, Op, Slot};
use crate::text::lexer::{Class, Token};
use crate::text::spelling::{kind_behind_id, number_type};
use crate::{ErrorKind, Result};

/// What a list of operands belongs to, which says where it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Instruction,
    Type,
    Annotation,
}

/// What stands where an id is needed.
pub(super) enum Id<'a> {
    Known(Operand),
    /// A literal with no type of its own.
    Bare(Token<'a>),
    /// An identifier that is not defined yet.
    Ahead(Token<'a>),
}

impl<'a> Parser<'a> {
    /// Pushes operands, whose list starts at `start`, until it ends. A typed number sets `ty` if that is not set.
    pub(super) fn operand_list(
        &mut self,
        op: Op,
        mut layout: Layout,
        start: usize,
        ty: &mut Option<Type>,
        context: Context,
    ) -> Result<()> {
        while !self.is_at_operands_end(context) {
            let first = self.token;
            let slot = layout.next().ok_or_else(|| misfit(ErrorKind::Operands, first, "no more operands"))?;
            match slot.category {
                Category::Id => self.id_in(slot)?,
                Category::Integer if op == Op::Switch => {
                    let mut selector = self.first_known_type(&self.operands[start..=start]);
                    self.sized_literal(&mut selector)?
                }
                Category::Integer | Category::ExtInst => self.word().map(|word| self.operands.push(word.into()))?,
                Category::Float => self.sized_literal(&mut Some(Type::F32))?,
                Category::Number => self.sized_literal(ty)?,
                Category::String => {
                    let string = self.take(Class::String, "a string")?;
                    self.text(string.text, string).map(|text| self.operands.push(text.into()))?
                }
                Category::SpecOp => {
                    let inner = Op::from_name(first.text).ok_or_else(|| self.unknown_op(true))?;
                    self.advance();
                    self.operands.push(inner.into());
                    layout = inner.layout();
                }
                Category::Enum | Category::Mask => {
                    let value = self.enumerant(slot.kind)?;
                    layout.follow(slot, value).map_err(|error| error.at(first.offset))?;
                    self.operands.push(Operand::Enum(slot.kind, value));
                }
            }
            if context != Context::Annotation {
                self.eat_comma();
            }
        }
        layout.missing().map_or(Ok(()), |slot| Err(misfit(ErrorKind::Operands, self.token, describe(slot))))
    }

    #[inline]
    pub(super) fn is_at_operands_end(&self, context: Context) -> bool {
        match self.token.class {
            Class::Mark(b'[') => self.is_at_annotations(),
            Class::Mark(b']' | b'>') => true,
            Class::Mark(b',') => context == Context::Annotation,
            _ => self.is_at_statement_end(),
        }
    }

    /// A comma between operands means nothing, but carries the list on to the next line.
    #[inline]
    pub(super) fn eat_comma(&mut self) {
        if self.eat(b',') {
            while self.token.class == Class::LineEnd {
                self.advance();
            }
        }
    }

    #[inline]
    fn id_in(&mut self, slot: Slot) -> Result<()> {
        let Some(kind) = kind_behind_id(slot) else { return self.id() };
        let value = match self.token.class {
            Class::Word if !self.is_at_constant() => self.enumerant(kind)?,
            Class::Number if split_suffix(self.token.text).1.is_empty() => self.word()?,
            _ => return self.id(),
        };
        let constant = self.module.u32(value);
        self.operands.push(constant.into());
        Ok(())
    }

    /// Pushes an id, or keeps its place if it cannot be known yet.
    #[inline]
    pub(super) fn id(&mut self) -> Result<()> {
        let (id, position) = (self.read_id()?, self.operands.len());
        match id {
            Id::Known(_) => {}
            Id::Bare(literal) => self.bare.push((position, literal)),
            Id::Ahead(identifier) => self.ahead.push((position, identifier)),
        }
        self.operands.push(if let Id::Known(operand) = id { operand } else { Value::NONE.into() });
        Ok(())
    }

    #[inline]
    pub(super) fn read_id(&mut self) -> Result<Id<'a>> {
        if let Class::Identifier(b'%' | b'^' | b'@') = self.token.class {
            let identifier = self.advance();
            return match self.symbols.known.get(identifier.text) {
                Some(meaning) => Ok(Id::Known(meaning)),
                None if identifier.class == Class::Identifier(b'@') => Err(self.undefined(identifier)),
                None => Ok(Id::Ahead(identifier)),
            };
        }
        self.constant_or_type()
    }

    /// The type of the first value among `operands` that is known.
    pub(super) fn first_known_type(&self, operands: &[Operand]) -> Option<Type> {
        operands.iter().find_map(|operand| operand.value()?.some()).map(|value| self.module.type_of(value))
    }

    /// Pushes the words of a literal that is as wide as its suffix says, or else as `ty`.
    fn sized_literal(&mut self, ty: &mut Option<Type>) -> Result<()> {
        let literal = self.token;
        if !matches!(literal.class, Class::Number | Class::Word) {
            return Err(self.unexpected("a number"));
        }
        let own = self.suffix_type(literal)?;
        let needed = *ty.get_or_insert(own.or(*ty).ok_or_else(|| self.untyped(literal))?);
        if own.is_some_and(|own| own != needed) {
            return Err(misfit(ErrorKind::Type, literal, format_args!("`{}`", self.module.display(needed))));
        }
        // A type whose numbers have no spelling takes its bits.
        let bits = NumberType::Unsigned(self.module.width(needed).max(u32::BITS) as u16);
        self.read_number(literal, number_type(&self.module, needed).unwrap_or(bits))?;
        self.operands.extend(self.words.iter().map(|&word| Operand::Literal(word)));
        self.advance();
        Ok(())
    }

    /// A literal of one word.
    #[inline]
    pub(super) fn word(&mut self) -> Result<u32> {
        let word = parse_word(self.token.text, Dialect::Plain);
        word.inspect(|_| _ = self.advance()).ok_or_else(|| self.unexpected("a number from 0 to 4294967295"))
    }

    /// An enumerant, or a mask such as `Volatile|Aligned`.
    pub(super) fn enumerant(&mut self, kind: Kind) -> Result<u32> {
        let mut value = 0;
        loop {
            let Token { class, text, offset } = self.token;
            let part = kind.enumerant_named(text).map(|known| known.value).or_else(|| parse_word(text, Dialect::Plain));
            value |= part.ok_or_else(|| {
                let needed = format_args!("a name of {}", kind.name());
                match class {
                    Class::Word | Class::Number => {
                        unknown_name(ErrorKind::Syntax, text, needed, names(kind)).at(offset)
                    }
                    _ => self.unexpected(needed),
                }
            })?;
            self.advance();
            if !(kind.is_mask() && self.eat(b'|')) {
                return Ok(value);
            }
        }
    }
}

pub(super) fn names(kind: Kind) -> impl Iterator<Item = &'static str> {
    kind.enumerants().iter().map(|known| known.name)
}

fn describe(slot: Slot) -> impl core::fmt::Display {
    core::fmt::from_fn(move |formatter| match (slot.category, kind_behind_id(slot)) {
        (Category::Enum | Category::Mask, kind) | (_, kind @ Some(_)) => {
            write!(formatter, "a name of {}", kind.unwrap_or(slot.kind).name())
        }
        (Category::Id, _) => formatter.write_str("another operand"),
        (Category::String, _) => formatter.write_str("a string"),
        (Category::SpecOp, _) => formatter.write_str("an instruction"),
        _ => formatter.write_str("a number"),
    })
}
