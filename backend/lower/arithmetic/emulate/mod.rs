//! Emulates the integers and vectors that the target lacks, in two steps.
//!
//! First each instruction on such a type is rewritten, until only those are left that move values about, take them
//! apart or put them together. Between the steps the IR is not well typed: those instructions already treat a value as
//! what its [`Form`] says, and a `CopyObject` may change the type of one to that of its container. Then every type is
//! replaced by what stands for it, which makes them well typed again.

mod access;
mod bitcast;
mod lanes;
mod limbs;
mod native;
mod promote;
mod retype;
mod sweep;
mod wide;

use alloc::vec::Vec;

use native::Form;
pub(super) use native::Native;

use super::tables;
use crate::ir::{Edit, Module, Operand, Type, Value};
use crate::lower::Work;
use crate::lower::rules::helpers::Helpers;
use crate::lower::rules::{Expansion, Site};
use crate::spirv::{Class, Decoration, Op, Term};
use crate::{Error, ErrorKind, Result};

/// The buffers of the steps.
#[derive(Debug, Default)]
pub struct Emulation {
    contents: access::Contents,
    sweep: sweep::Sweep,
    retype: retype::Retype,
}

impl Emulation {
    pub fn run(&mut self, work: &mut Work, native: Native) -> Result<()> {
        let (target, module, mut helpers) = (work.target, work.module_mut(), Helpers::default());
        self.contents.clear();
        module.rewrite(
            true,
            |_, _| true,
            |builder, value| {
                let site = &mut Site::new(builder, target, &mut helpers, value);
                access::rewrite(site, native, &mut self.contents).unwrap_or_else(|| rewrite(site, native))
            },
        )?;
        self.sweep.run(module)?;
        self.contents.update(module, native);
        self.retype.run(module, native, &self.contents)
    }
}

fn rewrite(site: &mut Site, native: Native) -> Result<Edit> {
    let (module, op, value): (&Module, _, _) = (site.builder, site.op(), site.value);
    let has = |form| types_in(module, value).any(|ty| native.form(module, ty) == form);
    let (has_lanes, has_limbs, has_promoted) = (has(Form::Lanes), has(Form::Limbs), has(Form::Promoted));
    let is_emulated = has_lanes || has_limbs || has_promoted;

    if let (Op::CompositeExtract, &[Operand::Value(whole), Operand::Literal(index)]) = (op, module.operands(value)) {
        let ty = site.result_type();
        return Ok(site.builder.known_part(ty, whole, index).map_or(Edit::Keep, Edit::Replace));
    } else if lacks_arithmetic(site) && (op != Op::Dot || has_lanes) {
        // A device may have the dot product of short vectors of bfloat16.
        return site.replace_by(promote::through_singles);
    } else if !is_emulated {
        return by_rule(site, tables::find(&site.subject())).unwrap_or(Ok(Edit::Keep));
    } else if op == Op::Bitcast && !bitcast::changes_only_sign(site) {
        return site.replace_by(|site| bitcast::expand(site, native));
    }
    let has_rounding = [Decoration::SaturatedConversion, Decoration::FPRoundingMode]
        .iter()
        .any(|&decoration| site.builder.decoration(value, decoration).is_some());
    let edit = match op {
        _ if has_lanes && let Some(edit) = lanes::rewrite(site, native) => Some(edit),
        _ if only_moves(op) => Some(Ok(Edit::Keep)),
        _ if has_rounding => None,
        _ if has_limbs && let Some(edit) = wide::rewrite(site, native) => Some(edit),
        _ => promote::rewrite(site, native).or_else(|| by_rule(site, tables::fallback(&site.subject()))),
    };
    edit.unwrap_or_else(|| Err(cannot_emulate(site.builder, native, value)))
}

fn by_rule(site: &mut Site, expansion: Option<Expansion>) -> Option<Result<Edit>> {
    expansion.map(|expand| site.replace_by(expand))
}

/// The types of an instruction's result and operands.
fn types_in(module: &Module, value: Value) -> impl Iterator<Item = Type> {
    let operands = module.operands(value).iter().filter_map(|operand| operand.value());
    core::iter::once(value).chain(operands).map(|value| module.type_of(value))
}

/// Whether an instruction does the same whatever stands for its types.
fn only_moves(op: Op) -> bool {
    matches!(op, Op::Phi | Op::FunctionCall | Op::ReturnValue | Op::Load | Op::Store | Op::CopyObject | Op::Undef)
        || matches!(op, Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle)
        || matches!(op, Op::FreezeKHR | Op::CompositeConstructReplicateEXT)
        || op.set().is_extended() && op.set().name().contains("debug_info")
}

/// Whether it computes with floats that can only be converted.
fn lacks_arithmetic(site: &Site) -> bool {
    let Some(signature) = site.op().signature() else { return false };
    let converts = matches!(site.op(), Op::FConvert | Op::ConvertFToS | Op::ConvertFToU);
    let computes = signature.operands.first() == Some(&Term::Same) && !signature.classes.meets(Class::BOOL);
    computes && !converts && native::has_encoding(site.builder, site.lead)
}

#[cold]
fn cannot_emulate(module: &Module, native: Native, value: Value) -> Error {
    let ty =
        types_in(module, value).find(|&ty| native.form(module, ty) != Form::Native).unwrap_or(module.type_of(value));
    lacking(module, ty, "this instruction")
}

/// The error for a type that cannot be emulated in some `place`.
#[cold]
fn lacking(module: &Module, ty: Type, place: &str) -> Error {
    let message = format!("the target has no `{}`, and it cannot be emulated in {place}", module.display(ty));
    Error::new(ErrorKind::Unsupported, message)
}

/// The instruction at a site again, with a new type, and with its values as `change` makes them from their positions.
fn again(site: &mut Site, ty: Type, change: &dyn Fn(&mut Site, usize, Value) -> Value) -> Value {
    let mut operands: Vec<_> = site.builder.operands(site.value).into();
    for (position, operand) in operands.iter_mut().enumerate() {
        if let Operand::Value(value) = operand {
            *value = change(site, position, *value);
        }
    }
    let op = site.op();
    site.builder.fixed(op, Some(ty), &operands)
}

/// Whether an instruction is arithmetic: its result depends on its operands alone, the first of which is its `T`.
fn is_pure(op: Op) -> bool {
    let starts_with_lead = |terms: &[Term]| matches!(terms, [Term::Same | Term::Alike, ..]);
    op == Op::Select
        || op.signature().is_some_and(|signature| {
            starts_with_lead(signature.operands) && !signature.operands.contains(&Term::Pointer)
        })
}
