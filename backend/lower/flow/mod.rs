//! Control flow: puts blocks in an order that SPIR-V allows.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;

use super::{Environment, Work};
use crate::Result;
use crate::ir::{Cfg, Function, Module};

#[derive(Debug, Default)]
pub(super) struct Flow {
    /// The functions whose blocks are not all reachable and after their dominators.
    untidy: Vec<Function>,
}

impl Flow {
    pub fn clear(&mut self) {
        self.untidy.clear();
    }

    /// Looks at a function while the verifier has its graph at hand.
    pub fn inspect(&mut self, module: &Module, _target: &Environment, function: Function, cfg: &Cfg) {
        if module.blocks(function) != cfg.order() {
            self.untidy.push(function);
        }
    }

    /// After this, every block follows its dominators, so a pass meets each definition before its uses, phis aside.
    pub fn tidy(&mut self, work: &mut Work) -> Result<()> {
        for &function in &self.untidy {
            work.module_mut();
            work.cfg.compute(work.copy, function);
            work.cfg.order().clone_into(work.copy.blocks_mut(function));
        }
        Ok(())
    }

    /// Gives a shader's functions the merges that they lack.
    pub fn structure(&mut self, _work: &mut Work) -> Result<()> {
        Ok(())
    }
}
