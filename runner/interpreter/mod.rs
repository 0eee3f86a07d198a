//! The interpreter: the reference for what a module means, before lowering and after.
//!
//! [`code`] decodes an entry point into steps, [`constants`] and [`globals`] fill its first registers, and
//! [`workgroup`] runs each [`invocation`]. What an instruction computes is in [`access`] (memory), [`composite`],
//! [`scalar`], [`math`] and [`group`], and [`quick`] is a short cut through those. Every value knows which of its bits
//! are undefined, so moving such a value is no fault, and deciding something by it is.

mod access;
mod code;
mod composite;
mod constants;
mod datum;
mod fault;
mod format;
mod globals;
mod group;
mod heap;
mod inst;
mod invocation;
mod layout;
mod math;
mod memory;
mod order;
mod position;
mod print;
mod quick;
mod scalar;
mod workgroup;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use spirvgen::ir::{Item, TypeKind};
use spirvgen::spirv::{AddressingModel, ExecutionModel, MemoryModel, Op, StorageClass};
use spirvgen::{Function, Module, Target, Value};

use self::code::Code;
use self::constants::Constants;
#[cfg(any(feature = "opencl", feature = "vulkan"))]
pub(crate) use self::constants::workgroup_size;
use self::fault::unmodelled;
use self::globals::Globals;
use self::heap::Heap;
use self::inst::Inst;
use self::invocation::Machine;
use self::memory::Memory;
use self::position::Position;
use self::workgroup::Scheduler;
use crate::driver::{Driver, Executable, Pipeline, Resident, Space};
use crate::launch::Launch;
use crate::{Constant, Options, Report, Result, RunError};

#[derive(Clone, Default)]
struct SharedHeap(Rc<RefCell<Heap>>);

pub(crate) struct Interpreter {
    heap: Rc<SharedHeap>,
    options: Options,
}

impl Interpreter {
    pub fn new(options: Options) -> Self {
        Self { heap: Rc::default(), options }
    }
}

impl Driver for Interpreter {
    fn name(&self) -> &str {
        "the interpreter"
    }

    fn target(&self) -> Option<Target> {
        None
    }

    fn subgroup_size(&self) -> Option<u32> {
        Some(self.options.subgroup_size)
    }

    fn pipeline(&self, executable: &Executable, entry: usize, given: &[Constant]) -> Result<Box<dyn Pipeline>> {
        let module = Rc::clone(&executable.module);
        let (entry, model) = (module.entry_points()[entry].function, module.entry_points()[entry].model);
        let models = module.globals().iter().filter(|&&global| module.op(global) == Op::MemoryModel);
        let declares = |model| models.clone().any(|&global| module.operands(global).contains(&model));
        let refuse = |what: &dyn std::fmt::Display| Err(unmodelled(what).at(&module, entry.declaration(&module)));
        if !matches!(model, ExecutionModel::Kernel | ExecutionModel::GLCompute) {
            return refuse(&format_args!("the {model:?} stage"));
        } else if !(self.options.subgroup_size.is_power_of_two() && self.options.subgroup_size <= u128::BITS) {
            let size = self.options.subgroup_size;
            return Err(RunError::Arguments(format!(
                "found the subgroup size {size}, needed a power of two up to 128"
            )));
        }
        let (is_opencl, constants) =
            (declares(MemoryModel::OpenCL.into()), Constants::new(&module, entry, given, true)?);
        if declares(AddressingModel::Physical32.into()) && shows_pointer_width(&module, &constants.code) {
            return refuse(&"32-bit pointers as integers, or in aggregates and buffers");
        }
        let (heap, options, lasting) = (Rc::clone(&self.heap), self.options, RefCell::default());
        Ok(Box::new(Decoded { module, entry, constants, is_opencl, heap, options, lasting }))
    }
}

/// Whether the program can tell that the interpreter's pointers have 64 bits.
fn shows_pointer_width(module: &Module, code: &Code) -> bool {
    let is_pointer = |ty| module.storage_class(ty).is_some();
    let is_local = |ty| module.storage_class(ty) == Some(StorageClass::Function);
    let converts = |value| {
        let from = module.argument(value, usize::from(module.op(value) == Op::SpecConstantOp));
        let op = Inst::new(module, value, &[], &[]).op;
        matches!(op, Op::ConvertPtrToU | Op::ConvertUToPtr | Op::Bitcast)
            && from.is_some_and(|from| is_pointer(module.type_of(from)) != is_pointer(module.type_of(value)))
    };
    let holds_pointer = |ty| {
        !is_local(ty) && module.members(ty).any(is_pointer) && module.kind(ty) != TypeKind::Other(Op::TypeFunction)
    };
    code.steps.iter().map(|step| step.value).chain(code.globals.iter().copied()).any(converts)
        || module.types().any(holds_pointer)
}

