//! Generates the typed methods of the library's `Encoder`: thin wrappers that turn their operands into words.

use super::methods::{self, Method, Parameter};
use super::names;
use crate::{Category, Grammar, Instruction, Kind, SetRole};

pub fn generate(grammar: &Grammar) -> String {
    methods::by_set(grammar, "Encoder", "", |out, index| {
        let instruction = &grammar.instructions[index];
        if grammar.role(instruction) != SetRole::Portable {
            for method in methods::of(grammar, instruction) {
                write(out, grammar, instruction, &method);
            }
        }
    })
}

fn write(out: &mut String, grammar: &Grammar, instruction: &Instruction, method: &Method) {
    let mut declared = Vec::new();
    if instruction.has_type {
        declared.push("result_type: Id".to_owned());
    }
    // Leading one-word operands go in an array, which is written in one step.
    let (mut head, mut tail) = (Vec::new(), Vec::new());
    for Parameter { name, kind, is_list } in &method.parameters {
        let ty = rust_type(grammar, kind);
        declared.push(if *is_list { format!("{name}: &[{ty}]") } else { format!("{name}: {ty}") });
        match kind.category {
            _ if *is_list || !tail.is_empty() => tail.push(name.clone()),
            Category::Id | Category::Enum | Category::Mask => head.push(format!("{name}.0")),
            Category::Integer | Category::ExtInst => head.push(name.clone()),
            _ => tail.push(name.clone()),
        }
    }
    if method.takes_rest {
        declared.push("rest: impl Words".to_owned());
        tail.push("rest".to_owned());
    }

    let op = format!("const {{ Form::of({}) }}", names::op_path(grammar, instruction));
    let operands = format!("[{}], {}", head.join(", "), methods::bundle(&tail));
    let body = match (grammar.role(instruction), instruction.has_type, instruction.has_result) {
        (SetRole::Extended, ..) => format!("self.0.extended({op}, result_type, {operands})"),
        (_, true, _) => format!("self.define({op}, [result_type.0], {operands})"),
        (_, false, true) => format!("self.define({op}, [], {operands})"),
        (_, false, false) => format!("self.state({op}, {operands});"),
    };
    method.write(out, &declared, if instruction.has_result { " -> Id" } else { "" }, &body);
}

fn rust_type(grammar: &Grammar, kind: &Kind) -> String {
    match kind.category {
        Category::Id => "Id".into(),
        Category::Integer | Category::ExtInst => "u32".into(),
        Category::Float => "f32".into(),
        Category::Number => "impl Words".into(),
        Category::String => "&str".into(),
        Category::SpecOp => "Op".into(),
        Category::Enum | Category::Mask => names::kind_path(grammar, kind),
        Category::Pair => {
            let [first, second] = [0, 1].map(|half| &grammar.kinds[kind.halves[half]]);
            // A switch's literals are as wide as its selector, although the JSON calls them plain integers.
            let first =
                if first.category == Category::Integer { "impl Words".into() } else { rust_type(grammar, first) };
            format!("({first}, {})", rust_type(grammar, second))
        }
    }
}
