//! Makes arithmetic legal: rules stand in for the instructions that a target lacks, and emulation for the types.

mod emulate;
mod tables;

use super::{Work, rules};
use crate::Result;
use crate::ir::{Module, Operand, Value};
use crate::spirv::{Capability, Class, ExecutionMode, Op, OpSet};

#[derive(Debug, Default)]
pub(super) struct Arithmetic {
    emulation: emulate::Emulation,
}

impl Arithmetic {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        match emulate::Native::if_exceeded(work.module(), work.target) {
            Some(native) => self.emulation.run(work, native)?,
            None => apply_rules(work)?,
        }
        preserve_nans(work);
        Ok(())
    }
}

fn apply_rules(work: &mut Work) -> Result<()> {
    let (roots, module, target) = (tables::roots(work.target), work.module(), work.target);
    // Whether a row matches an instruction of one operand goes by its types alone, and code repeats those.
    let mut unmatched = None;
    let matches = |value: Value| {
        let key = match module.operands(value) {
            &[Operand::Value(only)] => Some((module.op(value), module.type_of(value), module.type_of(only))),
            _ => None,
        };
        let is_known = key.is_some() && core::mem::replace(&mut unmatched, key) == key;
        !is_known && tables::find(&rules::Subject::new(module, target, value)).is_some()
    };
    if module.has_any(&roots, matches) { rules::rewrite(work, &roots, tables::find) } else { Ok(()) }
}

/// Vulkan may take it that no operand is a NaN, unless the entry point asks otherwise for that width.
fn preserve_nans(work: &mut Work) {
    const NEEDY: [Op; 2] = [Op::min, Op::max];
    const MODE: ExecutionMode = ExecutionMode::SignedZeroInfNanPreserve;
    let is_granted = work.target.is_vulkan() && work.target.grants(Capability::SignedZeroInfNanPreserve);
    if !is_granted || !NEEDY.iter().any(|&op| work.module().uses(op)) {
        return;
    }
    for width in [16, 32, 64] {
        let is_of_width = |module: &Module, value: Value| {
            module.class(module.type_of(value)) == Class::FLOAT && module.width(module.type_of(value)) == width
        };
        if !work.module().has_any(&const { OpSet::of(&NEEDY) }, |value| is_of_width(work.module(), value)) {
            continue;
        }
        for index in 0..work.module().entry_points().len() {
            let (module, function) = (work.module(), work.module().entry_points()[index].function);
            let has_mode =
                module.annotations(function).any(|mode| module.operands(mode) == [MODE.into(), width.into()]);
            // An entry point that sets its fast-math flags has made its own choice, and may not have both.
            if !has_mode && module.execution_mode(function, ExecutionMode::FPFastMathDefault).is_none() {
                work.module_mut().set_execution_mode(function, MODE, width);
            }
        }
    }
}
