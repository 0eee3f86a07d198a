//! Gives global variables and the entry point's parameters their memory, for as long as each storage class lives.

use std::collections::HashMap;

use spirvgen::ir::{LayoutRules, TypeKind};
use spirvgen::spirv::{BuiltIn, Decoration, StorageClass};
use spirvgen::{Module, Value};

use super::Region;
use super::constants::Constants;
use super::datum::{Datum, Pointer};
use super::fault::{Fault, Result, unmodelled};
use super::inst::Inst;
use super::invocation::{Invocation, Machine};
use super::layout::first_literal;
use super::memory::Memory;
use crate::launch::{Launch, Passed};
use crate::{FaultKind, RunError};

pub(super) struct Globals {
    /// What every invocation's registers start as.
    registers: Vec<Datum>,
    arguments: Vec<Datum>,
    /// The variables and parameters that each workgroup has to itself, with their addresses.
    shared: Vec<(Value, u64)>,
    /// The variables that each invocation has to itself, and the constants that hold their addresses.
    private: Vec<Value>,
}

fn class_of(module: &Module, variable: Value) -> Option<StorageClass> {
    module.storage_class(module.type_of(variable)).filter(|_| module.op(variable).is_variable())
}

impl Globals {
    /// `lasting` holds the variables in global memory, which keep their values from one dispatch to the next.
    pub fn new(
        machine: &mut Machine,
        constants: &Constants,
        launch: &Launch,
        lasting: &mut HashMap<Value, u64>,
    ) -> Result<Self, RunError> {
        let (module, code) = (machine.memory.module, machine.code);
        let registers = constants.registers.clone();
        let mut globals = Self { registers, arguments: Vec::new(), shared: Vec::new(), private: Vec::new() };
        let (mut is_private, mut fresh) = (vec![false; code.register_count], Vec::new());
        for &global in &constants.addresses {
            let memory = &mut machine.memory;
            let mut parts = module.operands(global).iter().filter_map(|operand| operand.value());
            let datum = match class_of(module, global) {
                None if !parts.any(|part| is_private[code.slot(part)]) => {
                    memory.evaluate(&Inst::new(module, global, &code.slots, &globals.registers))
                }
                None | Some(StorageClass::Private | StorageClass::Input | StorageClass::Output) => {
                    is_private[code.slot(global)] = true;
                    globals.private.push(global);
                    continue;
                }
                Some(StorageClass::Workgroup) => globals.share(memory, global).map(Datum::known),
                Some(StorageClass::PushConstant) => {
                    let address = memory.heap.allocate_bytes(&launch.push_constants, StorageClass::PushConstant);
                    address.map(|address| owned_by(memory, global, address))
                }
                Some(StorageClass::StorageBuffer | StorageClass::Uniform) => bound(memory, global, launch),
                Some(StorageClass::Generic | StorageClass::CrossWorkgroup | StorageClass::UniformConstant) => {
                    let address = lasting
                        .get(&global)
                        .copied()
                        .map_or_else(|| memory.allocate(global).inspect(|&address| fresh.push((global, address))), Ok);
                    address.map(|address| owned_by(memory, global, address))
                }
                Some(class) => memory.heap.deny(unmodelled(format_args!("{class:?} memory"))).map(Datum::known),
            };
            globals.registers[code.slot(global)] = datum.map_err(|fault| fault.at(module, global))?;
        }
        globals.initialize(machine, &fresh)?;
        fresh.iter().for_each(|&(_, address)| machine.memory.heap.keep(address));
        lasting.extend(fresh);

        for (&parameter, passed) in module.parameters(code.routines[0].function).iter().zip(&launch.parameters) {
            let argument = globals.argument(&mut machine.memory, parameter, passed);
            globals.arguments.push(argument.map_err(|fault| fault.at(module, parameter))?);
        }
        Ok(globals)
    }

    /// Blocks in workgroup memory all start at one address.
    fn share(&mut self, memory: &mut Memory, variable: Value) -> Result<u64> {
        let is_block = |variable| memory.module.decoration(memory.held_type(variable), Decoration::Block).is_some();
        let earlier = self.shared.iter().find(|other| is_block(variable) && is_block(other.0)).map(|other| other.1);
        let address = match earlier {
            Some(address) => {
                let size = memory.size_of(variable)?;
                memory.heap.grow(address, size).map(|()| address)?
            }
            None => memory.allocate(variable)?,
        };
        self.shared.push((variable, address));
        Ok(address)
    }

    fn argument(&mut self, memory: &mut Memory, parameter: Value, passed: &Passed) -> Result<Datum> {
        let ty = memory.module.type_of(parameter);
        Ok(match passed {
            Passed::Buffer(buffer) => owned_by(memory, parameter, buffer.resident::<Region>().address),
            Passed::Workgroup(size) => {
                let address = memory.heap.allocate(*size as u64, StorageClass::Workgroup, Some(parameter))?;
                self.shared.push((parameter, address));
                Datum::known(address)
            }
            Passed::Value(bytes) => {
                let address = memory.heap.allocate_bytes(bytes, StorageClass::Function)?;
                match memory.module.storage_class(ty) {
                    Some(StorageClass::Function) => Datum::known(address),
                    _ => memory.load(ty, Pointer::to(address))?,
                }
            }
        })
    }

