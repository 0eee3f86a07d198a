//! Bit casts to and from emulated types, other than those that only change the sign.

use alloc::vec::Vec;

use super::native::{Form, Native};
use super::{cannot_emulate, promote};
use crate::ir::{Builder, Type, Value};
use crate::lower::rules::Site;
use crate::spirv::{Class, Op};

pub fn changes_only_sign(site: &Site) -> bool {
    let (module, to, from) = (&site.builder, site.result_type(), site.builder.type_of(site.argument(0)));
    [to, from].iter().all(|&ty| module.class(ty).meets(Class::INT)) && module.lanes(to) == module.lanes(from)
}

pub fn expand(site: &mut Site, native: Native) -> Value {
    let (to, value) = (site.result_type(), site.argument(0));
    let (from, builder) = (site.builder.type_of(value), &mut *site.builder);
    let is_pair = |ty| native.form(builder, ty) == Form::Limbs && builder.width(ty) == u64::BITS;
    let is_scalar = builder.lanes(to).or(builder.lanes(from)).is_none();
    if [to, from].iter().any(|&ty| builder.class(ty) == Class::POINTER) {
        return match (is_pair(to) || is_pair(from)) && !native.is_kernel {
            true => promote::view(builder, to, value),
            false => site.refuse(cannot_emulate(site.builder, native, site.value)),
        };
    } else if !is_scalar {
        return regroup(builder, to, value);
    } else if is_pair(to) || is_pair(from) {
        return promote::view(builder, to, value);
    }
    // A narrow float has no integer of its width here, so it goes through a word of its kind.
    let lanes = u32::BITS / builder.width(to);
    if builder.class(to) == Class::FLOAT {
        let (vector, word) = (builder.vector_type(to, lanes), builder.resize(Type::U32, value, false));
        let floats = builder.bitcast(vector, word);
        builder.part(to, floats, 0)
    } else {
        let floats = builder.splat(value, lanes);
        let word = builder.bitcast(Type::U32, floats);
        builder.resize(to, word, false)
    }
}

fn cast(builder: &mut Builder, ty: Type, value: Value) -> Value {
    if builder.type_of(value) == ty { value } else { builder.bitcast(ty, value) }
}

/// Makes each lane of the result from the lanes of `value` that it shares bits with. Low lanes hold low bits.
fn regroup(builder: &mut Builder, to: Type, value: Value) -> Value {
    let (scalar, width, step) = (builder.scalar(to), builder.width(to), builder.width(builder.type_of(value)));
    let mut sources = builder.parts(value);
    if width == step {
        sources.iter_mut().for_each(|lane| *lane = cast(builder, scalar, *lane));
        return builder.assemble(to, &sources);
    }
    let (source_bits, bits) = (builder.int_type(step, false), builder.int_type(width, false));
    sources.iter_mut().for_each(|lane| *lane = cast(builder, source_bits, *lane));
    let mut lanes = Vec::new();
    for start in (0..builder.lanes(to).unwrap_or(1)).map(|lane| lane * width) {
        let mut whole = None;
        for source in start / step..(start + width).div_ceil(step) {
            let lowered =
                builder.shift_by(Op::ShiftRightLogical, sources[source as usize], start.saturating_sub(source * step));
            let piece = builder.resize(bits, lowered, false);
            let piece = builder.shift_by(Op::ShiftLeftLogical, piece, (source * step).saturating_sub(start));
            whole = Some(whole.map_or(piece, |whole| builder.bitwise_or(whole, piece)));
        }
        lanes.extend(whole.map(|whole| cast(builder, scalar, whole)));
    }
    builder.assemble(to, &lanes)
}
