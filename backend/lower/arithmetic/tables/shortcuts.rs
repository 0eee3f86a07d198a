//! Portable operations that one kind of target has all but a mapping for.

use super::terms::*;
use crate::Api;
use crate::lower::rules::prelude::*;
use crate::spirv::{Capability, Version, glsl, opencl};

pub const SHADER: Table = rules! {
    /// Both give -1 for 0.
    leading_zeros(a) if width == 32 => ISub(31, glsl::FindUMsb(a));
    trailing_zeros(a) if width == 32 => glsl::UMin(glsl::FindILsb(a), 32);
    mul_high(a, b): unsigned if width >= 32 => @second(UMulExtended(a, b));
    mul_high(a, b): signed if width >= 32 => @second(SMulExtended(a, b));

    fma(a, b, c) if target.grants(Capability::FMAKHR) => FmaKHR(a, b, c);
    /// `Pow` is undefined for a negative base, and for a zero one unless the exponent is positive.
    pow(a, b) if width <= 32 => {
        let of_zero = Select(FOrdLessThan(b, 0.0), @number(#(f64::INFINITY)), 0.0);
        let magnitude = Select(FOrdEqual(a, 0.0), of_zero, glsl::Pow(abs(a), b));
        let is_odd = FOrdEqual(fract(FMul(b, 0.5)), 0.5);
        let power = Select(LogicalAnd(is_odd, SignBitSet(a)), FNegate(magnitude), magnitude);
        let is_complex = LogicalAnd(FOrdLessThan(a, 0.0), FUnordNotEqual(b, trunc(b)));
        let is_one = LogicalOr(FOrdEqual(b, 0.0), FOrdEqual(a, 1.0));
        Select(is_one, 1.0, Select(is_complex, @number(#(f64::NAN)), power))
    };
};

pub const KERNEL: Table = rules! {
    /// `ctz` came with OpenCL 2.0.
    trailing_zeros(a) if target.api() == Api::OpenCl(Version::V1_2) => BitCount<T>(BitwiseAnd(Not(a), ISub(a, 1)));
    /// These widths are powers of two, so cutting or negating the amount keeps it modulo the width.
    rotate_left(a, n) => opencl::rotate(a, @as_lead(n));
    rotate_right(a, n) => opencl::rotate(a, SNegate(@as_lead(n)));
    frexp(a) => {
        let exponent = @exponent_local();
        CompositeConstruct<R>(opencl::frexp(a, exponent), Load(exponent))
    };
};
