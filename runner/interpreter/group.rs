//! Barriers, and the operations that the invocations of a subgroup or workgroup do together.

use spirvgen::spirv::{GroupOperation, Op, Scope, glsl};
use spirvgen::{Module, Value};

use super::composite::vote;
use super::datum::Datum;
use super::fault::{Result, undefined, unmodelled};
use super::format::Format;
use super::inst::{Inst, core_form};
use super::position::words;
use super::scalar;

/// Instructions for a subgroup that name no scope, and those that they mean. Other portable ones have a mapping.
const UNSCOPED: &[(Op, Op)] = &[
    (Op::subgroup_active_mask, Op::GroupNonUniformBallot),
    (Op::SubgroupBallotKHR, Op::GroupNonUniformBallot),
    (Op::SubgroupFirstInvocationKHR, Op::GroupNonUniformBroadcastFirst),
    (Op::SubgroupReadInvocationKHR, Op::GroupNonUniformBroadcast),
    (Op::SubgroupAllKHR, Op::GroupNonUniformAll),
    (Op::SubgroupAnyKHR, Op::GroupNonUniformAny),
    (Op::SubgroupAllEqualKHR, Op::GroupNonUniformAllEqual),
];

/// A step at which invocations wait for each other.
#[derive(Clone, Copy)]
pub(super) struct Collective {
    /// The core instruction whose meaning it has.
    op: Op,
    /// For a reduction or a scan, the instruction that combines two values.
    combine: Option<Op>,
    /// The position of the first operand after the scope.
    first: u8,
    pub is_workgroup: bool,
    /// Whether all of the group must take part.
    pub is_uniform: bool,
}

/// One invocation's part in a collective step.
pub(super) struct Member<'a> {
    /// Its index in the group.
    pub lane: u32,
    pub inst: Inst<'a>,
}

impl Collective {
    /// Waits for the subgroup, and does nothing.
    pub const REGROUP: Self = Self { op: Op::Nop, combine: None, first: 0, is_workgroup: false, is_uniform: false };

    pub fn of(module: &Module, value: Value) -> Option<Self> {
        let op = module.op(value);
        let unscoped = UNSCOPED.iter().find(|row| row.0 == op).map(|row| row.1);
        let mapped = || op.name().starts_with("subgroup_").then(|| core_form(module, op, module.type_of(value)));
        if matches!(op, Op::barrier | Op::workgroup_barrier | Op::subgroup_barrier) {
            return Some(Self { is_workgroup: op != Op::subgroup_barrier, is_uniform: true, ..Self::REGROUP });
        } else if let Some(op) = unscoped.or_else(mapped) {
            return Some(Self { op, combine: combiner(op), ..Self::REGROUP });
        } else if op != Op::ControlBarrier && !op.name().starts_with("Group") {
            return None;
        }
        let is_workgroup = match Scope(module.int_value(module.argument(value, 0)?)? as u32) {
            Scope::Workgroup => true,
            Scope::Subgroup => false,
            _ => return None,
        };
        // A barrier for a subgroup is for those of it that are active.
        let is_uniform = is_workgroup || op != Op::ControlBarrier && !op.name().contains("NonUniform");
        Some(Self { op, combine: combiner(op), first: 1, is_workgroup, is_uniform })
    }

    /// Whether the invocations only wait.
    pub fn is_barrier(self) -> bool {
        matches!(self.op, Op::Nop | Op::ControlBarrier)
    }

    /// The result of each member. They are in the order of their lanes, in a group of `size` lanes.
    pub fn compute(self, members: &[Member], size: u32, workgroup_size: [u32; 3]) -> Result<Vec<Datum>> {
        match self.combine {
            Some(combine) => self.scan(combine, members),
            None => members.iter().map(|member| self.exchange(member, members, size, workgroup_size)).collect(),
        }
    }

