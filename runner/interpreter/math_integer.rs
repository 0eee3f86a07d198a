//! The integer instructions of GLSL.std.450 and OpenCL.std.

use num_bigint::BigInt;
use num_traits::Signed;
use spirvgen::spirv::{glsl, opencl};

use crate::interpreter::datum::Datum;
use crate::interpreter::inst::Lane;

pub(super) fn lanewise(lane: &Lane) -> Option<Datum> {
    let op = lane.inst.op;
    // Both sets say by the first letters of a name how the operands are read.
    let is_signed = if op.set() == glsl::SET { op.name().contains('S') } else { op.name().starts_with("s_") };
    let int = |position| lane.format(position).with_sign(is_signed).read_int(lane.datum(position));
    let (result, width) = (lane.result.with_sign(is_signed), lane.format(0).width);
    let fits_24_bits = |position| int(position) >> (24 - u32::from(is_signed)) == int(position) >> width;
    let bit_or_none = |bit: Option<u64>| bit.map_or(BigInt::from(-1), BigInt::from);
    Some(result.int(match op {
        glsl::SAbs | opencl::s_abs | opencl::u_abs => int(0).abs(),
        glsl::SSign => int(0).signum(),
        glsl::SMin | glsl::UMin | opencl::s_min | opencl::u_min => int(0).min(int(1)),
        glsl::SMax | glsl::UMax | opencl::s_max | opencl::u_max => int(0).max(int(1)),
        glsl::SClamp | glsl::UClamp | opencl::s_clamp | opencl::u_clamp if int(1) > int(2) => {
            return Some(Datum::UNKNOWN);
        }
        glsl::SClamp | glsl::UClamp | opencl::s_clamp | opencl::u_clamp => int(0).clamp(int(1), int(2)),
        glsl::FindILsb => bit_or_none(int(0).trailing_zeros()),
        glsl::FindUMsb | glsl::FindSMsb => bit_or_none(int(0).max(!int(0)).bits().checked_sub(1)),
        opencl::clz => (u64::from(width) - int(0).bits()).into(),
        opencl::ctz => int(0).trailing_zeros().unwrap_or(width.into()).into(),
        opencl::popcount => int(0).magnitude().count_ones().into(),
        opencl::rotate => {
            let amount = (lane.datum(1).bits() % u64::from(width)) as u32;
            int(0) << amount | int(0) >> (width - amount)
        }
        opencl::s_abs_diff | opencl::u_abs_diff => (int(0) - int(1)).abs(),
        opencl::s_hadd | opencl::u_hadd => (int(0) + int(1)) >> 1,
        opencl::s_rhadd | opencl::u_rhadd => (int(0) + int(1) + 1) >> 1,
        opencl::s_mul_hi | opencl::u_mul_hi => (int(0) * int(1)) >> width,
        opencl::s_mad_hi | opencl::u_mad_hi => ((int(0) * int(1)) >> width) + int(2),
        opencl::s_add_sat | opencl::u_add_sat => return Some(result.saturated(int(0) + int(1))),
        opencl::s_sub_sat | opencl::u_sub_sat => return Some(result.saturated(int(0) - int(1))),
        opencl::s_mad_sat | opencl::u_mad_sat => return Some(result.saturated(int(0) * int(1) + int(2))),
        opencl::s_upsample | opencl::u_upsample => int(0) << width | lane.unsigned::<BigInt>(1),
        opencl::s_mul24 | opencl::u_mul24 | opencl::s_mad24 | opencl::u_mad24 if !(0..2).all(fits_24_bits) => {
            return Some(Datum::UNKNOWN);
        }
        opencl::s_mul24 | opencl::u_mul24 => int(0) * int(1),
        opencl::s_mad24 | opencl::u_mad24 => int(0) * int(1) + int(2),
        opencl::bitselect => int(0) & !int(2) | int(1) & int(2),
        // A vector's condition is the top bit of each lane.
        opencl::select if lane.inst.module.lanes(lane.inst.ty).is_some() => int(int(2).bit((width - 1).into()).into()),
        opencl::select => int(int(2).is_positive().into()),
        _ => return None,
    }))
}
