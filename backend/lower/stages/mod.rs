//! Checks that each stage uses only what it may, and supplies the modes and decorations that it must have.
//!
//! The checks start from the module's globals and its set of instructions. Only where something would be wrong in one
//! of the module's stages are the functions walked, once, to see which stages reach it.

mod flat;
mod locations;
mod modes;
mod non_uniform;
mod reach;
mod sampled_images;
mod variables;

use alloc::vec::Vec;
use core::fmt::Display;

use self::reach::Reach;
use super::Work;
use crate::ir::{Module, Operand, Value};
use crate::spirv::stages::{RESTRICTED_OPS, StageSet, enumerant_rule, instruction_rule};
use crate::spirv::{Decoration, ExecutionMode, ExecutionModel as Model, Kind, Op, StorageClass};
use crate::{Error, ErrorKind, Function, Result};

#[derive(Debug, Default)]
pub(super) struct Stages {
    reach: Reach,
    claims: locations::Claims,
    /// The variables that call for modes, with their triggers.
    triggering: Vec<(Value, u32)>,
    new_decorations: Vec<(Value, Decoration)>,
    new_modes: Vec<(Function, ExecutionMode)>,
    sampled_images: sampled_images::SampledImages,
    non_uniform: non_uniform::NonUniform,
}

/// An access that some stages may not make to a storage class that they have.
struct OneWay {
    op: Op,
    class: StorageClass,
    not_in: &'static [Model],
    /// What the error says is needed.
    needed: &'static str,
}

const ONE_WAY: [OneWay; 2] = [
    OneWay { op: Op::Load, class: StorageClass::Output, not_in: &[Model::MeshEXT], needed: "only stores to it" },
    OneWay {
        op: Op::Store,
        class: StorageClass::HitAttributeKHR,
        not_in: &[Model::AnyHitKHR, Model::ClosestHitKHR],
        needed: "only loads from it",
    },
];

/// One run of the checks.
struct Survey<'a> {
    module: &'a Module,
    is_vulkan: bool,
    /// The stages of all entry points.
    present: StageSet,
    /// The triggers of all instructions and variables, reached or not.
    triggers: u32,
    /// Whether a constant gives every entry point its workgroup size.
    has_size_constant: bool,
    has_descriptor_array: bool,
    state: &'a mut Stages,
}

fn present_stages(module: &Module) -> StageSet {
    module.entry_points().iter().fold(StageSet::NONE, |stages, entry| stages | StageSet::of(&[entry.model]))
}

impl Stages {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        self.sampled_images.run(work)?;
        if work.target.is_kernel {
            return Ok(());
        }
        self.reach.forget();
        self.claims.clear();
        self.triggering.clear();
        self.new_decorations.clear();
        self.new_modes.clear();

        let (module, is_vulkan) = (work.module(), work.target.is_vulkan());
        let mut survey = Survey {
            module,
            is_vulkan,
            present: present_stages(module),
            triggers: 0,
            has_size_constant: false,
            has_descriptor_array: false,
            state: self,
        };
        survey.instructions()?;
        survey.variables()?;
        survey.accesses()?;
        survey.overlaps()?;
        survey.modes()?;
        if survey.has_descriptor_array {
            self.non_uniform.find(module, &mut self.new_decorations);
        }

        for &(value, decoration) in &self.new_decorations {
            work.module_mut().decorate(value, decoration, ());
        }
        for &(function, mode) in &self.new_modes {
            work.module_mut().set_execution_mode(function, mode, ());
        }
        modes::check_given(work.module(), is_vulkan)
    }
}

impl Survey<'_> {
    /// The stages whose entry points use a global variable.
    fn stages_of(&mut self, variable: Value) -> StageSet {
        self.state.reach.of(self.module).stages(variable)
    }

    fn instructions(&mut self) -> Result<()> {
        let (module, is_vulkan) = (self.module, self.is_vulkan);
        let mut allowed = self.present;
        for rule in RESTRICTED_OPS.iter().filter(|&&op| module.uses(op)).filter_map(|&op| instruction_rule(op)) {
            allowed = allowed & rule.stages;
            self.triggers |= rule.triggers;
        }
        let stages_for = |used| match used {
            Operand::Op(op) => instruction_rule(op).map(|rule| rule.stages),
            Operand::Enum(kind @ Kind::Scope, word) => enumerant_rule((kind, word, is_vulkan)),
            _ => None,
        };
        if module.uses(Op::ControlBarrier) || module.uses(Op::MemoryBarrier) {
            // A barrier's scopes are among the constants.
            let scopes = module.globals().iter().filter_map(|&global| stages_for(reach::scope(module, global)?));
            allowed = scopes.fold(allowed, |allowed, stages| allowed & stages);
        }
        if allowed == self.present {
            return Ok(());
        }
        let is_misplaced = |(used, _, stages): (Operand, Value, StageSet)| {
            stages_for(used).filter(|&allowed| !(stages - allowed).is_empty()).map(|allowed| (used, allowed))
        };
        let misplaced = self.state.reach.of(module).users(module).find_map(is_misplaced);
        match misplaced {
            Some((used @ Operand::Enum(Kind::Scope, _), allowed)) => {
                Err(self.misplaced(used, allowed, format_args!("the scope {}", module.display(used))))
            }
            Some((used, allowed)) => Err(self.misplaced(used, allowed, format_args!("`{}`", module.display(used)))),
            None => Ok(()),
        }
    }

    fn accesses(&mut self) -> Result<()> {
        let module = self.module;
        for OneWay { op, class, not_in, needed } in ONE_WAY {
            if !self.is_vulkan || !self.present.meets(StageSet::of(not_in)) {
                continue;
            }
            let entries =
                (0..module.entry_points().len()).filter(|&index| not_in.contains(&module.entry_points()[index].model));
            if let Some((entry, _, user)) =
                self.state.reach.of(module).witness(module, entries, |used| used == class.into())
            {
                let found = format_args!("`{op}` on the storage class {class:?} in {}", entry_name(module, entry));
                return Err(module.locate(user, Error::mismatch(ErrorKind::Misplaced, found, needed)));
            }
        }
        Ok(())
    }

    /// The error for something that an entry point outside the `allowed` stages reaches, at the instruction that uses it.
    #[cold]
    fn misplaced(&mut self, used: Operand, allowed: StageSet, what: impl Display) -> Error {
        let module = self.module;
        let entries =
            (0..module.entry_points().len()).filter(|&index| !allowed.has(module.entry_points()[index].model));
        let witness = self.state.reach.of(module).witness(module, entries, |other| other == used);
        let (entry, _, user) = witness.unwrap_or((0, used, Value::NONE));
        let found = format_args!("{what} in {}", entry_name(module, entry));
        module.locate(user, Error::mismatch(ErrorKind::Misplaced, found, allowed))
    }
}

/// As in "the Vertex entry point "main"".
fn entry_name(module: &Module, index: usize) -> impl Display {
    let entry = &module.entry_points()[index];
    core::fmt::from_fn(|formatter| {
        write!(formatter, "the {:?} entry point {}", entry.model, module.display(entry.name))
    })
}