    fn initialize(&self, machine: &mut Machine, variables: &[(Value, u64)]) -> Result<(), RunError> {
        let Machine { code, memory, .. } = machine;
        variables.iter().try_for_each(|&(variable, address)| {
            let stored = memory.initialize(variable, address, |first| self.registers[code.slot(first)].clone());
            stored.map_err(|fault| fault.at(memory.module, variable))
        })
    }

    pub fn start_workgroup(&self, machine: &mut Machine) -> Result<(), RunError> {
        self.shared.iter().for_each(|&(_, address)| machine.memory.heap.at(address).forget());
        self.initialize(machine, &self.shared)
    }

    pub fn start_invocation(&self, machine: &mut Machine, invocation: &mut Invocation) -> Result<(), RunError> {
        let (module, code) = (machine.memory.module, machine.code);
        // Code writes every other register before it reads it.
        if invocation.registers.is_empty() {
            invocation.registers.clone_from(&self.registers);
        }
        for &global in &self.private {
            let memory = &mut machine.memory;
            let datum = match class_of(module, global) {
                None => memory.evaluate(&Inst::new(module, global, &code.slots, &invocation.registers)),
                Some(class) => {
                    let is_input = class == StorageClass::Input;
                    let address = if is_input { input(memory, global, invocation) } else { memory.allocate(global) };
                    address.inspect(|&address| invocation.variables.push(address)).map(Datum::known)
                }
            };
            invocation.registers[code.slot(global)] = datum.map_err(|fault| fault.at(module, global))?;
        }
        for &variable in self.private.iter().filter(|&&global| module.op(global).is_variable()) {
            let datum_of = |value| invocation.registers[code.slot(value)].clone();
            let stored = machine.memory.initialize(variable, datum_of(variable).bits(), datum_of);
            stored.map_err(|fault| fault.at(module, variable))?;
        }
        invocation.start(machine, &self.arguments)
    }
}

/// The value of a variable or parameter whose memory is at `address`. Messages will call that memory by its name.
fn owned_by(memory: &mut Memory, owner: Value, address: u64) -> Datum {
    let (module, held) = (memory.module, memory.held_type(owner));
    let is_storage = |ty| module.decoration(ty, Decoration::BufferBlock).is_some();
    let class = match is_storage(held) || module.part_type(held, 0).is_some_and(is_storage) {
        true => Some(StorageClass::StorageBuffer),
        false => module.storage_class(module.type_of(owner)),
    };
    memory.heap.at(address).owner = Some(owner);
    Pointer::under(class.map_or_default(LayoutRules::of), address).into()
}

fn input(memory: &mut Memory, variable: Value, invocation: &Invocation) -> Result<u64> {
    let (module, ty) = (memory.module, memory.held_type(variable));
    let built_in =
        module.decoration(variable, Decoration::BuiltIn).and_then(|name| name.first()?.enumerant::<BuiltIn>());
    let Some(lanes) = built_in.and_then(|built_in| invocation.position.read(built_in)) else {
        return memory.heap.deny(unmodelled(format_args!("the input `{}`", module.display(variable))));
    };
    let address = memory.allocate(variable)?;
    let datum = module.lanes(ty).map_or(Datum::known(lanes[0]), |_| lanes.map(Datum::known).into_iter().collect());
    memory.store(ty, Pointer::to(address), &datum).map(|()| address)
}

/// The buffer at a variable's binding, or for an array of buffers, a list of their addresses.
fn bound(memory: &mut Memory, variable: Value, launch: &Launch) -> Result<Datum> {
    let module = memory.module;
    let number = |decoration| first_literal(module.decoration(variable, decoration)).unwrap_or(0);
    let (set, binding) = (number(Decoration::DescriptorSet), number(Decoration::Binding));
    let buffers = launch.bindings.iter().filter(|bound| (bound.set, bound.binding) == (set, binding));
    let addresses: Vec<_> = buffers.map(|bound| bound.buffer.resident::<Region>().address).collect();
    addresses.iter().for_each(|&address| _ = owned_by(memory, variable, address));
    let address = match (addresses.first(), module.kind(memory.held_type(variable))) {
        (None, _) => {
            let missing = format_args!("found no buffer at set {set}, binding {binding}");
            memory.heap.deny(Fault::new(FaultKind::Argument, missing))?
        }
        (_, TypeKind::Array(..) | TypeKind::RuntimeArray(_)) => {
            memory.heap.allocate_bytes(bytemuck::cast_slice(&addresses), StorageClass::Uniform)?
        }
        (Some(&address), _) => address,
    };
    Ok(owned_by(memory, variable, address))
}
