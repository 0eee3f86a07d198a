//! The subgroup operations that OpenCL lacks, as a loop in which each lane in turn broadcasts its value.

use alloc::vec::Vec;

use super::built_ins;
use super::groups::{is_emulated, is_subgroup};
use crate::Result;
use crate::ir::{Builder, Edit, Function, Module, Type, Value};
use crate::lower::rules::prelude::Subject;
use crate::lower::{Environment, Work};
use crate::spirv::{BuiltIn, Class, GroupOperation, Op};

/// An operation, which lanes it combines unless it is a shuffle, and its type.
type Task = (Op, Option<GroupOperation>, Type);

#[derive(Debug, Default)]
pub struct Turns {
    /// There are fewer than two hundred tasks, so a search is short.
    functions: Vec<(Task, Function)>,
}

impl Turns {
    pub fn lower(&mut self, work: &mut Work) -> Result<()> {
        let target = work.target;
        self.functions.clear();
        let wanted =
            |module: &Module, value| is_subgroup(module, value) && is_emulated(&Subject::new(module, target, value));
        work.module_mut().rewrite(false, wanted, |builder, value| {
            let [first, second] = [0, 1].map(|position| builder.operands(value)[position]);
            let task = (builder.op(value), first.enumerant(), builder.type_of(value));
            let known = self.functions.iter().find(|known| known.0 == task).map(|known| known.1);
            let function = known.unwrap_or_else(|| {
                let function = define(builder, target, task);
                self.functions.push((task, function));
                function
            });
            Ok(Edit::Replace(builder.inst(Op::FunctionCall, None, (function, first.value(), second))))
        })
    }
}

fn define(module: &mut Module, target: &Environment, (op, how, ty): Task) -> Function {
    let mut f = module.function("", ty);
    let own = f.param(ty);
    let lane = if how.is_none() { f.param(Type::U32) } else { f.subgroup_lane() };
    let first = if how.is_none() { own } else { identity(&mut f, op, ty) };
    let result = f.variable(first);
    let size = built_ins::variable(&mut f, target, BuiltIn::SubgroupSize, None);
    let (start, end) = (f.u32(0), f.load(size));
    f.for_range(start, end, |f, turn, _| {
        let (before, offered) = (f.get(result), f.subgroup_broadcast(own, turn));
        let combined = match op {
            Op::subgroup_mul => f.mul(before, offered),
            Op::subgroup_and => f.and(before, offered),
            Op::subgroup_or => f.or(before, offered),
            Op::subgroup_xor => f.xor(before, offered),
            _ => offered,
        };
        let counts = match how {
            None => Some(f.eq(turn, lane)),
            Some(GroupOperation::InclusiveScan) => Some(f.le(turn, lane)),
            Some(GroupOperation::ExclusiveScan) => Some(f.lt(turn, lane)),
            _ => None,
        };
        let after = counts.map_or(combined, |counts| f.select(counts, combined, before));
        f.set(result, after);
    });
    let last = f.get(result);
    f.ret_value(last);
    f.id()
}

fn identity(f: &mut Builder, op: Op, ty: Type) -> Value {
    match op {
        Op::subgroup_mul if f.class(ty) == Class::FLOAT => {
            let one = f.u32(1);
            f.convert(ty, one)
        }
        Op::subgroup_mul => f.int(ty, 1),
        Op::subgroup_and => f.int(ty, -1),
        _ => f.int(ty, 0),
    }
}
