//! Finds out, in one walk, what a module needs done about memory.

use alloc::vec::Vec;

use crate::Api;
use crate::ir::layout::layout_decoration;
use crate::ir::{Function, Module, Type, TypeKind, Value};
use crate::limits::MAX_TYPE_DEPTH;
use crate::lower::Environment;
use crate::spirv::{AddressingModel, Capability, Class, Decoration, ExecutionModel, Op, StorageClass, Version};

/// What a type holds, at any depth short of a pointer's pointee.
const HAS_LAYOUT: u8 = 1;
const LACKS_LAYOUT: u8 = 2;
const HAS_BOOL: u8 = 4;
const HAS_LOGICAL_POINTER: u8 = 8;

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
    /// By type.
    traits: Vec<u8>,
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
        self.is_kernel.clear();
        self.is_kernel.resize(module.functions().len(), false);
        (self.has_kernel, self.has_shared_kernel) = (false, false);
        for entry in module.entry_points().iter().filter(|entry| entry.model == ExecutionModel::Kernel) {
            self.has_kernel = true;
            self.has_shared_kernel |= core::mem::replace(&mut self.is_kernel[entry.function.index()], true);
        }
        self.classify_types(module, target);
        for ty in module.types() {
            if let TypeKind::Pointer(class, pointee) = module.kind(ty) {
                self.pointer_type(module, target, class, pointee);
            }
        }
        self.needs.layouts |= module.uses(Op::CopyLogical) && target.version() < Version::V1_4;
        if module.uses(Op::Variable) || module.uses(Op::TypePointer) {
            module.globals().iter().for_each(|&global| self.global(module, target, global));
        }
        let is_physical = matches!(target.models, Some((AddressingModel::Physical32 | AddressingModel::Physical64, _)));
        if !target.is_kernel && !is_physical {
            self.sources.clear();
            self.uses.clear();
            if self.has_kernel {
                self.sources.resize(module.value_count(), Value::NONE);
                self.uses.resize(module.value_count(), Use::default());
            }
            module.functions().for_each(|function| self.function(module, target, function));
        } else if self.has_kernel && module.uses(Op::FunctionCall) && target.api() != Api::Universal {
            let blocks = module.functions().flat_map(|function| module.blocks(function));
            let calls = blocks
                .flat_map(|&block| module.instructions(block))
                .filter(|&value| module.op(value) == Op::FunctionCall);
            calls.for_each(|call| self.note_callee(module, call));
        }
    }

    pub fn use_of(&self, parameter: Value) -> Use {
        self.uses.get(parameter.index()).copied().unwrap_or(Use { is_direct: true, is_written: true })
    }

    fn classify_types(&mut self, module: &Module, target: &Environment) {
        self.traits.clear();
        self.traits.resize(module.types().len(), 0);
        // A recursive struct comes before its members, so it may take more rounds.
        for _ in 0..=MAX_TYPE_DEPTH {
            let (mut has_changed, mut has_recursion) = (false, false);
            for ty in module.types() {
                let traits = self.traits_of(module, target, ty);
                has_changed |= core::mem::replace(&mut self.traits[ty.index()], traits) != traits;
                has_recursion |= module.is_recursive(ty);
            }
            if !(has_changed && has_recursion) {
                return;
            }
        }
    }

    #[inline]
    fn traits_of(&mut self, module: &Module, target: &Environment, ty: Type) -> u8 {
        match module.kind(ty) {
            TypeKind::Array(..) | TypeKind::RuntimeArray(_) | TypeKind::Struct => self.aggregate(module, target, ty),
            TypeKind::Pointer(class, _) => {
                let has_stride = module.decoration(ty, Decoration::ArrayStride).is_some();
                self.needs.layouts |= has_stride && target.is_kernel;
                if is_logical(target, class) { HAS_LOGICAL_POINTER } else { 0 }
            }
            _ if module.class(ty) == Class::BOOL => HAS_BOOL | LACKS_LAYOUT,
            _ => 0,
        }
    }

    fn aggregate(&mut self, module: &Module, target: &Environment, ty: Type) -> u8 {
        let mut traits = module.members(ty).fold(0, |traits, member| traits | self.traits[member.index()]);
        let is_matrix = |&member: &Type| matches!(module.kind(module.innermost_element(member)), TypeKind::Matrix(..));
        // A member takes an offset, and a matrix a stride and an order too.
        let mut missing = match module.kind(ty) {
            TypeKind::Struct => module.members(ty).count() + 2 * module.members(ty).filter(is_matrix).count(),
            _ => usize::from(module.block_decoration(ty).is_none()),
        };
        for decoration in module.annotations(ty).filter_map(|annotation| layout_decoration(module.operands(annotation)))
        {
            match decoration {
                Decoration::CPacked => {
                    self.needs.check |= !target.is_kernel;
                    self.needs.layouts |= !target.is_kernel;
                    continue;
                }
                Decoration::BufferBlock => self.needs.layouts |= target.version() >= Version::V1_4,
                Decoration::Block => {}
                _ => {
                    missing = missing.saturating_sub(1);
                    self.needs.check = true;
                }
            }
            traits |= HAS_LAYOUT;
            self.needs.layouts |= target.is_kernel && !target.declared.contains(Capability::Shader);
        }
        self.needs.pointers |= traits & HAS_LOGICAL_POINTER != 0 && !target.is_kernel;
        if missing == 0 { traits } else { traits | LACKS_LAYOUT }
    }

    fn pointer_type(&mut self, module: &Module, target: &Environment, class: StorageClass, pointee: Type) {
        let (traits, needs) = (self.traits[pointee.index()], &mut self.needs);
        needs.pointers |= class == StorageClass::Generic;
        if target.is_kernel {
            needs.privates |= class == StorageClass::Private && !target.declared.contains(Capability::Shader);
            let is_shared =
                matches!(class, StorageClass::Generic | StorageClass::CrossWorkgroup | StorageClass::UniformConstant);
            needs.layouts |= is_shared && traits & HAS_BOOL != 0 && target.api() != Api::Universal;
            return;
        }
        needs.pointers |= traits & HAS_LOGICAL_POINTER != 0;
        needs.physical |= class == StorageClass::PhysicalStorageBuffer;
        needs.layouts |= match class {
            _ if is_laid_out(class) => traits & LACKS_LAYOUT != 0,
            StorageClass::Workgroup => {
                traits & HAS_LAYOUT != 0 && !target.declared.contains(Capability::WorkgroupMemoryExplicitLayoutKHR)
            }
            StorageClass::Function | StorageClass::Private => {
                traits & HAS_LAYOUT != 0 && target.version() > Version::V1_4
            }
            StorageClass::UniformConstant => {
                needs.pointers |= (target.is_vulkan() || self.has_kernel) && !is_opaque(module, pointee);
                traits & HAS_LAYOUT != 0 && target.is_vulkan()
            }
            _ => false,
        };
    }

    fn global(&mut self, module: &Module, target: &Environment, global: Value) {
        let TypeKind::Pointer(class, pointee) = module.kind(module.type_of(global)) else { return };
        if target.is_kernel {
            self.needs.pointers |= class == StorageClass::CrossWorkgroup
                && target.api() == Api::OpenCl(Version::V1_2)
                && module.op(global) == Op::Variable;
        } else if module.op(global) == Op::Variable {
            self.needs.pointers |= class == StorageClass::CrossWorkgroup;
            self.needs.layouts |= is_laid_out(class) && module.block_decoration(pointee).is_none();
        } else {
            self.needs.pointers |= is_logical(target, class);
        }
    }

    fn function(&mut self, module: &Module, target: &Environment, function: Function) {
        let is_kernel = self.is_kernel[function.index()];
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
                Some(class) => is_logical(target, class),
            };
            if is_kernel {
                self.sources[parameter.index()] = parameter;
            }
        }
        for &block in module.blocks(function) {
            for value in module.instructions(block) {
                self.instruction(module, target, value, is_kernel);
            }
        }
    }

    #[inline]
    fn is_logical_pointer(&self, module: &Module, ty: Type) -> bool {
        self.traits[ty.index()] & HAS_LOGICAL_POINTER != 0 && module.pointee(ty).is_some()
    }

    #[inline]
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
                found.is_direct |= used == source;
                found.is_written |= writes(op, position);
            }
        }
    }
}

/// Whether an instruction may write through the pointer that is its operand at `position`.
#[inline]
pub(super) fn writes(op: Op, position: usize) -> bool {
    !matches!((op, position), (Op::Load | Op::ArrayLength | Op::CooperativeMatrixLoadKHR, _) | (Op::CopyMemory, 1))
}

/// Whether a shader's pointers of this class cannot be chosen, stored or stepped at run time.
fn is_logical(target: &Environment, class: StorageClass) -> bool {
    let declares = |capability| target.declared.contains(capability);
    match class {
        StorageClass::PhysicalStorageBuffer => false,
        StorageClass::StorageBuffer => {
            !declares(Capability::VariablePointers) && !declares(Capability::VariablePointersStorageBuffer)
        }
        StorageClass::Workgroup => !declares(Capability::VariablePointers),
        _ => true,
    }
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
