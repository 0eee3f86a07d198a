//! Keeps the expressions over specialization constants to the instructions that SPIR-V allows there.

use crate::ir::{Module, Operand, Value};
use crate::lower::Work;
use crate::spirv::{Op, Version};
use crate::{Error, ErrorKind, Result};

/// What `OpSpecConstantOp` takes in every module (specification 3.56.7).
#[rustfmt::skip]
const EVERYWHERE: &[Op] = &[
    Op::SConvert, Op::UConvert, Op::FConvert, Op::SNegate, Op::Not, Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::SDiv,
    Op::UMod, Op::SRem, Op::SMod, Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::ShiftLeftLogical, Op::BitwiseOr,
    Op::BitwiseXor, Op::BitwiseAnd, Op::VectorShuffle, Op::CompositeExtract, Op::CompositeInsert, Op::LogicalOr,
    Op::LogicalAnd, Op::LogicalNot, Op::LogicalEqual, Op::LogicalNotEqual, Op::Select, Op::IEqual, Op::INotEqual,
    Op::ULessThan, Op::SLessThan, Op::UGreaterThan, Op::SGreaterThan, Op::ULessThanEqual, Op::SLessThanEqual,
    Op::UGreaterThanEqual, Op::SGreaterThanEqual, Op::CooperativeMatrixLengthKHR, Op::CooperativeMatrixLengthNV,
];

const IN_SHADERS: &[Op] = &[Op::QuantizeToF16];

#[rustfmt::skip]
const IN_KERNELS: &[Op] = &[
    Op::ConvertFToS, Op::ConvertSToF, Op::ConvertFToU, Op::ConvertUToF, Op::ConvertPtrToU, Op::ConvertUToPtr,
    Op::GenericCastToPtr, Op::PtrCastToGeneric, Op::Bitcast, Op::FNegate, Op::FAdd, Op::FSub, Op::FMul, Op::FDiv,
    Op::FRem, Op::FMod, Op::AccessChain, Op::InBoundsAccessChain, Op::PtrAccessChain, Op::InBoundsPtrAccessChain,
];

#[inline]
pub fn legalize(work: &mut Work) -> Result<()> {
    let target = work.target;
    let count = if work.module().uses(Op::SpecConstantOp) { work.module().globals().len() } else { 0 };
    for index in 0..count {
        let (module, value) = (work.module(), work.module().globals()[index]);
        let (Op::SpecConstantOp, &[Operand::Op(op), ..]) = (module.op(value), module.operands(value)) else { continue };
        if op == Op::UConvert && !target.is_kernel && target.version() < Version::V1_4 {
            zero_extend(work.module_mut(), value);
        } else if !EVERYWHERE.contains(&op) && !(if target.is_kernel { IN_KERNELS } else { IN_SHADERS }).contains(&op) {
            let found = format_args!("`{op}` in a specialization constant on {}", **target);
            let needed = "an operation on integers or bools; a function can compute the rest";
            return Err(module.locate(value, Error::mismatch(ErrorKind::Unsupported, found, needed)));
        }
    }
    Ok(())
}

/// A shader has no `UConvert` here before SPIR-V 1.4: extend by sign, and clear the new bits.
fn zero_extend(module: &mut Module, value: Value) {
    let (ty, Some(source)) = (module.type_of(value), module.argument(value, 1)) else { return };
    let kept = module.width(module.type_of(source)).min(module.width(ty)).min(64);
    let extended = module.global(Op::SpecConstantOp, ty, (Op::SConvert, source));
    let mask = module.int(ty, (1i128 << kept) - 1);
    module.set_operands(value, (Op::BitwiseAnd, extended, mask));
}
