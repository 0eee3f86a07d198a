//! What a module's types and globals call for.

use super::{Survey, has_workgroup_blocks, is_laid_out};
use crate::Api;
use crate::ir::layout::layout_decoration;
use crate::ir::{Module, Type, TypeKind, Value};
use crate::limits::MAX_TYPE_DEPTH;
use crate::lower::Environment;
use crate::lower::memory::layouts::has_two_accesses;
use crate::spirv::{Capability, Class, Decoration, Op, StorageClass, Version};

/// What a type holds, at any depth short of a pointer's pointee.
const HAS_LAYOUT: u8 = 1;
const LACKS_LAYOUT: u8 = 2;
const HAS_BOOL: u8 = 4;
const HAS_LOGICAL_POINTER: u8 = 8;
/// What a type is, inside any arrays around it.
const IS_BLOCK: u8 = 16;
const IS_MATRIX: u8 = 32;
const IS_OPAQUE: u8 = 64;

/// What a member or an array must state of its layout.
const OFFSET: u8 = 1;
const STRIDE: u8 = 2;
const ORDER: u8 = 4;

impl Survey {
    pub(super) fn declarations(&mut self, module: &Module, target: &Environment) {
        self.choose_variable_classes(module, target);
        self.classify_types(module, target);
        for ty in module.types() {
            if let TypeKind::Pointer(class, pointee) = module.kind(ty) {
                self.pointer_type(module, target, class, pointee);
            }
        }
        if target.version() < Version::V1_4 {
            let mut instructions = module
                .functions()
                .take_while(|_| module.uses(Op::CopyMemory))
                .flat_map(|function| module.body(function));
            self.needs.layouts |=
                module.uses(Op::CopyLogical) || instructions.any(|value| has_two_accesses(module, value));
        }
        module.globals().iter().for_each(|&global| self.global(module, target, global));
    }

    /// A stride on a pointer type asks for variable pointers as plainly as the capability does.
    fn choose_variable_classes(&mut self, module: &Module, target: &Environment) {
        let is_strided = |ty| {
            module.storage_class(ty) == Some(StorageClass::StorageBuffer)
                && module.decoration(ty, Decoration::ArrayStride).is_some()
        };
        let steps_buffers = module.uses(Op::PtrAccessChain)
            && !target.forbids(Capability::VariablePointersStorageBuffer)
            && module.types().any(is_strided);
        let declares_all = target.declared.contains(Capability::VariablePointers);
        self.is_variable = [
            declares_all || steps_buffers || target.declared.contains(Capability::VariablePointersStorageBuffer),
            declares_all,
        ];
    }

    /// Whether a shader's pointers of this class cannot be chosen, stored or stepped at run time.
    pub(super) fn is_logical(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::PhysicalStorageBuffer => false,
            StorageClass::StorageBuffer => !self.is_variable[0],
            StorageClass::Workgroup => !self.is_variable[1],
            _ => true,
        }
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
                if self.is_logical(class) { HAS_LOGICAL_POINTER } else { 0 }
            }
            TypeKind::Matrix(..) => IS_MATRIX,
            TypeKind::Other(_) => IS_OPAQUE,
            _ if module.class(ty) == Class::BOOL => HAS_BOOL | LACKS_LAYOUT,
            _ => 0,
        }
    }

    fn aggregate(&mut self, module: &Module, target: &Environment, ty: Type) -> u8 {
        let mut traits = module.members(ty).fold(0, |traits, member| traits | self.traits[member.index()]);
        self.needs.lanes |= module.members(ty).any(|member| module.lanes(member).is_some());
        let is_struct = module.kind(ty) == TypeKind::Struct;
        // A block inside a struct has to become a plain struct.
        traits |= if is_struct && traits & IS_BLOCK != 0 { LACKS_LAYOUT } else { 0 };
        self.unstated.clear();
        if is_struct {
            traits &= !(IS_BLOCK | IS_MATRIX | IS_OPAQUE);
            let of_member = |member: Type| {
                if self.traits[member.index()] & IS_MATRIX == 0 { OFFSET } else { OFFSET | STRIDE | ORDER }
            };
            self.unstated.extend(module.members(ty).map(of_member));
        } else {
            self.unstated.push(if traits & IS_BLOCK == 0 { STRIDE } else { 0 });
        }
        for operands in module.annotations(ty).map(|annotation| module.operands(annotation)) {
            let stated = match layout_decoration(operands) {
                None => continue,
                Some(Decoration::CPacked) => {
                    self.needs.check |= !target.is_kernel;
                    self.needs.layouts |= !target.is_kernel;
                    continue;
                }
                Some(block @ (Decoration::Block | Decoration::BufferBlock)) => {
                    self.needs.layouts |= block == Decoration::BufferBlock && target.version() >= Version::V1_4;
                    traits |= IS_BLOCK;
                    0
                }
                Some(Decoration::Offset) => OFFSET,
                Some(Decoration::RowMajor | Decoration::ColMajor) => ORDER,
                Some(_) => STRIDE,
            };
            if let Some(unstated) = self.unstated.get_mut(operands[0].literal().unwrap_or(0) as usize) {
                *unstated &= !stated;
            }
            traits |= HAS_LAYOUT;
            self.needs.check |= stated != 0;
            // An array of buffers has no stride.
            self.needs.layouts |= !is_struct && traits & IS_BLOCK != 0;
            self.needs.layouts |= target.is_kernel && !target.declared.contains(Capability::Shader);
        }
        self.needs.pointers |= traits & HAS_LOGICAL_POINTER != 0 && !target.is_kernel;
        if self.unstated.iter().all(|&unstated| unstated == 0) { traits } else { traits | LACKS_LAYOUT }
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
                traits & HAS_LAYOUT != 0
                    && (traits & LACKS_LAYOUT != 0
                        || !*self.keeps_workgroup_layout.get_or_insert_with(|| has_workgroup_blocks(module, target)))
            }
            StorageClass::Function | StorageClass::Private => {
                traits & HAS_LAYOUT != 0 && target.version() > Version::V1_4
            }
            StorageClass::UniformConstant => {
                needs.pointers |= (target.is_vulkan() || self.has_kernel) && traits & IS_OPAQUE == 0;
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
            self.needs.layouts |= is_laid_out(class) && self.traits[pointee.index()] & IS_BLOCK == 0;
            self.needs.layouts |= class == StorageClass::StorageBuffer
                && module.block_decoration(pointee) == Some(Decoration::BufferBlock);
        } else {
            self.needs.pointers |= self.is_logical(class);
        }
    }

    #[inline]
    pub(super) fn is_logical_pointer(&self, module: &Module, ty: Type) -> bool {
        self.traits[ty.index()] & HAS_LOGICAL_POINTER != 0 && module.pointee(ty).is_some()
    }
}
