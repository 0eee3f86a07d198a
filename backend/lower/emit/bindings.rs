//! Checks that the host can bind each resource that was written.

use super::Emitter;
use crate::ir::{Module, Value};
use crate::lower::Environment;
use crate::spirv::{Decoration, StorageClass};
use crate::{Error, ErrorKind, Result};

impl Emitter {
    /// VUID-StandaloneSpirv-UniformConstant-06677. A descriptor heap is built in, and has no binding.
    pub fn check_bindings(&self, module: &Module, target: &Environment) -> Result<()> {
        let has = |variable, decoration| module.decoration(variable, decoration).is_some();
        let is_unbound = |&&global: &&Value| {
            module.op(global).is_variable()
                && matches!(
                    module.storage_class(module.type_of(global)),
                    Some(StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer)
                )
                && self.has_written(global)
                && !(has(global, Decoration::DescriptorSet) && has(global, Decoration::Binding))
                && !has(global, Decoration::BuiltIn)
        };
        let globals = if target.is_vulkan() { module.globals() } else { &[] };
        globals.iter().find(is_unbound).map_or(Ok(()), |&variable| {
            let error =
                Error::mismatch(ErrorKind::Definition, "a resource with no place", "a `DescriptorSet` and a `Binding`");
            Err(module.locate(variable, error))
        })
    }
}
