//! A set of instructions that constants can be built from.

use super::{OP_COUNT, Op};

/// A bit for each [`Op`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct OpSet([u64; OP_COUNT.div_ceil(64)]);

impl OpSet {
    pub const EMPTY: Self = Self([0; _]);
    pub const ALL: Self = Self([!0; _]);

    #[inline]
    pub const fn contains(&self, op: Op) -> bool {
        self.0[op.index() / 64] >> (op.index() % 64) & 1 != 0
    }

    #[inline]
    pub const fn set(&mut self, op: Op, is_member: bool) {
        let (word, bit) = (&mut self.0[op.index() / 64], op.index() % 64);
        *word = *word & !(1 << bit) | (is_member as u64) << bit;
    }
}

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
