//! Conversions that are decorated with a rounding mode or with saturation, which a shader has little place for.

use alloc::vec::Vec;

use super::all_values;
use crate::ir::{Builder, Edit, Module, Value};
use crate::lower::{Environment, Work};
use crate::spirv::{Decoration, FPRoundingMode as Mode, Op, OpSet, StorageClass};
use crate::{Error, ErrorKind, Result};

const CONVERSIONS: OpSet = OpSet::of(&[
    Op::ConvertFToS,
    Op::ConvertFToU,
    Op::ConvertSToF,
    Op::ConvertUToF,
    Op::SConvert,
    Op::UConvert,
    Op::FConvert,
]);

#[inline]
pub fn legalize(work: &mut Work) -> Result<()> {
    let (module, target) = (work.module(), work.target);
    if target.is_kernel || !module.uses(Op::Decorate) || !module.has_any(&CONVERSIONS, |it| is_decorated(module, it)) {
        return Ok(());
    }
    let is_computed_with = computed_with(module);
    work.module_mut().rewrite(
        false,
        |module, value| CONVERSIONS.contains(module.op(value)) && is_decorated(module, value),
        |builder, value| match builder.op(value) {
            Op::FConvert if !is_computed_with[value.index()] && is_for_storage(builder, target, value) => {
                Ok(Edit::Keep)
            }
            _ => spell_out(builder, value).map(Edit::Replace),
        },
    )
}

fn mode(module: &Module, conversion: Value) -> Option<Mode> {
    module.decoration(conversion, Decoration::FPRoundingMode)?.first()?.enumerant()
}

fn saturates(module: &Module, conversion: Value) -> bool {
    module.decoration(conversion, Decoration::SaturatedConversion).is_some()
}

fn is_decorated(module: &Module, conversion: Value) -> bool {
    mode(module, conversion).is_some() || saturates(module, conversion)
}

/// For each value, whether it is used other than to store it where a shader may round (specification 2.16.2).
fn computed_with(module: &Module) -> Vec<bool> {
    use StorageClass as S;
    let mut used = vec![false; module.value_count()];
    for user in all_values(module) {
        let class = module.argument(user, 0).and_then(|pointer| module.storage_class(module.type_of(pointer)));
        let is_outward = matches!(
            class,
            Some(S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::Output | S::CrossWorkgroup)
        );
        if module.op(user) != Op::Store || !is_outward {
            for value in module.operands(user).iter().filter_map(|operand| operand.value()?.some()) {
                used[value.index()] = true;
            }
        }
    }
    used
}

/// Whether it makes halves, in a mode that the target has (VUID-StandaloneSpirv-FPRoundingMode-04675).
fn is_for_storage(module: &Module, target: &Environment, conversion: Value) -> bool {
    let has_mode = |mode| matches!(mode, Mode::RTE | Mode::RTZ) || !target.is_vulkan();
    module.width(module.type_of(conversion)) == 16
        && mode(module, conversion).is_some_and(has_mode)
        && !saturates(module, conversion)
}

/// The same result from instructions with no decoration.
fn spell_out(builder: &mut Builder, conversion: Value) -> Result<Value> {
    let (op, ty) = (builder.op(conversion), builder.type_of(conversion));
    let (mode, saturates) = (mode(builder, conversion), saturates(builder, conversion));
    let mut source = builder.argument(conversion, 0).unwrap_or(Value::NONE);
    let (from, to) = (builder.width(builder.type_of(source)), builder.width(ty));
    let is_signed = matches!(op, Op::ConvertFToS | Op::SConvert);
    let name = builder.copy_annotations(conversion, |op, _| op == Op::Name);
    builder.set_annotations(conversion, name);
    match op {
        Op::ConvertFToS | Op::ConvertFToU => {
            source = match mode {
                Some(Mode::RTE) => builder.round_even(source),
                Some(Mode::RTP) => builder.ceil(source),
                Some(Mode::RTN) => builder.floor(source),
                _ => source,
            };
            if saturates {
                let bounded = builder.ints_like(ty, to, is_signed);
                let number = builder.inst(Op::saturating_to_int, Some(bounded), source);
                return Ok(builder.resize(ty, number, is_signed));
            }
        }
        Op::SConvert | Op::UConvert if saturates && to < from => {
            source = builder.with_sign(source, is_signed);
            let highest = builder.type_of(source);
            let highest = builder.low_bits(highest, to - u32::from(is_signed));
            source = builder.min(source, highest);
            if is_signed {
                let lowest = builder.inst(Op::Not, None, highest);
                source = builder.max(source, lowest);
            }
        }
        Op::SConvert | Op::UConvert => {}
        // These are exact.
        Op::FConvert if to > from => {}
        Op::ConvertSToF | Op::ConvertUToF if from <= to / 2 && to >= 32 => {}
        _ if mode.is_none() => {}
        _ => {
            let needed = "none: a shader can round only to an integer, or to a half that it just stores, by RTE or RTZ";
            return Err(Error::mismatch(ErrorKind::Unsupported, "a rounding mode", needed));
        }
    }
    Ok(builder.inst(op, Some(ty), source))
}
