//! Checks variables, pointers, the operands of memory accesses, and scopes and memory semantics.

use core::iter::successors;

use crate::ir::typing::Wanted;
use crate::ir::{Module, Operand, Type, TypeKind, Value};
use crate::spirv::{
    AddressingModel, Capability, Decoration, Enumerated, Kind, MemoryAccess, MemoryModel, MemorySemantics, Op, Scope,
    StorageClass,
};
use crate::{Error, ErrorKind, Result};

pub(super) fn check_alignment(alignment: u32) -> Result<()> {
    match alignment.is_power_of_two() {
        true => Ok(()),
        false => Err(Error::mismatch(ErrorKind::Operands, format_args!("the alignment {alignment}"), "a power of two")),
    }
}

impl Module {
    #[inline]
    pub(super) fn check_writable(&self, pointer: Value) -> Result<()> {
        match self.storage_class(self.type_of(pointer)) {
            Some(
                StorageClass::UniformConstant
                | StorageClass::Input
                | StorageClass::PushConstant
                | StorageClass::ShaderRecordBufferKHR,
            ) => Err(self.wrong_value(pointer, "a pointer to memory that can be written")),
            Some(StorageClass::Uniform) if self.is_in_uniform_buffer(pointer) => {
                Err(self.wrong_value(pointer, "a pointer into a `BufferBlock`, or to `StorageBuffer`"))
            }
            _ => Ok(()),
        }
    }

    /// Whether a `Uniform` pointer is plainly into a uniform buffer, and not into an old-style storage buffer.
    fn is_in_uniform_buffer(&self, pointer: Value) -> bool {
        const MOST_STEPS: usize = 16;
        let is_step = |value| matches!(self.op(value), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject);
        let mut bases =
            successors(Some(pointer), |&value| self.argument(value, 0).filter(|_| is_step(value))).take(MOST_STEPS);
        let held =
            bases.find(|&base| self.op(base) == Op::Variable).and_then(|variable| self.pointee(self.type_of(variable)));
        let block = successors(held, |&ty| self.part_type(ty, 0))
            .take(MOST_STEPS)
            .find(|&ty| self.kind(ty) == TypeKind::Struct);
        held.is_some() && block.is_none_or(|block| self.decoration(block, Decoration::BufferBlock).is_none())
    }

    /// `operands` are those of a load or a store from its mask on.
    #[inline]
    pub(super) fn check_access(&self, op: Op, operands: &[Operand]) -> Result<()> {
        let Some(mask) = operands.first().and_then(|mask| mask.enumerant::<MemoryAccess>()) else { return Ok(()) };
        if let (true, &[_, Operand::Literal(alignment), ..]) = (mask.contains(MemoryAccess::Aligned), operands) {
            check_alignment(alignment)?;
        }
        let (available, visible) = (MemoryAccess::MakePointerAvailable, MemoryAccess::MakePointerVisible);
        let (own, other) = if op == Op::Store { (available, visible) } else { (visible, available) };
        if mask.contains(other) || mask.contains(own) && !mask.contains(MemoryAccess::NonPrivatePointer) {
            let needed = format_args!("no `{other:?}`, and `{own:?}` only with `NonPrivatePointer`");
            return Err(Error::mismatch(ErrorKind::Operands, format_args!("`{mask:?}`"), needed));
        }
        let scope = operands.iter().find_map(|operand| operand.value()).filter(|_| mask.contains(own));
        scope.map_or(Ok(()), |scope| self.check_scope(scope))
    }

    pub(super) fn check_variable(&self, ty: Type, operands: &[Operand], is_local: bool) -> Result<()> {
        let class = operands[0].enumerant();
        if class != self.storage_class(ty) || self.pointee(ty).is_some_and(|pointee| !self.has_values(pointee)) {
            return Err(self.wrong_result(ty, format_args!("a pointer to a value in `{}`", self.display(operands[0]))));
        }
        if class == Some(StorageClass::PhysicalStorageBuffer) {
            return Err(Error::mismatch(
                ErrorKind::Misplaced,
                "a `PhysicalStorageBuffer` variable",
                "an address from the host",
            ));
        }
        if class != Some(StorageClass::Generic) && is_local != (class == Some(StorageClass::Function)) {
            let place = if is_local { "inside" } else { "outside" };
            let found = format_args!("a `{}` variable {place} a function", self.display(operands[0]));
            let needed = "`Function` inside, and the other classes outside";
            return Err(Error::mismatch(ErrorKind::Misplaced, found, needed));
        }
        match (self.pointee(ty), operands) {
            (Some(pointee), &[_, Operand::Value(initializer)]) => self.expect_type(initializer, pointee),
            _ => Ok(()),
        }
    }

    pub(super) fn check_array_length(&self, pointer: Value, member: Operand) -> Result<()> {
        let holder = self.pointee(self.type_of(pointer)).filter(|&holder| self.kind(holder) == TypeKind::Struct);
        let last = holder.and_then(|holder| self.members(holder).zip(0..).last());
        match last.map(|(ty, index)| (self.kind(ty), Operand::Literal(index))) {
            Some((TypeKind::RuntimeArray(_), index)) if index == member => Ok(()),
            _ => {
                let needed = format_args!("a struct that ends in a runtime array, as member {}", self.display(member));
                Err(self.wrong_value(pointer, needed))
            }
        }
    }

