//! Control flow: puts blocks in an order that SPIR-V allows, and gives shaders the structure that they must have.
//!
//! [`tidy`] is the first pass of all. The last, for shaders, leaves a function alone if it passes the [`check`], and
//! else runs [`structure`]: cycles with several entries get a [`dispatch`], a [`plan`] places each block, [`nest`]
//! builds the constructs, and [`reach`] mends what no longer dominates its uses.

mod check;
mod convergence;
mod dispatch;
mod locals;
mod nest;
mod plan;
mod reach;
mod structure;
mod surgery;
mod tidy;

use alloc::vec::Vec;

use super::{Environment, Work};
use crate::ir::{Cfg, Function, Module};
use crate::{Api, Result};

/// No block, in place of a number of the [`Cfg`]; or no entry, in place of an index.
const NONE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Flow {
    /// By function of the input.
    findings: Vec<Finding>,
    tidier: tidy::Tidier,
    checker: check::Checker,
    structurizer: structure::Structurizer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Finding {
    Fine,
    Unstructured,
    Untidy,
}

/// The function being structured.
struct Subject<'a> {
    module: &'a mut Module,
    target: &'a Environment,
    function: Function,
}

impl Flow {
    pub fn clear(&mut self) {
        self.findings.clear();
    }

    /// Looks at a function while the verifier has its graph at hand.
    pub fn inspect(&mut self, module: &Module, target: &Environment, function: Function, cfg: &Cfg) {
        self.findings.resize(function.index(), Finding::Fine);
        self.findings.push(if !self.tidier.is_tidy(module, target, function, cfg) {
            Finding::Untidy
        } else if target.is_kernel {
            if is_tangled_kernel(target, cfg) { Finding::Unstructured } else { Finding::Fine }
        } else if self.checker.is_structured(module, cfg) {
            Finding::Fine
        } else {
            Finding::Unstructured
        });
    }

    /// After this, every block follows its dominators, so a pass meets each definition before its uses, phis aside.
    /// The only unreachable blocks are the stubs that a shader's merges name: see [`tidy`].
    pub fn tidy(&mut self, work: &mut Work) -> Result<()> {
        for (function, &finding) in work.input.functions().zip(&self.findings) {
            if finding == Finding::Untidy {
                work.module_mut();
                self.tidier.run(work.copy, work.target, function, work.cfg);
            }
        }
        Ok(())
    }

    /// Gives a shader's functions the merges that they lack. Other passes may have added any control flow.
    pub fn structure(&mut self, work: &mut Work) -> Result<()> {
        self.structurizer.clear();
        for function in work.module().functions() {
            let is_changed = work.is_copied && is_changed(work.input, work.copy, function);
            let finding = self.findings.get(function.index()).copied().unwrap_or(Finding::Fine);
            if finding == Finding::Fine && !is_changed || work.module().blocks(function).is_empty() {
                continue;
            }
            work.module_mut();
            let (module, target, cfg) = (&mut *work.copy, work.target, &mut *work.cfg);
            let is_known_to_fail = finding == Finding::Unstructured && !is_changed;
            if is_known_to_fail {
                cfg.compute(module, function);
            } else {
                self.tidier.run(module, target, function, cfg);
            }
            if is_tangled_kernel(target, cfg) {
                self.structurizer.untangle(&mut Subject { module, target, function }, cfg, &mut self.tidier)?;
            } else if is_known_to_fail || !target.is_kernel && !self.checker.is_structured(module, cfg) {
                self.structurizer.run(&mut Subject { module, target, function }, cfg, &mut self.tidier)?;
                if cfg!(debug_assertions) {
                    cfg.compute(module, function);
                    assert!(self.checker.is_structured(module, cfg), "{function:?} has not been structured");
                }
            }
        }
        Ok(())
    }
}

/// OpenCL C leaves it to the driver whether a cycle may have several entries.
#[inline]
fn is_tangled_kernel(target: &Environment, cfg: &Cfg) -> bool {
    matches!(target.api(), Api::OpenCl(_)) && !cfg.is_reducible()
}

/// Whether a pass has added a function, or changed its graph or its merges.
fn is_changed(input: &Module, copy: &Module, function: Function) -> bool {
    function.index() >= input.functions().len()
        || input.blocks(function) != copy.blocks(function)
        || !input.blocks(function).iter().all(|&block| input.ends_as_in(copy, block))
}
