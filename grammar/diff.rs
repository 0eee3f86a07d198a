//! What one grammar adds to another, renames, changes and removes. Items are matched by number.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::{Grammar, Needs, Operand, Quantifier, SetRole};

/// One difference between two grammars. It prints as a line, such as `added    OpBitcastExtractEXT`.
pub struct Change {
    /// The name of the JSON file.
    pub file: String,
    /// What happened.
    pub verb: Verb,
    /// The item, and what is different about it.
    pub description: String,
}

/// What happened to an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    /// It is new.
    Added,
    /// It has another primary name.
    Renamed,
    /// Its operands, aliases or needs are different.
    Changed,
    /// It, or one of its names, is gone.
    Removed,
}

/// The file, the operand kind unless it is an instruction, and the number. A file or a kind itself has no number.
type Key<'a> = (&'a str, Option<&'a str>, Option<u32>);

/// A file, a kind, an instruction or an enumerant.
#[derive(Default)]
struct Item<'a> {
    /// The primary one first.
    names: Vec<String>,
    operands: Vec<(String, &'a str)>,
    needs: Option<&'a Needs>,
}

/// The differences, by file and then by verb. What lies inside an added or removed file or kind is not listed.
pub fn diff(old: &Grammar, new: &Grammar) -> Vec<Change> {
    let (before, after) = (items(old), items(new));
    let mut changes = Vec::new();
    let mut note = |key: &Key, verb, description| changes.push(Change { file: key.0.into(), verb, description });
    for (verb, these, others) in [(Verb::Added, &after, &before), (Verb::Removed, &before, &after)] {
        for (key @ &(file, kind, number), item) in these.iter().filter(|(key, _)| !others.contains_key(key)) {
            let parent = (file, kind.filter(|_| number.is_some()), None);
            if parent == *key || others.contains_key(&parent) {
                note(key, verb, item.names[0].clone());
            }
        }
    }
    for (key, was, is) in before.iter().filter_map(|(key, was)| Some((key, was, after.get(key)?))) {
        let name = &is.names[0];
        if was.names[0] != *name {
            note(key, Verb::Renamed, format!("{} to {name}", was.names[0]));
        }
        for lost in was.names.iter().filter(|old| !is.names.contains(old)) {
            note(key, Verb::Removed, format!("the name {lost}, of {name}"));
        }
        for alias in is.names[1..].iter().filter(|alias| !was.names.contains(alias)) {
            note(key, Verb::Changed, format!("{name}: gains the alias {alias}"));
        }
        if let Some(how) = operand_change(&was.operands, &is.operands) {
            note(key, Verb::Changed, format!("{name}: {how}"));
        }
        for ((fact, was), (_, is)) in facts(was, new).into_iter().zip(facts(is, new)).filter(|(was, is)| was != is) {
            note(key, Verb::Changed, format!("{name}: {fact} from {was} to {is}"));
        }
    }
    changes.sort_by_cached_key(|change| (change.file != new.sets[0].file, change.file.clone(), change.verb));
    changes
}

fn items<'a>(grammar: &'a Grammar) -> BTreeMap<Key<'a>, Item<'a>> {
    let named = |name: String| Item { names: vec![name], ..Item::default() };
    let operand = |operand: &'a Operand| {
        let quantifier = match operand.quantifier {
            Quantifier::One => "",
            Quantifier::Optional => "?",
            Quantifier::Many => "*",
        };
        (format!("{}{quantifier}", grammar.kinds[operand.kind].name), &*operand.name)
    };
    let mut items = BTreeMap::new();
    for set in &grammar.sets {
        items.insert((&*set.file, None, None), named("the file".to_owned()));
    }
    for instruction in &grammar.instructions {
        let prefix = if grammar.role(instruction) == SetRole::Core { "Op" } else { "" };
        let names = instruction.names().map(|name| format!("{prefix}{name}")).collect();
        let results = [(instruction.has_type, "IdResultType"), (instruction.has_result, "IdResult")];
        let results = results.into_iter().filter(|result| result.0).map(|result| (result.1.to_owned(), ""));
        let operands = results.chain(instruction.operands.iter().map(operand)).collect();
        let key = (&*grammar.sets[instruction.set].file, None, Some(instruction.number));
        items.insert(key, Item { names, operands, needs: Some(&instruction.needs) });
    }
    for kind in &grammar.kinds {
        let key = |number| (&*grammar.sets[kind.set].file, Some(&*kind.name), number);
        items.insert(key(None), named(format!("the operand kind {}", kind.name)));
        for enumerant in &kind.enumerants {
            let names = enumerant.names().map(|name| format!("{}::{name}", kind.name)).collect();
            let operands = enumerant.parameters.iter().map(operand).collect();
            items.insert(key(Some(enumerant.value)), Item { names, operands, needs: Some(&enumerant.needs) });
        }
    }
    items
}

/// The operands between those that both lists start and end with. Their names are prose, and do not count.
fn operand_change(was: &[(String, &str)], is: &[(String, &str)]) -> Option<String> {
    let start = was.iter().zip(is).take_while(|(was, is)| was.0 == is.0).count();
    let end = was[start..].iter().rev().zip(is[start..].iter().rev()).take_while(|(was, is)| was.0 == is.0).count();
    let shown = |verb: &str, operands: &[(String, &str)]| {
        let middle = operands[start..operands.len() - end].iter().map(|(kind, name)| match name.lines().next() {
            Some(name) => format!("`{name}` ({kind})"),
            None => kind.clone(),
        });
        middle.reduce(|all, next| format!("{all}, {next}")).map(|list| format!("{verb} {list}"))
    };
    shown("loses", was).into_iter().chain(shown("gains", is)).reduce(|loses, gains| format!("{loses} and {gains}"))
}

/// What an item needs. Capabilities go by their names in `new`, so that renaming one changes nothing else.
fn facts(item: &Item, new: &Grammar) -> Vec<(&'static str, String)> {
    let Some(needs) = item.needs else { return Vec::new() };
    let version =
        |version: Option<(u8, u8)>| version.map_or("none".into(), |(major, minor)| format!("{major}.{minor}"));
    let list = |mut names: Vec<&str>| {
        names.sort_unstable();
        names.dedup();
        format!("[{}]", names.join(", "))
    };
    let capability = |name| new.core_kind("Capability")?.enumerant(name).map(|known| &*known.name);
    vec![
        ("version", version(needs.version)),
        ("last version", version(needs.last_version)),
        ("capabilities", list(needs.capabilities.iter().map(|name| capability(name).unwrap_or(name)).collect())),
        ("extensions", list(needs.extensions.iter().map(String::as_str).collect())),
        ("provisional", needs.provisional.to_string()),
    ]
}

impl Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:8} {}", format!("{:?}", self.verb).to_lowercase(), self.description)
    }
}
