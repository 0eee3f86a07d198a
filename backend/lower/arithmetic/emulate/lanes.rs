//! Does an instruction lane by lane, where one of its vectors is held as an array.

use alloc::vec::Vec;

use super::native::{Form, Native};
use super::{again, by_rule, only_moves, tables};
use crate::Result;
use crate::ir::{Builder, Edit, Operand, Type, TypeKind, Value};
use crate::lower::rules::Site;
use crate::spirv::{Class, Op, Term, glsl, opencl};

pub fn rewrite(site: &mut Site, native: Native) -> Option<Result<Edit>> {
    let (op, ty) = (site.op(), site.result_type());
    let is_vector = |site: &Site, operand: &Operand| site.builder.lanes(site.subject().type_of(*operand)).is_some();
    let expand: fn(&mut Site) -> Value = match op {
        Op::CompositeConstruct => {
            let has_vectors = site.builder.operands(site.value).iter().any(|part| is_vector(site, part));
            (has_vectors && site.builder.lanes(ty).is_some()).then_some(flatten)?
        }
        Op::VectorShuffle => shuffle,
        Op::VectorExtractDynamic => extract,
        Op::VectorInsertDynamic => insert,
        Op::Any | Op::All | Op::GroupNonUniformAllEqual => reduce,
        _ if only_moves(op) => return None,
        _ if mixes_lanes(op) => return by_rule(site, tables::fallback(&site.subject())),
        Op::Select | Op::Bitcast => each,
        // The invocation's id is made native first.
        Op::GroupBroadcast => (native.form_of(site.builder, site.argument(2)) == Form::Native).then_some(each)?,
        _ => {
            let signature = op.signature()?;
            let has_no_such_lanes = |term: &Term| matches!(term, Term::Pointer | Term::PointerTo | Term::Numbers);
            (signature.classes.meets(Class::ANY) && !signature.operands.iter().any(has_no_such_lanes))
                .then_some(each)?
        }
    };
    Some(site.replace_by(expand))
}

fn mixes_lanes(op: Op) -> bool {
    op.signature().is_some_and(|signature| signature.result == Term::Lane)
        || matches!(op, Op::normalize | Op::reflect | Op::cross | opencl::normalize | opencl::cross)
        || matches!(op, glsl::Normalize | glsl::Reflect | glsl::Cross | glsl::FaceForward)
}

/// The instruction on one lane of each of its vectors, with its decorations.
fn at_lane(site: &mut Site, ty: Type, lane: u32) -> Value {
    // The lanes of a `numbers` operand have nothing to do with those of `T`.
    let terms = site.op().signature().map_or_default(|signature| signature.operands);
    let result = again(site, ty, &|site, position, operand| match site.builder.kind(site.builder.type_of(operand)) {
        TypeKind::Vector(scalar, _) if terms.get(position) != Some(&Term::Numbers) => {
            site.builder.part(scalar, operand, lane)
        }
        _ => operand,
    });
    if site.op() == Op::VectorTimesScalar {
        site.builder.set_op(result, Op::FMul);
    }
    let decorations = site.builder.copy_annotations(site.value, |op, _| op == Op::Decorate);
    site.builder.set_annotations(result, decorations);
    result
}

/// For a result that is a vector, or a struct of two.
fn each(site: &mut Site) -> Value {
    let ty = site.result_type();
    if let TypeKind::Vector(scalar, lanes) = site.builder.kind(ty) {
        let results: Vec<_> = (0..lanes).map(|lane| at_lane(site, scalar, lane)).collect();
        return site.builder.assemble(ty, &results);
    }
    let vectors: Vec<_> = site.builder.members(ty).collect();
    let scalars: Vec<_> = vectors.iter().map(|&vector| site.builder.scalar(vector)).collect();
    let pair = site.builder.struct_type(&scalars);
    let results: Vec<_> = (0..site.subject().lanes()).map(|lane| at_lane(site, pair, lane)).collect();
    let gather = |(member, (vector, scalar))| {
        let lanes: Vec<_> = results.iter().map(|&result| site.builder.part(scalar, result, member)).collect();
        site.builder.assemble(vector, &lanes)
    };
    let members: Vec<_> = (0..).zip(vectors.into_iter().zip(scalars)).map(gather).collect();
    site.builder.assemble(ty, &members)
}

fn reduce(site: &mut Site) -> Value {
    let (op, vector) = (site.op(), site.argument(0));
    let truths = match op {
        Op::Any | Op::All => site.builder.parts(vector),
        _ => (0..site.subject().lanes()).map(|lane| at_lane(site, Type::BOOL, lane)).collect(),
    };
    let join = if op == Op::Any { Builder::logical_or } else { Builder::logical_and };
    truths.into_iter().reduce(|all, truth| join(site.builder, all, truth)).unwrap_or(vector)
}

fn flatten(site: &mut Site) -> Value {
    let (ty, mut lanes) = (site.result_type(), Vec::new());
    for position in 0..site.builder.operands(site.value).len() {
        let part = site.argument(position);
        lanes.extend(site.builder.parts(part));
    }
    site.builder.assemble(ty, &lanes)
}

fn shuffle(site: &mut Site) -> Value {
    let (ty, first, second) = (site.result_type(), site.argument(0), site.argument(1));
    let (scalar, count) = (site.builder.scalar(ty), site.builder.lanes(site.builder.type_of(first)).unwrap_or(0));
    let picks: Vec<_> = site.builder.operands(site.value).iter().filter_map(|pick| pick.literal()).collect();
    let lane = |pick: u32| match pick.checked_sub(count) {
        _ if pick == u32::MAX => site.builder.undef(scalar),
        Some(later) => site.builder.part(scalar, second, later),
        None => site.builder.part(scalar, first, pick),
    };
    let lanes: Vec<_> = picks.into_iter().map(lane).collect();
    site.builder.assemble(ty, &lanes)
}

/// `if index == lane { chosen } else { other }`.
fn at_index(builder: &mut Builder, index: Value, lane: u32, chosen: Value, other: Value) -> Value {
    if let Some(known) = builder.int_value(index) {
        return if known == lane.into() { chosen } else { other };
    }
    let lane = builder.u32(lane);
    let is_there = builder.i_equal(index, lane);
    builder.select(is_there, chosen, other)
}

fn extract(site: &mut Site) -> Value {
    let (vector, index) = (site.argument(0), site.argument(1));
    let (lanes, index) = (site.builder.parts(vector), site.builder.resize(Type::U32, index, false));
    (1..).zip(&lanes[1..]).fold(lanes[0], |other, (lane, &chosen)| at_index(site.builder, index, lane, chosen, other))
}

fn insert(site: &mut Site) -> Value {
    let (ty, vector, chosen, index) = (site.result_type(), site.argument(0), site.argument(1), site.argument(2));
    let (lanes, index) = (site.builder.parts(vector), site.builder.resize(Type::U32, index, false));
    let lanes: Vec<_> = (0..).zip(lanes).map(|(lane, old)| at_index(site.builder, index, lane, chosen, old)).collect();
    site.builder.assemble(ty, &lanes)
}
