//! Finds out, in one walk, what a module needs done about memory.

mod declarations;

use alloc::vec::Vec;

use super::pointers::atomic_update;
use crate::Api;
use crate::ir::{Function, Module, Type, TypeKind, Value};
use crate::lower::Environment;
use crate::spirv::{AddressingModel, Capability, Decoration, ExecutionModel, Op, StorageClass, Version};

/// The steps that a module needs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Needs {
    /// It has generic pointers, or on Vulkan any pointer that logical addressing cannot express.
    pub pointers: bool,
    pub privates: bool,
    pub layouts: bool,
    /// It has offsets or strides of its own.
    pub check: bool,
    pub physical: bool,
    /// It has a vector in an aggregate.
    pub lanes: bool,
}

/// How a kernel uses one of its parameters.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Use {
    /// Other than as the base of an access chain.
    pub is_direct: bool,
    pub is_written: bool,
}

#[derive(Debug, Default)]
pub(super) struct Survey {
    pub needs: Needs,
    pub has_kernel: bool,
    /// Whether a kernel's function is also called, or serves two entry points.
    pub has_shared_kernel: bool,
    /// The access chains into kernels' buffers, in order, each with the parameter that it comes from.
    pub chains: Vec<(Value, Value)>,
    /// Whether the module leaves storage buffers' pointers, and then workgroup memory's, to `VariablePointers`.
    is_variable: [bool; 2],
    /// By type.
    traits: Vec<u8>,
    /// What [`has_workgroup_blocks`] says, once it has been asked.
    keeps_workgroup_layout: Option<bool>,
    /// By member of the type at hand: what its decorations have not said yet.
    unstated: Vec<u8>,
    /// How many of the current kernel's parameters are values that nothing has used so far.
    unused_values: usize,
    /// By function.
    is_kernel: Vec<bool>,
    /// By value: for a kernel's parameter, and for a pointer that comes from one, that parameter.
    sources: Vec<Value>,
    /// By value.
    uses: Vec<Use>,
}

impl Survey {
    pub fn run(&mut self, module: &Module, target: &Environment) {
        self.needs = Needs::default();
        self.chains.clear();
        self.keeps_workgroup_layout = None;
        self.is_kernel.clear();
        self.is_kernel.resize(module.functions().len(), false);
        (self.has_kernel, self.has_shared_kernel) = (false, false);
        for entry in module.entry_points().iter().filter(|entry| entry.model == ExecutionModel::Kernel) {
            self.has_kernel = true;
            self.has_shared_kernel |= core::mem::replace(&mut self.is_kernel[entry.function.index()], true);
        }
        self.declarations(module, target);
        let is_physical = matches!(target.models, Some((AddressingModel::Physical32 | AddressingModel::Physical64, _)));
        if !target.is_kernel && (!is_physical || self.has_kernel) {
            self.sources.clear();
            self.uses.clear();
            if self.has_kernel {
                self.sources.resize(module.value_count(), Value::NONE);
                self.uses.resize(module.value_count(), Use::default());
            }
            module.functions().for_each(|function| self.function(module, target, function));
        } else if self.has_kernel
            && module.uses(Op::FunctionCall)
            && (target.api() != Api::Universal || self.needs.privates)
        {
            let calls = module.code().filter(|&value| module.op(value) == Op::FunctionCall);
            calls.for_each(|call| self.note_callee(module, call));
        }
    }

    pub fn use_of(&self, parameter: Value) -> Use {
        self.uses.get(parameter.index()).copied().unwrap_or(Use { is_direct: true, is_written: true })
    }

    fn function(&mut self, module: &Module, target: &Environment, function: Function) {
        let is_kernel = self.is_kernel[function.index()];
        self.unused_values = 0;
        self.needs.pointers |= self.is_logical_pointer(module, module.return_type(function));
        for &parameter in module.parameters(function) {
            let class = module.pointee(module.type_of(parameter)).and(module.storage_class(module.type_of(parameter)));
            self.needs.pointers |= match class {
                None | Some(StorageClass::PhysicalStorageBuffer) => false,
                Some(StorageClass::CrossWorkgroup) => {
                    !is_kernel
                        || module
                            .pointee(module.type_of(parameter))
                            .is_none_or(|element| element == Type::VOID || module.ends_open(element))
                }
                Some(_) if is_kernel => true,
                Some(
                    StorageClass::Function
                    | StorageClass::Private
                    | StorageClass::Workgroup
                    | StorageClass::UniformConstant
                    | StorageClass::AtomicCounter,
                ) => false,
                Some(class) => self.is_logical(class),
            };
            if is_kernel {
                self.sources[parameter.index()] = parameter;
                self.unused_values += usize::from(class.is_none());
            }
        }
        for &block in module.blocks(function) {
            for value in module.instructions(block) {
                if !takes_no_pointer(module.op(value)) || self.unused_values != 0 {
                    self.instruction(module, target, value, is_kernel);
                }
            }
        }
    }

