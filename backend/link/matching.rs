//! Finds which declarations of the inputs are one thing. Two types match if they are built alike and decorated alike,
//! whatever their names.
//!
//! Each pair is joined before its parts are compared (Hopcroft and Karp, 1971), so recursive types end, and all the
//! comparisons of a link together take near-linear time.

use alloc::vec::Vec;

use super::{Linker, Node};
use crate::ir::{Item, Module, Operand, Value};
use crate::spirv::{Op, Section};

pub(super) struct Classes<'a> {
    linker: &'a Linker<'a>,
    /// By node: another of its class that is nearer to the one that stands for them all.
    parents: Vec<Option<Node>>,
    waiting: Vec<(Node, Node)>,
}

pub(super) fn is_recursive(module: &Module, value: Value) -> bool {
    module.op(value) == Op::TypeStruct && module.is_recursive(module.type_of(value))
}

/// An operand, as it compares across modules, but for the declaration behind an id.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Word(u32),
    Text(&'a str),
    /// An integer constant, whose own type does not matter.
    Number(u64),
    Id,
}

fn key(module: &Module, operand: Operand) -> Key<'_> {
    match operand {
        Operand::Literal(word) | Operand::Enum(_, word) => Key::Word(word),
        Operand::Op(op) => Key::Word(op.number()),
        Operand::Text(text) => Key::Text(module.text(text)),
        _ => operand.value().and_then(|value| module.int_value(value)).map_or(Key::Id, Key::Number),
    }
}

pub(super) fn declaration(module: &Module, operand: Operand) -> Option<Value> {
    match operand {
        Operand::Value(value) => Some(value),
        Operand::Type(ty) => Some(ty.declaration(module)),
        Operand::Function(function) => Some(function.declaration(module)),
        Operand::Block(block) => Some(block.declaration(module)),
        _ => None,
    }
}

/// A declaration and then its decorations, in an order that does not depend on the one that they were given in.
fn with_decorations(module: &Module, value: Value) -> Vec<Value> {
    let keys = |note: Value| module.operands(note).iter().map(|&operand| key(module, operand));
    let mut notes: Vec<_> =
        module.annotations(value).filter(|&note| module.op(note).section() == Section::Annotation).collect();
    notes.sort_by(|&a, &b| keys(a).cmp(keys(b)));
    notes.dedup_by(|a, b| module.operands(*a) == module.operands(*b));
    notes.insert(0, value);
    notes
}

impl<'a> Classes<'a> {
    pub fn new(linker: &'a Linker<'a>) -> Self {
        Self { linker, parents: vec![None; linker.node_count()], waiting: Vec::new() }
    }

    /// The node that stands for the class of `node`.
    pub fn find(&mut self, mut node: Node) -> Node {
        while let Some(parent) = self.parents[self.linker.index(node)] {
            let above = self.parents[self.linker.index(parent)].unwrap_or(parent);
            self.parents[self.linker.index(node)] = Some(above);
            node = above;
        }
        node
    }

    /// Makes `kept` stand for `other`, which stood for its own class.
    pub fn join(&mut self, kept: Node, other: Node) {
        self.parents[self.linker.index(other)] = Some(kept);
    }

    /// Joins two types and all their parts. Else gives the innermost pair that differs, and leaves those apart.
    pub fn unify(&mut self, kept: Node, other: Node) -> Result<(), (Node, Node)> {
        self.waiting.clear();
        self.waiting.push((kept, other));
        while let Some(pair) = self.waiting.pop() {
            let (kept, other) = (self.find(pair.0), self.find(pair.1));
            if kept == other {
                continue;
            } else if !self.compare(kept, other) {
                return Err(pair);
            }
            // A cycle among the joined types must still pass through a struct that can be declared ahead.
            match is_recursive(self.linker.of(other).module, other.value) {
                true if !is_recursive(self.linker.of(kept).module, kept.value) => self.join(other, kept),
                _ => self.join(kept, other),
            }
        }
        Ok(())
    }

    /// Whether two declarations are alike but for their parts, which are left waiting.
    fn compare(&mut self, a: Node, b: Node) -> bool {
        let (left, right) = (self.linker.of(a).module, self.linker.of(b).module);
        let op = left.op(a.value);
        if op != right.op(b.value) || !(op.is_type() || op.is_constant()) {
            return false;
        }
        if op.has_type() {
            let types = (left.type_of(a.value).declaration(left), right.type_of(b.value).declaration(right));
            self.waiting.push((a.beside(types.0), b.beside(types.1)));
        }
        let (ours, theirs) = (with_decorations(left, a.value), with_decorations(right, b.value));
        let mut operands_match = |(&x, &y): (&Operand, &Operand)| {
            if key(left, x) == Key::Id {
                let parts = declaration(left, x).zip(declaration(right, y));
                self.waiting.extend(parts.map(|(x, y)| (a.beside(x), b.beside(y))));
            }
            key(left, x) == key(right, y)
        };
        ours.len() == theirs.len()
            && ours.iter().zip(&theirs).all(|(&our, &their)| {
                let (our, their) = (left.operands(our), right.operands(their));
                our.len() == their.len() && our.iter().zip(their).all(&mut operands_match)
            })
    }
}
