//! Generates the tables that describe each instruction, kind and set. Equal entries are written once and shared.

use std::collections::{BTreeSet, HashMap};

use super::names;
use crate::overlay::{Facts, Mapping, Signature};
use crate::{Category, Error, Grammar, Instruction, Kind, Needs, Operand, Quantifier, SetRole};

pub fn generate(grammar: &Grammar, facts: &[Facts], extensions: &BTreeSet<String>) -> Result<String, Error> {
    let missing = || Error::at(&grammar.sets[0].file, "there is no operand kind `Capability`");
    let capabilities = grammar.core_kind("Capability").ok_or_else(missing)?;
    let mut tables = Tables { grammar, capabilities, layouts: <_>::default(), needs: <_>::default() };
    let mut signatures = Shared::default();
    // The library relies on entry 0 asking for nothing.
    tables.needs(&Needs::default(), "")?;

    let mut out = String::new();
    let ops = grammar.instructions.iter().zip(facts).map(|(op, facts)| tables.op(op, facts, &mut signatures));
    array(&mut out, "OPS", "OpInfo", ops.collect::<Result<Vec<_>, _>>()?);
    let kinds = grammar.kinds.iter().map(|kind| tables.kind(kind));
    array(&mut out, "KINDS", "KindInfo", kinds.collect::<Result<Vec<_>, _>>()?);
    array(&mut out, "SETS", "SetInfo", (0..grammar.sets.len()).map(|index| set(grammar, index)));
    array(&mut out, "EXTENSIONS", "&str", extensions.iter().map(|name| format!("{name:?}")));
    array(&mut out, "NEEDS", "Needs", tables.needs.entries);
    array(&mut out, "SIGNATURES", "Signature", signatures.entries);
    for (index, layout) in tables.layouts.entries.iter().enumerate() {
        line!(out, "const LAYOUT_{index}: &[Slot] = &[{layout}];");
    }
    line!(out, "pub(crate) const OP_COUNT: usize = {};", grammar.instructions.len());
    line!(out, "pub(super) const CAPABILITY_COUNT: usize = {};", capabilities.enumerants.len());
    Ok(out + &opcodes(grammar))
}

/// Writes a `static` array.
pub fn array(out: &mut String, name: &str, ty: &str, entries: impl IntoIterator<Item = String>) {
    let rows: Vec<String> = entries.into_iter().map(|entry| format!("    {entry},\n")).collect();
    line!(out, "pub(super) static {name}: [{ty}; {}] = [\n{}];\n", rows.len(), rows.concat());
}

/// Entries in order of first use, each once.
#[derive(Default)]
struct Shared {
    entries: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Shared {
    fn index(&mut self, entry: String) -> usize {
        *self.indices.entry(entry).or_insert_with_key(|entry| {
            self.entries.push(entry.clone());
            self.entries.len() - 1
        })
    }
}

struct Tables<'a> {
    grammar: &'a Grammar,
    capabilities: &'a Kind,
    layouts: Shared,
    needs: Shared,
}

impl Tables<'_> {
    fn op(&mut self, instruction: &Instruction, facts: &Facts, signatures: &mut Shared) -> Result<String, Error> {
        let Instruction { name, set, number, .. } = instruction;
        let implied = [(instruction.has_type, "has_type"), (instruction.has_result, "has_result")];
        let implied = implied.iter().filter(|(holds, _)| *holds).map(|(_, name)| *name);
        let traits = implied.chain(facts.traits.iter().map(String::as_str).filter(|&name| name != "manual"));
        let traits = union(traits.map(str::to_uppercase));

        let layout = self.layout(&instruction.operands);
        let needs = self.needs(&instruction.needs, name)?;
        let (section, id_counts) = (&facts.section, id_counts(self.grammar, &instruction.operands));
        let mut row = format!(
            "op({name:?}, {set}, {number}, {traits}, Section::{section}, (LAYOUT_{layout}, {id_counts:?}), {needs})"
        );
        if let Some(known) = &facts.signature {
            row += &format!(".signed(&SIGNATURES[{}])", signatures.index(signature(known)));
        }
        if !facts.mappings.is_empty() {
            row += &format!(".mapped(&[{}])", joined(facts.mappings.iter().map(|known| mapping(self.grammar, known))));
        }
        Ok(row + &aliases(&instruction.aliases))
    }

    fn kind(&mut self, kind: &Kind) -> Result<String, Error> {
        let mut rows = String::new();
        for enumerant in &kind.enumerants {
            let (name, value) = (&enumerant.name, enumerant.value);
            let (layout, needs) = (self.layout(&enumerant.parameters), self.needs(&enumerant.needs, name)?);
            line!(
                rows,
                "        enumerant({name:?}, {value}, LAYOUT_{layout}, {needs}){},",
                aliases(&enumerant.aliases)
            );
        }
        let (name, is_mask) = (&kind.name, kind.category == Category::Mask);
        Ok(format!("KindInfo {{ name: {name:?}, is_mask: {is_mask}, enumerants: &[\n{rows}    ] }}"))
    }

    /// A pair is written as its two halves, so that readers meet only single operands.
    fn layout(&mut self, operands: &[Operand]) -> usize {
        let slot = |index: usize, quantifier: &str| {
            let kind = &self.grammar.kinds[index];
            let parameters = kind.has_parameters();
            format!("slot({index}, Category::{:?}, Quantifier::{quantifier}, {parameters})", kind.category)
        };
        let slots =
            operands.iter().map(|operand| match (&self.grammar.kinds[operand.kind].halves[..], operand.quantifier) {
                (&[first, second], Quantifier::Many) => slot(first, "PairStart") + ", " + &slot(second, "PairEnd"),
                (&[first, second], other) => slot(first, &format!("{other:?}")) + ", " + &slot(second, "One"),
                (_, quantifier) => slot(operand.kind, &format!("{quantifier:?}")),
            });
        let layout = joined(slots);
        self.layouts.index(layout)
    }

    fn needs(&mut self, needs: &Needs, owner: &str) -> Result<usize, Error> {
        let capability = |name: &String| match self.capabilities.enumerant(name) {
            Some(known) => Ok(format!("Capability::{}", known.name)),
            None => {
                Err(Error::at(&self.grammar.sets[0].file, format_args!("{owner}: there is no capability `{name}`")))
            }
        };
        let capabilities = joined(needs.capabilities.iter().map(capability).collect::<Result<Vec<_>, _>>()?);
        let extensions = joined(needs.extensions.iter().map(|name| format!("Extension::{name}")));
        let version =
            |version: Option<(u8, u8)>| version.map_or("None".into(), |known| format!("Some(Version::new{known:?})"));
        let (first, last, provisional) = (version(needs.version), version(needs.last_version), needs.provisional);
        Ok(self.needs.index(format!("needs({first}, {last}, &[{capabilities}], &[{extensions}], {provisional})")))
    }
}