    /// A cast to or from `Generic` changes nothing else.
    pub(super) fn check_generic_cast(&self, op: Op, ty: Type, pointer: Value) -> Result<()> {
        let given = self.type_of(pointer);
        let (generic, specific) = if op == Op::PtrCastToGeneric { (ty, given) } else { (given, ty) };
        if self.storage_class(generic) != Some(StorageClass::Generic) {
            return Err(self.wrong_type(generic, "a `Generic` pointer"));
        } else if self.storage_class(specific) == Some(StorageClass::Generic) {
            return Err(self.wrong_type(specific, "a pointer that is not `Generic`"));
        }
        match self.pointee(generic) {
            Some(pointee) if !Wanted::Pointer(None, pointee).accepts(specific, self) => {
                Err(self.wrong_type(specific, Wanted::Pointer(None, pointee).display(self)))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_untyped_chain(&self, op: Op, ty: Type, operands: &[Operand]) -> Result<()> {
        let [Operand::Type(base_type), Operand::Value(base), ref indices @ ..] = *operands else { return Ok(()) };
        if self.pointee(ty).is_some() || self.storage_class(ty) != self.storage_class(self.type_of(base)) {
            return Err(self.wrong_result(ty, "an untyped pointer in the storage class of the base"));
        } else if self.storage_class(base_type).is_some() {
            return Err(self.wrong_type(base_type, "a type to index, and no pointer"));
        }
        let steps_first = matches!(op, Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR);
        self.descend(base_type, &indices[usize::from(steps_first)..]).map(drop)
    }

    /// OpenCL's memory model is for kernels, and their pointer arithmetic needs physical addresses.
    pub(super) fn check_models(&self, models: Value) -> Result<()> {
        let &[addressing, memory] = self.operands(models) else { return Ok(()) };
        let declares =
            |capability: Capability| self.globals().iter().any(|&global| self.operands(global) == [capability.into()]);
        let is_physical =
            matches!(addressing.enumerant(), Some(AddressingModel::Physical32 | AddressingModel::Physical64));
        let needed = if memory != MemoryModel::OpenCL.into() {
            return Ok(());
        } else if declares(Capability::Shader) && !declares(Capability::Kernel) {
            "a shader's memory model, with the capability `Shader`"
        } else if !is_physical && (self.uses(Op::PtrAccessChain) || self.uses(Op::InBoundsPtrAccessChain)) {
            "`Physical32` or `Physical64`, for pointer arithmetic"
        } else {
            return Ok(());
        };
        Err(Error::mismatch(ErrorKind::Misplaced, format_args!("`{}`", self.display_operands(models)), needed))
    }

    /// A host can pass a kernel no pointer into the memory of a graphics stage.
    pub(super) fn check_kernel_parameter(&self, parameter: Value) -> Result<()> {
        use StorageClass as C;
        match self.storage_class(self.type_of(parameter)) {
            None | Some(C::CrossWorkgroup | C::Workgroup | C::UniformConstant | C::Generic | C::Function) => Ok(()),
            Some(C::PhysicalStorageBuffer | C::DeviceOnlyINTEL | C::HostOnlyINTEL) => Ok(()),
            _ => Err(self.wrong_value(parameter, "a pointer that a host can pass")),
        }
    }

    /// Checks the constants that an instruction has for scopes and semantics.
    pub(super) fn check_synchronization(&self, op: Op, operands: &[Operand]) -> Result<()> {
        op.slots().iter().zip(operands).try_for_each(|(slot, &operand)| match (slot.kind, operand) {
            (Kind::IdScope, Operand::Value(scope)) => self.check_scope(scope),
            (Kind::IdMemorySemantics, Operand::Value(semantics)) => self.check_semantics(op, semantics),
            _ => Ok(()),
        })
    }

    pub(super) fn check_scope(&self, scope: Value) -> Result<()> {
        self.expect(scope, Wanted::Alike(Type::U32))?;
        match self.int_value(scope) {
            Some(word) if Scope::KIND.enumerant(word as u32).is_none() => {
                Err(Error::mismatch(ErrorKind::Operands, format_args!("the scope {word}"), "one such as `Workgroup`"))
            }
            _ => Ok(()),
        }
    }

    fn check_semantics(&self, op: Op, semantics: Value) -> Result<()> {
        use MemorySemantics as S;
        let Some(semantics) = self.int_value(semantics).map(|word| S(word as u32)) else { return Ok(()) };
        let has_any = |bits: S| semantics.word() & bits.word() != 0;
        let orders = S::Acquire | S::Release | S::AcquireRelease | S::SequentiallyConsistent;
        let needed = match op {
            _ if (semantics.word() & orders.word()).count_ones() > 1 => "at most one order",
            Op::AtomicLoad if has_any(S::Release | S::AcquireRelease) => "no release, on a load",
            Op::AtomicStore | Op::AtomicFlagClear if has_any(S::Acquire | S::AcquireRelease) => {
                "no acquire, on a store"
            }
            _ if has_any(S::MakeAvailable) && !has_any(S::Release | S::AcquireRelease) => "a release too",
            _ if has_any(S::MakeVisible) && !has_any(S::Acquire | S::AcquireRelease) => "an acquire too",
            _ => return Ok(()),
        };
        Err(Error::mismatch(ErrorKind::Operands, format_args!("the semantics `{semantics:?}`"), needed))
    }
}
