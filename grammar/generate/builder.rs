//! Generates a method of the library's `Builder` for each instruction that can stand in a block.

use super::methods::{self, Method, Parameter};
use super::names;
use crate::overlay::Facts;
use crate::{Category, Grammar, Instruction, Kind, SetRole};

pub fn generate(grammar: &Grammar, facts: &[Facts]) -> String {
    methods::by_set(grammar, "Builder", "'m", |out, index| {
        let (instruction, facts) = (&grammar.instructions[index], &facts[index]);
        let in_blocks =
            ["Code", "Anywhere"].contains(&&*facts.section) && instruction.has_type == instruction.has_result;
        if !in_blocks || facts.is("manual") {
            return;
        }
        for mut method in methods::of(grammar, instruction) {
            // A portable operation keeps its name when the core has, or gains, one that differs only in case.
            if grammar.role(instruction) == SetRole::Core && grammar.find(&method.name).is_some() {
                method.name.insert_str(0, "op_");
            }
            write(out, grammar, instruction, facts, &method);
        }
    })
}

fn write(out: &mut String, grammar: &Grammar, instruction: &Instruction, facts: &Facts, method: &Method) {
    let builder = if grammar.role(instruction) == SetRole::Extended { "self.0" } else { "self" };
    let takes_type = instruction.has_type && !facts.signature.as_ref().is_some_and(|signature| signature.infers);
    let mut declared = Vec::from_iter(takes_type.then(|| "result_type: Type".to_owned()));
    let (mut setup, mut head, mut tail) = (String::new(), Vec::new(), Vec::new());
    let mut is_checked = !method.takes_rest;
    for (position, Parameter { name, kind, is_list }) in method.parameters.iter().enumerate() {
        let term = facts.signature.as_ref().and_then(|signature| signature.operands.get(position)).copied();
        let (mut ty, variant) = rust_type(grammar, kind, term);
        // Scopes and semantics are ids of constants, which the builder makes.
        if let Some(named) = kind.name.strip_prefix("Id").and_then(|name| grammar.core_kind(name)) {
            ty.clone_from(&named.name);
            setup += &format!("let {name} = {builder}.u32({name}.0);\n        ");
        }
        declared.push(if *is_list { format!("{name}: &[{ty}]") } else { format!("{name}: {ty}") });
        is_checked &= !kind.has_parameters();
        match variant.filter(|_| !is_list && tail.is_empty()) {
            Some(variant) => head.push(format!("Operand::{variant}({name})")),
            None => tail.push(name.clone()),
        }
    }
    if method.takes_rest {
        declared.push("rest: impl Operands".to_owned());
        tail.push("rest".to_owned());
    }

    let (op, ty) = (names::op_path(grammar, instruction), if takes_type { "Some(result_type)" } else { "None" });
    let (head, end) = (format!("[{}]", head.join(", ")), if instruction.has_result { "" } else { ";" });
    let call = match tail.is_empty() && is_checked {
        true => format!("{builder}.fixed({op}, {ty}, &{head})"),
        false if head == "[]" => format!("{builder}.inst({op}, {ty}, {})", methods::bundle(&tail)),
        false => format!("{builder}.inst({op}, {ty}, ({head}, {}))", methods::bundle(&tail)),
    };
    method.write(out, &declared, if instruction.has_result { " -> Value" } else { "" }, &format!("{setup}{call}{end}"));
}

/// The parameter's type, and the function of `Operand` that wraps it when it is a single operand.
fn rust_type(grammar: &Grammar, kind: &Kind, term: Option<&'static str>) -> (String, Option<&'static str>) {
    match (kind.category, term) {
        (Category::Id, Some(handle @ ("Type" | "Block" | "Function"))) => (handle.into(), Some(handle)),
        (Category::Id, _) => ("Value".into(), Some("Value")),
        (Category::Enum | Category::Mask, _) => (names::kind_path(grammar, kind), Some("from")),
        (Category::String, _) => ("&str".into(), None),
        (Category::Pair, _) => {
            let [first, second] = [0, 1].map(|half| rust_type(grammar, &grammar.kinds[kind.halves[half]], None).0);
            (format!("({first}, {second})"), None)
        }
        _ => ("u32".into(), Some("Literal")),
    }
}