/// An entry point that is ready to run.
struct Decoded {
    module: Rc<Module>,
    entry: Function,
    constants: Constants,
    is_opencl: bool,
    heap: Rc<SharedHeap>,
    options: Options,
    /// The addresses of its variables in global memory.
    lasting: RefCell<HashMap<Value, u64>>,
}

impl Pipeline for Decoded {
    fn space(&self) -> Rc<dyn Space> {
        self.heap.clone()
    }

    fn run(&self, launch: &Launch) -> Result<Report> {
        let heap = &mut *self.heap.0.borrow_mut();
        let report = self.dispatch(launch, heap);
        heap.end_dispatch();
        report
    }
}

impl Decoded {
    fn dispatch(&self, launch: &Launch, heap: &mut Heap) -> Result<Report> {
        let (module, code) = (&*self.module, &self.constants.code);
        let size = launch.workgroup_size(self.constants.workgroup_size)?;
        let size = constants::checked_size(module, self.entry, size.map(u64::from))?;
        let memory = Memory { module, layouts: &self.constants.layouts, heap };
        let mut machine = Machine {
            code,
            memory,
            steps: 0,
            step_limit: self.options.step_limit,
            moving: Vec::new(),
            printed: String::new(),
        };
        let globals = Globals::new(&mut machine, &self.constants, launch, &mut self.lasting.borrow_mut())?;
        let mut scheduler = Scheduler::new(machine, globals);

        let (groups, subgroup_size, is_opencl) = (launch.groups, self.options.subgroup_size, self.is_opencl);
        for z in 0..groups[2] {
            for y in 0..groups[1] {
                for x in 0..groups[0] {
                    let group = [x, y, z];
                    scheduler.run_workgroup(Position { groups, size, subgroup_size, is_opencl, group, index: 0 })?;
                }
            }
        }
        let Machine { steps, printed, .. } = scheduler.machine;
        let mut report = Report { steps: Some(steps), printed, ..Report::default() };
        if launch.is_test {
            let code = scheduler.returned.deciding("the test's result");
            report.returned = code.map_err(|fault| fault.at(module, self.entry.declaration(module)))? as u16;
        }
        Ok(report)
    }
}

impl Drop for Decoded {
    fn drop(&mut self) {
        let mut addresses: Vec<_> = self.lasting.get_mut().values().copied().collect();
        // The order of freeing settles later addresses, which are the same on every run.
        addresses.sort_unstable();
        addresses.into_iter().for_each(|address| self.heap.0.borrow_mut().free(address));
    }
}

/// A buffer in the heap.
struct Region {
    heap: SharedHeap,
    address: u64,
}

impl Space for SharedHeap {
    fn upload(&self, bytes: &[u8]) -> Result<Rc<dyn Resident>> {
        let mut heap = self.0.borrow_mut();
        let address = heap.allocate_bytes(bytes, StorageClass::CrossWorkgroup);
        let address = address.map_err(|fault| fault.placed(|error| error))?;
        heap.keep(address);
        Ok(Rc::new(Region { heap: self.clone(), address }))
    }
}

impl Resident for Region {
    fn read(&self) -> Result<Vec<u8>> {
        Ok(self.heap.0.borrow_mut().at(self.address).bytes.clone())
    }

    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.heap.0.borrow_mut().at(self.address).write(offset, bytes);
        Ok(())
    }

    fn address(&self) -> Option<u64> {
        Some(self.address)
    }

    fn undefined_bits(&self) -> Option<Vec<u8>> {
        Some(self.heap.0.borrow_mut().at(self.address).unknown.clone())
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        self.heap.0.borrow_mut().free(self.address);
    }
}

/// The error of a compiled test that stored an undefined result.
pub(crate) fn undefined_result() -> RunError {
    fault::undefined("an uninitialised or undefined value decides the test's result").placed(|error| error)
}
