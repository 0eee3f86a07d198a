//! What a host must know to run a module: its entry points, resources, layouts and specialization constants.
//!
//! A [`Reflection`] is plain data that borrows nothing. Its order depends only on what the module means, never on its
//! ids, so two of them can be compared.
//!
//! ```
//! use spirvgen::reflect::{Descriptor, reflect};
//!
//! let module = "
//!     type $Floats = [f32] [ArrayStride 4]
//!     type $Samples [Block] = {values: $Floats [Offset 0]}
//!     %samples = Variable StorageBuffer $Samples [DescriptorSet 0, Binding 3]"
//! .parse()?;
//! let found = reflect(&module);
//! assert_eq!((found.bindings[0].binding, found.bindings[0].descriptor), (3, Descriptor::StorageBuffer));
//! assert_eq!(found[found.bindings[0].variable.ty].name, "Samples");
//! # Ok::<(), spirvgen::Error>(())
//! ```

mod defaults;
mod description;
mod entry_points;
mod resources;
mod types;

use alloc::vec::Vec;

pub use description::*;

use crate::hash::HashMap;
use crate::ir::{LayoutRules, Layouts, Module, Type, Value};
use crate::lift::lift;
use crate::spirv::{MemoryModel, Op};
use crate::{Compiled, Placement, Result};

/// Describes a module as it stands. For SPIR-V, [`lift`] it first. What compiling decides, such as where a kernel's
/// parameters go, is left out: see [`reflect_compiled`].
pub fn reflect(module: &Module) -> Reflection {
    let is_opencl = memory_model(module) == Some(MemoryModel::OpenCL);
    describe(module, module, |_, position| is_opencl.then_some(Placement::Argument(position as u32)))
}

/// Describes what `source` was compiled to, with the place of each parameter and the buffer for its globals.
pub fn reflect_compiled(source: &Module, compiled: &Compiled) -> Result<Reflection> {
    let placement =
        |entry, position| compiled.parameters(entry).get(position).map(|each: &crate::Parameter| each.placement);
    Ok(Reflection { globals: compiled.globals().cloned(), ..describe(&lift(compiled.words())?, source, placement) })
}

fn memory_model(module: &Module) -> Option<MemoryModel> {
    let declaration = module.globals().iter().find(|&&global| module.op(global) == Op::MemoryModel)?;
    module.operands(*declaration).last()?.enumerant()
}

/// Describes `module`, but takes its kernels' parameters from `source`, since compiling may have turned them into variables.
fn describe(module: &Module, source: &Module, placement: impl Fn(usize, usize) -> Option<Placement>) -> Reflection {
    let mut table = types::Table::default();
    let mut reflection = Reflector::new(module, &mut table).run();
    if source.entry_points().iter().any(|entry| entry.is_test || !source.parameters(entry.function).is_empty()) {
        let mut reflector = Reflector::new(source, &mut table);
        reflector.layouts =
            Some(Layouts::with_lengths(source, LayoutRules::C, |length| reflector.defaults.bits(length)));
        for (index, (entry, written)) in reflection.entry_points.iter_mut().zip(source.entry_points()).enumerate() {
            entry.is_test = written.is_test;
            entry.parameters = reflector.parameters(written, |position| placement(index, position));
        }
        reflector.fill_structs();
    }
    Reflection { memory_model: memory_model(module), types: table.finish(), ..reflection }
}

/// One walk through a module.
struct Reflector<'a> {
    module: &'a Module,
    table: &'a mut types::Table,
    /// By type: where it is in the table.
    described: Vec<Option<TypeIndex>>,
    /// The structs that are in the table without their members.
    open_structs: Vec<Type>,
    defaults: defaults::Defaults<'a>,
    /// The layouts of the types that have no decorations to give one, where the host needs them.
    layouts: Option<Layouts>,
    /// Where each variable is among the bindings.
    bindings: HashMap<Value, usize>,
}

impl<'a> Reflector<'a> {
    fn new(module: &'a Module, table: &'a mut types::Table) -> Self {
        let (described, defaults) = (vec![None; module.types().len()], defaults::Defaults::of(module));
        Self {
            module,
            table,
            described,
            open_structs: Vec::new(),
            defaults,
            layouts: None,
            bindings: HashMap::default(),
        }
    }

    /// Everything but the types, which are left in the table.
    fn run(mut self) -> Reflection {
        let (bindings, specialization_constants) = (self.bindings(), self.specialization_constants());
        let entry_points = self.entry_points();
        self.fill_structs();
        Reflection { entry_points, bindings, specialization_constants, ..Reflection::default() }
    }
}
