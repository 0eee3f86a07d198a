//! The portable operations that give integers.

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive};
use spirvgen::spirv::Op;

use super::saturate_float;
use crate::interpreter::datum::Datum;
use crate::interpreter::inst::Lane;

pub(super) fn lanewise(lane: &Lane) -> Option<Datum> {
    let (result, width) = (lane.result, lane.result.width);
    if result.float.is_some() {
        return None;
    }
    let (int, bits) = (|position| lane.int(position), || lane.unsigned::<BigInt>(0));
    let amount = || (lane.unsigned::<BigInt>(1) % width).to_u32().unwrap_or(0);
    let with_overflow = |exact: BigInt| Datum::pair(result.int(exact.clone()), (!result.holds(&exact)).into());
    // The groups of `size` bits in the opposite order.
    let reversed = |size: u32| {
        let (bits, mask) = (bits(), (BigInt::one() << size) - 1);
        (0..width / size).fold(BigInt::ZERO, |high, group| high << size | (&bits >> (group * size)) & &mask)
    };
    Some(result.int(match lane.inst.op {
        Op::min => int(0).min(int(1)),
        Op::max => int(0).max(int(1)),
        Op::clamp => int(0).max(int(1)).min(int(2)),
        Op::abs => int(0).abs(),
        Op::sign => int(0).signum(),
        Op::leading_zeros => (u64::from(width) - bits().bits()).into(),
        Op::trailing_zeros => bits().trailing_zeros().unwrap_or(width.into()).into(),
        Op::count_ones => bits().magnitude().count_ones().into(),
        Op::reverse_bits => reversed(1),
        Op::swap_bytes if width.is_multiple_of(u8::BITS) => reversed(u8::BITS),
        Op::rotate_left => bits() << amount() | bits() >> (width - amount()),
        Op::rotate_right => bits() >> amount() | bits() << (width - amount()),
        Op::wrapping_shl => int(0) << amount(),
        Op::wrapping_shr => int(0) >> amount(),
        Op::mul_high => (int(0) * int(1)) >> width,
        Op::overflowing_add => return Some(with_overflow(int(0) + int(1))),
        Op::overflowing_sub => return Some(with_overflow(int(0) - int(1))),
        Op::overflowing_mul => return Some(with_overflow(int(0) * int(1))),
        Op::saturating_add => return Some(result.saturated(int(0) + int(1))),
        Op::saturating_sub => return Some(result.saturated(int(0) - int(1))),
        Op::saturating_to_int => return Some(saturate_float(result, lane.float(0))),
        _ => return None,
    }))
}
