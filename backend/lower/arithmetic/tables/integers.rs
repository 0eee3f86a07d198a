//! Integer arithmetic in terms of simpler instructions, for any width.

use super::terms::*;
use crate::lower::rules::prelude::*;

pub const FALLBACKS: Table = rules! {
    min(a, b): signed => Select(SLessThan(a, b), a, b);
    min(a, b): unsigned => Select(ULessThan(a, b), a, b);
    max(a, b): signed => Select(SLessThan(a, b), b, a);
    max(a, b): unsigned => Select(ULessThan(a, b), b, a);
    /// Both sets leave their own undefined where `low` is above `high`.
    clamp(a, low, high) => min(max(a, low), high);
    abs(a): signed => Select(SLessThan(a, 0), SNegate(a), a);
    abs(a): unsigned => a;
    sign(a): signed => Select(SLessThan(a, 0), -1, Select(IEqual(a, 0), 0, 1));
    sign(a): unsigned => Select(IEqual(a, 0), 0, 1);
    dot(a, b): int => @sum(IMul(a, b));

    SDiv(a, b) => {
        let quotient = UDiv(@magnitude(a), @magnitude(b));
        Select(SLessThan(BitwiseXor(a, b), 0), SNegate(quotient), quotient)
    };
    SRem(a, b) => ISub(a, IMul(SDiv(a, b), b));
    /// The remainder, moved by one divisor where it is not 0 and its sign is not the divisor's.
    SMod(a, b) => {
        let remainder = SRem<T>(a, b);
        let must_move = LogicalAnd(INotEqual(remainder, 0), SLessThan(BitwiseXor(remainder, b), 0));
        Select(must_move, IAdd(remainder, b), remainder)
    };

    mul_high(a, b) => @resized(ShiftRightLogical(IMul(@doubled(a), @doubled(b)), [width]<words>));
    UMulExtended(a, b) => CompositeConstruct<R>(IMul(a, b), @as_lead(mul_high(@as_unsigned(a), @as_unsigned(b))));
    SMulExtended(a, b) => CompositeConstruct<R>(IMul(a, b), @as_lead(mul_high(@as_signed(a), @as_signed(b))));
    IAddCarry(a, b) => {
        let total = IAdd(a, b);
        CompositeConstruct<R>(total, Select(ULessThan(total, a), 1, 0))
    };
    ISubBorrow(a, b) => CompositeConstruct<R>(ISub(a, b), Select(ULessThan(a, b), 1, 0));

    overflowing_add(a, b): unsigned => {
        let total = IAdd(a, b);
        CompositeConstruct<R>(total, ULessThan(total, a))
    };
    overflowing_add(a, b): signed => {
        let total = IAdd(a, b);
        CompositeConstruct<R>(total, SLessThan(BitwiseAnd(BitwiseXor(total, a), BitwiseXor(total, b)), 0))
    };
    overflowing_sub(a, b): unsigned => CompositeConstruct<R>(ISub(a, b), ULessThan(a, b));
    overflowing_sub(a, b): signed => {
        let difference = ISub(a, b);
        CompositeConstruct<R>(difference, SLessThan(BitwiseAnd(BitwiseXor(a, b), BitwiseXor(a, difference)), 0))
    };
    overflowing_mul(a, b): unsigned => CompositeConstruct<R>(IMul(a, b), INotEqual(mul_high(a, b), 0));
    /// The product fits if its high half only repeats the sign of its low half.
    overflowing_mul(a, b): signed => {
        let low = IMul(a, b);
        CompositeConstruct<R>(low, INotEqual(mul_high(a, b), ShiftRightArithmetic(low, [width - 1]<words>)))
    };

    saturating_add(a, b): unsigned => IAdd(a, min(b, Not(a)));
    saturating_sub(a, b): unsigned => ISub(a, min(a, b));
    /// A signed sum or difference can only leave the range on the side of `a`.
    saturating_add(a, b): signed => @or_end_of_range(overflowing_add(a, b), a);
    saturating_sub(a, b): signed => @or_end_of_range(overflowing_sub(a, b), a);

    SatConvertSToU(a) => {
        let positive = @as_unsigned(max(@as_signed(a), @as_signed(0)));
        @resized(@at_most(positive, #(site.subject().result_width())))
    };
    SatConvertUToS(a) => @resized(@at_most(@as_unsigned(a), #(site.subject().result_width() - 1)));
};
