//! Generates the tables of what each stage may use and must declare, from `data/stages/`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::names;
use super::tables::array;
use crate::table::{self, Row};
use crate::{Enumerant, Error, Grammar};

struct Resolver<'a> {
    grammar: &'a Grammar,
    /// The bits of each group of stages.
    groups: HashMap<String, u64>,
    /// For an instruction or a built-in: a bit for each row of `modes.txt` that it calls for.
    triggers: BTreeMap<String, (u32, Error)>,
}

pub fn generate(grammar: &Grammar, data: &Path) -> Result<String, Error> {
    let (folder, mut out) = (data.join("stages"), String::new());
    let mut resolver = Resolver { grammar, groups: HashMap::new(), triggers: BTreeMap::new() };
    for row in table::rows::<2>(&folder.join("groups.txt"))? {
        let bits = resolver.bits(&row, &row.cells[1])?;
        resolver.groups.insert(row.cells[0].clone(), bits);
    }
    resolver.modes(&mut out, &table::rows(&folder.join("modes.txt"))?)?;
    resolver.instructions(&mut out, &table::rows(&folder.join("instructions.txt"))?)?;
    resolver.enumerants(&mut out, &table::rows(&folder.join("enumerants.txt"))?)?;
    resolver.built_ins(&mut out, &table::rows(&folder.join("built_ins.txt"))?)?;
    resolver.triggers.into_values().next().map_or(Ok(out), |(_, unclaimed)| Err(unclaimed))
}

impl<'a> Resolver<'a> {
    fn enumerant<const N: usize>(&self, row: &Row<N>, kind: &str, name: &str) -> Result<&'a Enumerant, Error> {
        let found = self.grammar.core_kind(kind).and_then(|kind| kind.enumerant(name));
        found.ok_or_else(|| row.error(format_args!("there is no {kind} `{name}`")))
    }

    /// A stage's bit is its position among the execution models.
    fn bits<const N: usize>(&self, row: &Row<N>, cell: &str) -> Result<u64, Error> {
        let models = self.grammar.core_kind("ExecutionModel").map_or(&[][..], |kind| &kind.enumerants);
        cell.split_whitespace().try_fold(0, |bits, name| match self.groups.get(name) {
            Some(group) => Ok(bits | group),
            None => {
                let value = self.enumerant(row, "ExecutionModel", name)?.value;
                Ok(bits | 1 << models.partition_point(|model| model.value < value))
            }
        })
    }

    fn stages<const N: usize>(&self, row: &Row<N>, cell: &str) -> Result<String, Error> {
        Ok(format!("StageSet({:#x})", self.bits(row, cell)?))
    }

    fn take_triggers(&mut self, name: &str) -> u32 {
        self.triggers.remove(name).map_or(0, |entry| entry.0)
    }

    fn modes(&mut self, out: &mut String, rows: &[Row<5>]) -> Result<(), Error> {
        let mut entries = Vec::new();
        for (index, row) in (0..).zip(rows) {
            let [stages, modes, absence, causes, api] = &row.cells;
            let bit = 1_u32.checked_shl(index).ok_or_else(|| row.error("there are more than 32 rows"))?;
            for name in causes.split_whitespace() {
                let unclaimed = row.error(format_args!("`{name}` has no row in instructions.txt or built_ins.txt"));
                self.triggers.entry(name.to_owned()).or_insert((0, unclaimed)).0 |= bit;
            }
            let mode = |name| Ok(format!("ExecutionMode::{}", self.enumerant(row, "ExecutionMode", name)?.name));
            let modes = modes.split_whitespace().map(mode).collect::<Result<Vec<_>, Error>>()?.join(", ");
            if !["supplied", "error", "fine"].contains(&absence.as_str()) {
                return Err(row.error(format_args!("found `{absence}`, needed `supplied`, `error` or `fine`")));
            }
            entries.push(format!(
                "ModeRule {{ stages: {}, modes: &[{modes}], absence: Absence::{}, trigger: {}, is_vulkan_only: {} }}",
                self.stages(row, stages)?,
                names::camel_case(absence),
                if causes.is_empty() { 0 } else { bit },
                is_vulkan_only(row, api)?,
            ));
        }
        array(out, "MODES", "ModeRule", entries);
        Ok(())
    }

    fn instructions(&mut self, out: &mut String, rows: &[Row<2>]) -> Result<(), Error> {
        let (mut ops, mut arms) = (Vec::new(), Vec::new());
        for row in rows {
            let stages = self.stages(row, &row.cells[1])?;
            for name in row.cells[0].split_whitespace() {
                let op = names::op_path(self.grammar, &self.grammar.instructions[row.instruction(self.grammar, name)?]);
                arms.push(format!(
                    "{op} => InstructionRule {{ stages: {stages}, triggers: {} }}",
                    self.take_triggers(name)
                ));
                ops.push(op);
            }
        }
        array(out, "RESTRICTED", "Op", ops);
        lookup(out, "instruction_rule", "Op", "InstructionRule", &arms);
        Ok(())
    }

    /// Vulkan's rows come first, since they are the stricter.
    fn enumerants(&self, out: &mut String, rows: &[Row<4>]) -> Result<(), Error> {
        let mut arms = Vec::new();
        for row in rows {
            let [kind, enumerants, stages, api] = &row.cells;
            let on = if is_vulkan_only(row, api)? { "true" } else { "_" };
            for name in enumerants.split_whitespace() {
                let value = self.enumerant(row, kind, name)?.value;
                arms.push((on == "_", format!("(Kind::{kind}, {value}, {on}) => {}", self.stages(row, stages)?)));
            }
        }
        arms.sort_by_key(|arm| arm.0);
        let arms: Vec<_> = arms.into_iter().map(|arm| arm.1).collect();
        lookup(out, "enumerant_rule", "(Kind, u32, bool)", "StageSet", &arms);
        Ok(())
    }

    fn built_ins(&mut self, out: &mut String, rows: &[Row<5>]) -> Result<(), Error> {
        let mut arms = Vec::new();
        for row in rows {
            let [built_ins, ty, inputs, outputs, supplied] = &row.cells;
            let form =
                form(ty).ok_or_else(|| row.error(format_args!("found `{ty}`, needed a type such as `[f32x3;2]`")))?;
            let supplied = match supplied.split_once(' ').unwrap_or((supplied, "")) {
                ("", _) => "None".to_owned(),
                (name, stages) => {
                    let name = &self.enumerant(row, "Decoration", name)?.name;
                    format!("Some((Decoration::{name}, {}))", self.stages(row, stages)?)
                }
            };
            let (inputs, outputs) = (self.stages(row, inputs)?, self.stages(row, outputs)?);
            for name in built_ins.split_whitespace() {
                let (name, triggers) = (&self.enumerant(row, "BuiltIn", name)?.name, self.take_triggers(name));
                arms.push(format!(
                    "BuiltIn::{name} => &BuiltInRule {{ form: {form}, inputs: {inputs}, outputs: {outputs}, \
                     supplied: {supplied}, triggers: {triggers} }}"
                ));
            }
        }
        lookup(out, "built_in_rule", "BuiltIn", "&'static BuiltInRule", &arms);
        Ok(())
    }
}

