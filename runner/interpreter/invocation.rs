//! One invocation: its registers and calls, and the loop that runs it until it must wait.

use std::iter;

use spirvgen::Value;
use spirvgen::ir::Item;
use spirvgen::spirv::StorageClass;

use super::code::{Action, Code};
use super::datum::{Datum, Pointer};
use super::fault::{Fault, Result, beyond_limit, undefined, unmodelled};
use super::format::mask;
use super::group::Collective;
use super::inst::Inst;
use super::memory::Memory;
use super::position::Position;
use super::print::print;
use crate::RunError;

const MOST_CALL_DEPTH: usize = 1 << 18;
/// How much of the output goes into the message of a fault.
const SHOWN_PRINTED_BYTES: usize = 400;

/// What the invocations of a dispatch share.
pub(super) struct Machine<'m> {
    pub code: &'m Code,
    pub memory: Memory<'m>,
    pub steps: u64,
    pub step_limit: u64,
    /// Values on their way into phis or parameters, which all change at once.
    pub moving: Vec<Datum>,
    pub printed: String,
}

struct Frame {
    routine: u32,
    /// The step that called it.
    call: u32,
    /// How many of the invocation's variables are older.
    variables: usize,
}

#[derive(Default)]
pub(super) struct Invocation {
    pub registers: Vec<Datum>,
    pub position: Position,
    /// The step that it runs or waits at.
    pub step: u32,
    /// The addresses of its variables, oldest first.
    pub variables: Vec<u64>,
    frames: Vec<Frame>,
    /// By routine: how many of the frames are its.
    depths: Vec<u32>,
    /// The registers of routines that have called themselves.
    saved: Vec<Datum>,
}

pub(super) enum Pause {
    Waiting(Collective),
    Finished(Datum),
}

impl Invocation {
    /// Calls the entry point.
    pub fn start(&mut self, machine: &mut Machine, arguments: &[Datum]) -> Result<(), RunError> {
        let (module, entry) = (machine.memory.module, machine.code.routines[0].function);
        self.depths.resize(machine.code.routines.len(), 0);
        machine.moving.extend_from_slice(arguments);
        self.enter(machine, 0).map_err(|fault| fault.at(module, entry.declaration(module)))
    }

    /// Where it is: its calls, from the outermost, and then its step.
    pub fn path(&self) -> impl Iterator<Item = u32> {
        self.frames[1..].iter().map(|frame| frame.call).chain(iter::once(self.step))
    }

    /// The error of a fault at the current step.
    pub fn blame(&self, machine: &Machine, fault: Fault) -> RunError {
        let is_alone = self.position.groups == [1; 3] && self.position.size == [1; 3];
        let mut fault = if is_alone { fault } else { fault.note(self.position) };
        if !machine.printed.is_empty() {
            let start = machine.printed.ceil_char_boundary(machine.printed.len().saturating_sub(SHOWN_PRINTED_BYTES));
            fault = fault.note(format_args!("it last printed {:?}", &machine.printed[start..]));
        }
        fault.at(machine.memory.module, machine.code.steps[self.step as usize].value)
    }

    pub fn inst<'a>(&'a self, machine: &Machine<'a>, value: Value) -> Inst<'a> {
        Inst::new(machine.memory.module, value, &machine.code.slots, &self.registers)
    }

    /// Runs until it ends or must wait for others.
    pub fn run(&mut self, machine: &mut Machine) -> Result<Pause> {
        let (code, module) = (machine.code, machine.memory.module);
        loop {
            machine.steps += 1;
            if machine.steps > machine.step_limit {
                return Err(beyond_limit(format_args!("{} steps", machine.step_limit)));
            }
            let step = &code.steps[self.step as usize];
            let result = match step.action {
                Action::Quick(ref quick) if let Some(result) = quick.run(&self.registers, machine.memory.heap) => {
                    result
                }
                Action::Evaluate | Action::Quick(_) => {
                    machine.memory.evaluate(&Inst::new(module, step.value, &code.slots, &self.registers))?
                }
                Action::Query(built_in, axis) => {
                    let number = self.position.read(built_in).and_then(|lanes| lanes[..3].get(axis as usize).copied());
                    let number = number.ok_or_else(|| unmodelled(format_args!("the axis {axis}")))?;
                    Datum::known(number & mask(module.width(module.type_of(step.value))))
                }
                Action::Print => {
                    let inst = Inst::new(module, step.value, &code.slots, &self.registers);
                    print(&inst, &machine.memory, &mut machine.printed).map(|()| Datum::ZERO)?
                }
                Action::Jump(edge) => {
                    self.follow(machine, edge);
                    continue;
                }
                Action::Branch { condition, edge } => {
                    let is_false = self.registers[condition as usize].deciding("a branch")? == 0;
                    self.follow(machine, edge + u32::from(is_false));
                    continue;
                }
                Action::Switch { selector, table } => {
                    let (selector, table) = (&self.registers[selector as usize], &code.switches[table as usize]);
                    selector.deciding("a switch")?;
                    self.follow(machine, table.edge(selector));
                    continue;
                }
                Action::Call(routine) => {
                    let arguments = module.operands(step.value).iter().filter_map(|operand| operand.value());
                    machine.moving.extend(arguments.map(|argument| self.registers[code.slot(argument)].clone()));
                    self.enter(machine, routine)?;
                    continue;
                }
                Action::Return(register) => {
                    let result = self.registers[register as usize].clone();
                    self.leave(machine);
                    if self.frames.is_empty() {
                        return Ok(Pause::Finished(result));
                    }
                    result
                }
                Action::Unreachable => return Err(undefined("this was reached")),
                Action::Collective(collective) => return Ok(Pause::Waiting(collective)),
            };
            self.advance(code, result);
        }
    }