/// The fewest and the most operands with which an instruction is whole and has only ids. With none, an empty range.
fn id_counts(grammar: &Grammar, operands: &[Operand]) -> (usize, usize) {
    let required = operands.iter().filter(|operand| operand.quantifier == Quantifier::One).count();
    let ids = operands.iter().take_while(|operand| grammar.kinds[operand.kind].category == Category::Id).count();
    let endless = operands[..ids].iter().any(|operand| operand.quantifier == Quantifier::Many);
    (required, if endless { u16::MAX.into() } else { ids })
}

fn signature(Signature { lead, result, operands, repeats, .. }: &Signature) -> String {
    let (shapes, classes): (Vec<_>, Vec<_>) =
        lead.iter().cloned().partition(|word| word == "scalar" || word == "vector");
    let shape = shapes.first().map_or("Any".into(), |shape| names::camel_case(shape));
    let operands = joined(operands.iter().map(|term| format!("Term::{term}")));
    format!("signature({}, Shape::{shape}, Term::{result}, &[{operands}], {repeats})", class_set(&classes))
}

fn mapping(grammar: &Grammar, Mapping { classes, kernel, replacement, widths }: &Mapping) -> String {
    let (classes, op) = (class_set(classes), names::op_path(grammar, &grammar.instructions[*replacement]));
    format!("Mapping {{ classes: {classes}, kernel: {kernel}, widths: &{widths:?}, op: {op} }}")
}

fn class_set(classes: &[String]) -> String {
    format!("Class({})", union(classes.iter().map(|class| format!("Class::{}.0", class.to_uppercase()))))
}

fn set(grammar: &Grammar, index: usize) -> String {
    let set = &grammar.sets[index];
    let start = grammar.instructions.partition_point(|instruction| instruction.set < index);
    let end = grammar.instructions.partition_point(|instruction| instruction.set <= index);
    let mut by_name: Vec<(&String, usize)> =
        (start..end).flat_map(|op| grammar.instructions[op].names().map(move |name| (name, op))).collect();
    by_name.sort();
    let by_name = joined(by_name.iter().map(|(name, op)| format!("({name:?}, {op})")));
    let (name, import, versioned) = (&set.name, &set.import, set.versioned);
    format!(
        "SetInfo {{ name: {name:?}, import: {import:?}, versioned: {versioned}, ops: {start}..{end}, by_name: &[{by_name}] }}"
    )
}

/// Opcodes are sparse, so the table from opcode to `Op` is filled in at compile time and not spelt out.
fn opcodes(grammar: &Grammar) -> String {
    let core = grammar.instructions.iter().filter(|instruction| grammar.role(instruction) == SetRole::Core);
    let limit = core.map(|instruction| instruction.number + 1).max().unwrap_or_default();
    format!("pub(super) static BY_OPCODE: [u16; {limit}] = by_opcode();\n")
}

fn aliases(names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!(".aliased(&{names:?})") }
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn union(flags: impl Iterator<Item = String>) -> String {
    flags.reduce(|all, flag| format!("{all} | {flag}")).unwrap_or_else(|| "0".into())
}
