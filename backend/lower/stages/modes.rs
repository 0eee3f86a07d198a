//! Execution modes: those that an entry point must have, and those that it may not.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Survey, entry_name};
use crate::ir::{EntryPoint, Item, Module, Operand, Value};
use crate::sort::Heapsort;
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
        self.state.triggering.heapsort();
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
        let is_cause = |used| triggers_of(&self.state.triggering, used) & rule.trigger != 0;
        let witness = self.state.reach.of(module).witness(module, [index].into_iter(), is_cause);
        let cause = witness.map_or(String::new(), |(_, used, _)| format!("`{}` in ", module.display(used)));
        let modes: Vec<_> = rule.modes.iter().map(|mode| format!("{mode:?}")).collect();
        let found = format_args!("{cause}{}", entry_name(module, index));
        let error =
            Error::mismatch(ErrorKind::Definition, found, format_args!("the mode {} on it", modes.join(" or ")));
        module.locate(witness.map_or(entry.function.declaration(module), |(_, _, user)| user), error)
    }
}

/// Checks that each entry point's modes are for its stage, and fit each other.
pub(super) fn check_given(module: &Module, is_vulkan: bool) -> Result<()> {
    for (index, entry) in module.entry_points().iter().enumerate() {
        for annotation in module.annotations(entry.function) {
            let Some((mode, parameters)) = module.operands(annotation).split_first() else { continue };
            let Some(mode) = mode.enumerant::<ExecutionMode>() else { continue };
            let found = format_args!("the mode {mode:?} on {}", entry_name(module, index));
            let error = match enumerant_rule((Kind::ExecutionMode, mode.0, is_vulkan)) {
                Some(allowed) if !(StageSet::of(&[entry.model]) - allowed).is_empty() => {
                    Error::mismatch(ErrorKind::Misplaced, found, allowed)
                }
                _ => match unmet(module, entry, mode, parameters).filter(|_| is_vulkan) {
                    Some(needed) => Error::mismatch(ErrorKind::Operands, found, needed),
                    None => continue,
                },
            };
            return Err(module.locate(entry.function.declaration(module), module.locate(annotation, error)));
        }
    }
    Ok(())
}

/// What Vulkan asks of a mode's numbers, if they fall short of it.
fn unmet(module: &Module, entry: &EntryPoint, mode: ExecutionMode, parameters: &[Operand]) -> Option<&'static str> {
    use ExecutionMode as Mode;
    let size = || {
        let size = [Mode::LocalSize, Mode::LocalSizeId].map(|mode| module.execution_mode(entry.function, mode));
        let &[x, y, z] = size[0].or(size[1])? else { return None };
        let number = |part: Operand| part.literal().map(u64::from).or_else(|| module.int_value(part.value()?));
        Some([number(x)? % 4, number(y)? % 4, number(z)? % 4])
    };
    match mode {
        Mode::DerivativeGroupQuadsKHR => {
            size().filter(|[x, y, _]| x % 2 != 0 || y % 2 != 0).and(Some("an even workgroup size along x and y"))
        }
        Mode::DerivativeGroupLinearKHR => {
            size().filter(|[x, y, z]| x * y * z % 4 != 0).and(Some("a multiple of 4 invocations in a workgroup"))
        }
        Mode::OutputVertices | Mode::OutputPrimitivesEXT | Mode::Invocations => {
            (parameters == [Operand::Literal(0)]).then_some("a count above 0")
        }
        _ => None,
    }
}
