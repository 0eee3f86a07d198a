//! The float operations and instructions of GLSL.std.450 and OpenCL.std that work lane by lane.
//!
//! They come from `libm`, so the results are the same on every host.

use std::f64::consts::PI;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use spirvgen::spirv::{Op, glsl, opencl};

use super::fused_multiply_add;
use crate::interpreter::datum::Datum;
use crate::interpreter::inst::Lane;

pub(super) fn lanewise(lane: &Lane) -> Option<Datum> {
    let (op, x, y, z) = (lane.inst.op, lane.float(0), lane.float(1), lane.float(2));
    if is_undefined(op, x, y, z) {
        return Some(Datum::UNKNOWN);
    }
    let number = unary(op, x).or_else(|| of_floats(op, x, y, z));
    number.map(|number| lane.result.float(number)).or_else(|| of_mixed_types(lane, x, y))
}

/// Where the specification gives no result, although C does.
fn is_undefined(op: Op, x: f64, y: f64, z: f64) -> bool {
    match op {
        glsl::FMin | glsl::FMax => x.is_nan() || y.is_nan(),
        glsl::FClamp => x.is_nan() || y.is_nan() || z.is_nan() || y > z,
        glsl::NClamp | opencl::fclamp => y > z,
        Op::smoothstep | glsl::SmoothStep | opencl::smoothstep => x >= y,
        Op::sign => x.is_nan(),
        Op::step => x.is_nan() || y.is_nan(),
        Op::sqrt => x < 0.0,
        Op::rsqrt | Op::log | Op::log2 | Op::log10 => x <= 0.0,
        Op::asin | Op::acos => x.abs() > 1.0,
        Op::acosh => x < 1.0,
        Op::atanh => x.abs() >= 1.0,
        Op::atan2 => x == 0.0 && y == 0.0 || x.is_infinite() && y.is_infinite(),
        Op::pow => (x.is_infinite() || y.is_infinite()) && x != 1.0 && y != 0.0,
        Op::frexp => !x.is_finite(),
        _ => false,
    }
}

