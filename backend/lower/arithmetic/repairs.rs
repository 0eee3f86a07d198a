//! Where a target promises less, or asks more, than the IR does of a plain integer instruction.

use crate::lower::rules::prelude::*;

pub const RULES: Table = rules! {
    abs(a): unsigned => a;

    /// Vulkan leaves a remainder with a negative operand undefined, and NVIDIA's is wrong.
    SRem(a, b) if target.is_vulkan() => ISub<T>(a, IMul(SDiv(a, b), b));
    /// The remainder, moved by one divisor where it is not 0 and its sign is not the divisor's.
    SMod(a, b) if target.is_vulkan() => {
        let remainder = SRem<T>(a, b);
        let must_move = LogicalAnd(INotEqual(remainder, 0), SLessThan(BitwiseXor(remainder, b), 0));
        Select(must_move, IAdd(remainder, b), remainder)
    };

    /// A shader's unsigned instructions must have unsigned types.
    UDiv(a, b) if !target.is_kernel && it.has_signed_part() => @retyped(UDiv(@as_unsigned(a), @as_unsigned(b)));
    UMod(a, b) if !target.is_kernel && it.has_signed_part() => @retyped(UMod(@as_unsigned(a), @as_unsigned(b)));

    /// A conversion must change the width.
    UConvert(a) if it.result_width() == width => @retyped(a);
    SConvert(a) if it.result_width() == width => @retyped(a);
    FConvert(a) if it.result_type() == it.lead => a;
    UConvert(a) if !target.is_kernel && it.result_is_signed() => @retyped(UConvert<unsigned_result>(a));
    ConvertFToU(a) if !target.is_kernel && it.result_is_signed() => @retyped(ConvertFToU<unsigned_result>(a));
};
