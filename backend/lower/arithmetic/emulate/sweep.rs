//! Drops what emulation built and then had no use for, such as a row of limbs that is only taken apart again.

use alloc::vec::Vec;

use super::is_pure;
use crate::Result;
use crate::ir::{Edit, Module, Value};
use crate::spirv::Op;

#[derive(Debug, Default)]
pub struct Sweep {
    uses: Vec<u32>,
    /// The instructions that have no effect but their result, each after those that it uses.
    candidates: Vec<Value>,
}

fn is_candidate(op: Op) -> bool {
    is_pure(op) || matches!(op, Op::CompositeConstruct | Op::CompositeExtract | Op::Bitcast)
}

impl Sweep {
    pub fn run(&mut self, module: &mut Module) -> Result<()> {
        let operands = |value| module.operands(value).iter().filter_map(|operand| operand.value());
        self.uses.clear();
        self.uses.resize(module.value_count(), 0);
        self.candidates.clear();
        for value in module.code() {
            operands(value).for_each(|used| self.uses[used.index()] += 1);
            self.candidates.extend(Some(value).filter(|&value| is_candidate(module.op(value))));
        }
        for &value in self.candidates.iter().rev() {
            if self.uses[value.index()] == 0 {
                operands(value).for_each(|used| self.uses[used.index()] -= 1);
            }
        }
        let is_unused = |module: &Module, value: Value| self.uses[value.index()] == 0 && is_candidate(module.op(value));
        module.rewrite(false, is_unused, |_, _| Ok(Edit::Remove))
    }
}