fn unary(op: Op, x: f64) -> Option<f64> {
    Some(match op {
        Op::abs | glsl::FAbs | opencl::fabs => x.abs(),
        Op::sign | glsl::FSign | opencl::sign if x.is_nan() => 0.0,
        Op::sign | glsl::FSign | opencl::sign if x == 0.0 => x,
        Op::sign | glsl::FSign | opencl::sign => x.signum(),
        Op::round_even | glsl::Round | glsl::RoundEven | opencl::rint => x.round_ties_even(),
        Op::round | opencl::round => x.round(),
        Op::trunc | glsl::Trunc | opencl::trunc => x.trunc(),
        Op::floor | glsl::Floor | opencl::floor => x.floor(),
        Op::ceil | glsl::Ceil | opencl::ceil => x.ceil(),
        Op::fract | glsl::Fract => x - x.floor(),
        Op::radians | glsl::Radians | opencl::radians => x.to_radians(),
        Op::degrees | glsl::Degrees | opencl::degrees => x.to_degrees(),
        Op::sqrt | glsl::Sqrt | opencl::sqrt | opencl::half_sqrt | opencl::native_sqrt => x.sqrt(),
        Op::rsqrt | glsl::InverseSqrt | opencl::rsqrt | opencl::half_rsqrt | opencl::native_rsqrt => x.sqrt().recip(),
        opencl::half_recip | opencl::native_recip => x.recip(),
        opencl::cbrt => libm::cbrt(x),
        Op::sin | glsl::Sin | opencl::sin | opencl::half_sin | opencl::native_sin => libm::sin(x),
        Op::cos | glsl::Cos | opencl::cos | opencl::half_cos | opencl::native_cos => libm::cos(x),
        Op::tan | glsl::Tan | opencl::tan | opencl::half_tan | opencl::native_tan => libm::tan(x),
        opencl::sinpi => sin_pi(x),
        opencl::cospi => cos_pi(x),
        opencl::tanpi => sin_pi(x) / cos_pi(x),
        Op::asin | glsl::Asin | opencl::asin => libm::asin(x),
        Op::acos | glsl::Acos | opencl::acos => libm::acos(x),
        Op::atan | glsl::Atan | opencl::atan => libm::atan(x),
        opencl::asinpi => libm::asin(x) / PI,
        opencl::acospi => libm::acos(x) / PI,
        opencl::atanpi => libm::atan(x) / PI,
        Op::sinh | glsl::Sinh | opencl::sinh => libm::sinh(x),
        Op::cosh | glsl::Cosh | opencl::cosh => libm::cosh(x),
        Op::tanh | glsl::Tanh | opencl::tanh => libm::tanh(x),
        Op::asinh | glsl::Asinh | opencl::asinh => libm::asinh(x),
        Op::acosh | glsl::Acosh | opencl::acosh => libm::acosh(x),
        Op::atanh | glsl::Atanh | opencl::atanh => libm::atanh(x),
        Op::exp | glsl::Exp | opencl::exp | opencl::half_exp | opencl::native_exp => libm::exp(x),
        Op::exp2 | glsl::Exp2 | opencl::exp2 | opencl::half_exp2 | opencl::native_exp2 => libm::exp2(x),
        Op::exp10 | opencl::exp10 | opencl::half_exp10 | opencl::native_exp10 => libm::exp10(x),
        opencl::expm1 => libm::expm1(x),
        Op::log | glsl::Log | opencl::log | opencl::half_log | opencl::native_log => libm::log(x),
        Op::log2 | glsl::Log2 | opencl::log2 | opencl::half_log2 | opencl::native_log2 => libm::log2(x),
        Op::log10 | opencl::log10 | opencl::half_log10 | opencl::native_log10 => libm::log10(x),
        opencl::log1p => libm::log1p(x),
        opencl::logb if x == 0.0 || !x.is_finite() => libm::log(x.abs()),
        opencl::logb => libm::ilogb(x).into(),
        opencl::erf => libm::erf(x),
        opencl::erfc => libm::erfc(x),
        opencl::lgamma => libm::lgamma(x),
        opencl::tgamma => libm::tgamma(x),
        opencl::nan => f64::NAN,
        _ => return None,
    })
}

/// The argument is brought into -0.5..=0.5 first, which is exact.
fn sin_pi(x: f64) -> f64 {
    let turn = libm::remainder(x, 2.0);
    let near_zero = if turn.abs() > 0.5 { turn.signum() - turn } else { turn };
    if near_zero == 0.0 { 0_f64.copysign(x) } else { libm::sin(near_zero * PI) }
}

fn cos_pi(x: f64) -> f64 {
    sin_pi(0.5 - libm::remainder(x, 2.0).abs())
}

fn of_floats(op: Op, x: f64, y: f64, z: f64) -> Option<f64> {
    Some(match op {
        opencl::minmag if x.abs() < y.abs() => x,
        opencl::minmag if y.abs() < x.abs() => y,
        opencl::maxmag if x.abs() > y.abs() => x,
        opencl::maxmag if y.abs() > x.abs() => y,
        Op::min | glsl::FMin | glsl::NMin | opencl::fmin | opencl::fmin_common | opencl::minmag => {
            libm::fminimum_num(x, y)
        }
        Op::max | glsl::FMax | glsl::NMax | opencl::fmax | opencl::fmax_common | opencl::maxmag => {
            libm::fmaximum_num(x, y)
        }
        Op::clamp | glsl::FClamp | glsl::NClamp | opencl::fclamp => libm::fminimum_num(libm::fmaximum_num(x, y), z),
        Op::atan2 | glsl::Atan2 | opencl::atan2 => libm::atan2(x, y),
        opencl::atan2pi => libm::atan2(x, y) / PI,
        opencl::powr if x < 0.0 || x.is_nan() || y.is_nan() => f64::NAN,
        opencl::powr if y == 0.0 && (x == 0.0 || x.is_infinite()) || x == 1.0 && y.is_infinite() => f64::NAN,
        opencl::powr | opencl::half_powr | opencl::native_powr => libm::pow(x.abs(), y),
        Op::pow | glsl::Pow | opencl::pow => libm::pow(x, y),
        Op::copysign | opencl::copysign => x.copysign(y),
        opencl::fdim => libm::fdim(x, y),
        opencl::fmod => x % y,
        opencl::remainder => libm::remainder(x, y),
        opencl::hypot => libm::hypot(x, y),
        opencl::half_divide | opencl::native_divide => x / y,
        Op::step | glsl::Step | opencl::step if y < x => 0.0,
        Op::step | glsl::Step | opencl::step => 1.0,
        glsl::FMix => x * (1.0 - z) + y * z,
        Op::mix | opencl::mix => x + (y - x) * z,
        Op::smoothstep | glsl::SmoothStep | opencl::smoothstep => {
            let share = ((z - x) / (y - x)).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        }
        _ => return None,
    })
}

