//! Which instructions a target lacks, or has only with a weaker meaning than the core specification's.

use super::{FALLBACKS, raw};
use crate::Api;
use crate::lower::Environment;
use crate::lower::rules::Subject;
use crate::spirv::{Capability, Class, Op, OpSet, Set};

/// Instructions, and when they are lacking.
type Gap = (&'static [Op], fn(&Subject) -> bool);

const BIT_FIELDS: &[Op] = &[Op::BitReverse, Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract];
const UNSIGNED_PAIRS: &[Op] = &[Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended];

const SHADER: &[Gap] = &[
    // Vulkan leaves a remainder with a negative operand undefined, and NVIDIA's is wrong.
    (&[Op::SRem, Op::SMod], |it| it.target.is_vulkan()),
    // VUID-StandaloneSpirv-None-10824.
    (BIT_FIELDS, |it| it.target.is_vulkan() && it.width() != 32),
    (&[Op::BitCount], |it| it.target.is_vulkan() && it.width() != 32),
    (UNSIGNED_PAIRS, |it| it.has_signed_part()),
    (&[Op::IsFinite, Op::IsNormal, Op::SignBitSet, Op::Ordered, Op::Unordered, Op::LessOrGreater], |_| true),
    (&[Op::SatConvertSToU, Op::SatConvertUToS], |_| true),
    (&[Op::cross], |it| it.lanes() != 3),
];

const KERNEL: &[Gap] = &[
    (BIT_FIELDS, |it| !it.target.grants(Capability::BitInstructions) && !it.target.grants(Capability::Shader)),
    (&[Op::QuantizeToF16], |it| !it.target.grants(Capability::Shader)),
    (&[Op::LessOrGreater], |it| it.op().needs().last_version < Some(it.target.version())),
    // PoCL cannot build these.
    (UNSIGNED_PAIRS, is_opencl),
    (&[Op::SMulExtended], is_opencl),
    // OpenCL's geometry stops at 4 lanes.
    (&[Op::Dot], |it| is_opencl(it) && it.lanes() > 4),
    (&[Op::length, Op::distance, Op::normalize], |it| it.lanes() > 4),
    (&[Op::cross], |it| it.lanes() != 3),
];

fn is_opencl(it: &Subject) -> bool {
    matches!(it.target.api(), Api::OpenCl(_))
}

const fn gaps(is_kernel: bool) -> &'static [Gap] {
    if is_kernel { KERNEL } else { SHADER }
}

pub fn lacks(it: &Subject) -> bool {
    let (is_kernel, op) = (it.target.is_kernel, it.op());
    let is_unmapped = || op.mapped(is_kernel, it.module.class(it.lead), it.width()).is_none();
    let is_listed = roots_of_gaps(is_kernel).contains(op);
    is_listed && gaps(is_kernel).iter().any(|(ops, is_lacking)| ops.contains(&op) && is_lacking(it))
        || op.set() == Set::PORTABLE && is_unmapped()
        || raw::foreign(it.target).contains(op)
}

/// The instructions that may be lacking and have a fallback. No other needs to be looked at.
pub fn roots(target: &Environment) -> OpSet {
    const ROOTS: [OpSet; 2] = [unmapped(false).or(roots_of_gaps(false)), unmapped(true).or(roots_of_gaps(true))];
    ROOTS[usize::from(target.is_kernel)].or(raw::foreign(target))
}

const fn roots_of_gaps(is_kernel: bool) -> &'static OpSet {
    const fn all_of(gaps: &[Gap]) -> OpSet {
        match gaps {
            [(ops, _), rest @ ..] => OpSet::of(ops).or(&all_of(rest)),
            [] => OpSet::EMPTY,
        }
    }
    if is_kernel { &const { all_of(KERNEL) } } else { &const { all_of(SHADER) } }
}

/// The portable operations that have a fallback, and no mapping for some class or width.
const fn unmapped(is_kernel: bool) -> OpSet {
    let (mut set, mut tables) = (OpSet::EMPTY, FALLBACKS.as_slice());
    while let [table, later @ ..] = tables {
        let mut ops = table.ops;
        while let [op, rest @ ..] = ops {
            if matches!(op.set(), Set::PORTABLE) && !is_always_mapped(*op, is_kernel) {
                set = set.or(&OpSet::of(&[*op]));
            }
            ops = rest;
        }
        tables = later;
    }
    set
}

const fn is_always_mapped(op: Op, is_kernel: bool) -> bool {
    const fn covers(op: Op, is_kernel: bool, class: Class) -> bool {
        let (mut rows, mut is_covered) = (op.mappings(), false);
        while let [row, rest @ ..] = rows {
            (is_covered, rows) =
                (is_covered || row.kernel == is_kernel && row.widths.is_empty() && row.classes.meets(class), rest);
        }
        is_covered || op.takes_class(Class::ANY) && !op.takes_class(class)
    }
    covers(op, is_kernel, Class::FLOAT)
        && covers(op, is_kernel, Class::SIGNED)
        && covers(op, is_kernel, Class::UNSIGNED)
}
