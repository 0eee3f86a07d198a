//! Turns portable atomics and subgroup operations into the instructions that `mappings/gpu.txt` gives.

use super::{Gpu, portable, uses_any};
use crate::ir::{Builder, Edit, Module, Operand, Type, Value};
use crate::lower::rules::prelude::Subject;
use crate::lower::{Environment, Work, rules};
use crate::spirv::{Class, GroupOperation, Kind, Op, Quantifier, Scope, StorageClass, Version};
use crate::{Error, ErrorKind, Result};

const ATOMICS: [Op; 11] = [
    Op::atomic_load,
    Op::atomic_store,
    Op::atomic_exchange,
    Op::atomic_compare_exchange,
    Op::atomic_add,
    Op::atomic_sub,
    Op::atomic_min,
    Op::atomic_max,
    Op::atomic_and,
    Op::atomic_or,
    Op::atomic_xor,
];

const SUBGROUP: [Op; 17] = [
    Op::subgroup_elect,
    Op::subgroup_active_mask,
    Op::subgroup_ballot,
    Op::subgroup_all,
    Op::subgroup_any,
    Op::subgroup_broadcast,
    Op::subgroup_shuffle,
    Op::subgroup_shuffle_xor,
    Op::subgroup_shuffle_up,
    Op::subgroup_shuffle_down,
    Op::subgroup_add,
    Op::subgroup_mul,
    Op::subgroup_min,
    Op::subgroup_max,
    Op::subgroup_and,
    Op::subgroup_or,
    Op::subgroup_xor,
];

fn mapped(it: &Subject, is_kernel: bool) -> Option<Op> {
    it.op().mapped(is_kernel, it.module.class(it.lead), it.width())
}

/// The instruction for a subgroup operation that heeds which lanes are active, if the target has it.
pub fn native(it: &Subject) -> Option<Op> {
    let is_granted = |op: &Op| it.target.version() >= Version::V1_3 && it.target.grants(op.needs().capabilities[0]);
    mapped(it, false).filter(|op| !it.target.is_kernel || is_granted(op))
}

/// Whether the target has no instruction for a subgroup operation.
pub fn is_emulated(it: &Subject) -> bool {
    it.target.is_kernel && native(it).or(mapped(it, true)).is_none()
}

#[inline]
pub fn is_subgroup(module: &Module, value: Value) -> bool {
    SUBGROUP.contains(&module.op(value))
}

/// Does a subgroup operation on 32 bits, since OpenCL has it for fewer only with an extension.
fn through_words(builder: &mut Builder, op: Op, mut operands: [Operand; 2], position: usize) -> Value {
    let narrow = operands[position].value().unwrap_or(Value::NONE);
    let ty = builder.type_of(narrow);
    let is_signed = builder.class(ty) == Class::SIGNED;
    let word = if is_signed { Type::I32 } else { Type::U32 };
    operands[position] = builder.convert(word, narrow).into();
    let mut result = builder.fixed(op, None, &operands);
    // An exclusive scan starts from an end of the wider range.
    if is_signed && matches!(op, Op::subgroup_min | Op::subgroup_max) {
        let top = 1i32 << (builder.width(ty) - 1);
        let (low, high) = (builder.i32(-top), builder.i32(top - 1));
        result = builder.clamp(result, low, high);
    }
    builder.convert(ty, result)
}

impl Gpu {
    pub(super) fn groups(&mut self, work: &mut Work) -> Result<()> {
        let target = work.target;
        let (has_subgroups, has_atomics) = (uses_any(work.module(), SUBGROUP), uses_any(work.module(), ATOMICS));
        if has_subgroups {
            work.module_mut().rewrite(false, is_subgroup, |builder, value| self.prepare(builder, target, value))?;
        }
        if has_subgroups || has_atomics || self.has_portable_barriers {
            rules::apply(work, &[&portable::RULES])?;
        }
        if has_subgroups && target.is_kernel {
            self.turns.lower(work)?;
        }
        if !has_subgroups && !has_atomics {
            return Ok(());
        }
        let is_mapped = |module: &Module, value| is_subgroup(module, value) || ATOMICS.contains(&module.op(value));
        work.module_mut().rewrite(false, is_mapped, |builder, value| self.select(builder, target, value))
    }

