//! Finds the names that another grammar lacks and handwritten Rust uses, before the compiler does so less clearly.

use std::collections::BTreeMap;
use std::path::Path;

use crate::generate::names;
use crate::{Error, Grammar, SetRole, table};

/// Each way to name something of a grammar in Rust, with the file that has it and what it is.
fn spellings(grammar: &Grammar) -> BTreeMap<String, (&str, String)> {
    let mut all = BTreeMap::new();
    let mut needs = Vec::new();
    for instruction in &grammar.instructions {
        let set = &grammar.sets[instruction.set];
        for name in instruction.names() {
            let method = names::snake_case(name);
            let forms = match set.role {
                SetRole::Extended => [format!("{}::{name}", set.name), format!(".{}().{method}(", set.name)],
                SetRole::Core | SetRole::Portable => [name.clone(), format!(".{method}(")],
            };
            all.extend(forms.map(|form| (form, (&*set.file, format!("instruction `{name}`")))));
        }
        needs.push((&*set.file, &instruction.needs));
    }
    for kind in &grammar.kinds {
        let file = &*grammar.sets[kind.set].file;
        all.insert(format!("Kind::{}", kind.name), (file, format!("operand kind `{}`", kind.name)));
        for enumerant in &kind.enumerants {
            for name in enumerant.names() {
                let path = format!("{}::{}", kind.name, names::enumerant(kind, name));
                all.insert(path, (file, format!("{} `{name}`", kind.name)));
            }
            needs.push((file, &enumerant.needs));
        }
    }
    for (file, extension) in
        needs.iter().flat_map(|(file, needs)| needs.extensions.iter().map(move |name| (file, name)))
    {
        all.insert(extension.clone(), (file, format!("extension `{extension}`")));
    }
    all
}

/// Fails at the first line under `sources` that uses a name which `vendored` has and `chosen` lacks.
pub(crate) fn check(vendored: &Grammar, chosen: &Grammar, sources: &Path) -> Result<(), Error> {
    let (mut lost, kept) = (spellings(vendored), spellings(chosen));
    lost.retain(|spelling, _| !kept.contains_key(spelling));
    let mut waiting = if lost.is_empty() { vec![] } else { vec![sources.to_owned()] };
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(table::files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            for (index, line) in table::read(&path)?.lines().enumerate() {
                let code = line.split("//").next().unwrap_or_default();
                if let Some((_, (file, item))) = lost.iter().find(|(spelling, _)| uses(code, spelling)) {
                    let place = format_args!("{}:{}", path.display(), index + 1);
                    return Err(Error::at(place, format_args!("{file} has no {item}")));
                }
            }
        }
    }
    Ok(())
}

/// Whether `spelling` stands in `code`, and not as a part of a longer name.
fn uses(code: &str, spelling: &str) -> bool {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let joins = |left: &str, right: &str| left.ends_with(is_in_name) && right.starts_with(is_in_name);
    code.match_indices(spelling)
        .any(|(start, _)| !joins(&code[..start], spelling) && !joins(spelling, &code[start + spelling.len()..]))
}
