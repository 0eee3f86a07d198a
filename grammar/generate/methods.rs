//! What the encoder's and the builder's methods share: which exist, and their names, parameters and documentation.
//!
//! A method takes only the required operands, so that a grammar which appends an optional one changes no arity.
//! Optional operands and enumerants' parameters go in the `rest` of a twin method whose name ends in `_with`.

use super::names;
use crate::{Category, Grammar, Instruction, Kind, Quantifier, SetRole};

pub struct Method<'a> {
    pub name: String,
    pub doc: String,
    pub parameters: Vec<Parameter<'a>>,
    pub takes_rest: bool,
}

#[derive(Clone)]
pub struct Parameter<'a> {
    pub name: String,
    pub kind: &'a Kind,
    pub is_list: bool,
}

/// The methods of one instruction: for each of its names, the plain one and perhaps the `_with` twin. Where the rest
/// cannot be empty, there is only the twin.
pub fn of<'a>(grammar: &'a Grammar, instruction: &Instruction) -> Vec<Method<'a>> {
    let mut parameters: Vec<Parameter> = Vec::new();
    let (mut has_rest, mut needs_rest) = (false, false);
    for operand in &instruction.operands {
        let kind = &grammar.kinds[operand.kind];
        if has_rest || operand.quantifier == Quantifier::Optional {
            has_rest = true;
            needs_rest |= operand.quantifier == Quantifier::One;
            break;
        }
        let first_phrase = operand.name.split([',', '\n']).next().unwrap_or_default();
        let mut name = names::snake_case(first_phrase);
        if name.is_empty() {
            name = names::snake_case(&kind.name);
        }
        if ["result_type", "rest"].contains(&&*name) || parameters.iter().any(|earlier| earlier.name == name) {
            name = format!("{}_{}", name.trim_end_matches('_'), parameters.len() + 1);
        }
        parameters.push(Parameter { name, kind, is_list: operand.quantifier == Quantifier::Many });
        has_rest = kind.has_parameters() || kind.category == Category::SpecOp;
        needs_rest = kind.category == Category::SpecOp;
    }

    let summary = names::summary(grammar, instruction);
    let mut methods = Vec::new();
    for name in instruction.names().map(|name| names::snake_case(name)) {
        if has_rest {
            let name = format!("{}_with", name.trim_end_matches('_'));
            let doc = format!("{summary} `rest` holds optional operands and enumerants' parameters.");
            methods.push(Method { name, doc, parameters: parameters.clone(), takes_rest: true });
        }
        if !needs_rest {
            methods.push(Method { name, doc: summary.clone(), parameters: parameters.clone(), takes_rest: false });
        }
    }
    methods
}

impl Method<'_> {
    pub fn write(&self, out: &mut String, parameters: &[String], returns: &str, body: &str) {
        let parameters: String = parameters.iter().map(|parameter| format!(", {parameter}")).collect();
        line!(out, "    /// {}\n    #[inline]", self.doc);
        line!(out, "    pub fn {}(&mut self{parameters}){returns} {{\n        {body}\n    }}", self.name);
    }
}

/// Writes each set's methods. Those of an extended set go on a wrapper, which a method of `owner` named after the
/// set returns. `lifetime` is the one that `owner` takes, if any.
pub fn by_set(grammar: &Grammar, owner: &str, lifetime: &str, mut write: impl FnMut(&mut String, usize)) -> String {
    let (own, both) =
        if lifetime.is_empty() { Default::default() } else { (format!("<{lifetime}>"), format!(", {lifetime}")) };
    let mut out = String::new();
    for (index, set) in grammar.sets.iter().enumerate() {
        if set.role == SetRole::Extended {
            let (name, import, wrapper) = (&set.name, &set.import, names::camel_case(&set.name) + owner);
            line!(out, "/// The instructions of `{import}`. See [`{owner}::{name}`].");
            line!(out, "pub struct {wrapper}<'a{both}>(&'a mut {owner}{own});\n");
            line!(
                out,
                "impl{own} {owner}{own} {{\n    /// The instructions of `{import}`, which is imported when first used."
            );
            line!(out, "    pub fn {name}(&mut self) -> {wrapper}<'_{both}> {{\n        {wrapper}(self)\n    }}\n}}\n");
            line!(out, "impl{own} {wrapper}<'_{both}> {{");
        } else {
            line!(out, "impl{own} {owner}{own} {{");
        }
        for (position, _) in grammar.instructions.iter().enumerate().filter(|(_, known)| known.set == index) {
            write(&mut out, position);
        }
        line!(out, "}}\n");
    }
    out
}

/// Values as one expression: a tuple, unless there is just one.
pub fn bundle(values: &[String]) -> String {
    if let [only] = values { only.clone() } else { format!("({})", values.join(", ")) }
}
