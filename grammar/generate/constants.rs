//! Generates the named constants: every instruction, kind, enumerant, set and extension, with every alias.

use std::collections::BTreeSet;

use super::names;
use crate::{Category, Grammar, SetRole};

pub fn generate(grammar: &Grammar, extensions: &BTreeSet<String>) -> String {
    let mut out = String::new();
    for (index, set) in grammar.sets.iter().enumerate() {
        let ops = ops(grammar, index);
        let enums = enums(grammar, index);
        if set.role == SetRole::Extended {
            line!(out, "/// The `{}` instruction set.\npub mod {} {{\n    use super::*;", set.import, set.name);
            line!(out, "    /// The set itself.\n    pub const SET: Set = Set({index});\n{ops}");
            // Some of a set's kinds share a name with one of its instructions.
            if !enums.is_empty() {
                line!(out, "/// The set's own enums and masks.\npub mod kinds {{\n    use super::Kind;\n{enums}}}");
            }
            line!(out, "}}\n");
        } else {
            line!(out, "impl Op {{\n{ops}}}\n{enums}");
        }
    }

    line!(out, "impl Kind {{");
    for (index, kind) in grammar.kinds.iter().enumerate().filter(|(_, kind)| kind.set == 0) {
        line!(out, "    /// `{0}` operands.\n    pub const {0}: Kind = Kind({index});", kind.name);
    }
    line!(out, "}}\n\nimpl Extension {{");
    for (index, name) in extensions.iter().enumerate() {
        line!(out, "    /// `{name}`.\n    pub const {name}: Extension = Extension({index});");
    }
    line!(out, "}}");
    out
}

fn ops(grammar: &Grammar, set: usize) -> String {
    let mut out = String::new();
    for (index, instruction) in grammar.instructions.iter().enumerate().filter(|(_, known)| known.set == set) {
        let name = &instruction.name;
        line!(out, "    /// {}\n    pub const {name}: Op = Op({index});", names::summary(grammar, instruction));
        for alias in &instruction.aliases {
            line!(out, "    /// Another name for `{name}`.\n    pub const {alias}: Op = Op({index});");
        }
    }
    out
}

fn enums(grammar: &Grammar, set: usize) -> String {
    let mut out = String::new();
    for (index, kind) in grammar.kinds.iter().enumerate().filter(|(_, kind)| kind.set == set) {
        let declare = match kind.category {
            Category::Enum => "enumeration",
            Category::Mask => "mask",
            _ => continue,
        };
        let ty = &kind.name;
        line!(out, "\n{declare}!({ty}, {index}, \"The specification's `{ty}`.\");\nimpl {ty} {{");
        for enumerant in &kind.enumerants {
            let (name, value) = (&enumerant.name, enumerant.value);
            let mut doc = names::describe(&enumerant.needs, if ty == "Capability" { "Implies" } else { "Needs" });
            if !enumerant.parameters.is_empty() {
                let kinds: Vec<&str> =
                    enumerant.parameters.iter().map(|each| &*grammar.kinds[each.kind].name).collect();
                doc += &format!(" Followed by `{}`.", kinds.join("`, `"));
            }
            line!(out, "    /// `{name}`.{doc}\n    pub const {}: {ty} = {ty}({value});", names::enumerant(kind, name));
            for alias in enumerant.aliases.iter().map(|alias| names::enumerant(kind, alias)) {
                line!(out, "    /// Another name for `{name}`.\n    pub const {alias}: {ty} = {ty}({value});");
            }
        }
        line!(out, "}}");
    }
    out
}
