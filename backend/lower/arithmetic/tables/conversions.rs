//! Conversions between floats and integers that the target does not have.

use super::terms::*;
use crate::lower::rules::prelude::*;

pub const FALLBACKS: Table = rules! {
    /// Converting what is out of range is undefined, so 0 is converted in its place.
    saturating_to_int(a) if it.result_is_signed() => {
        let bound = @number(#(power_of_two(site.subject().result_width() - 1)));
        let highest = @low_bits(#(site.subject().result_width() - 1));
        let inside = ConvertFToS<R>(Select(FOrdLessThan(abs(a), bound), a, 0.0));
        let unless_high = Select(FOrdLessThanEqual(a, FNegate(bound)), Not(highest), inside);
        Select(FOrdGreaterThanEqual(a, bound), highest, unless_high)
    };
    saturating_to_int(a) => {
        let bound = @number(#(power_of_two(site.subject().result_width())));
        let inside = ConvertFToU<R>(Select(LogicalAnd(FOrdGreaterThan(a, 0.0), FOrdLessThan(a, bound)), a, 0.0));
        Select(FOrdGreaterThanEqual(a, bound), -1<R>, inside)
    };

    ConvertSToF(a) => {
        let number = ConvertUToF<R>(@magnitude(a));
        Select(SLessThan(a, 0), FNegate(number), number)
    };
    ConvertUToF(a) if it.result_width() < 32 => FConvert<R>(ConvertUToF<singles>(a));
    /// The top word is converted and scaled. Its last bit stands for all that is cut off, so it rounds like the whole.
    ConvertUToF(a) if it.result_width() == 32 => {
        let cut = saturating_sub([width - 32]<words>, @word(leading_zeros(a)));
        let top = BitwiseOr(@word(ShiftRightLogical(a, cut)), @any_below(a, cut));
        FMul(ConvertUToF<R>(top), ldexp(1.0<R>, min(cut, 127<words>)))
    };
    /// Likewise with two words. Each converts exactly, so only their sum is rounded.
    ConvertUToF(a) => {
        let cut = saturating_sub([width.saturating_sub(64)]<words>, @word(leading_zeros(a)));
        let top = ShiftRightLogical(a, cut);
        let high = FMul(ConvertUToF<R>(@word(ShiftRightLogical(top, 32<words>))), 4294967296.0<R>);
        let low = ConvertUToF<R>(BitwiseOr(@word(top), @any_below(a, cut)));
        FMul(FAdd(high, low), ldexp(1.0<R>, min(cut, 1023<words>)))
    };

    ConvertFToS(a) => {
        let number = ConvertFToU<R>(abs(a));
        Select(FOrdLessThan(a, 0.0), SNegate(number), number)
    };
    ConvertFToU(a) if width < 32 => ConvertFToU<R>(@single(a));
    /// The fraction gives 64 bits, and the exponent says where they go.
    ConvertFToU(a) => {
        let split = frexp(trunc(a));
        let scaled = FMul(abs(@first(split)), 4294967296.0);
        let high = ConvertFToU<words>(scaled);
        let low = ConvertFToU<words>(FMul(fract(scaled), 4294967296.0));
        let upper = ShiftLeftLogical(UConvert<padded_result>(high), 32<words>);
        let digits = BitwiseOr(upper, UConvert<padded_result>(low));
        let exponent = @as_unsigned(@second(split));
        let raised = ShiftLeftLogical(digits, saturating_sub(exponent, 64<words>));
        @resized(ShiftRightLogical(raised, min(saturating_sub(64<words>, exponent), 63<words>)))
    };

    /// Rounds to nearest even in integers. A subnormal half is a float's last bits once 0.5 is added to it.
    pack_half(a) => {
        let bits = Bitcast<pairs>(a);
        let magnitude = BitwiseAnd(bits, 0x7fff_ffff<pairs>);
        let odd = BitwiseAnd(ShiftRightLogical(magnitude, 13<pairs>), 1<pairs>);
        let rounded = ShiftRightLogical(IAdd(IAdd(magnitude, odd), [0xfff - (112 << 23)]<pairs>), 13<pairs>);
        let subnormal = ISub(Bitcast<pairs>(FAdd(abs(a), 0.5<float_pairs>)), [126 << 23]<pairs>);
        let number = Select(ULessThan(magnitude, [113 << 23]<pairs>), subnormal, min(rounded, 0x7c00<pairs>));
        let negative = BitwiseAnd(ShiftRightLogical(bits, 16<pairs>), 0x8000<pairs>);
        let halves = BitwiseOr(Select(IsNan(a), 0x7e00<pairs>, number), negative);
        BitwiseOr(@first(halves), ShiftLeftLogical(@second(halves), 16<words>))
    };
    unpack_half(a) => {
        let bits = @as_unsigned(a);
        let halves = CompositeConstruct<pairs>(bits, ShiftRightLogical(bits, 16<words>));
        let magnitude = BitwiseAnd(halves, 0x7fff<pairs>);
        let bias = Select(ULessThan(magnitude, 0x7c00<pairs>), [112 << 23]<pairs>, [224 << 23]<pairs>);
        let normal = IAdd(ShiftLeftLogical(magnitude, 13<pairs>), bias);
        let subnormal = Bitcast<pairs>(FMul(ConvertUToF<R>(magnitude), 5.9604644775390625e-8<R>));
        let negative = ShiftLeftLogical(BitwiseAnd(halves, 0x8000<pairs>), 16<pairs>);
        Bitcast<R>(BitwiseOr(Select(ULessThan(magnitude, 0x400<pairs>), subnormal, normal), negative))
    };
    /// It gives zero for what would be a subnormal half.
    QuantizeToF16(a) => {
        let rounded = @through_half(a);
        Select(FOrdLessThan(abs(rounded), @number(#(least_normal(16)))), copysign(0.0, a), rounded)
    };
};
