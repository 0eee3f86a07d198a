//! Float operations in terms of others.

use core::f64::consts::{LOG2_10, LOG10_2};

use super::terms::*;
use crate::lower::rules::prelude::*;

pub const FALLBACKS: Table = rules! {
    copysign(a, b) if width == 32 => {
        let magnitude = BitwiseAnd(Bitcast<words>(a), 0x7fff_ffff<words>);
        Bitcast<T>(BitwiseOr(magnitude, BitwiseAnd(Bitcast<words>(b), 0x8000_0000u32<words>)))
    };
    /// A device that has halves or doubles need not have integers of their width.
    copysign(a, b) => {
        let magnitude = abs(a);
        Select(SignBitSet(b), FNegate(magnitude), magnitude)
    };
    SignBitSet(a) => SLessThan(Bitcast<words>(@single(a)), 0<words>);
    IsFinite(a) => LogicalNot(LogicalOr(IsNan(a), IsInf(a)));
    IsNormal(a) => LogicalAnd(IsFinite(a), FOrdGreaterThanEqual(abs(a), @number(#(least_normal(width)))));
    Ordered(a, b) => LogicalNot(Unordered(a, b));
    Unordered(a, b) => LogicalOr(IsNan(a), IsNan(b));
    LessOrGreater(a, b) => FOrdNotEqual(a, b);

    round(a) => {
        let whole = trunc(a);
        Select(FOrdGreaterThanEqual(abs(FSub(a, whole)), 0.5), FAdd(whole, sign(a)), whole)
    };
    fract(a) => FSub(a, floor(a));
    exp10(a) if width <= 32 => exp2(FMul(a, @number(#(LOG2_10))));
    log10(a) if width <= 32 => FMul(log2(a), @number(#(LOG10_2)));
    mix(a, b, t) => FAdd(a, FMul(FSub(b, a), t));

    dot(a, b): float if (2..=4).contains(&lanes) => Dot(a, b);
    dot(a, b): float => @sum(FMul(a, b));
    Dot(a, b) => @sum(FMul(a, b));
    cross(_, _) => @needs(#("a vector of 3 floats"));
    length(a) => sqrt(dot(a, a));
    distance(a, b) => length(FSub(a, b));
    normalize(a) => FMul(a, @spread(rsqrt(dot(a, a)), a));
    reflect(a, normal) => {
        let along = dot(normal, a);
        FSub(a, FMul(@spread(FAdd(along, along), a), normal))
    };
};
