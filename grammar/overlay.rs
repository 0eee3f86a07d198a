//! What the JSON leaves out about each instruction: its section, traits, type signature and mappings.

use std::path::Path;

use crate::table::{self, Row};
use crate::{Category, Error, Grammar, Instruction, Operand, Quantifier};

/// The terms of a signature: the spelling in a row, the library's `Term`, and whether `T` alone fixes the type.
const TERMS: &[(&str, &str, bool)] = &[
    ("T", "Same", true),
    ("~T", "Alike", true),
    ("*T", "PointerTo", false),
    ("lane", "Lane", true),
    ("bools", "Bools", true),
    ("ints", "Ints", false),
    ("floats", "Floats", false),
    ("i32s", "Int32s", true),
    ("{T,T}", "Pair", true),
    ("{T,bools}", "WithBools", true),
    ("{T,i32s}", "WithInt32s", true),
    ("void", "Void", true),
    ("bool", "Bool", true),
    ("int", "Int", false),
    ("float", "Float", false),
    ("u32", "Int32", true),
    ("u32x4", "Int32x4", true),
    ("f32", "Float32", true),
    ("f32x2", "Float32x2", true),
    ("f32x3", "Float32x3", true),
    ("f32x4", "Float32x4", true),
    ("numbers", "Numbers", false),
    ("pointer", "Pointer", false),
    ("image", "Image", false),
    ("sampled", "SampledImage", false),
    ("any", "Any", false),
    ("type", "Type", false),
    ("block", "Block", false),
    ("function", "Function", false),
    ("_", "Unchecked", false),
    ("=", "Derived", true),
];

const CLASSES: &[&str] = &["bool", "signed", "unsigned", "int", "float", "matrix", "pointer", "any"];
const SHAPES: &[&str] = &["scalar", "vector"];
const SECTIONS: &[&str] = &[
    "Capability",
    "Extension",
    "Import",
    "MemoryModel",
    "EntryPoint",
    "ExecutionMode",
    "Source",
    "Name",
    "Processed",
    "Annotation",
    "Global",
    "Code",
    "Anywhere",
];
const TRAITS: &[&str] = &["terminator", "distinct", "annotation", "variable", "convergent", "manual"];

/// The facts about one instruction.
#[derive(Default)]
pub struct Facts {
    /// The name of the library's `Section`.
    pub section: String,
    pub traits: Vec<String>,
    pub signature: Option<Signature>,
    pub mappings: Vec<Mapping>,
}

#[derive(Clone)]
pub struct Signature {
    /// The classes, and perhaps the shape, that `T` may have.
    pub lead: Vec<String>,
    pub result: &'static str,
    /// Whether the operands alone fix the result type.
    pub infers: bool,
    pub operands: Vec<&'static str>,
    /// Whether the last term stands for all further operands too.
    pub repeats: bool,
}

#[derive(Clone)]
pub struct Mapping {
    pub classes: Vec<String>,
    /// Whether the row is for `Kernel` modules, and not for `Shader` ones.
    pub kernel: bool,
    pub replacement: usize,
    /// The widths that the replacement takes. None listed means all.
    pub widths: Vec<u32>,
}

impl Facts {
    pub fn is(&self, name: &str) -> bool {
        self.traits.iter().any(|known| known == name)
    }
}

/// The facts about each of `grammar.instructions`.
pub fn load(grammar: &Grammar, data: &Path) -> Result<Vec<Facts>, Error> {
    let mut facts: Vec<Facts> = grammar.instructions.iter().map(by_convention).collect();
    for row in table::rows::<2>(&data.join("sections.txt"))? {
        let section = words(&row, 0, SECTIONS)?.concat();
        for index in row.instructions(grammar, 1)? {
            facts[index].section.clone_from(&section);
        }
    }
    for row in table::rows::<2>(&data.join("traits.txt"))? {
        let name = words(&row, 0, TRAITS)?;
        for index in row.instructions(grammar, 1)? {
            facts[index].traits.extend_from_slice(&name);
        }
    }
    for row in table::rows::<4>(&data.join("signatures"))? {
        for index in row.instructions(grammar, 0)? {
            let instruction = &grammar.instructions[index];
            if facts[index].signature.replace(signature(grammar, &row, instruction)?).is_some() {
                return Err(row.error(format_args!("`{}` already has a signature", instruction.name)));
            }
        }
    }
    for row in table::rows::<4>(&data.join("mappings"))? {
        let index = row.instruction(grammar, &row.cells[0])?;
        for (cell, kernel) in [(2, false), (3, true)] {
            facts[index].mappings.extend(mapping(grammar, &row, &grammar.instructions[index], cell, kernel)?);
        }
    }
    Ok(facts)
}

