//! Mends what known producers get wrong, and what interning makes of a valid module.

use alloc::vec::Vec;

use crate::ir::{Block, Function, Module, Operand, Value};
use crate::spirv::{Decoration, ExecutionModel, MemorySemantics, Op, Scope, StorageClass, generator_name};

/// The faults of the tool that wrote a module.
#[derive(Clone, Copy)]
pub(super) struct Repairs {
    /// GLSL's `barrier()` in a compute shader orders workgroup memory, but was written with no semantics.
    bare_barriers: bool,
    /// `OpEmitMeshTasksEXT` ends its block, but was followed by `OpReturn`.
    return_after_mesh_tasks: bool,
    /// Workgroup memory cannot have a first value, but LLVM's `undef` was written as one.
    undefined_workgroup_initializers: bool,
}

impl Repairs {
    /// `generator` is the header's word.
    pub fn for_generator(generator: u32) -> Self {
        let (tool, version) = ((generator >> 16) as u16, generator as u16);
        let is = |tool, name| generator_name(tool).is_some_and(|registered| registered.ends_with(name));
        let is_glslang = is(tool, "Glslang Reference Front End") || is(tool, "Shaderc over Glslang");
        // The linker hides the translator, and its early versions put their number in the wrong half.
        let is_linked = is(if tool == 0 { version } else { tool }, "SPIR-V Tools Linker");
        Self {
            bare_barriers: is_glslang && version < 3,
            return_after_mesh_tasks: is_glslang && version < 11,
            undefined_workgroup_initializers: is(tool, "LLVM/SPIR-V Translator") || is_linked,
        }
    }

    /// Whether an `OpReturn` after the end of this block is to be ignored.
    pub fn drops_return(self, module: &Module, block: Block) -> bool {
        self.return_after_mesh_tasks
            && module.terminator(block).is_some_and(|last| module.op(last) == Op::EmitMeshTasksEXT)
    }

    pub fn apply(self, module: &mut Module) {
        let is_compute = module.entry_points().iter().any(|entry| entry.model == ExecutionModel::GLCompute);
        if self.bare_barriers && is_compute {
            find(module, Op::ControlBarrier).into_iter().for_each(|barrier| mend_barrier(module, barrier));
        }
        if self.undefined_workgroup_initializers {
            drop_workgroup_initializers(module);
        }
        find(module, Op::CopyLogical).into_iter().for_each(|copy| module.settle_logical_copy(copy));
    }
}

/// `Constant` is for global variables. The validator misses one that a group puts on a parameter, where it means nothing.
pub(super) fn drop_constant_decoration(module: &mut Module, parameter: Value) {
    if module.decoration(parameter, Decoration::Constant).is_some() {
        let others = module.copy_annotations(parameter, |_, operands| operands != [Decoration::Constant.into()]);
        module.set_annotations(parameter, others);
    }
}

/// Every `op` in a function.
fn find(module: &Module, op: Op) -> Vec<Value> {
    let blocks = |function: Function| module.blocks(function);
    let blocks = module.functions().take_while(|_| module.uses(op)).flat_map(blocks);
    blocks.flat_map(|&block| module.instructions(block)).filter(|&value| module.op(value) == op).collect()
}

fn mend_barrier(module: &mut Module, barrier: Value) {
    let constant = |position| u32::try_from(module.int_value(module.argument(barrier, position)?)?).ok();
    if let (Some(Scope::Workgroup | Scope::Device), Some(0)) = (constant(0).map(Scope), constant(2)) {
        let scope = module.u32(Scope::Workgroup.0);
        let semantics = module.u32((MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory).0);
        module.set_operands(barrier, [scope, scope, semantics]);
    }
}

fn drop_workgroup_initializers(module: &mut Module) {
    for position in 0..module.globals().len() {
        let variable = module.globals()[position];
        if let (Op::Variable, &[class, Operand::Value(initializer)]) = (module.op(variable), module.operands(variable))
            && class == StorageClass::Workgroup.into()
            && module.op(initializer) == Op::Undef
        {
            module.set_operands(variable, class);
        }
    }
}
