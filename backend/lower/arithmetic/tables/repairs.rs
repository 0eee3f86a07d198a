//! Where a target promises less, or asks more, than the IR does of an instruction that it has.

use super::terms::*;
use crate::lower::rules::prelude::*;
use crate::spirv::Version;

pub const ANY: Table = rules! {
    /// A conversion must change the width.
    UConvert(a) if it.result_width() == width => a;
    SConvert(a) if it.result_width() == width => a;
    FConvert(a) if it.result_type() == it.lead => a;
};

/// A shader's unsigned instructions must have unsigned types.
pub const SHADER: Table = rules! {
    UDiv(a, b) if it.has_signed_part() => UDiv(@as_unsigned(a), @as_unsigned(b));
    UMod(a, b) if it.has_signed_part() => UMod(@as_unsigned(a), @as_unsigned(b));
    UConvert(a) if it.result_is_signed() => UConvert<unsigned_result>(a);
    ConvertFToU(a) if it.result_is_signed() => ConvertFToU<unsigned_result>(a);
};

/// On a processor without AVX-512, lavapipe gets `Trunc` and `RoundEven` of a double wrong.
pub const VULKAN: Table = rules! {
    trunc(a) if width == 64 => Select(FOrdLessThan(a, 0.0), ceil(a), floor(a));
    round_even(a) if width == 64 => {
        let below = floor(a);
        let part = FSub(a, below);
        let half = FMul(below, 0.5);
        let is_odd_tie = LogicalAnd(FOrdEqual(part, 0.5), FOrdNotEqual(half, floor(half)));
        Select(LogicalOr(FOrdGreaterThan(part, 0.5), is_odd_tie), ceil(a), below)
    };
};

/// PoCL cannot build these where the two widths differ.
pub const OPENCL: Table = rules! {
    BitCount(a) if it.result_width() != width => BitCount<T>(a);
    ShiftLeftLogical(a, n) if it.width_of(n) != width => ShiftLeftLogical<T>(a, @as_lead(n));
    ShiftRightLogical(a, n) if it.width_of(n) != width => ShiftRightLogical<T>(a, @as_lead(n));
    ShiftRightArithmetic(a, n) if it.width_of(n) != width => ShiftRightArithmetic<T>(a, @as_lead(n));
};

/// Before SPIR-V 1.4, a select takes no aggregates, and takes a condition for each lane.
pub const SELECT_VERSION: Version = Version::V1_4;
pub const SELECT: Table = rules! {
    Select(c, a, b) if it.module.lanes(it.result_type()).is_some() && it.module.lanes(it.type_of(c)).is_none()
        => Select(@spread(c, a), a, b);
    Select(c, a, b) if is_flat_aggregate(it) => @select_parts(c, a, b);
    Select(c, a, b) if is_aggregate(it) => @select_by_branch(c, a, b);
};
