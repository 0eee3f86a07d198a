//! Does arithmetic in a wider type: an integer's in its container, and a small float's in `f32`.

use alloc::vec::Vec;

use super::again;
use super::native::{Form, Native, is_standard};
use crate::Result;
use crate::ir::{Builder, Edit, Type, TypeKind, Value};
use crate::lower::rules::Site;
use crate::spirv::{Class, Op, Term};

/// What the bits above an integer must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Any,
    Zeros,
    Sign,
}

impl Fill {
    pub fn by_sign(signed: bool) -> Self {
        if signed { Self::Sign } else { Self::Zeros }
    }
}

/// What an instruction needs above its operands of type `T`, if it then gives the right low bits in a wider type.
fn fill_for(op: Op, signed: bool) -> Option<Fill> {
    Some(match op {
        Op::IAdd | Op::ISub | Op::IMul | Op::SNegate | Op::ShiftLeftLogical | Op::Select | Op::ExpectKHR => Fill::Any,
        Op::Not | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::ConvertFToU | Op::ConvertFToS => Fill::Any,
        Op::BitFieldInsert | Op::BitFieldUExtract | Op::BitFieldSExtract => Fill::Any,
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => Fill::Any,
        Op::GroupIAdd | Op::GroupNonUniformIAdd | Op::GroupNonUniformIMul => Fill::Any,
        _ if moves_between_invocations(op) => Fill::Any,

        Op::UDiv | Op::UMod | Op::ShiftRightLogical | Op::BitCount | Op::ConvertUToF => Fill::Zeros,
        Op::IEqual | Op::INotEqual | Op::GroupNonUniformAllEqual => Fill::Zeros,
        Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => Fill::Zeros,
        Op::GroupUMin | Op::GroupUMax | Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => Fill::Zeros,

        Op::SDiv | Op::SRem | Op::SMod | Op::ShiftRightArithmetic | Op::ConvertSToF => Fill::Sign,
        Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => Fill::Sign,

        Op::min | Op::max | Op::abs | Op::sign | Op::clamp => Fill::by_sign(signed),
        _ => return None,
    })
}

/// Whether it is a group instruction that treats each bit on its own.
pub fn moves_between_invocations(op: Op) -> bool {
    matches!(op, Op::GroupBroadcast | Op::GroupNonUniformBroadcast | Op::GroupNonUniformBroadcastFirst)
        || matches!(op, Op::GroupNonUniformShuffle | Op::GroupNonUniformShuffleXor)
        || matches!(op, Op::GroupNonUniformShuffleUp | Op::GroupNonUniformShuffleDown)
        || matches!(op, Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap)
        || matches!(op, Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformBitwiseXor)
}

/// Whether the operand at `position` is an amount, an index or the like, whose type is its own affair.
fn is_amount(op: Op, position: usize) -> bool {
    let term = op.signature().and_then(|signature| signature.operands.get(position).or(signature.operands.last()));
    matches!(term, Some(Term::Int | Term::Ints | Term::Numbers))
}

pub fn rewrite(site: &mut Site, native: Native) -> Option<Result<Edit>> {
    let (op, ty) = (site.op(), site.result_type());
    if op == Op::Switch {
        return Some(Ok(switch(site, native)));
    } else if matches!(op, Op::UConvert | Op::SConvert | Op::Bitcast) {
        return Some(site.replace_by(|site| convert(site, native)));
    } else if is_access_chain(op) {
        let steps = matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        return Some(site.replace_by(|site| {
            again(site, ty, &|site, position, operand| index(site.builder, native, operand, steps && position == 1))
        }));
    }
    let fill = fill_for(op, site.subject().is(Class::SIGNED))?;
    // Only an amount loses its limbs here. With any others, the instruction would come back as it is, for ever.
    let operands = site.builder.operands(site.value).iter().enumerate();
    let others = operands.filter_map(|(position, operand)| operand.value().filter(|_| !is_amount(op, position)));
    let mut types = others.map(|operand| site.builder.type_of(operand)).chain([ty]);
    if types.any(|ty| native.form(site.builder, ty) == Form::Limbs) {
        return None;
    }
    Some(site.replace_by(|site| {
        let container = container(site.builder, native, ty);
        let result = again(site, container, &|site, position, operand| match is_amount(op, position) {
            true => amount(site.builder, native, operand),
            false => extend(site.builder, native, operand, fill),
        });
        view(site.builder, ty, result)
    }))
}

fn is_access_chain(op: Op) -> bool {
    op.signature().is_some_and(|signature| signature.repeats && signature.operands.last() == Some(&Term::Int))
}

