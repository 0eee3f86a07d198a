//! Operands for a case: edge values, seeded random ones, or all that there are. Each is the bits of one lane.

use fastrand::Rng;
use num_bigint::BigUint;
use spirvgen::binary::FloatFormat;
use spirvgen::spirv::{Class, FPRoundingMode, Op, Term};

use crate::table::{Case, Number};

/// The lanes of each operand.
pub type Sample = Vec<Vec<BigUint>>;

pub fn ones(count: u32) -> BigUint {
    (BigUint::from(1u8) << count) - 1u8
}

pub fn format(number: Number) -> FloatFormat {
    FloatFormat::new(number.width, number.encoding).unwrap()
}

/// Whether every target must give the nearest float, even for the largest operands, infinities and NaNs.
pub fn is_exact(op: Op) -> bool {
    let compares = op.signature().is_some_and(|signature| matches!(signature.result, Term::Bools | Term::Ints));
    compares
        || matches!(op, Op::min | Op::max | Op::clamp | Op::abs | Op::sign | Op::copysign | Op::step | Op::Select)
        || matches!(op, Op::floor | Op::ceil | Op::trunc | Op::round | Op::round_even | Op::ldexp | Op::frexp)
        || matches!(op, Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::VectorTimesScalar | Op::CopyObject)
        || matches!(op, Op::ConvertSToF | Op::ConvertUToF | Op::unpack_half)
        || matches!(op, Op::VectorExtractDynamic | Op::VectorInsertDynamic)
}

/// The number of values that an operand can usefully have, where that is not all of its type's.
fn bound(case: &Case, position: usize) -> Option<u32> {
    let lead = case.operands[0];
    match (case.op, case.op.signature()?.operands[position]) {
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, Term::Ints) => Some(lead.width),
        (Op::VectorExtractDynamic | Op::VectorInsertDynamic, Term::Int) => Some(lead.lanes),
        (_, Term::Int) => Some(lead.width + 1),
        _ => None,
    }
}

fn integer(width: u32, random: &mut Rng) -> BigUint {
    let any = BigUint::new((0..width.div_ceil(32)).map(|_| random.u32(..)).collect());
    let (bit, word_end) = (random.u32(..width), 32 * random.u32(..=width / 32));
    let number = match random.u32(..12) {
        0 => random.u8(..3).into(),
        1 => ones(width) - random.u8(..2),
        2 => ones(width - 1) + random.u8(..2),
        3 => ones(bit) + random.u8(..3),
        4 => ones(word_end) + random.u8(..2),
        5 => ones(width) << bit,
        // Halfway between two floats, or just above.
        6 => (BigUint::from(1u64 << [24, 53][random.usize(..2)] | 1) << bit) + random.u8(..2),
        7 | 8 => any & ones(bit + 1),
        _ => any,
    };
    number & ones(width)
}

fn float(case: &Case, number: Number, random: &mut Rng) -> BigUint {
    const TAME: [f64; 7] = [0.0, 0.25, 0.5, 1.0, 2.0, 2.5, 3.0];
    const WILD: [f64; 7] = [f64::INFINITY, f64::NAN, 1.5, 0.499_999_97, 255.5, 8_388_609.0, 65_504.0];
    let reach = case.result.map_or(12, |result| result.width as i32 + 2);
    let narrows = matches!(case.op, Op::FConvert | Op::QuantizeToF16 | Op::pack_half);
    let magnitude = match random.u32(..if is_exact(case.op) { 6 } else { 3 }) {
        0 => TAME[random.usize(..TAME.len())],
        1 | 2 if narrows => (1.0 + random.f64()) * 2f64.powi(random.i32(-10..15)),
        1 | 2 => 0.05 + random.f64() * if case.op == Op::tan { 1.2 } else { 3.0 },
        3 => WILD[random.usize(..WILD.len())],
        4 => 2f64.powi(reach - random.i32(2..4)),
        _ => (1.0 + random.f64()) * 2f64.powi(random.i32(-2..reach)),
    };
    let is_signless = magnitude.is_nan() && matches!(case.op, Op::copysign | Op::SignBitSet);
    let magnitude = if is_signless { 1.0 } else { magnitude };
    format(number).encode(if random.bool() { magnitude } else { -magnitude }, FPRoundingMode::RTE).into()
}

/// Division by zero, and of the lowest value by -1, are undefined behaviour, and get a divisor of 1 instead.
fn mend(case: &Case, mut sample: Sample) -> Sample {
    let (is_signed, width) = (matches!(case.op, Op::SDiv | Op::SRem | Op::SMod), case.operands[0].width);
    if let [dividends, divisors] = &mut sample[..]
        && (is_signed || matches!(case.op, Op::UDiv | Op::UMod))
    {
        for (dividend, divisor) in dividends.iter_mut().zip(divisors) {
            let overflows = |a: &BigUint, b: &BigUint| is_signed && *a == ones(width - 1) + 1u8 && *b == ones(width);
            if *divisor == BigUint::ZERO || overflows(dividend, divisor) {
                *divisor = 1u8.into();
            }
            // In one bit, 1 is -1.
            if overflows(dividend, divisor) {
                *dividend = BigUint::ZERO;
            }
        }
    }
    sample
}

pub fn random(case: &Case, random: &mut Rng) -> Sample {
    let mut lane = |position: usize, number: Number| match (bound(case, position), number.class) {
        (Some(bound), _) => random.u32(..bound).min(random.u32(..2 * bound)).into(),
        (_, Class::FLOAT) => float(case, number, random),
        _ if case.op == Op::ldexp => (random.i32(-12..12) as u32).into(),
        // A subnormal half may be flushed.
        _ if case.op == Op::unpack_half => (random.u32(..) | 0x0400_0400 << random.u32(..5)).into(),
        _ => integer(number.width, random),
    };
    let mut sample = Sample::new();
    for (position, &number) in case.operands.iter().enumerate() {
        sample.push((0..number.lanes).map(|_| lane(position, number)).collect());
    }
    // Equal operands, and those that differ only in a low word, are rare by chance.
    if matches!(case.operands[..], [first, second] if first == second)
        && bound(case, 1).is_none()
        && random.u8(..6) == 0
    {
        sample[1] = sample[0].clone();
        sample[1][0] ^= BigUint::from(u8::from(case.operands[0].class != Class::FLOAT && random.bool()));
    }
    mend(case, sample)
}

/// How many values each operand of a narrow scalar case has. A word that is an amount goes round twice.
fn counts(case: &Case) -> impl Iterator<Item = usize> {
    let all = |number: &Number| if number.width == 32 { 2 * case.operands[0].width + 1 } else { 1 << number.width };
    case.operands
        .iter()
        .enumerate()
        .map(move |(position, number)| bound(case, position).unwrap_or(all(number)) as usize)
}

pub fn combinations(case: &Case) -> usize {
    counts(case).product()
}

/// The combination of operands with this number, going round after the last.
pub fn nth(case: &Case, mut index: usize) -> Sample {
    let digit = |count: usize| {
        let digit = index % count;
        index /= count;
        vec![digit.into()]
    };
    mend(case, counts(case).map(digit).collect())
}
