//! Workgroup memory, specialization, float control and cooperative matrices.

use super::Builder;
use crate::ir::{Annotations, Item, Module, Operands, Tail, Type, Value};
use crate::spirv::{
    Class, CooperativeMatrixLayout, CooperativeMatrixOperands, CooperativeMatrixUse, Decoration, ExecutionMode,
    FPFastMathMode, Op, Scope, StorageClass,
};

/// Specialization, and types for compute.
impl Module {
    /// As [`kernel`](Self::kernel), with a size of three integer constants, which the host may specialize.
    pub fn kernel_sized_by(&mut self, name: &str, workgroup_size: [Value; 3]) -> Builder<'_> {
        let mut kernel = self.kernel(name, [1; 3]);
        let function = kernel.id();
        let declaration = function.declaration(&kernel);
        kernel.set_annotations(declaration, Annotations::NONE);
        kernel.set_execution_mode(function, ExecutionMode::LocalSizeId, workgroup_size);
        kernel
    }

    /// A constant that is worked out from others once the host has set them: `spec_op(Op::IMul, (width, height))`.
    ///
    /// Its type follows from the operands. For a conversion, use [`global`](Self::global) with `SpecConstantOp`.
    pub fn spec_op(&mut self, op: Op, operands: impl Operands) -> Value {
        let plain = self.add_checked(op, Type::VOID, operands);
        match self.infer(plain) {
            Ok(ty) => self.global(Op::SpecConstantOp, ty, (op, Tail(plain, 0))),
            Err(error) => self.or_none(Err(error.in_instruction(op))),
        }
    }

    /// An array whose length is a constant, which the host may specialize.
    pub fn array_type_sized_by(&mut self, element: Type, length: Value) -> Type {
        self.any_type(Op::TypeArray, (element, length))
    }

    /// A matrix that a subgroup holds together, for one role in [`multiply_add`](Builder::multiply_add).
    pub fn cooperative_matrix_type(
        &mut self,
        component: Type,
        rows: u32,
        columns: u32,
        role: CooperativeMatrixUse,
    ) -> Type {
        let shape = [Scope::Subgroup.0, rows, columns, role.0].map(|word| self.u32(word));
        self.any_type(Op::TypeCooperativeMatrixKHR, (component, shape))
    }
}

/// Workgroup memory and cooperative matrices.
impl Builder<'_> {
    /// Memory that a workgroup shares, for as many `element`s as the constant `length` says. Like a
    /// [`buffer`](Self::buffer), it is the address of the first. It starts out undefined.
    pub fn workgroup_memory(&mut self, element: Type, length: Value) -> Value {
        let array = self.array_type_sized_by(element, length);
        let variable = self.global_variable(StorageClass::Workgroup, array, None);
        self.member(variable, 0)
    }

    /// Loads a cooperative matrix of type `ty`, whose rows or columns start `stride` elements apart.
    pub fn load_matrix(&mut self, ty: Type, first: Value, layout: CooperativeMatrixLayout, stride: Value) -> Value {
        let layout = self.u32(layout.0);
        self.inst(Op::CooperativeMatrixLoadKHR, Some(ty), (first, layout, stride))
    }

    /// Stores a cooperative matrix, with its rows or columns `stride` elements apart.
    pub fn store_matrix(&mut self, first: Value, matrix: Value, layout: CooperativeMatrixLayout, stride: Value) {
        let layout = self.u32(layout.0);
        self.inst(Op::CooperativeMatrixStoreKHR, None, (first, matrix, layout, stride));
    }

    /// `a * b + c` on cooperative matrices. Integers are read as signed where their types are.
    pub fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        use CooperativeMatrixOperands as Signed;
        let flags = [
            (a, Signed::MatrixASignedComponentsKHR),
            (b, Signed::MatrixBSignedComponentsKHR),
            (c, Signed::MatrixCSignedComponentsKHR | Signed::MatrixResultSignedComponentsKHR),
        ];
        let signed = flags.into_iter().filter(|&(matrix, _)| self.class(self.type_of(matrix)) == Class::SIGNED);
        let flags = signed.map(|(_, flag)| flag).reduce(|all, flag| all | flag);
        self.inst(Op::CooperativeMatrixMulAddKHR, Some(self.type_of(c)), (a, b, c, flags))
    }
}

/// Float control. Each of the marks gives its value back, so that it can wrap the call that made it.
impl Builder<'_> {
    /// Sets how this entry point treats the floats of one type. `mode` is `DenormPreserve`, `DenormFlushToZero`,
    /// `SignedZeroInfNanPreserve`, `RoundingModeRTE` or `RoundingModeRTZ`.
    pub fn float_mode(&mut self, ty: Type, mode: ExecutionMode) {
        let (function, width) = (self.id(), self.width(ty));
        if self.class(ty) == Class::FLOAT {
            self.set_execution_mode(function, mode, width);
        } else {
            self.fail(self.wrong_type(ty, "a float type").in_instruction("float_mode"));
        }
    }

    /// Keeps an operation from being fused with another or reordered.
    pub fn precise(&mut self, value: Value) -> Value {
        self.marked(value, Decoration::NoContraction, ())
    }

    /// Lets the driver assume or do what `flags` say for an operation, and no more.
    pub fn fast_math(&mut self, value: Value, flags: FPFastMathMode) -> Value {
        self.marked(value, Decoration::FPFastMathMode, flags)
    }

    /// Lets the driver compute a 32-bit result with about 16 bits.
    pub fn relaxed_precision(&mut self, value: Value) -> Value {
        self.marked(value, Decoration::RelaxedPrecision, ())
    }

    fn marked<I: Item>(&mut self, item: I, decoration: Decoration, parameters: impl Operands) -> I {
        self.decorate(item, decoration, parameters);
        item
    }
}
