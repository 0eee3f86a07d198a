//! Checks constants, and the expressions of specialization constants.

use crate::ir::typing::Wanted;
use crate::ir::{Module, Operand, Type, TypeKind, Value};
use crate::spirv::{Class, Op, Term};
use crate::{Error, ErrorKind, Result};

/// Whether `SpecConstantOp` can hold an instruction, in a shader or in a kernel (specification 3.3.7).
#[rustfmt::skip]
fn can_specialize(op: Op) -> bool {
    matches!(op,
        Op::SConvert | Op::UConvert | Op::FConvert | Op::SNegate | Op::Not | Op::IAdd | Op::ISub | Op::IMul | Op::UDiv
        | Op::SDiv | Op::UMod | Op::SRem | Op::SMod | Op::ShiftRightLogical | Op::ShiftRightArithmetic
        | Op::ShiftLeftLogical | Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::VectorShuffle
        | Op::CompositeExtract | Op::CompositeInsert | Op::LogicalOr | Op::LogicalAnd | Op::LogicalNot
        | Op::LogicalEqual | Op::LogicalNotEqual | Op::Select | Op::IEqual | Op::INotEqual | Op::ULessThan
        | Op::SLessThan | Op::UGreaterThan | Op::SGreaterThan | Op::ULessThanEqual | Op::SLessThanEqual
        | Op::UGreaterThanEqual | Op::SGreaterThanEqual | Op::QuantizeToF16 | Op::ConvertFToS | Op::ConvertSToF
        | Op::ConvertFToU | Op::ConvertUToF | Op::ConvertPtrToU | Op::ConvertUToPtr | Op::GenericCastToPtr
        | Op::PtrCastToGeneric | Op::Bitcast | Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem
        | Op::FMod | Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain
        | Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR | Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV
    )
}

impl Module {
    pub(super) fn expect_constant(&self, value: Value) -> Result<()> {
        if self.op(value).is_constant() { Ok(()) } else { Err(self.wrong_value(value, "a constant")) }
    }

    /// Checks an instruction that declares a constant.
    pub(super) fn check_constant(&self, op: Op, ty: Type, operands: &[Operand]) -> Result<()> {
        for part in operands.iter().filter_map(|part| part.value()) {
            let made_by = self.op(part);
            // Variables count, since a constant may hold the address of a global one.
            if !(made_by.is_constant() || made_by.is_variable() || matches!(made_by, Op::Undef | Op::PoisonKHR)) {
                return Err(self.wrong_value(part, format_args!("a constant, in a `{op}`")));
            } else if made_by.is_specialized() && !op.is_specialized() {
                return Err(self.wrong_value(part, format_args!("a constant that cannot be specialized, in a `{op}`")));
            }
        }
        match (op, operands) {
            (Op::Constant | Op::SpecConstant, _) => self.check_number(ty, operands),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => self.check_parts(ty, operands, false),
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, &[part]) => {
                self.check_replicate(ty, part)
            }
            (Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse, _)
                if ty != Type::BOOL =>
            {
                Err(self.wrong_result(ty, "`bool`"))
            }
            (Op::ConstantSizeOfEXT, _) if !matches!(ty, Type::U32 | Type::I32 | Type::U64 | Type::I64) => {
                Err(self.wrong_result(ty, "an integer of 32 or 64 bits"))
            }
            (Op::ConstantNull, _) if !self.has_null(ty) => Err(self.wrong_result(ty, "a type that has a null value")),
            (Op::SpecConstantOp, &[Operand::Op(inner), ref arguments @ ..]) => {
                self.check_expression(inner, ty, arguments)
            }
            _ => self.check_opaque(op, ty, operands),
        }
    }

    fn has_null(&self, ty: Type) -> bool {
        let is_handle = |op| matches!(op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypePipe);
        match self.kind(ty) {
            TypeKind::RuntimeArray(_) => false,
            TypeKind::Other(op) if is_handle(op) => false,
            _ => self.has_values(ty),
        }
    }

    fn check_expression(&self, op: Op, ty: Type, arguments: &[Operand]) -> Result<()> {
        let Some(signature) = op.signature().filter(|_| can_specialize(op)) else {
            return Err(Error::mismatch(ErrorKind::Operands, op, "an instruction that a constant can be made by"));
        };
        // In a function, lowering converts the operands of these.
        if matches!(op, Op::UDiv | Op::UMod) {
            self.expect_result(ty, Wanted::Classed(Class::UNSIGNED, None))?;
            arguments.iter().filter_map(|part| part.value()).try_for_each(|part| self.expect_type(part, ty))?;
        }
        let is_led_by_result = matches!(signature.result, Term::Same | Term::Alike);
        let lead = if is_led_by_result { ty } else { self.lead_operand_type(signature, arguments) };
        self.check_as(op, ty, lead, arguments, None)
    }

    fn check_number(&self, ty: Type, words: &[Operand]) -> Result<()> {
        let needed = self.width(ty).div_ceil(32) as usize;
        if needed == 0 || self.scalar(ty) != ty {
            Err(self.wrong_result(ty, "a scalar number"))
        } else if words.len() != needed {
            Err(Error::mismatch(ErrorKind::Operands, format_args!("{} words", words.len()), needed))
        } else {
            Ok(())
        }
    }
}
