//! Generates the rules of `data/gpu/`: what an instruction asks of a module or a device, beyond what the JSON says.

use std::collections::HashMap;
use std::path::Path;

use super::names;
use super::registry::{enabler, vulkan_rows};
use super::tables::array;
use crate::table::{self, Row};
use crate::{Error, Grammar};

/// The tests that are a plain word. Each is a variant of the library's `Test`.
const WORDS: &str = "int float shader kernel image sampler tensor unsized arrayed multisampled depth storage buffer initialized writable";

/// What inference needs.
pub fn capabilities(grammar: &Grammar, data: &Path) -> Result<String, Error> {
    let mut out = String::new();
    let list = |row: &Row<3>| capability_list(grammar, row, 0);
    rules(&mut out, grammar, "CAPABILITIES", "&[Capability]", &data.join("gpu/capabilities.txt"), list)?;
    for row in table::rows::<2>(&data.join("gpu/lists.txt"))? {
        line!(out, "pub const {}: &[Capability] = {};", row.cells[0], capability_list(grammar, &row, 1)?);
    }
    Ok(out)
}

/// What the queries about devices need.
pub fn devices(grammar: &Grammar, data: &Path) -> Result<String, Error> {
    let mut members = HashMap::new();
    for row in vulkan_rows(data)?.iter().filter(|row| ["feature", "property"].contains(&row.cells[1].as_str())) {
        let member = row.cells[2].split_whitespace().nth(1).unwrap_or_default();
        members.entry(member.to_owned()).or_insert(enabler(row)?);
    }
    for Row { cells: [structure, requires, names], .. } in table::rows(&data.join("gpu/features.txt"))? {
        for member in names.split_whitespace() {
            let (structure, requires) = (format!("VkPhysicalDevice{structure}"), strings(&requires));
            let fields = format!("structure: {structure:?}, member: {member:?}, requires: {requires}");
            members.insert(member.to_owned(), format!("VulkanEnabler::Feature {{ {fields} }}"));
        }
    }

    let mut out = String::new();
    rules(&mut out, grammar, "VULKAN", "VulkanEnabler", &data.join("gpu/vulkan.txt"), |row| {
        let missing = || row.error(format_args!("Vulkan has no feature or property `{}`", row.cells[0]));
        members.get(&row.cells[0]).cloned().ok_or_else(missing)
    })?;
    rules(&mut out, grammar, "OPENCL", "&str", &data.join("gpu/opencl.txt"), |row| Ok(format!("{:?}", row.cells[0])))?;
    let dependency = |Row { cells: [needed, by], .. }| format!("({}, {})", strings(&needed), strings(&by));
    let dependencies = table::rows(&data.join("gpu/dependencies.txt"))?.into_iter().map(dependency);
    array(&mut out, "DEPENDENCIES", "(&[&str], &[&str])", dependencies);
    Ok(out)
}

fn strings(cell: &str) -> String {
    format!("&{:?}", cell.split_whitespace().collect::<Vec<_>>())
}

/// Writes a file's rows, with an index by instruction. `outcome` reads the first cell.
fn rules(
    out: &mut String,
    grammar: &Grammar,
    name: &str,
    ty: &str,
    path: &Path,
    outcome: impl Fn(&Row<3>) -> Result<String, Error>,
) -> Result<(), Error> {
    let (mut index, mut entries) = (Vec::new(), String::new());
    for (position, row) in table::rows::<3>(path)?.iter().enumerate() {
        for pattern in row.cells[1].split_whitespace() {
            index.extend(row.matches(grammar, pattern)?.into_iter().map(|op| (op, position)));
        }
        let clause = |clause: &str| Ok(format!("&[{}]", join(clause.split('/').map(|text| test(grammar, row, text)))?));
        line!(entries, "    ({}, &[{}]),", outcome(row)?, join(row.cells[2].split_whitespace().map(clause))?);
    }
    index.sort_unstable();
    let entry =
        |&(op, row): &(usize, usize)| Ok(format!("({}, {row})", names::op_path(grammar, &grammar.instructions[op])));
    let index = join(index.iter().map(entry))?;
    line!(out, "pub static {name}: Rules<{ty}> = Rules {{ index: &[{index}], rows: &[\n{entries}] }};");
    Ok(())
}

fn join(parts: impl Iterator<Item = Result<String, Error>>) -> Result<String, Error> {
    Ok(parts.collect::<Result<Vec<_>, _>>()?.join(", "))
}

fn test(grammar: &Grammar, row: &Row<3>, text: &str) -> Result<String, Error> {
    let (wanted, text) = text.strip_prefix('!').map_or((true, text), |text| (false, text));
    let test = if let Some((kind, name)) = text.split_once('.') {
        format!("Has(Kind::{kind}, {})", enumerant(grammar, row, kind, name)?)
    } else if let Ok(width) = text.parse::<u32>() {
        format!("Width({width})")
    } else if let Some(Ok(lanes)) = text.strip_prefix('x').map(str::parse::<u32>) {
        format!("Lanes({lanes})")
    } else if WORDS.split(' ').any(|word| word == text) {
        text[..1].to_uppercase() + &text[1..]
    } else {
        return Err(row.error(format_args!("found `{text}`, needed `Kind.Name`, a width, lanes, or one of: {WORDS}")));
    };
    Ok(format!("({wanted}, Test::{test})"))
}

fn enumerant<const N: usize>(grammar: &Grammar, row: &Row<N>, kind: &str, name: &str) -> Result<u32, Error> {
    let known = grammar.core_kind(kind).and_then(|kind| kind.enumerant(name));
    known.map(|known| known.value).ok_or_else(|| row.error(format_args!("there is no {kind} `{name}`")))
}

fn capability_list<const N: usize>(grammar: &Grammar, row: &Row<N>, cell: usize) -> Result<String, Error> {
    let capability = |name| enumerant(grammar, row, "Capability", name).map(|_| format!("Capability::{name}"));
    Ok(format!("&[{}]", join(row.cells[cell].split_whitespace().map(capability))?))
}
