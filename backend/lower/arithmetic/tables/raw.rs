//! An instruction of GLSL.std.450 or OpenCL.std that the target lacks becomes the portable operation that maps to it.

use alloc::vec::Vec;

use crate::lower::Environment;
use crate::lower::rules::{Expansion, Site, Subject};
use crate::spirv::{Class, Op, OpSet, Set, glsl, opencl};
use crate::{Error, ErrorKind, Value};

/// Instructions that are no mapping, each with the class that it reads its operands as and an operation that gives one
/// of the results that it allows.
const LOOSER: &[(Op, Class, Op)] = &[
    (glsl::FMin, Class::FLOAT, Op::min),
    (glsl::FMax, Class::FLOAT, Op::max),
    (glsl::FClamp, Class::FLOAT, Op::clamp),
    (glsl::NClamp, Class::FLOAT, Op::clamp),
    (glsl::SClamp, Class::SIGNED, Op::clamp),
    (glsl::UClamp, Class::UNSIGNED, Op::clamp),
    (glsl::Round, Class::FLOAT, Op::round_even),
    (glsl::Pow, Class::FLOAT, Op::pow),
    (opencl::fclamp, Class::FLOAT, Op::clamp),
    (opencl::s_clamp, Class::SIGNED, Op::clamp),
    (opencl::u_clamp, Class::UNSIGNED, Op::clamp),
    (opencl::u_abs, Class::UNSIGNED, Op::abs),
    (opencl::mad, Class::FLOAT, Op::fma),
    (opencl::mix, Class::FLOAT, Op::mix),
    (opencl::popcount, Class::UNSIGNED, Op::count_ones),
    (opencl::rotate, Class::UNSIGNED, Op::rotate_left),
];

/// The instructions of the set that belongs to the other kind of target.
pub fn foreign(target: &Environment) -> &'static OpSet {
    const GLSL: OpSet = OpSet::between(glsl::Round, glsl::NClamp);
    const OPENCL: OpSet = OpSet::between(opencl::acos, opencl::u_mad_hi);
    const NONE: OpSet = OpSet::EMPTY;
    match target.api() {
        crate::Api::Universal => &NONE,
        _ if target.is_kernel => &GLSL,
        _ => &OPENCL,
    }
}

fn portable(raw: Op) -> Option<(Class, Op)> {
    let mapped = |op: Op| Some((op.mappings().iter().find(|row| row.op == raw)?.classes, op));
    Set::PORTABLE.ops().find_map(mapped).or_else(|| LOOSER.iter().find(|row| row.0 == raw).map(|row| (row.1, row.2)))
}

pub fn translation(it: &Subject) -> Option<Expansion> {
    (foreign(it.target).contains(it.op()) || portable(it.op()).is_some()).then_some(translate)
}

fn translate(site: &mut Site) -> Value {
    let Some((class, op)) = portable(site.op()) else {
        let message =
            format!("{} has no {}, and no portable operation stands for this", **site.target, site.op().set().import());
        return site.refuse(Error::new(ErrorKind::Unsupported, message));
    };
    let mut operands: Vec<_> = (0..op.slots().len()).map(|position| site.argument(position)).collect();
    let is_int = site.subject().is(Class::INT);
    if is_int {
        operands.iter_mut().for_each(|operand| *operand = site.builder.with_sign(*operand, class == Class::SIGNED));
    } else if op == Op::ldexp {
        let ty = site.builder.shaped_like(site.lead, crate::Type::I32);
        operands[1] = site.builder.resize(ty, operands[1], true);
    }
    let ty = (!is_int).then(|| site.result_type());
    let result = site.builder.inst(op, ty, &operands[..]);
    site.finish(result.into())
}
