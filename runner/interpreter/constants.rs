//! The constants that depend on no address, under one specialization, and the workgroup size that they settle.

use std::rc::Rc;

use spirvgen::ir::{Item, Operand};
use spirvgen::spirv::{BuiltIn, Decoration, ExecutionMode};
use spirvgen::{Function, Module, Value};

use super::code::{Action, Code, Step};
use super::composite;
use super::datum::Datum;
use super::fault::beyond_limit;
use super::format::{Format, mask};
use super::inst::Inst;
use super::layout::{Layouts, first_literal};
use super::quick::Quick;
use crate::{Constant, RunError};

const MOST_INVOCATIONS: u64 = 1 << 16;

pub(super) struct Constants {
    pub code: Code,
    pub registers: Vec<Datum>,
    /// The globals that are still to be set: variables, and the constants that hold their addresses.
    pub addresses: Vec<Value>,
    pub layouts: Layouts,
    pub workgroup_size: Option<[u32; 3]>,
}

/// The size of a workgroup, if the entry point has one.
#[cfg(any(feature = "opencl", feature = "vulkan"))]
pub(crate) fn workgroup_size(
    module: &Rc<Module>,
    entry: Function,
    given: &[Constant],
) -> Result<Option<[u32; 3]>, RunError> {
    Constants::new(module, entry, given, false).map(|constants| constants.workgroup_size)
}

impl Constants {
    /// Evaluates what the workgroup size needs, and `with_body`, what the entry point's code needs.
    pub fn new(module: &Rc<Module>, entry: Function, given: &[Constant], with_body: bool) -> Result<Self, RunError> {
        let is_size = |&&global: &&Value| {
            module.op(global).is_constant()
                && module.decoration(global, Decoration::BuiltIn) == Some(&[BuiltIn::WorkgroupSize.into()])
        };
        let overriding = module.globals().iter().find(is_size).copied();
        let mode = |mode| module.execution_mode(entry, mode);
        let sides = mode(ExecutionMode::LocalSizeId).or(mode(ExecutionMode::LocalSize)).unwrap_or_default();
        let roots: Vec<_> = sides.iter().filter_map(|side| side.value()).chain(overriding).collect();

        let mut code = Code::new(module, with_body.then_some(entry), &roots);
        let mut registers = vec![Datum::UNKNOWN; code.register_count];
        let (mut addresses, mut holds_address) = (Vec::new(), vec![false; code.register_count]);
        let mut layouts = Layouts::new(module).map_err(|fault| fault.at(module, entry.declaration(module)))?;
        for &global in &code.globals {
            let mut parts = module.operands(global).iter().filter_map(|operand| operand.value());
            if module.op(global).is_variable() || parts.any(|part| holds_address[code.slot(part)]) {
                holds_address[code.slot(global)] = true;
                addresses.push(global);
                continue;
            }
            let id = first_literal(module.decoration(global, Decoration::SpecId));
            let datum = match given.iter().rfind(|constant| Some(constant.id) == id) {
                Some(constant) => Datum::known(constant.bits & mask(Format::of(module, module.type_of(global)).width)),
                None => composite::compute(&Inst::new(module, global, &code.slots, &registers), &layouts)
                    .map_err(|fault| fault.at(module, global))?,
            };
            if module.op(global).is_specialized() {
                layouts.specialized.insert(global, datum.bits());
            }
            registers[code.slot(global)] = datum;
        }

        for index in 0..code.steps.len() {
            if let Step { action: Action::Evaluate, value, .. } = code.steps[index] {
                code.steps[index].action =
                    Quick::of(module, &code, &layouts, value).map_or(Action::Evaluate, Action::Quick);
            }
        }

        let side = |axis: usize| match *sides.get(axis)? {
            Operand::Value(side) => Some(registers[code.slot(side)].bits()),
            side => side.literal().map(u64::from),
        };
        let side = |axis| overriding.map(|size| registers[code.slot(size)].part(axis).bits()).or_else(|| side(axis));
        let size = side(0).map(|_| [0, 1, 2].map(|axis| side(axis).unwrap_or(1)));
        let workgroup_size = size.map(|size| checked_size(module, entry, size)).transpose()?;
        Ok(Self { code, registers, addresses, layouts, workgroup_size })
    }
}

pub(super) fn checked_size(module: &Module, entry: Function, size: [u64; 3]) -> Result<[u32; 3], RunError> {
    match size.into_iter().fold(1, u64::saturating_mul) {
        0 => Err(RunError::Arguments(format!("found the workgroup size {size:?}, needed at least 1 along each axis"))),
        1..=MOST_INVOCATIONS => Ok(size.map(|side| side as u32)),
        _ => Err(beyond_limit(format_args!("workgroups of {MOST_INVOCATIONS}")).at(module, entry.declaration(module))),
    }
}