/// Whether the power of two and the result of `ldexp` are both in the normal range.
fn scales_exactly(lane: &Lane, x: f64, exponent: i32) -> bool {
    let is_normal = |number: f64| {
        lane.result.float.is_some_and(|format| (format.least_normal()..=format.largest()).contains(&number.abs()))
    };
    is_normal(libm::ldexp(1.0, exponent)) && (x == 0.0 || is_normal(libm::ldexp(x, exponent)))
}

/// Those that take or give an integer, give two results, or depend on the format.
fn of_mixed_types(lane: &Lane, x: f64, y: f64) -> Option<Datum> {
    let float = |number| lane.result.float(number);
    let with_int = |(number, int): (f64, i32)| Datum::pair(float(number), lane.second.int(int));
    let exponent = || lane.signed::<BigInt>(1).clamp(i32::MIN.into(), i32::MAX.into()).to_i32().unwrap_or(0);
    // The neighbour of a float that is not 0, away from 0 or towards it.
    let neighbour = |of: Datum, away: bool| Datum::known(of.bits().wrapping_add_signed(if away { 1 } else { -1 }));
    Some(match lane.inst.op {
        Op::fma | glsl::Fma | opencl::fma | opencl::mad => fused_multiply_add(lane),
        Op::ldexp if !scales_exactly(lane, x, exponent()) => Datum::UNKNOWN,
        Op::ldexp | glsl::Ldexp | opencl::ldexp => float(libm::ldexp(x, exponent())),
        opencl::pown => float(libm::pow(x, exponent().into())),
        opencl::rootn => float(match (libm::pow(x.abs(), f64::from(exponent()).recip()), exponent()) {
            (_, 0) => f64::NAN,
            (root, degree) if degree % 2 != 0 => root.copysign(x),
            _ if x < 0.0 => f64::NAN,
            (root, _) => root,
        }),
        opencl::ilogb => lane.result.int(libm::ilogb(x)),
        opencl::nextafter if x.is_nan() || y.is_nan() => float(f64::NAN),
        opencl::nextafter if x == y => float(y),
        opencl::nextafter if x == 0.0 => neighbour(float(0_f64.copysign(y)), true),
        opencl::nextafter => neighbour(float(x), (y > x) == (x > 0.0)),
        Op::frexp | glsl::Frexp | glsl::FrexpStruct | opencl::frexp => with_int(libm::frexp(x)),
        opencl::lgamma_r => with_int(libm::lgamma_r(x)),
        opencl::remquo => with_int(libm::remquo(x, y)),
        glsl::Modf | glsl::ModfStruct | opencl::modf => Datum::pair(float(libm::modf(x).0), float(x.trunc())),
        opencl::sincos => Datum::pair(float(libm::sin(x)), float(libm::cos(x))),
        opencl::fract => {
            let fraction = float(if x == 0.0 || x.is_infinite() { 0_f64.copysign(x) } else { x - x.floor() });
            Datum::pair(if fraction == float(1.0) { neighbour(fraction, false) } else { fraction }, float(x.floor()))
        }
        _ => return None,
    })
}
