//! Portable math, GLSL.std.450 and OpenCL.std. A portable float operation shares the arm of an instruction that
//! means the same.
//!
//! An operation is one arm of a `match`, which gives `None` for those that it does not know:
//!
//! - [`lanewise`] gets one [`Lane`] of each operand, as exact numbers (`lane.int(0)`, `lane.float(1)`), and makes one
//!   lane of the result (`lane.result.int(..)` wraps, `lane.result.float(..)` rounds). Two results are a
//!   [`Datum::pair`], whether the second is a struct's member or is stored through the last operand.
//! - [`whole`] gets the [`Inst`], for operations that mix lanes.
//!
//! An arm gives [`Datum::UNKNOWN`] where the specification leaves the result undefined. It need not look for undefined
//! operands: its caller does.

#[path = "math_float.rs"]
mod float;
#[path = "math_integer.rs"]
mod integer;
#[path = "math_portable.rs"]
mod portable;
#[path = "math_vector.rs"]
mod vector;

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use spirvgen::binary::FloatFormat;

use super::datum::Datum;
use super::format::Format;
use super::inst::{Inst, Lane};

/// One lane of the result of an operation that works lane by lane.
pub(super) fn lanewise(lane: &Lane) -> Option<Datum> {
    portable::lanewise(lane).or_else(|| integer::lanewise(lane)).or_else(|| float::lanewise(lane))
}

/// The result of an operation that works on whole vectors or matrices.
#[inline]
pub(super) fn whole(inst: &Inst) -> Option<Datum> {
    vector::whole(inst)
}

/// `a * b + c`, rounded once.
pub(super) fn fused_multiply_add(lane: &Lane) -> Datum {
    let (a, b, c) = (lane.float(0), lane.float(1), lane.float(2));
    let sum = a.mul_add(b, c);
    if lane.result.float == Some(FloatFormat::DOUBLE) || !sum.is_finite() {
        return lane.result.float(sum);
    }
    // The product of narrower floats is exact, so Knuth's two-sum gives what the addition lost. Making an inexact sum
    // odd keeps the second rounding from seeing a tie that is none.
    let (product, c_part) = (a * b, sum - a * b);
    let lost = (product - (sum - c_part)) + (c - c_part);
    let is_even = sum.to_bits().is_multiple_of(2);
    lane.result.float(if lost != 0.0 && is_even { libm::nextafter(sum, lost * f64::INFINITY) } else { sum })
}

/// `number` without its fraction, or the nearest integer that `format` holds. A NaN gives 0.
pub(super) fn saturate_float(format: Format, number: f64) -> Datum {
    format.saturated(match number {
        f64::INFINITY => format.highest(),
        f64::NEG_INFINITY => format.lowest(),
        _ => BigInt::from_f64(number).unwrap_or_default(),
    })
}
