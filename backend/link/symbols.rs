//! Picks one declaration for each name that is imported or exported, and checks the others against it.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::matching::Classes;
use super::{Errors, Linker, Node};
use crate::hash::HashMap;
use crate::ir::{Item, Module, Type, Value};
use crate::spirv::{Decoration, LinkageType};
use crate::{Error, ErrorKind, Result};

/// The name and the kind of linkage of a function or a variable.
pub(super) fn linkage(module: &Module, value: Value) -> Option<(&str, LinkageType)> {
    let &[name, kind] = module.decoration(value, Decoration::LinkageAttributes)? else { return None };
    Some((module.text(name.text()?), kind.enumerant()?))
}

struct Symbol<'a> {
    name: &'a str,
    kind: LinkageType,
    node: Node,
    /// A function's parameters.
    parameters: Option<&'a [Value]>,
}

impl Symbol<'_> {
    /// The one with the highest rank stands for its name. Between them are `LinkOnceODR` and weak definitions.
    fn rank(&self) -> u8 {
        u8::from(self.kind != LinkageType::Import) + u8::from(self.kind == LinkageType::Export)
    }

    /// The type of a variable, or the return type and those of the parameters.
    fn types<'m>(&'m self, module: &'m Module) -> impl Iterator<Item = Type> + 'm {
        core::iter::once(&self.node.value).chain(self.parameters.unwrap_or_default()).map(|&part| module.type_of(part))
    }

    fn describe(&self, linker: &Linker) -> String {
        let input = linker.of(self.node);
        let types: Vec<_> = self.types(input.module).map(|ty| input.module.display(ty).to_string()).collect();
        match self.parameters {
            Some(_) => format!("`fn({}) -> {}` in {}", types[1..].join(", "), types[0], input.name),
            None => format!("`{}` in {}", types[0], input.name),
        }
    }
}

pub(super) fn resolve(linker: &Linker, classes: &mut Classes) -> Result<()> {
    let mut symbols = Vec::new();
    for (input, module) in (0..).zip(linker.inputs.iter().map(|input| input.module)) {
        let functions = module.functions().map(|each| (each.declaration(module), Some(module.parameters(each))));
        let variables = module.globals().iter().filter(|&&global| module.op(global).is_variable());
        symbols.extend(variables.map(|&variable| (variable, None)).chain(functions).filter_map(
            |(value, parameters)| {
                linkage(module, value).map(|(name, kind)| Symbol {
                    name,
                    kind,
                    node: Node { input, value },
                    parameters,
                })
            },
        ));
    }
    let mut chosen: HashMap<&str, &Symbol> = HashMap::default();
    for symbol in &symbols {
        let best = chosen.entry(symbol.name).or_insert(symbol);
        if symbol.rank() > best.rank() {
            *best = symbol;
        }
    }

    let mut errors = Errors::default();
    for (symbol, kept) in symbols.iter().map(|symbol| (symbol, chosen[symbol.name])) {
        let name = symbol.name.escape_debug();
        let fault =
            |found: String, needed: String| linker.at(symbol.node, Error::mismatch(ErrorKind::Link, found, needed));
        if symbol.node == kept.node {
            continue;
        } else if symbol.kind == LinkageType::Export {
            let (second, first) = (linker.of(symbol.node).name, linker.of(kept.node).name);
            errors
                .report(|| fault(format!("a second export of `{name}` in {second}"), format!("only that in {first}")));
        } else if let Err(detail) = unify(linker, classes, kept, symbol) {
            let needed = || format!("{}{detail}", kept.describe(linker));
            errors.report(|| fault(format!("`{name}` as {}", symbol.describe(linker)), needed()));
        }
        classes.join(kept.node, symbol.node);
    }
    errors.finish()
}

/// Joins the types of two symbols. An `Err` has what their descriptions may not show.
fn unify(linker: &Linker, classes: &mut Classes, kept: &Symbol, other: &Symbol) -> Result<(), String> {
    if kept.parameters.map(<[_]>::len) != other.parameters.map(<[_]>::len) {
        return Err(String::new());
    }
    let (left, right) = (linker.of(kept.node).module, linker.of(other.node).module);
    kept.types(left).zip(other.types(right)).try_for_each(|(ours, theirs)| {
        let (ours, theirs) = (kept.node.beside(ours.declaration(left)), other.node.beside(theirs.declaration(right)));
        classes.unify(ours, theirs).map_err(|(ours, theirs)| match [theirs, ours].map(|part| outline(linker, part)) {
            [theirs, ours] if theirs == ours => format!("; `{ours}` has other decorations or members there"),
            [theirs, ours] => format!("; `{theirs}` is `{ours}` there"),
        })
    })
}

fn outline(linker: &Linker, node: Node) -> String {
    let module = linker.of(node).module;
    match module.op(node.value).is_type() {
        true => module.display(module.type_of(node.value)).to_string(),
        false => module.display(node.value).to_string(),
    }
}
