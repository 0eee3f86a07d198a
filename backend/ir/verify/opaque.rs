//! Checks the types that only special instructions can look into, and those instructions: cooperative matrices, ray
//! queries and acceleration structures.

use crate::ir::typing::Wanted;
use crate::ir::{Module, Operand, Type, TypeKind, Value};
use crate::spirv::{Capability, Class, FPEncoding, Op, debug_printf, glsl};
use crate::{Error, ErrorKind, Result};

const MATRIX: Wanted = Wanted::Declared(Op::TypeCooperativeMatrixKHR, None);
const ACCELERATION_STRUCTURE: Wanted = Wanted::Declared(Op::TypeAccelerationStructureKHR, None);

impl Module {
    /// Whether a variable, a member or an element can be of this type.
    pub(super) fn has_values(&self, ty: Type) -> bool {
        !matches!(self.kind(ty), TypeKind::Void | TypeKind::Other(Op::TypeFunction))
    }

    /// What making a type leaves unchecked.
    #[inline]
    pub(super) fn check_type(&self, ty: Type) -> Result<()> {
        match self.kind(ty) {
            TypeKind::Other(Op::TypeImage | Op::TypeSampledImage) => self.check_image_type(ty),
            TypeKind::Other(Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT) => {
                self.check_shape_by_ids(ty)
            }
            TypeKind::Float { width, encoding: Some(encoding) } => match encoding {
                FPEncoding::BFloat16KHR if width != 16 => Err(Error::mismatch(ErrorKind::Type, width, "16 bits")),
                FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT if width != 8 => {
                    Err(Error::mismatch(ErrorKind::Type, width, "8 bits"))
                }
                _ => Ok(()),
            },
            TypeKind::Array(..) | TypeKind::RuntimeArray(_) | TypeKind::Struct => {
                let is_unsized = |part| matches!(self.kind(part), TypeKind::RuntimeArray(_));
                let not_last = self.members(ty).rev().skip(usize::from(self.kind(ty) == TypeKind::Struct));
                match self
                    .members(ty)
                    .find(|&part| !self.has_values(part))
                    .or({ not_last }.find(|&part| is_unsized(part)))
                {
                    Some(part) => Err(self.wrong_type(part, "a type of a fixed size")),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn check_shape_by_ids(&self, ty: Type) -> Result<()> {
        let scalar = self.scalar(ty);
        if !matches!(self.kind(scalar), TypeKind::Int { .. } | TypeKind::Float { .. } | TypeKind::Bool) {
            return Err(self.wrong_type(scalar, "a scalar"));
        }
        for &size in &self.type_operands(ty)[1..] {
            let size = size.value().ok_or_else(|| self.wrong_kind(size, "a value"))?;
            self.expect_constant(size)?;
            self.expect(size, Wanted::Classed(Class::INT, Some(Type::BOOL)))?;
        }
        self.check_synchronization(self.op(self.data(ty).declaration), self.type_operands(ty))
    }

    pub(super) fn check_opaque(&self, op: Op, ty: Type, operands: &[Operand]) -> Result<()> {
        let argument =
            |position: usize| operands.get(position).and_then(|operand| operand.value()).unwrap_or(Value::NONE);
        match op {
            Op::SampledImage => self.expect(argument(1), Wanted::Declared(Op::TypeSampler, None)),
            Op::ConstantSampler => self.expect_result(ty, Wanted::Declared(Op::TypeSampler, None)),
            Op::CooperativeMatrixLoadKHR => self.expect_result(ty, MATRIX).and(self.expect_constant(argument(1))),
            Op::CooperativeMatrixStoreKHR => self.expect(argument(1), MATRIX).and(self.expect_constant(argument(2))),
            Op::CooperativeMatrixMulAddKHR => (0..3)
                .try_for_each(|position| self.expect(argument(position), MATRIX))
                .and(self.expect_result(ty, MATRIX)),
            Op::CooperativeMatrixLengthKHR => match operands[0].ty().filter(|&matrix| !MATRIX.accepts(matrix, self)) {
                Some(other) => Err(self.wrong_type(other, MATRIX.display(self))),
                None => Ok(()),
            },
            debug_printf::DebugPrintf => self.expect_result(ty, Wanted::Exactly(Type::VOID)),
            Op::ImageSparseSampleProjImplicitLod
            | Op::ImageSparseSampleProjExplicitLod
            | Op::ImageSparseSampleProjDrefImplicitLod
            | Op::ImageSparseSampleProjDrefExplicitLod
            | glsl::IMix => {
                Err(Error::mismatch(ErrorKind::Unsupported, "a reserved instruction", "one that has a meaning"))
            }
            Op::TraceRayKHR => self.expect(argument(0), ACCELERATION_STRUCTURE),
            Op::ConvertUToAccelerationStructureKHR => self.expect_result(ty, ACCELERATION_STRUCTURE),
            _ if op.needs().capabilities == [Capability::RayQueryKHR] => {
                let query = self.pointee(self.type_of(argument(0))).map(|query| self.kind(query));
                match (query, op) {
                    (Some(TypeKind::Other(Op::TypeRayQueryKHR)), Op::RayQueryInitializeKHR) => {
                        self.expect(argument(1), ACCELERATION_STRUCTURE)
                    }
                    (Some(TypeKind::Other(Op::TypeRayQueryKHR)), Op::RayQueryGenerateIntersectionKHR) => Ok(()),
                    (Some(TypeKind::Other(Op::TypeRayQueryKHR)), _) => {
                        argument(1).some().map_or(Ok(()), |intersection| self.expect_constant(intersection))
                    }
                    _ => Err(self.wrong_value(argument(0), "a pointer to a ray query")),
                }
            }
            _ => Ok(()),
        }
    }
}
