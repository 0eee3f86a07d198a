//! Turns Khronos's names into Rust names and paths.

use crate::{Grammar, Instruction, Kind, Needs, SetRole};

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate", "do", "dyn", "else",
    "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match", "mod",
    "move", "mut", "override", "priv", "pub", "ref", "return", "self", "static", "struct", "super", "trait", "true",
    "try", "type", "typeof", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// `FOrdLessThan` and `Result ~Type` become `f_ord_less_than` and `result_type`. A keyword gets a trailing `_`.
pub fn snake_case(name: &str) -> String {
    let letters = name.as_bytes();
    let mut out = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map_or(b' ', |before| letters[before]);
        let lower_follows = letters.get(index + 1).is_some_and(u8::is_ascii_lowercase);
        let starts_word = letter.is_ascii_uppercase() && (!before.is_ascii_uppercase() || lower_follows);
        if letter.is_ascii_alphanumeric() {
            if !out.is_empty() && (starts_word || !before.is_ascii_alphanumeric()) {
                out.push('_');
            }
            out.push(letter.to_ascii_lowercase().into());
        }
    }
    if out.starts_with(|first: char| first.is_ascii_digit()) {
        out.insert(0, '_');
    } else if KEYWORDS.contains(&out.as_str()) {
        out.push('_');
    }
    out
}

/// `opencl_debug_info` becomes `OpenclDebugInfo`.
pub fn camel_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// A name that starts with a digit gets its kind's name in front: `Dim::Dim2D`.
pub fn enumerant(kind: &Kind, name: &str) -> String {
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("{}{name}", kind.name) } else { name.into() }
}

/// The path of a kind's type, from the library's `spirv` module.
pub fn kind_path(grammar: &Grammar, kind: &Kind) -> String {
    if kind.set == 0 { kind.name.clone() } else { format!("{}::kinds::{}", grammar.sets[kind.set].name, kind.name) }
}

/// The path of an instruction's `Op`, from the library's `spirv` module.
pub fn op_path(grammar: &Grammar, instruction: &Instruction) -> String {
    let owner = if grammar.role(instruction) == SetRole::Extended { &grammar.sets[instruction.set].name } else { "Op" };
    format!("{owner}::{}", instruction.name)
}

/// One line of documentation: the name to search the specification for, and what the instruction needs.
pub fn summary(grammar: &Grammar, instruction: &Instruction) -> String {
    let (name, needs) = (&instruction.name, describe(&instruction.needs, "Needs"));
    match grammar.role(instruction) {
        SetRole::Core => format!("`Op{name}`.{needs}"),
        SetRole::Portable => instruction.meaning.clone(),
        SetRole::Extended => format!("`{name}` of `{}`.{needs}", grammar.sets[instruction.set].import),
    }
}

/// Sentences, each with a space in front, that say what an item needs. `verb` introduces its capabilities.
pub fn describe(needs: &Needs, verb: &str) -> String {
    let mut out = String::new();
    if !needs.capabilities.is_empty() {
        let joint = if verb == "Needs" { "` or `" } else { "` and `" };
        out += &format!(" {verb} `{}`.", needs.capabilities.join(joint));
    }
    let since = needs.version.filter(|&version| version > (1, 0));
    let mut sources: Vec<String> = since.iter().map(|(major, minor)| format!("SPIR-V {major}.{minor}")).collect();
    sources.extend(needs.extensions.iter().map(|extension| format!("`{extension}`")));
    if !sources.is_empty() {
        out += &format!(" From {}.", sources.join(" or "));
    }
    if let Some((major, minor)) = needs.last_version {
        out += &format!(" Missing after SPIR-V {major}.{minor}.");
    }
    if needs.provisional {
        out += " Provisional.";
    }
    out
}
