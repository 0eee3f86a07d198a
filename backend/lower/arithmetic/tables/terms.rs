//! The types, helpers and guards that the rows name. Unless it says otherwise, each has the lanes of the row's `T`.

use alloc::vec::Vec;

use crate::ir::{Operand, Type, TypeKind, Value};
use crate::lower::rules::helpers;
use crate::lower::rules::prelude::*;

/// The most parts that a select is done for one by one.
const MOST_SELECTS: u64 = 16;

/// `<words>`: `u32`.
pub fn words(site: &mut Site) -> Type {
    site.builder.shaped_like(site.lead, Type::U32)
}

/// `<singles>`: `f32`.
pub fn singles(site: &mut Site) -> Type {
    site.builder.shaped_like(site.lead, Type::F32)
}

/// `<pairs>`: two `u32`.
pub fn pairs(site: &mut Site) -> Type {
    site.builder.vector_type(Type::U32, 2)
}

/// `<float_pairs>`: two `f32`.
pub fn float_pairs(site: &mut Site) -> Type {
    site.builder.vector_type(Type::F32, 2)
}

/// `<padded_result>`: the unsigned whole words that hold the result.
pub fn padded_result(site: &mut Site) -> Type {
    let width = site.subject().result_width();
    site.builder.ints_like(site.lead, width + padding(width), false)
}

/// The bits that fill the last word of an integer.
pub fn padding(width: u32) -> u32 {
    width.next_multiple_of(u32::BITS) - width
}

/// The bits in the low half of an integer of several words.
pub fn low_width(width: u32) -> u32 {
    width.next_power_of_two() / 2
}

/// An infinity where no double holds it.
pub fn power_of_two(exponent: u32) -> f64 {
    f64::from_bits(u64::from(exponent.min(1024) + 1023) << 52)
}