    /// Ends the current step.
    #[inline]
    pub fn advance(&mut self, code: &Code, result: Datum) {
        self.registers[code.steps[self.step as usize].result as usize] = result;
        self.step += 1;
    }

    #[inline]
    fn follow(&mut self, machine: &mut Machine, edge: u32) {
        let edge = &machine.code.edges[edge as usize];
        let moves = &machine.code.moves[edge.moves.clone()];
        if let [only] = moves {
            self.registers[only.target as usize] = self.registers[only.source as usize].clone();
        } else if !moves.is_empty() {
            machine.moving.extend(moves.iter().map(|each| self.registers[each.source as usize].clone()));
            for (each, datum) in moves.iter().zip(machine.moving.drain(..)) {
                self.registers[each.target as usize] = datum;
            }
        }
        self.step = edge.target;
    }

    /// Starts a call whose arguments are in [`Machine::moving`].
    fn enter(&mut self, machine: &mut Machine, index: u32) -> Result<()> {
        let Machine { code, memory, moving, .. } = machine;
        let (module, routine) = (memory.module, &code.routines[index as usize]);
        let name = || module.function_name(routine.function);
        let start = routine.start.ok_or_else(|| unmodelled(format_args!("`{}`, which has no body", name())))?;
        if self.frames.len() == MOST_CALL_DEPTH {
            return Err(beyond_limit(format_args!("calls that nest {MOST_CALL_DEPTH} deep")));
        }
        self.frames.push(Frame { routine: index, call: self.step, variables: self.variables.len() });
        self.depths[index as usize] += 1;
        if self.depths[index as usize] > 1 {
            self.saved.extend_from_slice(&self.registers[routine.registers.clone()]);
        }
        for (&parameter, argument) in module.parameters(routine.function).iter().zip(moving.drain(..)) {
            self.registers[code.slot(parameter)] = argument;
        }
        for &parameter in &routine.copied {
            let size = memory.size_of(parameter)?;
            let copy = memory.heap.allocate(size, StorageClass::Function, Some(parameter))?;
            let original = std::mem::replace(&mut self.registers[code.slot(parameter)], Datum::known(copy));
            self.variables.push(copy);
            memory.copy(Pointer::to(copy), original.pointer()?, size)?;
        }
        for &local in module.locals(routine.function) {
            let address = memory.allocate(local)?;
            self.variables.push(address);
            self.registers[code.slot(local)] = Datum::known(address);
            memory.initialize(local, address, |first| self.registers[code.slot(first)].clone())?;
        }
        self.step = start;
        Ok(())
    }

    /// Goes back to the step that made the latest call. Leaving the entry point ends the invocation's globals too.
    fn leave(&mut self, machine: &mut Machine) {
        let Some(frame) = self.frames.pop() else { return };
        let kept = if self.frames.is_empty() { 0 } else { frame.variables };
        self.variables.drain(kept..).for_each(|address| machine.memory.heap.free(address));
        self.depths[frame.routine as usize] -= 1;
        if self.depths[frame.routine as usize] > 0 {
            let registers = &mut self.registers[machine.code.routines[frame.routine as usize].registers.clone()];
            let saved = self.saved.drain(self.saved.len() - registers.len()..);
            registers.iter_mut().zip(saved).for_each(|(register, datum)| *register = datum);
        }
        self.step = frame.call;
    }
}