/// The type that holds a promoted one. Any other type is its own.
pub fn container(builder: &mut Builder, native: Native, ty: Type) -> Type {
    match native.container(builder.width(ty)).filter(|_| native.form(builder, ty) == Form::Promoted) {
        Some(width) => {
            let signed = builder.class(ty) == Class::SIGNED;
            builder.ints_like(ty, width, signed)
        }
        None => ty,
    }
}

/// `value` as a `ty` that is held in the same way.
pub fn view(builder: &mut Builder, ty: Type, value: Value) -> Value {
    match builder.uniform_int(value) {
        _ if builder.type_of(value) == ty => value,
        Some(bits) if builder.class(ty).meets(Class::INT) => builder.int(ty, bits),
        _ => builder.fixed(Op::CopyObject, Some(ty), &[value.into()]),
    }
}

/// A promoted value in its container. Any other value stays as it is.
fn extend(builder: &mut Builder, native: Native, value: Value, fill: Fill) -> Value {
    let source = builder.type_of(value);
    let ty = container(builder, native, source);
    if ty == source {
        value
    } else if builder.uniform_int(value).is_some() {
        builder.resize(ty, value, fill == Fill::Sign)
    } else {
        let (held, width) = (view(builder, ty, value), builder.width(source));
        fill_above(builder, held, width, fill)
    }
}

/// `value` with its bits from `width` up as `fill` says.
pub fn fill_above(builder: &mut Builder, value: Value, width: u32, fill: Fill) -> Value {
    let ty = builder.type_of(value);
    match (fill, builder.width(ty) - width) {
        (Fill::Any, _) | (_, 0) => value,
        (Fill::Zeros, _) => {
            let mask = builder.low_bits(ty, width);
            builder.bitwise_and(value, mask)
        }
        (Fill::Sign, spare) => {
            let raised = builder.shift_by(Op::ShiftLeftLogical, value, spare);
            builder.shift_by(Op::ShiftRightArithmetic, raised, spare)
        }
    }
}

/// An unsigned amount in a native type.
pub fn amount(builder: &mut Builder, native: Native, value: Value) -> Value {
    if native.form_of(builder, value) == Form::Native {
        return value;
    }
    let ty = builder.shaped_like_value(value, Type::U32);
    builder.resize(ty, value, false)
}

/// An index in a native type. SPIR-V reads one as signed, but only the step of a pointer has any use for that.
fn index(builder: &mut Builder, native: Native, value: Value, is_step: bool) -> Value {
    let (form, width) = (native.form_of(builder, value), builder.width(builder.type_of(value)));
    let ty = if width > u32::BITS && native.has_width(u64::BITS) { Type::U64 } else { Type::U32 };
    let signed = is_step || is_standard(width) || builder.class(builder.type_of(value)) == Class::SIGNED;
    if form == Form::Native { value } else { builder.resize(ty, value, signed) }
}

fn convert(site: &mut Site, native: Native) -> Value {
    let (ty, value, signed) = (site.result_type(), site.argument(0), site.op() == Op::SConvert);
    let widens = site.subject().result_width() > site.subject().width_of(value.into());
    let extended = extend(site.builder, native, value, if widens { Fill::by_sign(signed) } else { Fill::Any });
    let container = container(site.builder, native, ty);
    let resized = site.builder.resize(container, extended, signed);
    view(site.builder, ty, resized)
}

/// The literals are already extended by the selector's sign.
fn switch(site: &mut Site, native: Native) -> Edit {
    let signed = site.builder.class(site.builder.type_of(site.argument(0))) == Class::SIGNED;
    again(site, Type::VOID, &|site, _, selector| extend(site.builder, native, selector, Fill::by_sign(signed)));
    Edit::Remove
}

/// Does the instruction on its floats as `f32`s.
pub fn through_singles(site: &mut Site) -> Value {
    let (ty, small) = (site.result_type(), site.builder.scalar(site.lead));
    let widen =
        |builder: &mut Builder, ty| if builder.scalar(ty) == small { builder.shaped_like(ty, Type::F32) } else { ty };
    let is_pair = site.builder.kind(ty) == TypeKind::Struct;
    let types: Vec<_> = if is_pair { site.builder.members(ty).collect() } else { vec![ty] };
    let wide: Vec<_> = types.iter().map(|&ty| widen(site.builder, ty)).collect();
    let wide = if is_pair { site.builder.struct_type(&wide) } else { wide[0] };
    let result = again(site, wide, &|site, _, operand| {
        let ty = site.builder.type_of(operand);
        let ty = widen(site.builder, ty);
        site.builder.convert(ty, operand)
    });
    let results = if is_pair { site.builder.parts(result) } else { vec![result] };
    let narrowed: Vec<_> = types.into_iter().zip(results).map(|(ty, part)| site.builder.convert(ty, part)).collect();
    site.builder.assemble(ty, &narrowed)
}
