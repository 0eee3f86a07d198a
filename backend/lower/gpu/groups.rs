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
        let Some(lanes) = builder.lanes(ty).filter(|&lanes| target.is_kernel || !(2..=4).contains(&lanes)) else {
            return Ok(Edit::Keep);
        };
        let position = usize::from(how.is_some());
        self.operands.clear();
        for lane in 0..lanes {
            let mut operands = [builder.operands(value)[0], builder.operands(value)[1]];
            operands[position] = builder.inst(Op::CompositeExtract, None, (operands[position], lane)).into();
            self.operands.push(builder.fixed(op, None, &operands).into());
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
