//! The core instructions that work lane by lane: arithmetic, bits, comparisons and conversions.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use num_bigint::{BigInt, BigUint};
use num_traits::FromPrimitive;
use spirvgen::binary::FloatFormat;
use spirvgen::spirv::{Decoration, FPRoundingMode, Op};

use super::datum::Datum;
use super::fault::{Result, undefined};
use super::format::{Exact, mask, sign_extend};
use super::inst::Lane;
use super::math;

/// One lane of the result of any instruction that works lane by lane.
#[inline]
pub(super) fn compute(lane: &Lane) -> Result<Datum> {
    let is_wide = lane.result.is_wide() || lane.format(0).is_wide();
    let int = if is_wide { integer::<BigInt>(lane) } else { integer::<i128>(lane) }?;
    let result = int.or_else(|| float(lane)).or_else(|| conversion(lane)).or_else(|| wide_results(lane));
    let result = result.or_else(|| math::lanewise(lane)).ok_or_else(|| lane.inst.unmodelled())?;
    if lane.is_known() {
        return Ok(result);
    }
    Ok(match unknown_bits(lane).filter(|_| !is_wide) {
        Some(unknown) => {
            let unknown = (unknown | result.unknown_bits()) & mask(lane.result.width);
            Datum::Bits { bits: result.bits() & !unknown, unknown }
        }
        None => Datum::UNKNOWN,
    })
}

#[inline]
fn integer<N: Exact>(lane: &Lane) -> Result<Option<Datum>> {
    let (unsigned, signed) = (|position| lane.unsigned::<N>(position), |position| lane.signed::<N>(position));
    let (op, width) = (lane.inst.op, lane.result.width);
    let truth = |holds: bool| N::from(holds.into());
    let ones = |count: u32| (N::one() << count) - N::one();
    let number = match op {
        Op::IAdd => unsigned(0) + unsigned(1),
        Op::ISub => unsigned(0) - unsigned(1),
        Op::IMul => signed(0) * signed(1),
        Op::SNegate => -unsigned(0),
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => divide(lane)?,
        Op::Not | Op::LogicalNot => !unsigned(0),
        Op::BitwiseAnd | Op::LogicalAnd => unsigned(0) & unsigned(1),
        Op::BitwiseOr | Op::LogicalOr => unsigned(0) | unsigned(1),
        Op::BitwiseXor | Op::LogicalNotEqual => unsigned(0) ^ unsigned(1),
        Op::UConvert => unsigned(0),
        Op::SConvert => signed(0),
        Op::IEqual | Op::LogicalEqual => truth(unsigned(0) == unsigned(1)),
        Op::INotEqual => truth(unsigned(0) != unsigned(1)),
        Op::ULessThan => truth(unsigned(0) < unsigned(1)),
        Op::ULessThanEqual => truth(unsigned(0) <= unsigned(1)),
        Op::UGreaterThan => truth(unsigned(0) > unsigned(1)),
        Op::UGreaterThanEqual => truth(unsigned(0) >= unsigned(1)),
        Op::SLessThan => truth(signed(0) < signed(1)),
        Op::SLessThanEqual => truth(signed(0) <= signed(1)),
        Op::SGreaterThan => truth(signed(0) > signed(1)),
        Op::SGreaterThanEqual => truth(signed(0) >= signed(1)),
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => match lane.amount(1, width - 1) {
            None => return Ok(Some(Datum::UNKNOWN)),
            Some(amount) if op == Op::ShiftLeftLogical => unsigned(0) << amount,
            Some(amount) if op == Op::ShiftRightLogical => unsigned(0) >> amount,
            Some(amount) => signed(0) >> amount,
        },
        Op::BitFieldInsert | Op::BitFieldUExtract | Op::BitFieldSExtract => match field(lane) {
            None => return Ok(Some(Datum::UNKNOWN)),
            Some((offset, count)) if op == Op::BitFieldInsert => {
                unsigned(0) & !(ones(count) << offset) | (unsigned(1) & ones(count)) << offset
            }
            Some((offset, count)) if op == Op::BitFieldUExtract || count == 0 => unsigned(0) >> offset & ones(count),
            Some((offset, count)) => N::signed(&(unsigned(0) >> offset).wrap(count), count),
        },
        _ => return Ok(None),
    };
    if matches!(op, Op::UConvert | Op::SConvert) && saturates(lane) {
        let is_signed = op == Op::SConvert;
        let number = lane.format(0).with_sign(is_signed).read_int(lane.datum(0));
        return Ok(Some(lane.result.with_sign(is_signed).saturated(number)));
    }
    Ok(Some(number.wrap(width)))
}