    fn instruction(&mut self, module: &Module, target: &Environment, value: Value, is_kernel: bool) {
        let op = module.op(value);
        let takes_pointer = |survey: &Self| {
            module.argument(value, 0).is_some_and(|first| survey.is_logical_pointer(module, module.type_of(first)))
        };
        match op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.chain(module, value)
            }
            Op::Phi | Op::Select | Op::Undef | Op::ConvertUToPtr => {
                self.needs.pointers |= self.is_logical_pointer(module, module.type_of(value))
            }
            Op::Bitcast => {
                self.needs.pointers |= self.is_logical_pointer(module, module.type_of(value)) || takes_pointer(self)
            }
            Op::CopyObject => {
                self.needs.pointers |= module.storage_class(module.type_of(value)) == Some(StorageClass::CrossWorkgroup)
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.needs.pointers |= takes_pointer(self) || target.version() < Version::V1_4 && !self.needs.physical
            }
            Op::ConvertPtrToU | Op::CopyMemorySized | Op::LifetimeStart | Op::LifetimeStop => {
                self.needs.pointers |= takes_pointer(self)
            }
            Op::FunctionCall => self.call(module, value),
            _ if atomic_update(op).is_some() => {
                let class = module.argument(value, 0).and_then(|pointer| module.storage_class(module.type_of(pointer)));
                self.needs.pointers |= matches!(class, Some(StorageClass::Function | StorageClass::Private));
            }
            _ => {}
        }
        if is_kernel {
            self.note_uses(module, value, op);
        }
    }

    fn chain(&mut self, module: &Module, chain: Value) {
        let base = module.argument(chain, 0).unwrap_or(Value::NONE);
        let steps = matches!(module.op(chain), Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        let ty = module.type_of(base);
        let source = self.sources.get(base.index()).and_then(|source| source.some());
        match module.storage_class(ty) {
            Some(StorageClass::CrossWorkgroup)
                if let Some(source) = source.filter(|&source| source == base || !steps) =>
            {
                self.sources[chain.index()] = source;
                self.chains.push((chain, source));
            }
            Some(StorageClass::PhysicalStorageBuffer) => {
                self.needs.layouts |= steps && module.decoration(ty, Decoration::ArrayStride).is_none()
            }
            Some(StorageClass::StorageBuffer) if steps && module.decoration(ty, Decoration::ArrayStride).is_none() => {
                self.needs.pointers = true
            }
            _ => self.needs.pointers |= steps && self.is_logical_pointer(module, ty),
        }
    }

    fn call(&mut self, module: &Module, call: Value) {
        self.note_callee(module, call);
        for argument in module.operands(call).iter().filter_map(|operand| operand.value()) {
            let ty = module.type_of(argument);
            self.needs.pointers |= self.is_logical_pointer(module, ty)
                && !matches!(module.op(argument), Op::Variable | Op::FunctionParameter)
                && module.storage_class(ty) != Some(StorageClass::UniformConstant);
        }
    }

    fn note_callee(&mut self, module: &Module, call: Value) {
        self.has_shared_kernel |=
            module.operands(call)[0].function().is_some_and(|callee| self.is_kernel[callee.index()]);
    }

    #[inline]
    fn note_uses(&mut self, module: &Module, user: Value, op: Op) {
        for (position, operand) in module.operands(user).iter().enumerate() {
            if let Some(used) = operand.value()
                && let Some(source) = self.sources[used.index()].some()
                && (position != 0 || self.sources[user.index()] == Value::NONE)
            {
                let found = &mut self.uses[source.index()];
                self.unused_values -= usize::from(!found.is_direct && module.pointee(module.type_of(source)).is_none());
                found.is_direct |= used == source;
                found.is_written |= writes(op, position);
            }
        }
    }
}

/// Whether it is one of the common instructions that have nothing to do with pointers.
#[inline]
fn takes_no_pointer(op: Op) -> bool {
    use Op as O;
    matches!(
        op,
        O::IAdd | O::ISub | O::IMul | O::FAdd | O::FSub | O::FMul | O::FDiv | O::FNegate | O::min | O::max | O::abs
    ) || matches!(op, O::BitwiseAnd | O::BitwiseOr | O::BitwiseXor | O::ShiftLeftLogical | O::ShiftRightLogical)
        || matches!(op, O::IEqual | O::INotEqual | O::ULessThan | O::SLessThan | O::FOrdLessThan | O::FOrdGreaterThan)
        || matches!(op, O::ConvertUToF | O::ConvertFToU | O::CompositeExtract | O::Branch | O::BranchConditional)
}

/// Whether an instruction may write through the pointer that is its operand at `position`.
#[inline]
pub(super) fn writes(op: Op, position: usize) -> bool {
    !matches!((op, position), (Op::Load | Op::ArrayLength | Op::CooperativeMatrixLoadKHR, _) | (Op::CopyMemory, 1))
}

/// Whether the module lays its workgroup memory out itself. Several blocks there share their bytes, so they must stay.
pub(super) fn has_workgroup_blocks(module: &Module, target: &Environment) -> bool {
    let is_block = |&&global: &&Value| matches!(module.kind(module.type_of(global)), TypeKind::Pointer(StorageClass::Workgroup, ty) if module.op(global) == Op::Variable && module.block_decoration(ty).is_some());
    let least = if target.declared.contains(Capability::WorkgroupMemoryExplicitLayoutKHR) { 1 } else { 2 };
    module.globals().iter().filter(is_block).nth(least - 1).is_some()
}

/// Whether a shader must state the layout of memory of this class.
pub(super) fn is_laid_out(class: StorageClass) -> bool {
    use StorageClass as S;
    matches!(
        class,
        S::StorageBuffer | S::Uniform | S::PushConstant | S::PhysicalStorageBuffer | S::ShaderRecordBufferKHR
    )
}

/// Whether it is an image, a sampler or the like, or an array of them.
pub(super) fn is_opaque(module: &Module, ty: Type) -> bool {
    matches!(module.kind(module.innermost_element(ty)), TypeKind::Other(_))
}