pub fn least_normal(width: u32) -> f64 {
    match width {
        16 => power_of_two(14).recip(),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

/// A float constant of type `T`.
pub fn number(site: &mut Site, number: f64) -> Operand {
    site.float(site.lead, number)
}

/// The constant of the result's type whose lowest `count` bits are set.
pub fn low_bits(site: &mut Site, count: u32) -> Operand {
    let ty = site.result_type();
    site.builder.low_bits(ty, count).into()
}

fn unsigned_of_width(site: &mut Site, a: Operand, width: u32) -> Value {
    let like = site.subject().type_of(a);
    let ty = site.builder.ints_like(like, width, false);
    site.builder.resize(ty, value(a), false)
}

/// `a` cut, or extended with zeros, to `u32`.
pub fn word(site: &mut Site, a: Operand) -> Operand {
    unsigned_of_width(site, a, u32::BITS).into()
}

/// `a` cut, or extended with zeros, to `T`.
pub fn as_lead(site: &mut Site, a: Operand) -> Operand {
    site.builder.resize(site.lead, value(a), false).into()
}

/// `a` cut, or extended with zeros, to the result's type.
pub fn resized(site: &mut Site, a: Operand) -> Operand {
    let ty = site.result_type();
    site.builder.resize(ty, value(a), false).into()
}

/// `a` extended with zeros to whole words.
pub fn padded(site: &mut Site, a: Operand) -> Operand {
    let width = site.subject().width();
    unsigned_of_width(site, a, width + padding(width)).into()
}

/// `a` extended by its own sign to whole words that hold a product.
pub fn doubled(site: &mut Site, a: Operand) -> Operand {
    let (width, signed) = (2 * site.subject().width(), site.subject().is(Class::SIGNED));
    let ty = site.builder.ints_like(site.lead, width + padding(width), signed);
    site.builder.resize(ty, value(a), signed).into()
}

pub fn low_half(site: &mut Site, a: Operand) -> Operand {
    unsigned_of_width(site, a, low_width(site.subject().width())).into()
}

pub fn high_half(site: &mut Site, a: Operand) -> Operand {
    let width = site.subject().width();
    let lowered = site.builder.shift_by(Op::ShiftRightLogical, value(a), low_width(width));
    unsigned_of_width(site, lowered.into(), width - low_width(width)).into()
}

/// The `T` that has the bits of `high` above those of `low`.
pub fn joined(site: &mut Site, low: Operand, high: Operand) -> Operand {
    let (amount, low, high) = (site.subject().width_of(low), as_lead(site, low), as_lead(site, high));
    let raised = site.builder.shift_by(Op::ShiftLeftLogical, value(high), amount);
    site.builder.bitwise_or(raised, value(low)).into()
}

/// The word `a`, with each group of `size` bits in the place of its neighbour.
pub fn swapped(site: &mut Site, a: Operand, size: u32) -> Operand {
    let (builder, a) = (&mut *site.builder, value(a));
    let mask = builder.int(site.lead, u32::MAX / ((1 << size) + 1));
    let (lowered, lower) = (builder.shift_by(Op::ShiftRightLogical, a, size), builder.bitwise_and(a, mask));
    let (lowered, raised) = (builder.bitwise_and(lowered, mask), builder.shift_by(Op::ShiftLeftLogical, lower, size));
    builder.bitwise_or(lowered, raised).into()
}

/// The unsigned magnitude of `a` read as signed.
pub fn magnitude(site: &mut Site, a: Operand) -> Operand {
    let signed = site.builder.with_sign(value(a), true);
    let magnitude = site.builder.abs(signed);
    site.builder.with_sign(magnitude, false).into()
}

/// The unsigned `a`, or the highest number of `width` bits if that is less.
pub fn at_most(site: &mut Site, a: Operand, width: u32) -> Operand {
    if width >= site.subject().width_of(a) {
        return a;
    }
    let ty = site.subject().type_of(a);
    let highest = site.builder.low_bits(ty, width);
    site.builder.min(value(a), highest).into()
}

/// What an overflowing operation gives, or if it overflows the lowest or highest `T`, whichever has the sign of `side`.
pub fn or_end_of_range(site: &mut Site, outcome: Operand, side: Operand) -> Operand {
    let (wrapped, overflows, top) = (first(site, outcome), second(site, outcome), site.subject().width() - 1);
    let signs = site.builder.shift_by(Op::ShiftRightArithmetic, value(side), top);
    let highest = site.builder.low_bits(site.lead, top);
    let end = site.builder.bitwise_xor(signs, highest);
    site.build(Op::Select, None, &[overflows, end.into(), wrapped])
}

/// The word 1 if `a` has a set bit below position `cut`, else 0.
pub fn any_below(site: &mut Site, a: Operand, cut: Operand) -> Operand {
    let (ty, zeros) = (words(site), site.builder.trailing_zeros(value(a)));
    let zeros = site.builder.resize(ty, zeros, false);
    let is_below = site.builder.u_less_than(zeros, value(cut));
    site.builder.convert(ty, is_below).into()
}

/// The unsigned `amount` modulo the width of `T`, as a word.
pub fn modulo_width(site: &mut Site, amount: Operand) -> Operand {
    let (ty, width) = (words(site), site.subject().width());
    if let Some(known) = site.builder.uniform_int(value(amount)) {
        return site.int(ty, (known % u64::from(width)).into());
    }
    let (op, other, amount) = match width.is_power_of_two() {
        true => (Op::BitwiseAnd, width - 1, value(word(site, amount))),
        false => (Op::UMod, width, unsigned_of_width(site, amount, site.subject().width_of(amount).max(u32::BITS))),
    };
    let other = site.int(site.builder.type_of(amount), other.into());
    let remainder = site.build(op, None, &[amount.into(), other]);
    word(site, remainder)
}

/// The amount that completes a rotation by `amount`, which is below the width.
pub fn rest_of_turn(site: &mut Site, amount: Operand) -> Operand {
    let (ty, width) = (words(site), site.subject().width());
    let known = site.builder.uniform_int(value(amount));
    let minuend = site.int(ty, i128::from(width) - i128::from(known.unwrap_or(0)));
    let rest = if known.is_some() { minuend } else { site.build(Op::ISub, None, &[minuend, amount]) };
    modulo_width(site, rest)
}

/// A scalar as a word in each lane.
pub fn amounts(site: &mut Site, scalar: Operand) -> Operand {
    let word = word(site, scalar);
    spread(site, word, site.value.into())
}

/// A scalar in as many lanes as `like` has.
pub fn spread(site: &mut Site, scalar: Operand, like: Operand) -> Operand {
    let lanes = site.builder.lanes(site.subject().type_of(like));
    lanes.map_or(scalar, |lanes| site.builder.splat(value(scalar), lanes).into())
}

/// The float `a` as an `f32`.
pub fn single(site: &mut Site, a: Operand) -> Operand {
    let ty = singles(site);
    site.builder.convert(ty, value(a)).into()
}

fn member(site: &mut Site, whole: Operand, index: u32) -> Operand {
    let ty = site.builder.part_type(site.subject().type_of(whole), index.into()).unwrap_or(Type::VOID);
    site.builder.part(ty, value(whole), index).into()
}

pub fn first(site: &mut Site, whole: Operand) -> Operand {
    member(site, whole, 0)
}

pub fn second(site: &mut Site, whole: Operand) -> Operand {
    member(site, whole, 1)
}

/// The sum of the lanes of `a`.
pub fn sum(site: &mut Site, a: Operand) -> Operand {
    let lanes = site.builder.parts(value(a));
    lanes.into_iter().reduce(|total, lane| site.builder.add(total, lane)).map_or(a, Operand::from)
}

/// Each lane of `a` rounded to a half and back.
pub fn through_half(site: &mut Site, a: Operand) -> Operand {
    let mut lanes = site.builder.parts(value(a));
    for lane in &mut lanes {
        let pair = site.builder.splat(*lane, 2);
        let packed = site.builder.pack_half(pair);
        let rounded = site.builder.unpack_half(packed);
        *lane = site.builder.part(Type::F32, rounded, 0);
    }
    site.builder.assemble(site.lead, &lanes).into()
}

/// The address of a new local for the exponent of `frexp`.
pub fn exponent_local(site: &mut Site) -> Operand {
    let ty = site.builder.part_type(site.result_type(), 1).unwrap_or(Type::VOID);
    site.builder.local(ty).into()
}

fn is_aggregate_type(it: &Subject, ty: Type) -> bool {
    matches!(it.module.kind(ty), TypeKind::Struct | TypeKind::Array(..) | TypeKind::Matrix(..))
}

/// Whether the result is a struct, an array or a matrix.
pub fn is_aggregate(it: &Subject) -> bool {
    is_aggregate_type(it, it.result_type())
}

/// Whether the result is an aggregate of a few parts, none of them an aggregate.
pub fn is_flat_aggregate(it: &Subject) -> bool {
    is_aggregate(it)
        && it.module.part_count(it.result_type()).is_some_and(|count| count <= MOST_SELECTS)
        && !it.module.members(it.result_type()).any(|part| is_aggregate_type(it, part))
}

pub fn select_parts(site: &mut Site, condition: Operand, a: Operand, b: Operand) -> Operand {
    let (ty, parts) = (site.result_type(), site.builder.parts(value(a)).into_iter().zip(site.builder.parts(value(b))));
    let chosen: Vec<_> = parts.map(|(a, b)| site.builder.select(value(condition), a, b)).collect();
    site.builder.assemble(ty, &chosen).into()
}

/// A call of a function that returns one or the other, whose size does not depend on the type's.
pub fn select_by_branch(site: &mut Site, condition: Operand, a: Operand, b: Operand) -> Operand {
    let ty = site.result_type();
    let body = |function: &mut crate::Builder, arguments: &[Value]| {
        function.if_then(arguments[0], |function| function.ret_value(arguments[1]));
        arguments[2]
    };
    helpers::call(site, Op::Select, ty, &[condition, a, b].map(value), body).into()
}