    /// Checks a subgroup operation, and splits a vector that the target would not take whole.
    fn prepare(&mut self, builder: &mut Builder, target: &Environment, value: Value) -> Result<Edit> {
        let (op, ty) = (builder.op(value), builder.lead_type(value));
        let how = builder.operands(value).first().and_then(|how| how.enumerant());
        if let Some(how) = how
            && !matches!(how, GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan)
        {
            return Err(Error::mismatch(
                ErrorKind::Operands,
                format_args!("{how:?}"),
                "Reduce, InclusiveScan or ExclusiveScan",
            ));
        }
        if builder.class(ty).meets(Class::INT) && !matches!(builder.width(ty), 8 | 16 | 32 | 64) {
            return Err(builder.wrong_type(ty, "8, 16, 32 or 64 bits"));
        }
        // A shader's lane must be unsigned.
        if let (None, Some(lane)) = (how, builder.argument(value, 1)) {
            let number = builder.int_value(lane).map(|number| builder.u32(number as u32));
            let lane = number.unwrap_or_else(|| builder.convert(Type::U32, lane));
            builder.operands_mut(value)[1] = lane.into();
        }
        let position = usize::from(how.is_some());
        let is_widened = target.is_kernel
            && builder.class(ty).meets(Class::INT)
            && builder.width(ty) < u32::BITS
            && native(&Subject::new(builder, target, value)).is_none();
        let build = |builder: &mut Builder, operands: [Operand; 2]| match is_widened {
            true => through_words(builder, op, operands, position),
            false => builder.fixed(op, None, &operands),
        };
        let Some(lanes) = builder.lanes(ty).filter(|&lanes| target.is_kernel || !(2..=4).contains(&lanes)) else {
            let operands = builder.operands(value).first_chunk().copied().filter(|_| is_widened);
            return Ok(operands.map_or(Edit::Keep, |operands| Edit::Replace(build(builder, operands))));
        };
        self.operands.clear();
        for lane in 0..lanes {
            let mut operands = [builder.operands(value)[0], builder.operands(value)[1]];
            operands[position] = builder.inst(Op::CompositeExtract, None, (operands[position], lane)).into();
            self.operands.push(build(builder, operands).into());
        }
        Ok(Edit::Replace(builder.fixed(Op::CompositeConstruct, Some(ty), &self.operands)))
    }

    /// Changes the operation to its instruction, with the scope and the semantics that the operation leaves out.
    fn select(&mut self, builder: &mut Builder, target: &Environment, value: Value) -> Result<Edit> {
        let it = Subject::new(builder, target, value);
        let (op, scope) = if is_subgroup(builder, value) {
            (native(&it).or(mapped(&it, true)), Scope::Subgroup)
        } else {
            let class = builder.argument(value, 0).and_then(|pointer| builder.storage_class(builder.type_of(pointer)));
            let scope = if class == Some(StorageClass::Workgroup) { Scope::Workgroup } else { Scope::Device };
            (mapped(&it, target.is_kernel), scope)
        };
        let op = op.ok_or_else(|| builder.wrong_type(it.lead, "32 or 64 bits"))?;
        let mut given = 0;
        self.operands.clear();
        for slot in op.slots().iter().filter(|slot| slot.quantifier == Quantifier::One) {
            let operand: Operand = match slot.kind {
                Kind::IdScope => builder.u32(scope.0).into(),
                Kind::IdMemorySemantics => builder.u32(0).into(),
                _ => {
                    given += 1;
                    builder.operands(value)[given - 1]
                }
            };
            self.operands.push(operand);
        }
        builder.set_op(value, op);
        builder.set_operands(value, self.operands.as_slice());
        Ok(Edit::Keep)
    }
}
