//! Portable kernels: one signature that serves as an OpenCL kernel and as a Vulkan compute shader.

use super::Builder;
use crate::ir::{Module, Type, TypeKind, Value};
use crate::spirv::{ExecutionMode, ExecutionModel, Op, StorageClass};

impl Module {
    /// Starts an entry point that runs on Vulkan and on OpenCL, in workgroups of `workgroup_size` invocations.
    ///
    /// Declare what the host passes with [`Builder::buffer`] and [`Builder::param`]. The compiled module says where
    /// each of them went.
    pub fn kernel(&mut self, name: &str, workgroup_size: [u32; 3]) -> Builder<'_> {
        let function = self.declare_function("", &[], Type::VOID);
        self.add_entry_point(ExecutionModel::Kernel, function, name, &[]);
        self.set_execution_mode(function, ExecutionMode::LocalSize, workgroup_size);
        self.define(function)
    }
}

impl Builder<'_> {
    /// Adds a parameter that points to the first of many `element`s in global memory.
    pub fn buffer(&mut self, element: Type) -> Value {
        let pointer = self.pointer_type(StorageClass::CrossWorkgroup, element);
        self.param(pointer)
    }

    /// `&pointer[index]`: the address that is `index` elements on from `pointer`.
    ///
    /// SPIR-V reads an index as signed, so an unsigned one of under 32 bits is widened first.
    pub fn element(&mut self, pointer: Value, mut index: Value) -> Value {
        if let TypeKind::Int { width: ..u32::BITS, signed: false } = self.kind(self.type_of(index)) {
            index = self.convert(Type::U32, index);
        }
        self.fixed(Op::InBoundsPtrAccessChain, None, &[pointer.into(), index.into()])
    }

    /// `pointer[index]`.
    pub fn load_element(&mut self, pointer: Value, index: Value) -> Value {
        let element = self.element(pointer, index);
        self.load(element)
    }

    /// `pointer[index] = value`.
    pub fn store_element(&mut self, pointer: Value, index: Value, value: Value) {
        let element = self.element(pointer, index);
        self.store(element, value);
    }

    /// As [`local`](Self::local), with an address of this class: `Function`, or `Generic` to mix it with other pointers.
    pub fn local_in(&mut self, class: StorageClass, ty: Type) -> Value {
        let pointer = self.pointer_type(class, ty);
        self.fixed(Op::Variable, Some(pointer), &[class.into()])
    }

    /// The address of a struct's member, or of a fixed element of an array or vector, given the address of the whole.
    pub fn member(&mut self, pointer: Value, index: u32) -> Value {
        let index = self.u32(index);
        self.fixed(Op::AccessChain, None, &[pointer.into(), index.into()])
    }
}
