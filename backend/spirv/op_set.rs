//! A set of instructions that constants can be built from.

use super::{OP_COUNT, Op};

/// A bit for each [`Op`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct OpSet([u64; OP_COUNT.div_ceil(64)]);

impl OpSet {
    pub const EMPTY: Self = Self([0; _]);
    pub const ALL: Self = Self([!0; _]);

    pub const fn of(mut ops: &[Op]) -> Self {
        let mut set = Self::EMPTY;
        while let [op, rest @ ..] = ops {
            set.set(*op, true);
            ops = rest;
        }
        set
    }

    /// Those of one instruction set from `first` to `last`.
    pub const fn between(mut first: Op, last: Op) -> Self {
        let mut set = Self::EMPTY;
        while first.0 <= last.0 {
            set.set(first, true);
            first.0 += 1;
        }
        set
    }

    pub const fn or(mut self, other: &Self) -> Self {
        let mut word = 0;
        while word < self.0.len() {
            self.0[word] |= other.0[word];
            word += 1;
        }
        self
    }

    /// A bit for each [`Op`], by index.
    #[inline]
    pub fn words(&self) -> &[u64; OP_COUNT.div_ceil(64)] {
        &self.0
    }

    #[inline]
    pub const fn contains(&self, op: Op) -> bool {
        self.0[op.index() / 64] >> (op.index() % 64) & 1 != 0
    }

    pub const fn len(&self) -> usize {
        let (mut count, mut word) = (0, 0);
        while word < self.0.len() {
            count += self.0[word].count_ones() as usize;
            word += 1;
        }
        count
    }

    /// Its members, of which there must be `N`.
    pub const fn to_array<const N: usize>(self) -> [Op; N] {
        let (mut members, mut count, mut index) = ([Op::Nop; N], 0, 0);
        while let Some(op) = Op::from_index(index) {
            if self.contains(op) {
                members[count] = op;
                count += 1;
            }
            index += 1;
        }
        members
    }

    #[inline]
    pub const fn set(&mut self, op: Op, is_member: bool) {
        let (word, bit) = (&mut self.0[op.index() / 64], op.index() % 64);
        *word = *word & !(1 << bit) | (is_member as u64) << bit;
    }
}

/// `op_set!(|op| op.is_type())` is the set of the instructions that pass a test. It works in a constant.
macro_rules! op_set {
    (|$op:ident| $is_member:expr) => {{
        let (mut set, mut index) = ($crate::spirv::OpSet::EMPTY, 0);
        while let Some($op) = $crate::spirv::Op::from_index(index) {
            if $is_member {
                set.set($op, true);
            }
            index += 1;
        }
        set
    }};
}
pub(crate) use op_set;

impl Default for OpSet {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Op {
    /// The instruction at this position in [`Op::all`], if there is one.
    pub(crate) const fn from_index(index: usize) -> Option<Self> {
        if index < OP_COUNT { Some(Self(index as u16)) } else { None }
    }
}
