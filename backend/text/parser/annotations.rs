//! Lists in square brackets: decorations, execution modes, function controls, and annotating instructions in full.

use super::Parser;
use super::operands::{Context, names};
use super::types::is_type_word;
use crate::ir::{Annotations, Function, Operand, Type};
use crate::literal::unknown_name;
use crate::spirv::{FunctionControl, Kind, Layout, Op};
use crate::text::lexer::{Class, Token};
use crate::text::spelling::{implied_op, slots};
use crate::{ErrorKind, Result};

/// What a list of annotations describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Function(Function),
    /// This member of a struct.
    Member(u32),
    /// A type or a constant. Its annotations are part of what it is, so they cannot wait for a later definition.
    Interned,
    Other,
}

impl Parser<'_> {
    /// Whether a `[` is next, and starts no array type.
    pub(super) fn is_at_annotations(&self) -> bool {
        let mut upcoming = self.upcoming();
        let starts_annotation = |first: Token, next| first.class == Class::Word && !is_type_word(first, next);
        self.is_at(b'[') && upcoming.next().is_some_and(|first| starts_annotation(first, upcoming.next()))
    }

    /// Reads a list, if one is next.
    #[inline]
    pub(super) fn annotations(&mut self, annotations: &mut Annotations, owner: Owner) -> Result<()> {
        if self.is_at(b'[') { self.list(b"[]", |parser| parser.annotation(annotations, owner)) } else { Ok(()) }
    }

    fn annotation(&mut self, annotations: &mut Annotations, owner: Owner) -> Result<()> {
        let (word, start) = (self.token, self.operands.len());
        let is_on_member = matches!(owner, Owner::Member(_));
        let kinds: &[Kind] = match owner {
            Owner::Function(function) if Kind::FunctionControl.enumerant_named(word.text).is_some() => {
                let control = FunctionControl(self.enumerant(Kind::FunctionControl)?);
                self.module.set_control(function, self.module.control(function) | control);
                return Ok(());
            }
            Owner::Function(_) => &[Kind::ExecutionMode, Kind::Decoration],
            _ => &[Kind::Decoration],
        };
        let in_full = Op::from_name(word.text).filter(|&op| op.is_annotation() || matches!(op, Op::Line | Op::NoLine));
        let implied = || kinds.iter().find_map(|&kind| Some((kind, kind.enumerant_named(word.text)?.value)));
        let (op, slots) = match in_full.filter(|_| !is_on_member) {
            Some(op) => {
                self.advance();
                (op, slots(op))
            }
            None => {
                let (kind, value) = implied().ok_or_else(|| self.unknown_annotation(kinds))?;
                let op = implied_op(kind, value, is_on_member);
                self.operands.extend(if let Owner::Member(index) = owner {
                    Some(Operand::Literal(index))
                } else {
                    None
                });
                (op, &slots(op)[usize::from(is_on_member)..])
            }
        };
        self.operand_list(op, Layout::new(slots), start, &mut None, Context::Annotation)?;
        self.settle_as_integers(start)?;
        if is_on_member || owner == Owner::Interned {
            self.refuse_ahead(start)?;
        }
        self.module.set_origin(word.offset);
        let annotation = self.module.add(op, Type::VOID, &self.operands[start..]);
        self.check(word)?;
        self.defer(annotation, start);
        self.operands.truncate(start);
        annotations.push(&mut self.module, annotation);
        Ok(())
    }

    #[cold]
    fn unknown_annotation(&self, kinds: &[Kind]) -> crate::Error {
        let is_on_function = kinds.contains(&Kind::ExecutionMode);
        let needed =
            if is_on_function { "an execution mode, a function control or a decoration" } else { "a decoration" };
        if self.token.class != Class::Word {
            return self.unexpected(needed);
        }
        let known = kinds.iter().copied().chain(is_on_function.then_some(Kind::FunctionControl)).flat_map(names);
        unknown_name(ErrorKind::Syntax, self.token.text, needed, known).at(self.token.offset)
    }
}