/// Khronos's naming habits place an instruction that no row mentions, such as one from a later grammar.
fn by_convention(instruction: &Instruction) -> Facts {
    let named = |prefix| instruction.set == 0 && instruction.name.starts_with(prefix);
    let mut traits = Vec::new();
    let section = if named("Type") || named("Constant") || named("SpecConstant") {
        if named("Type") && instruction.has_result {
            traits.push("type");
        } else if instruction.has_type {
            traits.push("constant");
        }
        if named("SpecConstant") {
            traits.extend(["specialized", "distinct"]);
        }
        "Global"
    } else if named("Decorate") || named("MemberDecorate") {
        traits.push("annotation");
        "Annotation"
    } else {
        "Code"
    };
    Facts { section: section.to_owned(), traits: traits.into_iter().map(String::from).collect(), ..Facts::default() }
}

/// The words of a cell, each of which must be one of `allowed`.
fn words<const N: usize>(row: &Row<N>, cell: usize, allowed: &[&str]) -> Result<Vec<String>, Error> {
    let check = |word: &str| match allowed.contains(&word) {
        true => Ok(word.to_owned()),
        false => Err(row.error(format_args!("found `{word}`, needed one of: {}", allowed.join(", ")))),
    };
    row.cells[cell].split_whitespace().map(check).collect()
}

fn required_operands(instruction: &Instruction) -> usize {
    instruction.operands.iter().filter(|operand| operand.quantifier == Quantifier::One).count()
}

fn signature(grammar: &Grammar, row: &Row<4>, instruction: &Instruction) -> Result<Signature, Error> {
    let term = |spelling: &str| {
        let found = TERMS.iter().find(|term| term.0 == spelling);
        found.ok_or_else(|| row.error(format_args!("there is no term `{spelling}`")))
    };
    let [_, _, result, operands] = &row.cells;
    let repeats = operands.ends_with("...");
    let terms = operands.trim_end_matches("...").split_whitespace().map(term).collect::<Result<Vec<_>, _>>()?;

    let declared = &instruction.operands;
    let required = required_operands(instruction);
    let has_pairs = declared.iter().any(|operand| grammar.kinds[operand.kind].category == Category::Pair);
    if !(required..=declared.len()).contains(&terms.len()) && !has_pairs {
        let name = &instruction.name;
        return Err(row.error(format_args!("found {} operands, but `{name}` takes {required}", terms.len())));
    }
    let lead = words(row, 1, &[CLASSES, SHAPES].concat())?;
    let &(_, result, fixed) = term(if result.is_empty() { "_" } else { result })?;
    let lead_is_known = lead.is_empty() || terms.iter().any(|term| term.0.ends_with('T'));
    let operands = terms.iter().map(|term| term.1).collect();
    Ok(Signature { lead, result, infers: fixed && lead_is_known, operands, repeats })
}

fn mapping(
    grammar: &Grammar,
    row: &Row<4>,
    portable: &Instruction,
    cell: usize,
    kernel: bool,
) -> Result<Option<Mapping>, Error> {
    let mut parts = row.cells[cell].split_whitespace();
    let Some(name) = parts.next().filter(|&name| name != "-") else { return Ok(None) };
    let replacement = row.instruction(grammar, name)?;
    // Lowering supplies these.
    let is_supplied =
        |operand: &&Operand| ["IdScope", "IdMemorySemantics"].contains(&&*grammar.kinds[operand.kind].name);
    let supplied = grammar.instructions[replacement].operands.iter().filter(is_supplied).count();
    let (found, needed) =
        (required_operands(&grammar.instructions[replacement]) - supplied, required_operands(portable));
    if found != needed {
        return Err(row.error(format_args!("`{name}` takes {found} operands, but `{}` {needed}", portable.name)));
    }
    let width = |text: &str| {
        let width = text.parse().ok().filter(|width: &u32| width.is_power_of_two());
        width.ok_or_else(|| row.error(format_args!("found `{text}`, needed a width such as 32")))
    };
    let widths = parts.map(width).collect::<Result<_, _>>()?;
    Ok(Some(Mapping { classes: words(row, 1, CLASSES)?, kernel, replacement, widths }))
}
