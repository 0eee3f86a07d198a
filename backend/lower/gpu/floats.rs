//! Says how floats are to behave in the target's terms: contraction, fast math, precision, and an entry point's modes.

use super::{all_values, retain};
use crate::ir::{Edit, Function, Item, Module, Operand};
use crate::lower::{Environment, Work};
use crate::spirv::{Capability, Decoration, ExecutionMode as Mode, FPFastMathMode as Fast, Op};
use crate::{Error, ErrorKind, Result};

/// Modes that one entry point cannot have for the same width.
const OPPOSITES: [(Mode, Mode); 2] =
    [(Mode::DenormPreserve, Mode::DenormFlushToZero), (Mode::RoundingModeRTE, Mode::RoundingModeRTZ)];

const CONTRACTING: &[Op] = &[
    Op::FAdd,
    Op::FSub,
    Op::FMul,
    Op::FDiv,
    Op::FNegate,
    Op::Dot,
    Op::VectorTimesScalar,
    Op::MatrixTimesScalar,
    Op::VectorTimesMatrix,
    Op::MatrixTimesVector,
    Op::MatrixTimesMatrix,
    Op::OuterProduct,
];

/// The permissions that a kernel can give only with `FloatControls2`.
const LATER_FLAGS: u32 = Fast::AllowContract.0 | Fast::AllowReassoc.0 | Fast::AllowTransform.0;

#[inline]
pub fn legalize(work: &mut Work) -> Result<()> {
    let mut has_contraction_off = false;
    for entry in work.module().entry_points() {
        has_contraction_off |= check_modes(work.module(), entry.function)?;
    }
    match work.target.is_kernel {
        true => for_kernels(work),
        false if has_contraction_off => for_shaders(work.module_mut())?,
        false => {}
    }
    Ok(())
}

/// Checks that an entry point's modes agree, and says whether it has `ContractionOff`.
#[inline]
fn check_modes(module: &Module, function: Function) -> Result<bool> {
    let (mut has_contraction_off, mut checked) = (false, [false; 8]);
    for annotation in module.annotations(function) {
        let operands = module.operands(annotation);
        let Some(mode) = operands.first().and_then(|mode| mode.enumerant::<Mode>()) else { continue };
        let has =
            |wanted: &[Operand]| module.annotations(function).any(|other| module.operands(other).starts_with(wanted));
        let clash = |other: &dyn core::fmt::Debug| {
            let error =
                Error::mismatch(ErrorKind::Operands, format_args!("{mode:?} and {other:?}"), "only one of them");
            Err(module
                .locate(function.declaration(module), error.in_instruction(module.display_instruction(annotation))))
        };
        has_contraction_off |= mode == Mode::ContractionOff;
        if let Some(row) = OPPOSITES.iter().position(|pair| pair.0 == mode)
            && let Some(&width @ Operand::Literal(bits @ (16 | 32 | 64))) = operands.get(1)
            && !core::mem::replace(&mut checked[3 * row + bits as usize / 32], true)
            && has(&[OPPOSITES[row].1.into(), width])
        {
            return clash(&OPPOSITES[row].1);
        }
        // SPV_KHR_float_controls2 replaces all of these.
        if mode == Mode::FPFastMathDefault && !core::mem::replace(&mut checked[7], true) {
            let modes = [Mode::ContractionOff, Mode::SignedZeroInfNanPreserve];
            if let Some(other) = modes.iter().find(|&&other| has(&[other.into()])) {
                return clash(other);
            } else if module.entry_points().len() == 1 && has_annotation(module, Decoration::NoContraction) {
                return clash(&Decoration::NoContraction);
            }
        }
    }
    Ok(has_contraction_off)
}

fn has_annotation(module: &Module, decoration: Decoration) -> bool {
    all_values(module).any(|value| module.op(value) == Op::Decorate && module.operands(value)[0] == decoration.into())
}

/// A shader has no `ContractionOff`, so each operation says it. That is safe for the other entry points too.
fn for_shaders(module: &mut Module) -> Result<()> {
    for function in module.functions() {
        retain(module, function.declaration(module), |operands| operands.first() != Some(&Mode::ContractionOff.into()));
    }
    let contracts = |module: &Module, value| {
        CONTRACTING.contains(&module.op(value))
            && [Decoration::NoContraction, Decoration::FPFastMathMode]
                .iter()
                .all(|&mark| module.decoration(value, mark).is_none())
    };
    module.rewrite(false, contracts, |builder, value| {
        builder.decorate(value, Decoration::NoContraction, ());
        Ok(Edit::Keep)
    })
}

/// Whether a kernel has no place for an annotation, and does right without it.
#[inline]
fn is_dropped(target: &Environment, operands: &[Operand]) -> bool {
    let [first, ..] = operands else { return false };
    match (first.enumerant(), first.enumerant()) {
        (Some(Decoration::NoContraction | Decoration::RelaxedPrecision), _) => true,
        // OpenCL always works this way. Only doubles are sure to keep denormals, unless the target says more.
        (_, Some(Mode::RoundingModeRTE | Mode::SignedZeroInfNanPreserve)) => true,
        (_, Some(Mode::DenormPreserve)) => {
            operands.get(1) == Some(&Operand::Literal(64)) || target.grants(Capability::DenormPreserve)
        }
        _ => false,
    }
}

fn has_later_flags(target: &Environment, operands: &[Operand]) -> bool {
    let flags = operands.get(1).and_then(|flags| flags.enumerant::<Fast>());
    flags.is_some_and(|flags| flags.0 & LATER_FLAGS != 0) && !target.grants(Capability::FloatControls2)
}

#[inline]
fn for_kernels(work: &mut Work) {
    let (module, target) = (work.module(), work.target);
    let is_changed = |module: &Module, annotation| {
        matches!(module.op(annotation), Op::Decorate | Op::ExecutionMode)
            && (is_dropped(target, module.operands(annotation)) || has_later_flags(target, module.operands(annotation)))
    };
    if !all_values(module).any(|value| is_changed(module, value)) {
        return;
    }
    let module = work.module_mut();
    // A kernel can only turn contraction off as a whole.
    if has_annotation(module, Decoration::NoContraction) {
        for index in 0..module.entry_points().len() {
            let function = module.entry_points()[index].function;
            if module.execution_mode(function, Mode::ContractionOff).is_none() {
                module.set_execution_mode(function, Mode::ContractionOff, ());
            }
        }
    }
    for value in all_values(module) {
        if module.op(value) == Op::Decorate && has_later_flags(target, module.operands(value)) {
            let flags = module.operands(value)[1].enumerant::<Fast>().map_or(0, |flags| flags.0);
            module.operands_mut(value)[1] = Fast(flags & !LATER_FLAGS).into();
        }
    }
    for value in all_values(module) {
        if module.op(value).has_result() {
            retain(module, value, |operands| !is_dropped(target, operands));
        }
    }
}
