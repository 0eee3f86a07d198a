//! The instructions that touch no memory: those that build, take apart or reinterpret values, and the way to the rest.

use num_bigint::BigUint;
use spirvgen::Type;
use spirvgen::ir::Operand;
use spirvgen::spirv::Op;

use super::datum::Datum;
use super::fault::{Result, undefined};
use super::format::{Format, mask};
use super::inst::Inst;
use super::layout::Layouts;
use super::{math, scalar};

/// The result of an instruction that depends only on its operands.
#[inline]
pub(super) fn compute(inst: &Inst, layouts: &Layouts) -> Result<Datum> {
    let indices = |from: usize| inst.operands.iter().skip(from).filter_map(|index| Some(index.literal()? as usize));
    let operands = || (0..inst.count()).map(|position| inst.datum(position).clone());
    Ok(match inst.op {
        Op::Constant | Op::SpecConstant => number(inst.result(), inst.operands),
        Op::ConstantTrue | Op::SpecConstantTrue => true.into(),
        Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Datum::ZERO,
        Op::Undef | Op::PoisonKHR => Datum::UNKNOWN,
        Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::PtrCastToGeneric => inst.datum(0).clone(),
        Op::FreezeKHR => freeze(inst.datum(0)),
        Op::CompositeConstruct if inst.module.lanes(inst.ty).is_some() => {
            (0..inst.count()).flat_map(|position| inst.lanes(position)).cloned().collect()
        }
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => operands().collect(),
        Op::CompositeConstructReplicateEXT
        | Op::ConstantCompositeReplicateEXT
        | Op::SpecConstantCompositeReplicateEXT => {
            (0..layouts.held_count(inst.ty)?).map(|_| inst.datum(0).clone()).collect()
        }
        Op::CompositeExtract => indices(1).fold(inst.datum(0), Datum::part).clone(),
        Op::CompositeInsert => insert(inst, layouts, inst.datum(1), indices(2), inst.datum(0))?,
        Op::VectorExtractDynamic => lane_index(inst, 1).map_or(Datum::UNKNOWN, |lane| inst.datum(0).part(lane).clone()),
        Op::VectorInsertDynamic => match lane_index(inst, 2) {
            Some(lane) => insert(inst, layouts, inst.datum(0), [lane].into_iter(), inst.datum(1))?,
            None => Datum::UNKNOWN,
        },
        Op::VectorShuffle => {
            let lanes: Datum = inst.lanes(0).chain(inst.lanes(1)).cloned().collect();
            indices(2).map(|pick| lanes.part(pick).clone()).collect()
        }
        Op::Select => match inst.datum(0) {
            Datum::Parts(conditions) => (conditions.iter().enumerate())
                .map(|(lane, condition)| select(condition, inst.datum(1).part(lane), inst.datum(2).part(lane)))
                .collect(),
            condition => select(condition, inst.datum(1), inst.datum(2)),
        },
        Op::Any | Op::All => vote(inst.op == Op::Any, inst.lanes(0)),
        Op::Bitcast => bitcast(inst, inst.ty),
        Op::ConvertPtrToU | Op::ConvertUToPtr if !inst.datum(0).is_known() => Datum::UNKNOWN,
        Op::ConvertPtrToU | Op::ConvertUToPtr => Datum::known(inst.datum(0).bits() & mask(inst.result().width)),
        Op::AssumeTrueKHR => match inst.datum(0).deciding("an assumption")? {
            0 => return Err(undefined("an assumption is false")),
            _ => Datum::ZERO,
        },
        _ => match math::whole(inst) {
            Some(result) if operands().all(|operand| operand.is_known()) => result,
            Some(_) => Datum::UNKNOWN,
            None => inst.lanewise(scalar::compute)?,
        },
    })
}

/// The number whose words, low word first, are these literals.
pub(super) fn number(format: Format, words: &[Operand]) -> Datum {
    let words = words.iter().filter_map(|word| word.literal());
    if format.is_wide() {
        format.int(BigUint::new(words.collect()))
    } else {
        Datum::known(words.rfold(0, |high, word| high << 32 | u64::from(word)) & mask(format.width))
    }
}

/// `decisive` if any of the bools is, whatever the others are; else its opposite.
pub(super) fn vote<'a>(decisive: bool, mut bools: impl Iterator<Item = &'a Datum> + Clone) -> Datum {
    if bools.clone().any(|each| *each == decisive.into()) {
        decisive.into()
    } else if bools.all(Datum::is_known) {
        (!decisive).into()
    } else {
        Datum::UNKNOWN
    }
}

fn select(condition: &Datum, if_true: &Datum, if_false: &Datum) -> Datum {
    match (condition.is_known(), condition.bits()) {
        (false, _) if if_true != if_false => Datum::UNKNOWN,
        (_, 0) => if_false.clone(),
        _ => if_true.clone(),
    }
}

fn freeze(datum: &Datum) -> Datum {
    match datum {
        Datum::Bits { bits, .. } => Datum::known(*bits),
        Datum::Parts(parts) => parts.iter().map(freeze).collect(),
        _ => datum.clone(),
    }
}

/// The lane of the first operand that the one at `position` picks, if there is such a lane.
fn lane_index(inst: &Inst, position: usize) -> Option<usize> {
    let Datum::Bits { bits, unknown: 0 } = *inst.datum(position) else { return None };
    (bits < inst.module.lanes(inst.type_at(0))?.into()).then_some(bits as usize)
}

/// `whole`, which is of the result type, with `new` at the end of `path`.
fn insert(
    inst: &Inst,
    layouts: &Layouts,
    whole: &Datum,
    path: impl Iterator<Item = usize>,
    new: &Datum,
) -> Result<Datum> {
    let (mut levels, mut datum, mut ty) = (Vec::new(), whole, inst.ty);
    for index in path {
        levels.push((datum, index, layouts.held_count(ty)?));
        (datum, ty) = (datum.part(index), inst.module.part_type(ty, index as u64).unwrap_or(Type::VOID));
    }
    Ok(levels.into_iter().rfold(new.clone(), |new, (old, index, count)| {
        (0..count).map(|each| if each == index { &new } else { old.part(each) }.clone()).collect()
    }))
}

/// The bits of the first operand as a `ty`. Lower lanes hold the lower bits.
pub(super) fn bitcast(inst: &Inst, ty: Type) -> Datum {
    let (from, to) = (inst.format(0), Format::of(inst.module, ty));
    let lanes = inst.module.lanes(ty);
    if from.width == to.width && lanes == inst.module.lanes(inst.type_at(0)) {
        return inst.datum(0).clone();
    }
    let (mut bits, mut unknown) = (BigUint::ZERO, BigUint::ZERO);
    for (index, lane) in (0_u32..).zip(inst.lanes(0)) {
        let is_all_unknown = from.is_wide() && !lane.is_known();
        let holes =
            if is_all_unknown { from.int(-1).to_big() } else { (lane.unknown_bits() & mask(from.width)).into() };
        bits |= lane.to_big() << (index * from.width);
        unknown |= holes << (index * from.width);
    }
    let lane = |index: u32| match (to.int(&bits >> (index * to.width)), to.int(&unknown >> (index * to.width))) {
        (number, holes) if holes == Datum::ZERO => number,
        _ if to.is_wide() => Datum::UNKNOWN,
        (number, holes) => Datum::Bits { bits: number.bits(), unknown: holes.bits() },
    };
    lanes.map_or_else(|| lane(0), |count| (0..count).map(lane).collect())
}
