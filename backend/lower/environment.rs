//! A target as the passes see it: joined with what the module itself declares.

use core::ops::Deref;

use crate::ir::Module;
use crate::spirv::{AddressingModel, Capability, CapabilitySet, ExecutionModel, MemoryModel, Op};
use crate::{Api, Target};

const SHADER_BASELINE: &[Capability] = &[Capability::Shader, Capability::Matrix];
const KERNEL_BASELINE: &[Capability] =
    &[Capability::Kernel, Capability::Addresses, Capability::Int8, Capability::Int16, Capability::Int64];

#[derive(Debug)]
pub(super) struct Environment {
    target: Target,
    /// Whether the output follows the rules of `Kernel`, and not those of `Shader`.
    pub is_kernel: bool,
    /// The capabilities that the input declares.
    pub declared: CapabilitySet,
    /// The models that the input gives, if they are of the output's kind.
    pub models: Option<(AddressingModel, MemoryModel)>,
}

impl Environment {
    pub fn new(module: &Module, target: &Target) -> Self {
        let (mut declared, mut models) = (CapabilitySet::EMPTY, None);
        let declares_anything = module.uses(Op::Capability) || module.uses(Op::MemoryModel);
        for &global in if declares_anything { module.globals() } else { &[] } {
            match (module.op(global), module.operands(global)) {
                (Op::Capability, [capability]) => declared.extend(capability.enumerant()),
                (Op::MemoryModel, [addressing, memory]) => models = addressing.enumerant().zip(memory.enumerant()),
                _ => {}
            }
        }
        let is_kernel = match (target.api(), models) {
            (Api::Vulkan(_), _) => false,
            (Api::OpenCl(_), _) => true,
            (Api::Universal, Some((_, memory))) => memory == MemoryModel::OpenCL,
            (Api::Universal, None) => module.entry_points().iter().any(|entry| entry.model == ExecutionModel::Kernel),
        };
        let models = models.filter(|&(_, memory)| is_kernel == (memory == MemoryModel::OpenCL));
        Self { target: *target, is_kernel, declared, models }
    }

    pub fn is_vulkan(&self) -> bool {
        matches!(self.api(), Api::Vulkan(_))
    }

    /// What every device of this kind has.
    pub fn baseline(&self) -> &'static [Capability] {
        if self.is_kernel { KERNEL_BASELINE } else { SHADER_BASELINE }
    }

    /// Whether spirvgen's own expansions may use a capability without asking more of the device.
    pub fn grants(&self, capability: Capability) -> bool {
        let is_there = self.baseline().contains(&capability)
            || self.granted().contains(capability)
            || self.declared.contains(capability);
        is_there && !self.forbids(capability)
    }

    pub fn forbids(&self, capability: Capability) -> bool {
        self.forbidden().contains(capability)
    }

    /// The bits in a physical pointer, and in OpenCL's `size_t`.
    pub fn address_width(&self) -> u32 {
        match self.models {
            Some((AddressingModel::Physical32, _)) => 32,
            _ => 64,
        }
    }
}

impl Deref for Environment {
    type Target = Target;

    fn deref(&self) -> &Target {
        &self.target
    }
}
