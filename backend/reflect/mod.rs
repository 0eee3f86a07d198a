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
use crate::ir::{Module, Type, Value};
use crate::lift::lift;
use crate::{Compiled, Placement, Result};

/// Describes a module as it stands. For SPIR-V, [`lift`] it first. What compiling decides, such as where a kernel's
/// parameters go, is left out: see [`reflect_compiled`].
pub fn reflect(module: &Module) -> Reflection {
    let mut table = types::Table::default();
    let reflection = Reflector::new(module, &mut table).run();
    Reflection { types: table.finish(), ..reflection }
}

/// Describes what `source` was compiled to, with the place of each of its kernels' parameters.
pub fn reflect_compiled(source: &Module, compiled: &Compiled) -> Result<Reflection> {
    let mut table = types::Table::default();
    let mut reflection = Reflector::new(&lift(compiled.words())?, &mut table).run();
    let mut reflector = Reflector::new(source, &mut table);
    for (index, (entry, written)) in reflection.entry_points.iter_mut().zip(source.entry_points()).enumerate() {
        entry.is_test = written.is_test;
        let placed = source.parameters(written.function).iter().zip(compiled.parameters(index));
        for (&parameter, placement) in placed.map(|(parameter, placed)| (parameter, placed.placement)) {
            // An argument is described as the driver sees it. Any other parameter is there only in the source.
            if !matches!(placement, Placement::Argument(_)) {
                let variable = reflector.variable(parameter, source.type_of(parameter));
                entry.parameters.push(Parameter { variable, placement: Some(placement) });
            }
        }
    }
    reflector.fill_structs();
    Ok(Reflection { types: table.finish(), ..reflection })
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
    /// Where each variable is among the bindings.
    bindings: HashMap<Value, usize>,
}

impl<'a> Reflector<'a> {
    fn new(module: &'a Module, table: &'a mut types::Table) -> Self {
        let (described, defaults) = (vec![None; module.types().len()], defaults::Defaults::of(module));
        Self { module, table, described, open_structs: Vec::new(), defaults, bindings: HashMap::default() }
    }

    /// Everything but the types, which are left in the table.
    fn run(mut self) -> Reflection {
        let (bindings, specialization_constants) = (self.bindings(), self.specialization_constants());
        let entry_points = self.entry_points();
        self.fill_structs();
        Reflection { entry_points, bindings, specialization_constants, types: Vec::new() }
    }
}
