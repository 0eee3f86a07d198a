//! Execution modes: those that an entry point must have, and those that it may not.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Survey, entry_name};
use crate::ir::{Item, Module, Operand, Value};
use crate::spirv::stages::{Absence, MODE_RULES, ModeRule, StageSet, enumerant_rule, instruction_rule};
use crate::spirv::{ExecutionMode, Kind};
use crate::{Error, ErrorKind, Result};

/// The triggers that an instruction or a variable sets off. `triggering` is sorted.
fn triggers_of(triggering: &[(Value, u32)], used: Operand) -> u32 {
    match used {
        Operand::Op(op) => instruction_rule(op).map_or(0, |rule| rule.triggers),
        Operand::Value(variable) => {
            triggering.binary_search_by_key(&variable, |row| row.0).map_or(0, |position| triggering[position].1)
        }
        _ => 0,
    }
}

impl Survey<'_> {
    pub(super) fn modes(&mut self) -> Result<()> {
        let module = self.module;
        let (is_vulkan, present) = (self.is_vulkan, self.present);
        let mut is_gathered = false;
        self.state.triggering.sort_unstable();
        for rule in MODE_RULES.iter().filter(|rule| rule.stages.meets(present) && (is_vulkan || !rule.is_vulkan_only)) {
            let is_needed = rule.absence != Absence::Fine
                && self.triggers & rule.trigger == rule.trigger
                && !(self.has_size_constant && rule.modes.contains(&ExecutionMode::LocalSize));
            for (index, entry) in
                module.entry_points().iter().enumerate().filter(|(_, entry)| rule.stages.has(entry.model))
            {
                let mut given =
                    rule.modes.iter().filter(|&&mode| module.execution_mode(entry.function, mode).is_some());
                match (given.next(), given.next()) {
                    (Some(first), Some(second)) => {
                        let found = format_args!("{first:?} and {second:?} on {}", entry_name(module, index));
                        let error = Error::mismatch(ErrorKind::Definition, found, "one of them");
                        return Err(module.locate(entry.function.declaration(module), error));
                    }
                    (None, _) if is_needed => {}
                    _ => continue,
                }
                if rule.trigger != 0 {
                    let (reach, triggers) =
                        (self.state.reach.of(module), |used| triggers_of(&self.state.triggering, used));
                    if !core::mem::replace(&mut is_gathered, true) {
                        reach.gather(triggers);
                    }
                    if reach.gathered(module, entry, triggers) & rule.trigger == 0 {
                        continue;
                    }
                }
                if rule.absence == Absence::Error {
                    return Err(self.missing(rule, index));
                }
                self.state.new_modes.push((entry.function, rule.modes[0]));
            }
        }
        Ok(())
    }

    #[cold]
    fn missing(&mut self, rule: &ModeRule, index: usize) -> Error {
        let (module, entry) = (self.module, &self.module.entry_points()[index]);
        let (mut place, mut cause) = (None, String::new());
        if rule.trigger != 0 {
            self.state.reach.visit_marked(module, entry, |used, user| {
                if place.is_none() && triggers_of(&self.state.triggering, used) & rule.trigger != 0 {
                    (place, cause) = (Some(user), format!("`{}` in ", module.display(used)));
                }
            });
        }
        let modes: Vec<_> = rule.modes.iter().map(|mode| format!("{mode:?}")).collect();
        let found = format_args!("{cause}{}", entry_name(module, index));
        let error =
            Error::mismatch(ErrorKind::Definition, found, format_args!("the mode {} on it", modes.join(" or ")));
        module.locate(place.unwrap_or(entry.function.declaration(module)), error)
    }
}

/// Checks that each entry point's modes are for its stage.
pub(super) fn check_placement(module: &Module, is_vulkan: bool) -> Result<()> {
    for (index, entry) in module.entry_points().iter().enumerate() {
        for annotation in module.annotations(entry.function) {
            if let Some(&mode @ Operand::Enum(kind @ Kind::ExecutionMode, word)) = module.operands(annotation).first()
                && let Some(allowed) = enumerant_rule((kind, word, is_vulkan))
                && !(StageSet::of(&[entry.model]) - allowed).is_empty()
            {
                let found = format_args!("the mode {} on {}", module.display(mode), entry_name(module, index));
                let error = module.locate(annotation, Error::mismatch(ErrorKind::Misplaced, found, allowed));
                return Err(module.locate(entry.function.declaration(module), error));
            }
        }
    }
    Ok(())
}
