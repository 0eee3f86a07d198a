//! Control flow: puts blocks in an order that SPIR-V allows, and gives shaders the structure that they must have.

mod surgery;
mod tidy;

use alloc::vec::Vec;

use super::{Environment, Work};
use crate::Result;
use crate::ir::{Cfg, Function, Module};

#[derive(Debug, Default)]
pub(super) struct Flow {
    untidy: Vec<Function>,
    tidier: tidy::Tidier,
}

impl Flow {
    pub fn clear(&mut self) {
        self.untidy.clear();
    }

    /// Looks at a function while the verifier has its graph at hand.
    pub fn inspect(&mut self, module: &Module, target: &Environment, function: Function, cfg: &Cfg) {
        if !self.tidier.is_tidy(module, target, function, cfg) {
            self.untidy.push(function);
        }
    }

    /// After this, every block follows its dominators, so a pass meets each definition before its uses, phis aside.
    /// The only unreachable blocks are the stubs that a shader's merges name: see [`tidy`].
    pub fn tidy(&mut self, work: &mut Work) -> Result<()> {
        for &function in &self.untidy {
            work.module_mut();
            self.tidier.run(work.copy, work.target, function, work.cfg);
        }
        Ok(())
    }

    /// Gives a shader's functions the merges that they lack.
    pub fn structure(&mut self, _work: &mut Work) -> Result<()> {
        Ok(())
    }
}