    fn exchange(self, own: &Member, members: &[Member], size: u32, [x, y, _]: [u32; 3]) -> Result<Datum> {
        let (first, lane, inst) = (usize::from(self.first), u64::from(own.lane), &own.inst);
        let values = || members.iter().map(|member| member.inst.datum(first));
        let from = |lane: Option<u64>| {
            let index = lane.and_then(|lane| members.binary_search_by_key(&lane, |other| other.lane.into()).ok());
            index.map_or(Datum::UNKNOWN, |index| members[index].inst.datum(first).clone())
        };
        let number = |position| Some(inst.datum(position)).filter(|datum| datum.is_known()).map(Datum::bits);
        let (has_value, operand) = (inst.count() > first, number(first + 1));
        let ballot = |position| {
            let bits = (0..4).rfold(0, |high, word| high << 32 | u128::from(inst.datum(position).part(word).bits()));
            inst.datum(position).is_known().then_some(bits & u128::MAX.unbounded_shr(u128::BITS.saturating_sub(size)))
        };
        let or_unknown = |number: Option<u32>| number.map_or(Datum::UNKNOWN, |number| inst.result().int(number));
        let bit = |index: Option<u64>| Some((ballot(first)? >> index.filter(|&index| index < size.into())? & 1) as u32);
        Ok(match self.op {
            Op::GroupNonUniformElect => (own.lane == members[0].lane).into(),
            Op::GroupNonUniformAll | Op::GroupAll => vote(false, values()),
            Op::GroupNonUniformAny | Op::GroupAny => vote(true, values()),
            Op::GroupNonUniformAllEqual | Op::GroupNonUniformBallot if has_value && !values().all(Datum::is_known) => {
                Datum::UNKNOWN
            }
            Op::GroupNonUniformAllEqual => {
                let format = inst.format(first);
                let is_equal =
                    |(a, b)| if format.float.is_some() { format.read_float(a) == format.read_float(b) } else { a == b };
                members.iter().all(|other| other.inst.lanes(first).zip(inst.lanes(first)).all(is_equal)).into()
            }
            Op::GroupNonUniformBallot => {
                let voters = members.iter().filter(|member| !has_value || member.inst.datum(first).bits() != 0);
                words(voters.fold(0, |mask, member| mask | 1_u128.unbounded_shl(member.lane)))
                    .map(Datum::known)
                    .into_iter()
                    .collect()
            }
            Op::GroupNonUniformInverseBallot => or_unknown(bit(Some(lane))),
            Op::GroupNonUniformBallotBitExtract => or_unknown(bit(operand)),
            Op::GroupNonUniformBallotFindLSB => {
                or_unknown(ballot(first).filter(|&bits| bits != 0).map(u128::trailing_zeros))
            }
            Op::GroupNonUniformBallotFindMSB => or_unknown(ballot(first).and_then(u128::checked_ilog2)),
            Op::GroupNonUniformBallotBitCount => {
                let counted = match inst.enumerant() {
                    Some(GroupOperation::InclusiveScan) => own.lane + 1,
                    Some(GroupOperation::ExclusiveScan) => own.lane,
                    _ => size,
                };
                or_unknown(
                    ballot(first + 1).map(|bits| bits.unbounded_shl(u128::BITS.saturating_sub(counted)).count_ones()),
                )
            }
            Op::GroupNonUniformBroadcastFirst => members[0].inst.datum(first).clone(),
            Op::GroupNonUniformBroadcast | Op::GroupBroadcast
                if inst.datum(first + 1) != members[0].inst.datum(first + 1) =>
            {
                return Err(undefined("the invocations ask for a broadcast from different lanes"));
            }
            Op::GroupBroadcast => {
                let terms =
                    inst.lanes(first + 1).zip([1, x, x * y]).map(|(id, step)| id.bits().saturating_mul(step.into()));
                from(operand.map(|_| terms.fold(0, u64::saturating_add)))
            }
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => from(operand),
            Op::GroupNonUniformShuffleXor => from(operand.map(|mask| lane ^ mask)),
            Op::GroupNonUniformShuffleUp => from(operand.and_then(|delta| lane.checked_sub(delta))),
            Op::GroupNonUniformShuffleDown => from(operand.and_then(|delta| lane.checked_add(delta))),
            Op::GroupNonUniformQuadBroadcast => from(operand.filter(|&index| index < 4).map(|index| lane & !3 | index)),
            Op::GroupNonUniformQuadSwap => from(operand.filter(|&way| way < 3).map(|way| lane ^ (way + 1))),
            Op::GroupNonUniformRotateKHR => {
                let within = number(first + 2).unwrap_or(size.into()).wrapping_sub(1);
                from(operand.map(|delta| lane & !within | lane.wrapping_add(delta) & within))
            }
            _ => return Err(inst.unmodelled()),
        })
    }

    fn scan(self, combine: Op, members: &[Member]) -> Result<Vec<Datum>> {
        let (inst, position) = (members[0].inst, usize::from(self.first) + 1);
        let operation = inst.enumerant().unwrap_or(GroupOperation::Reduce);
        let cluster = match operation {
            GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan => u64::MAX,
            GroupOperation::ClusteredReduce => inst.datum(position + 1).deciding("a cluster's size")?.max(1),
            _ => return Err(unmodelled(format_args!("the group operation {operation:?}"))),
        };
        let mut results = Vec::with_capacity(members.len());
        for cluster in members.chunk_by(|a, b| u64::from(a.lane) / cluster == u64::from(b.lane) / cluster) {
            let mut sums = vec![identity(combine, inst.result()), cluster[0].inst.datum(position).clone()];
            for member in &cluster[1..] {
                let operands = [sums[sums.len() - 1].clone(), member.inst.datum(position).clone()];
                sums.push(inst.applying(combine, &operands).lanewise(scalar::compute)?);
            }
            let pick = |index: usize| match operation {
                GroupOperation::ExclusiveScan => index,
                GroupOperation::InclusiveScan => index + 1,
                _ => cluster.len(),
            };
            results.extend((0..cluster.len()).map(|index| sums[pick(index)].clone()));
        }
        Ok(results)
    }
}

/// A reduction is named after the instruction that it repeats: `GroupNonUniformIAdd`, `GroupSMin`, `GroupIMulKHR`.
fn combiner(op: Op) -> Option<Op> {
    match op.name().trim_start_matches("Group").trim_start_matches("NonUniform").trim_end_matches("KHR") {
        "All" | "Any" => None,
        "FMin" => Some(glsl::NMin),
        "FMax" => Some(glsl::NMax),
        "LogicalXor" => Some(Op::LogicalNotEqual),
        name => Op::from_name(name).or_else(|| glsl::SET.op_named(name)),
    }
}

fn identity(combine: Op, format: Format) -> Datum {
    match combine {
        Op::IMul => format.int(1),
        Op::FMul => format.float(1.0),
        Op::BitwiseAnd | Op::LogicalAnd | glsl::UMin => format.int(-1),
        glsl::SMin => format.int(format.with_sign(true).highest()),
        glsl::SMax => format.int(format.with_sign(true).lowest()),
        glsl::NMin => format.float(f64::INFINITY),
        glsl::NMax => format.float(f64::NEG_INFINITY),
        _ => Datum::ZERO,
    }
}
