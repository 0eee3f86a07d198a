//! Writes annotations, and the type definitions whose members carry them.
//!
//! Names keep their order, and so do all the other annotations. The two go to different sections of a module, so how
//! they interleave does not matter.

use alloc::vec::Vec;
use core::fmt::Write;

use super::labels::naming;
use super::{INDENT, Printer};
use crate::ir::{Function, Item, Module, Operand, Value};
use crate::spirv::{FunctionControl, Op, Section};
use crate::text::quoting::write_name;
use crate::text::spelling::implied_op;

/// An item's annotations, but for the one that its identifier stands for.
fn listed(module: &Module, owner: Value) -> impl Iterator<Item = Value> {
    let name = naming(module, owner);
    module.annotations(owner).filter(move |&annotation| Some(annotation) != name)
}

/// The member that a decoration is on, if it can be written after that member.
fn decorated_member(module: &Module, annotation: Value) -> Option<u32> {
    let &[Operand::Literal(member), Operand::Enum(kind, value), ..] = module.operands(annotation) else { return None };
    (implied_op(kind, value, true) == module.op(annotation)).then_some(member)
}

impl Printer<'_> {
    #[inline]
    pub(super) fn annotations(&mut self, owner: Value) {
        self.list(listed(self.module, owner), FunctionControl::None, false);
    }

    pub(super) fn function_annotations(&mut self, function: Function) {
        self.list(listed(self.module, function.declaration(self.module)), self.module.control(function), false);
    }

    fn list(&mut self, annotations: impl Iterator<Item = Value>, control: FunctionControl, is_on_member: bool) {
        let mut joint = " [";
        if control != FunctionControl::None {
            _ = write!(self.out, "{}{control:?}", core::mem::replace(&mut joint, ", "));
        }
        for annotation in annotations {
            self.out.push_str(core::mem::replace(&mut joint, ", "));
            let op = self.module.op(annotation);
            match self.module.operands(annotation) {
                _ if is_on_member => self.operands(annotation, 1, ""),
                &[Operand::Enum(kind, value), ..] if implied_op(kind, value, false) == op => {
                    self.operands(annotation, 0, "")
                }
                _ => {
                    self.op(op);
                    self.operands(annotation, 0, " ");
                }
            }
        }
        self.out.push_str(if joint == ", " { "]" } else { "" });
    }

    pub(super) fn type_definition(&mut self, declaration: Value) {
        let module = self.module;
        self.out.push_str("type ");
        self.identifier(declaration);
        let is_on_member =
            |annotation: Value| module.operands(annotation).first().is_some_and(|first| first.literal().is_some());
        if module.op(declaration) != Op::TypeStruct || !module.annotations(declaration).any(is_on_member) {
            self.out.push_str(" = ");
            self.shape(module.type_of(declaration));
            return self.annotations(declaration);
        }

        let (names, others): (Vec<_>, Vec<_>) =
            listed(module, declaration).partition(|&annotation| module.op(annotation).section() == Section::Name);
        let leading = others.iter().position(|&annotation| is_on_member(annotation)).unwrap_or(0);
        let (mut names, mut others) = (names.into_iter().peekable(), others.into_iter().peekable());
        self.list(others.by_ref().take(leading), FunctionControl::None, false);
        self.out.push_str(" = {\n");
        for (index, member) in (0..).zip(module.members(module.type_of(declaration))) {
            self.out.push_str(INDENT);
            let name = names.next_if(|&name| module.operands(name).first() == Some(&Operand::Literal(index)));
            if let Some(name) = name.and_then(|name| module.operands(name).last()?.text()) {
                write_name(module.text(name), &mut self.out);
                self.out.push_str(": ");
            }
            self.ty(member);
            let own = core::iter::from_fn(|| others.next_if(|&other| decorated_member(module, other) == Some(index)));
            self.list(own, FunctionControl::None, true);
            self.out.push_str(",\n");
        }
        self.out.push('}');
        self.list(names.chain(others), FunctionControl::None, false);
    }
}
