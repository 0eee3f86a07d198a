//! The source's functions, as the analysis and the rewriting read them while the module changes.

use alloc::vec::Vec;

use super::numbers::relative_addresses;
use super::shapes::{Shapes, is_followed};
use crate::Result;
use crate::hash::HashMap;
use crate::ir::{Block, Function, Module, Type, Value};
use crate::lower::memory::calls::Calls;
use crate::spirv::Op;

#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    pub parameters: Vec<Value>,
    pub locals: Vec<Value>,
    pub blocks: Vec<Block>,
    pub returns: Option<Type>,
    /// The parameters, then the locals, the calls, and the instructions that give or take a pointer.
    pub steps: Vec<Value>,
    pub has_pointer_phi: bool,
    /// How many instructions it has.
    pub size: usize,
    /// By parameter: whether it is a pointer that is only read and written through, so that it can be lent a local.
    pub borrows: Vec<bool>,
}

#[derive(Debug)]
pub(super) struct Bodies {
    /// By function. One that no root reaches is empty.
    bodies: Vec<Body>,
    /// By value: its position among its function's steps.
    slots: Vec<Option<u32>>,
    /// See [`relative_addresses`].
    pub relative: HashMap<Value, Vec<Value>>,
}

impl Bodies {
    pub fn of(module: &Module, calls: &Calls, shapes: &mut Shapes) -> Result<Self> {
        let mut all = Self {
            bodies: vec![Body::default(); module.functions().len()],
            slots: vec![None; module.value_count()],
            relative: HashMap::default(),
        };
        let mut sources = vec![None; module.value_count()];
        for &function in &calls.order {
            let mut found = Body {
                parameters: module.parameters(function).into(),
                locals: module.locals(function).into(),
                blocks: module.blocks(function).into(),
                returns: Some(module.return_type(function)),
                ..Body::default()
            };
            found.steps = [module.parameters(function), module.locals(function)].concat();
            for value in module.body(function) {
                let mut holds = |value| {
                    shapes
                        .count(module, module.type_of(value))
                        .map(|count| count != 0)
                        .map_err(|error| module.locate(value, error))
                };
                let mut operands = module.operands(value).iter().filter_map(|operand| operand.value());
                if operands.try_fold(holds(value)?, |any, operand| holds(operand).map(|holds| any || holds))?
                    || module.op(value) == Op::FunctionCall
                {
                    found.steps.push(value);
                    found.has_pointer_phi |= module.op(value) == Op::Phi;
                }
                found.size += 1;
            }
            (0..).zip(&found.steps).for_each(|(slot, step)| all.slots[step.index()] = Some(slot));
            found.borrows = all.borrows(module, &found, shapes, &mut sources)?;
            all.bodies[function.index()] = found;
            all.relative.extend(relative_addresses(module, function));
        }
        Ok(all)
    }

    pub fn get(&self, function: Function) -> &Body {
        &self.bodies[function.index()]
    }

    pub fn slot(&self, value: Value) -> Option<usize> {
        Some((*self.slots.get(value.index())?)? as usize)
    }

    /// `sources` has, by value, the parameter that a pointer comes from.
    fn borrows(
        &self,
        module: &Module,
        body: &Body,
        shapes: &mut Shapes,
        sources: &mut [Option<usize>],
    ) -> Result<Vec<bool>> {
        let mut borrows = Vec::new();
        for (index, &parameter) in body.parameters.iter().enumerate() {
            let pointee =
                module.pointee(module.type_of(parameter)).filter(|_| is_followed(module, module.type_of(parameter)));
            borrows
                .push(pointee.map_or(Ok(1), |pointee| shapes.count(module, pointee))? == 0 && !body.blocks.is_empty());
            sources[parameter.index()] = Some(index);
        }
        for &step in body.steps.iter().filter(|&&step| is_derivation(module.op(step))) {
            sources[step.index()] = module.argument(step, 0).and_then(|base| sources[base.index()]);
        }
        for &user in &body.steps {
            for (position, operand) in module.operands(user).iter().enumerate() {
                let Some(source) = operand.value().and_then(|used| sources[used.index()]) else { continue };
                borrows[source] &= match module.op(user) {
                    Op::FunctionCall => {
                        module.operands(user)[0].function().is_some_and(|callee| self.get(callee).borrows[position - 1])
                    }
                    Op::Store => position == 0,
                    Op::Phi
                    | Op::Select
                    | Op::ReturnValue
                    | Op::CompositeConstruct
                    | Op::CompositeInsert
                    | Op::Bitcast
                    | Op::ConvertPtrToU => false,
                    Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => false,
                    _ => true,
                };
            }
        }
        Ok(borrows)
    }
}

/// Whether it gives a pointer to the whole or a part of what its first operand points to, or to a neighbour.
pub(super) fn is_derivation(op: Op) -> bool {
    first_index(op).is_some()
        || matches!(op, Op::CopyObject | Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit)
}

/// Where the indices of an access chain start. If that is 2, the operand before them steps the pointer.
pub(in crate::lower::memory) fn first_index(op: Op) -> Option<usize> {
    match op {
        Op::AccessChain | Op::InBoundsAccessChain => Some(1),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Some(2),
        _ => None,
    }
}
