//! Rules about SPIR-V's modules that lifting, reflection and linking share.

use crate::ir::{EntryPoint, Module, Value};
use crate::spirv::{BuiltIn, Decoration, ExecutionModel, Op};

impl Module {
    /// The constant that overrides the workgroup size of every entry point.
    pub(crate) fn workgroup_size_constant(&self) -> Option<Value> {
        self.globals().iter().copied().find(|&global| {
            self.op(global).is_constant()
                && self.decoration(global, Decoration::BuiltIn) == Some(&[BuiltIn::WorkgroupSize.into()])
        })
    }

    /// A `CopyLogical` needs two types, so it is a plain copy if they have become one.
    pub(crate) fn settle_logical_copy(&mut self, copy: Value) {
        if self.argument(copy, 0).is_some_and(|source| self.type_of(source) == self.type_of(copy)) {
            self.set_op(copy, Op::CopyObject);
        }
    }
}

impl EntryPoint {
    pub(crate) fn has_workgroups(&self) -> bool {
        use ExecutionModel as Model;
        [Model::GLCompute, Model::Kernel, Model::TaskEXT, Model::MeshEXT, Model::TaskNV, Model::MeshNV]
            .contains(&self.model)
    }
}