fn divide<N: Exact>(lane: &Lane) -> Result<N> {
    let op = lane.inst.op;
    let read =
        |position| if matches!(op, Op::UDiv | Op::UMod) { lane.unsigned(position) } else { lane.signed(position) };
    let (dividend, divisor): (N, N) = (read(0), read(1));
    lane.datum(1).deciding("a divisor")?;
    if divisor.is_zero() {
        return Err(undefined("division by zero"));
    } else if divisor == -N::one() && dividend == -N::one() << (lane.result.width - 1) {
        return Err(undefined("dividing the lowest signed value by -1 overflows"));
    } else if matches!(op, Op::UDiv | Op::SDiv) {
        return Ok(dividend / divisor);
    }
    let remainder = dividend % divisor.clone();
    Ok(if op == Op::SMod && remainder.signum() == -divisor.signum() { remainder + divisor } else { remainder })
}

/// The offset and the length of a bit field, if it is inside its base.
fn field(lane: &Lane) -> Option<(u32, u32)> {
    let position = lane.inst.count().checked_sub(2)?;
    let offset = lane.amount(position, lane.result.width)?;
    Some((offset, lane.amount(position + 1, lane.result.width - offset)?))
}

/// The instructions whose work would not fit an `i128`, or is too rare to need to.
fn wide_results(lane: &Lane) -> Option<Datum> {
    let (unsigned, signed) = (|position| lane.unsigned::<BigInt>(position), |position| lane.signed::<BigInt>(position));
    let (result, width) = (lane.result, lane.result.width);
    let halves = |number: BigInt| Datum::pair(result.int(number.clone()), result.int(number >> width));
    Some(match lane.inst.op {
        Op::IAddCarry => halves(unsigned(0) + unsigned(1)),
        Op::ISubBorrow => Datum::pair(result.int(unsigned(0) - unsigned(1)), (unsigned(0) < unsigned(1)).into()),
        Op::UMulExtended => halves(unsigned(0) * unsigned(1)),
        Op::SMulExtended => halves(signed(0) * signed(1)),
        Op::BitCount => result.int(lane.datum(0).to_big().count_ones()),
        Op::BitReverse => {
            let (number, mut reversed) = (unsigned(0), BigUint::ZERO);
            (0..u64::from(width)).for_each(|bit| reversed.set_bit(u64::from(width) - 1 - bit, number.bit(bit)));
            reversed.into()
        }
        _ => return None,
    })
}

/// The undefined bits of the result, for the instructions through which they can be followed one by one. Packing
/// narrow values into a word, which may start out uninitialised, depends on that.
fn unknown_bits(lane: &Lane) -> Option<u64> {
    let (bits, unknown) =
        (|at| lane.datum(at).bits(), |at| lane.datum(at).unknown_bits() & mask(lane.format(at).width));
    let (op, width) = (lane.inst.op, lane.format(0).width);
    Some(match op {
        Op::Not | Op::LogicalNot | Op::UConvert if !saturates(lane) => unknown(0),
        Op::SConvert if !saturates(lane) => sign_extend(unknown(0), width) as u64,
        Op::BitwiseXor => unknown(0) | unknown(1),
        Op::BitwiseAnd | Op::LogicalAnd => unknown(0) & (unknown(1) | bits(1)) | unknown(1) & bits(0),
        Op::BitwiseOr | Op::LogicalOr => unknown(0) & !bits(1) | unknown(1) & !bits(0),
        Op::ShiftLeftLogical => unknown(0).checked_shl(lane.amount(1, width - 1)?)?,
        Op::ShiftRightLogical => unknown(0).checked_shr(lane.amount(1, width - 1)?)?,
        Op::ShiftRightArithmetic => sign_extend(unknown(0), width).checked_shr(lane.amount(1, width - 1)?)? as u64,
        Op::BitFieldInsert | Op::BitFieldUExtract | Op::BitFieldSExtract => {
            let (offset, count) = field(lane).filter(|&(_, count)| count > 0)?;
            let extracted = unknown(0).checked_shr(offset)? & mask(count);
            match op {
                Op::BitFieldInsert => unknown(0) & !(mask(count) << offset) | (unknown(1) & mask(count)) << offset,
                Op::BitFieldUExtract => extracted,
                _ => sign_extend(extracted, count) as u64,
            }
        }
        _ => return None,
    })
}

