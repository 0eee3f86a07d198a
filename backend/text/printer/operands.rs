//! Writes operands, and the types and constants that stand among them. The plan keeps these shallow.

use core::fmt::Write;

use super::Printer;
use crate::binary::NumberType;
use crate::ir::{Item, Operand, Type, TypeKind, Value};
use crate::literal::{Dialect, print_number, print_word};
use crate::spirv::{Category, Layout, Op, Slot};
use crate::text::quoting::write_string;
use crate::text::spelling::{kind_behind_id, number_type, slots};

impl Printer<'_> {
    /// Writes the operands of `value` from position `first` on, the first of them after `lead`.
    pub(super) fn operands(&mut self, value: Value, first: usize, lead: &str) {
        let (module, op) = (self.module, self.module.op(value));
        let (all, mut layout) = (module.operands(value), Layout::new(slots(op)));
        let mut position = 0;
        while let Some(&operand) = all.get(position) {
            let slot = layout.next();
            match (slot, operand) {
                // A value that the grammar lacks has no parameters, and is written as a number.
                (Some(slot), Operand::Enum(_, word)) => _ = layout.follow(slot, word),
                (_, Operand::Op(inner)) => layout = inner.layout(),
                _ => {}
            }
            if position < first {
                position += 1;
                continue;
            }
            let follows_pair =
                matches!(op, Op::Phi | Op::Switch) && position > 0 && all[position - 1].block().is_some();
            self.out.push_str(match position == first {
                true => lead,
                false if follows_pair || op.is_type() => ", ",
                false => " ",
            });
            let literal_type = match slot.map(|slot| slot.category) {
                Some(Category::Integer) if op == Op::Switch => all[0].value().map(|selector| module.type_of(selector)),
                Some(Category::Number) => Some(module.type_of(value)),
                Some(Category::Float) => Some(Type::F32),
                _ => None,
            };
            position += match literal_type.filter(|_| operand.literal().is_some()) {
                // A selector may be defined further down, so each case carries its type.
                Some(ty) => self.number(&all[position..], ty, op == Op::Switch),
                None => {
                    self.operand(operand, slot, op.is_type() || op.is_annotation());
                    1
                }
            };
        }
    }

    /// With `has_bare_counts`, a `u32` goes without its type.
    fn operand(&mut self, operand: Operand, slot: Option<Slot>, has_bare_counts: bool) {
        match operand {
            Operand::Value(value) if self.plan.is_inline(value) => {
                let is_count = self.module.op(value) == Op::Constant && self.module.type_of(value) == Type::U32;
                match (slot.and_then(kind_behind_id), self.module.int_value(value).filter(|_| is_count)) {
                    (Some(kind), Some(word)) if kind.parts(word as u32).all(|part| kind.enumerant(part).is_some()) => {
                        _ = write!(self.out, "{}", kind.display(word as u32))
                    }
                    _ => self.constant(value, !(is_count && has_bare_counts)),
                }
            }
            Operand::Value(value) => self.identifier(value),
            Operand::Type(ty) => self.ty(ty),
            Operand::Block(block) => self.identifier(block),
            Operand::Function(function) => self.identifier(function),
            Operand::Literal(word) => print_word(word, &mut self.out),
            Operand::Enum(kind, word) => _ = write!(self.out, "{}", kind.display(word)),
            Operand::Text(text) => write_string(self.module.text(text), &mut self.out),
            Operand::Op(op) => self.op(op),
        }
    }

    /// Writes the number that `operands` start with, and gives how many of them it took.
    fn number(&mut self, operands: &[Operand], ty: Type, has_suffix: bool) -> usize {
        self.words.clear();
        self.words.extend(operands.iter().map_while(|operand| operand.literal()));
        let number = number_type(self.module, ty);
        let spelled = number.unwrap_or(NumberType::Unsigned(u32::BITS as u16));
        self.words.truncate(if number.is_some() { spelled.words() } else { self.words.len() });
        // It fails only for the float types that `number_type` turns down.
        _ = print_number(&self.words, spelled, Dialect::Plain, &mut self.out);
        if has_suffix && number.is_some() {
            self.shape(ty);
        }
        self.words.len()
    }

    fn constant(&mut self, value: Value, is_typed: bool) {
        let module = self.module;
        let (op, ty, operands) = (module.op(value), module.type_of(value), module.operands(value));
        match op {
            Op::ConstantTrue => return self.out.push_str("true"),
            Op::ConstantFalse => return self.out.push_str("false"),
            Op::Constant if !is_typed || !matches!(module.kind(ty), TypeKind::Float { encoding: Some(_), .. }) => {
                self.number(operands, ty, is_typed);
                return;
            }
            Op::ConstantComposite if !is_typed => {}
            _ => self.ty(ty),
        }
        self.out.push('(');
        match op {
            Op::Constant => _ = self.number(operands, ty, false),
            Op::ConstantNull => self.out.push_str("null"),
            Op::Undef => self.out.push_str("undef"),
            _ => {
                let is_splat = module.lanes(ty) == Some(operands.len() as u32) && operands.is_sorted_by(|a, b| a == b);
                let parts = operands.iter().filter_map(|part| part.value()).take(if is_splat { 1 } else { usize::MAX });
                for (index, part) in (0..).zip(parts) {
                    self.out.push_str(if index == 0 { "" } else { ", " });
                    self.constant(part, module.part_type(ty, index) != Some(module.type_of(part)));
                }
            }
        }
        self.out.push(')');
    }

    #[inline]
    pub(super) fn ty(&mut self, ty: Type) {
        if self.plan.is_inline(ty.declaration(self.module)) { self.shape(ty) } else { self.identifier(ty) }
    }

    /// Writes a type out, without its annotations.
    pub(super) fn shape(&mut self, ty: Type) {
        let declaration = ty.declaration(self.module);
        let mut counted = |prefix: &str, count: u32| {
            self.out.push_str(prefix);
            print_word(count, &mut self.out);
        };
        let (open, close) = match self.module.kind(ty) {
            TypeKind::Void => return self.out.push_str("void"),
            TypeKind::Bool => return self.out.push_str("bool"),
            TypeKind::Int { width, signed } => return counted(if signed { "i" } else { "u" }, width),
            TypeKind::Float { width, encoding: None } => return counted("f", width),
            TypeKind::Float { encoding: Some(encoding), .. } if number_type(self.module, ty).is_some() => {
                _ = write!(self.out, "{encoding:?}");
                return;
            }
            kind @ (TypeKind::Vector(part, count) | TypeKind::Matrix(part, count)) => {
                counted(if matches!(kind, TypeKind::Vector(..)) { "vec" } else { "mat" }, count);
                self.out.push('<');
                self.ty(part);
                return self.out.push('>');
            }
            TypeKind::Array(element, _) => {
                self.out.push('[');
                self.ty(element);
                self.operands(declaration, 1, "; ");
                return self.out.push(']');
            }
            TypeKind::RuntimeArray(_) => ("[", ']'),
            TypeKind::Struct => ("{", '}'),
            TypeKind::Pointer(..) => ("ptr<", '>'),
            TypeKind::Float { .. } | TypeKind::Other(_) => {
                self.out.push_str(self.module.op(declaration).name().trim_start_matches("Type"));
                ("<", '>')
            }
        };
        self.out.push_str(open);
        self.operands(declaration, 0, "");
        self.out.push(close);
    }
}
