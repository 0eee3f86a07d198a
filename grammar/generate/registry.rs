//! Generates the tables that come from Khronos's XML registries: what Vulkan asks for, and the generators' names.

use std::collections::BTreeSet;
use std::path::Path;

use super::tables::array;
use crate::table::{self, Row};
use crate::{Error, Grammar};

pub fn vulkan_rows(data: &Path) -> Result<Vec<Row<4>>, Error> {
    table::rows(&data.join("derived/vulkan.txt"))
}

/// Every extension that the grammar or Vulkan mentions.
pub fn extension_names(grammar: &Grammar, data: &Path) -> Result<BTreeSet<String>, Error> {
    let enumerants = grammar.kinds.iter().flat_map(|kind| &kind.enumerants).map(|enumerant| &enumerant.needs);
    let needs = grammar.instructions.iter().map(|instruction| &instruction.needs).chain(enumerants);
    let in_vulkan = vulkan_rows(data)?.into_iter().map(|Row { cells: [name, ..], .. }| name);
    Ok(needs.flat_map(|needs| needs.extensions.clone()).chain(in_vulkan.filter(|name| is_extension(name))).collect())
}

fn is_extension(name: &str) -> bool {
    name.starts_with("SPV_")
}

pub fn generate(grammar: &Grammar, data: &Path) -> Result<String, Error> {
    let (mut capabilities, mut extensions) = (Vec::new(), Vec::new());
    for row in vulkan_rows(data)? {
        let name = &row.cells[0];
        if is_extension(name) {
            extensions.push((name.clone(), format!("(Extension::{name}, {})", enabler(&row)?)));
        // The registry and the grammar are released apart, so either may name what the other lacks.
        } else if let Some(known) = grammar.core_kind("Capability").and_then(|kind| kind.enumerant(name)) {
            capabilities.push((known.value, format!("(Capability::{}, {})", known.name, enabler(&row)?)));
        }
    }
    capabilities.sort_by_key(|row| row.0);
    extensions.sort_by(|left, right| left.0.cmp(&right.0));

    let mut out = String::new();
    array(&mut out, "CAPABILITIES", "(Capability, VulkanEnabler)", capabilities.into_iter().map(|row| row.1));
    array(&mut out, "EXTENSIONS", "(Extension, VulkanEnabler)", extensions.into_iter().map(|row| row.1));
    let generators = table::rows(&data.join("derived/generators.txt"))?;
    let generator = |Row { cells: [id, name], .. }| format!("({id}, {name:?})");
    array(&mut out, "GENERATORS", "(u16, &str)", generators.into_iter().map(generator));
    Ok(out)
}

pub fn enabler(row: &Row<4>) -> Result<String, Error> {
    let [_, form, details, requires] = &row.cells;
    let requires: Vec<&str> = requires.split_whitespace().collect();
    let variant = match (form.as_str(), &details.split_whitespace().collect::<Vec<_>>()[..]) {
        ("version", [major, minor]) => format!("Version(Version::new({major}, {minor}))"),
        ("extension", [name]) => format!("Extension({name:?})"),
        ("feature", [structure, member]) => {
            format!("Feature {{ structure: {structure:?}, member: {member:?}, requires: &{requires:?} }}")
        }
        ("property", [structure, member, value]) => {
            format!(
                "Property {{ structure: {structure:?}, member: {member:?}, value: {value:?}, requires: &{requires:?} }}"
            )
        }
        _ => return Err(row.error(format_args!("`{details}` is no `{form}`"))),
    };
    Ok(format!("VulkanEnabler::{variant}"))
}