fn float(lane: &Lane) -> Option<Datum> {
    let format = lane.format(0).float?;
    let (a, b) = (lane.float(0), lane.float(1));
    let number = |number: f64| lane.result.float(number);
    let compare = |if_nan: bool, accepted: &[Ordering]| {
        Datum::from(a.partial_cmp(&b).map_or(if_nan, |order| accepted.contains(&order)))
    };
    Some(match lane.inst.op {
        Op::FNegate => Datum::known(lane.datum(0).bits() ^ 1 << (lane.result.width.min(u64::BITS) - 1)),
        Op::FAdd => number(a + b),
        Op::FSub => number(a - b),
        Op::FMul | Op::VectorTimesScalar => number(a * b),
        Op::FDiv => number(a / b),
        Op::FRem | Op::FMod if b == 0.0 => Datum::UNKNOWN,
        Op::FMod if a % b != 0.0 && (a < 0.0) != (b < 0.0) => number(a % b + b),
        Op::FMod => number((a % b).copysign(b)),
        Op::FRem => number(a % b),
        Op::FmaKHR => math::fused_multiply_add(lane),
        Op::FOrdEqual => compare(false, &[Equal]),
        Op::FOrdNotEqual | Op::LessOrGreater => compare(false, &[Less, Greater]),
        Op::FOrdLessThan => compare(false, &[Less]),
        Op::FOrdLessThanEqual => compare(false, &[Less, Equal]),
        Op::FOrdGreaterThan => compare(false, &[Greater]),
        Op::FOrdGreaterThanEqual => compare(false, &[Greater, Equal]),
        Op::Ordered => compare(false, &[Less, Equal, Greater]),
        Op::FUnordEqual => compare(true, &[Equal]),
        Op::FUnordNotEqual => compare(true, &[Less, Greater]),
        Op::FUnordLessThan => compare(true, &[Less]),
        Op::FUnordLessThanEqual => compare(true, &[Less, Equal]),
        Op::FUnordGreaterThan => compare(true, &[Greater]),
        Op::FUnordGreaterThanEqual => compare(true, &[Greater, Equal]),
        Op::Unordered => compare(true, &[]),
        Op::IsNan => a.is_nan().into(),
        Op::IsInf => a.is_infinite().into(),
        Op::IsFinite => a.is_finite().into(),
        Op::IsNormal => (a.is_finite() && a.abs() >= format.least_normal()).into(),
        Op::SignBitSet => a.is_sign_negative().into(),
        _ => return None,
    })
}

fn saturates(lane: &Lane) -> bool {
    lane.inst.decoration(Decoration::SaturatedConversion).is_some()
}

fn conversion(lane: &Lane) -> Option<Datum> {
    let (op, result) = (lane.inst.op, lane.result);
    let mode = |default| {
        let given = lane.inst.decoration(Decoration::FPRoundingMode).and_then(|mode| mode.first()?.enumerant());
        given.unwrap_or(default)
    };
    Some(match op {
        Op::ConvertSToF => result.rounded_int(&lane.signed(0), mode(FPRoundingMode::RTE)),
        Op::ConvertUToF => result.rounded_int(&lane.unsigned(0), mode(FPRoundingMode::RTE)),
        Op::SatConvertSToU => result.with_sign(false).saturated(lane.signed(0)),
        Op::SatConvertUToS => result.with_sign(true).saturated(lane.unsigned(0)),
        Op::FConvert => {
            let clamps = lane.inst.decoration(Decoration::SaturatedToLargestFloat8NormalConversionEXT).is_some();
            let most = if clamps { result.float?.largest() } else { f64::INFINITY };
            result.rounded(lane.float(0).clamp(-most, most), mode(FPRoundingMode::RTE))
        }
        Op::QuantizeToF16 => {
            let half = FloatFormat::HALF.decode(FloatFormat::HALF.encode(lane.float(0), FPRoundingMode::RTE));
            result.float(if half.abs() < FloatFormat::HALF.least_normal() { 0_f64.copysign(half) } else { half })
        }
        Op::ConvertFToS | Op::ConvertFToU => {
            let whole = match mode(FPRoundingMode::RTZ) {
                FPRoundingMode::RTE => lane.float(0).round_ties_even(),
                FPRoundingMode::RTP => lane.float(0).ceil(),
                FPRoundingMode::RTN => lane.float(0).floor(),
                _ => lane.float(0).trunc(),
            };
            let result = result.with_sign(op == Op::ConvertFToS);
            match BigInt::from_f64(whole).filter(|number| result.holds(number)) {
                Some(number) => result.int(number),
                None if saturates(lane) => math::saturate_float(result, whole),
                None => Datum::UNKNOWN,
            }
        }
        _ => return None,
    })
}
