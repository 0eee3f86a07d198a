//! Gives everything that is defined an identifier: its debug name, with a `#` number if that is taken, or a number.

use alloc::string::String;
use alloc::vec::Vec;

use crate::hash::HashMap;
use crate::ir::{Module, Text, Value};
use crate::literal::print_word;
use crate::spirv::{Op, Section};
use crate::text::quoting::write_name;
use crate::text::spelling::is_shared;

/// A sigil and a name. Numbers count apart for each of these.
type Stem = (char, Option<Text>);

pub(super) struct Labels {
    /// For each instruction, its name and how many others had that stem before it.
    labels: Vec<Option<(Option<Text>, u32)>>,
    counts: Counts,
    /// What has been counted since the current function began.
    own: Vec<Stem>,
}

/// How many identifiers have each stem. The commonest one, a value with no name, takes no hashing.
#[derive(Default)]
struct Counts {
    plain_values: u32,
    others: HashMap<Stem, u32>,
}

impl Counts {
    #[inline]
    fn of(&mut self, stem: Stem) -> &mut u32 {
        if stem == ('%', None) { &mut self.plain_values } else { self.others.entry(stem).or_default() }
    }
}

fn sigil(op: Op) -> char {
    match op {
        Op::Label => '^',
        Op::Function => '@',
        _ if op.is_type() => '$',
        _ => '%',
    }
}

/// The annotation that an identifier stands for.
pub(super) fn naming(module: &Module, value: Value) -> Option<Value> {
    let op = module.op(value);
    let is_shorthand = if op.is_type() { op != Op::TypeStruct } else { is_shared(op) && module.is_global(value) };
    let first = module.annotations(value).find(|&annotation| module.op(annotation).section() == Section::Name)?;
    (!is_shorthand && module.op(first) == Op::Name).then_some(first)
}

impl Labels {
    pub fn new(module: &Module) -> Self {
        Self { labels: vec![None; module.value_count()], counts: Counts::default(), own: Vec::new() }
    }

    pub fn assign(&mut self, module: &Module, value: Value) {
        let name = naming(module, value).and_then(|name| module.operands(name).first()?.text());
        self.assign_name(module, value, name);
    }

    /// Does nothing to what has an identifier already.
    pub fn assign_name(&mut self, module: &Module, value: Value, name: Option<Text>) {
        self.labels[value.index()].get_or_insert_with(|| {
            let stem = (sigil(module.op(value)), name);
            let count = self.counts.of(stem);
            self.own.push(stem);
            *count += 1;
            (name, *count - 1)
        });
    }

    /// Keeps the identifiers so far from being given again.
    pub fn end_globals(&mut self) {
        self.own.clear();
    }

    /// Frees the identifiers of a function for the next.
    pub fn end_function(&mut self) {
        self.own.drain(..).for_each(|stem| *self.counts.of(stem) -= 1);
    }

    /// Writes an identifier. What is used but defined nowhere, in a module that is not sound, gets one here.
    pub fn write(&mut self, module: &Module, value: Value, out: &mut String) {
        if self.labels[value.index()].is_none() {
            self.assign(module, value);
        }
        let (name, number) = self.labels[value.index()].unwrap_or_default();
        out.push(sigil(module.op(value)));
        if let Some(name) = name {
            write_name(module.text(name), out);
            if number == 0 {
                return;
            }
            out.push('#');
        }
        print_word(number, out);
    }
}