fn is_vulkan_only<const N: usize>(row: &Row<N>, cell: &str) -> Result<bool, Error> {
    match cell {
        "" | "Vulkan" => Ok(!cell.is_empty()),
        _ => Err(row.error(format_args!("found `{cell}`, needed `Vulkan` or nothing"))),
    }
}

/// The library's `Form` for a type such as `f32`, `u32x3`, `f32x3x4`, `[f32]` or `[f32;4]`.
fn form(ty: &str) -> Option<String> {
    let (element, length) = match ty.strip_prefix('[') {
        Some(array) => {
            let inside = array.strip_suffix(']')?;
            let (element, length) = inside.split_once(';').unwrap_or((inside, "0"));
            (element, Some(length.parse::<u32>().ok()?))
        }
        None => (ty, None),
    };
    let mut parts = element.split('x');
    let class = match parts.next()? {
        "bool" => "BOOL",
        "u32" => "INT",
        "f32" => "FLOAT",
        _ => return None,
    };
    let mut count = || parts.next().map_or(Some(1), |count| count.parse::<u32>().ok());
    let (lanes, columns) = (count()?, count()?);
    Some(format!("Form {{ class: Class::{class}, lanes: {lanes}, columns: {columns}, length: {length:?} }}"))
}

/// Writes a function that gives the row for a key.
fn lookup(out: &mut String, name: &str, key: &str, row: &str, arms: &[String]) {
    line!(out, "#[inline]\npub(crate) fn {name}(key: {key}) -> Option<{row}> {{\n    Some(match key {{");
    for arm in arms {
        line!(out, "        {arm},");
    }
    line!(out, "        _ => return None,\n    }})\n}}\n");
}
