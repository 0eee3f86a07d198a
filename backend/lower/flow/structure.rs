//! Structures one function: any graph becomes one that a shader may have, and no block is copied.

use super::Subject;
use super::dispatch::Dispatcher;
use super::locals::Route;
use super::nest::Nester;
use super::plan::{MAX_LEVEL, Plan};
use super::reach::Reach;
use super::surgery::Merge;
use super::tidy::Tidier;
use crate::ir::{Block, Cfg, Module};
use crate::{Error, ErrorKind, Result};

/// Where nesting passes [`MAX_LEVEL`], it is flattened from here on. The rest is room for the flat loop itself.
const FLAT_LEVEL: u32 = MAX_LEVEL - 16;

#[derive(Debug, Default)]
pub(super) struct Structurizer {
    dispatcher: Dispatcher,
    plan: Plan,
    nester: Nester,
    route: Route,
    reach: Reach,
}

impl Structurizer {
    /// Forgets an earlier module.
    pub fn clear(&mut self) {
        self.plan.convergence.clear();
        self.route.clear();
        self.reach.clear();
    }

    /// `cfg` is the graph of the function, which is tidy.
    pub fn run(&mut self, subject: &mut Subject, cfg: &mut Cfg, tidier: &mut Tidier) -> Result<()> {
        let (mut has_dispatch, mut flat_level) = (false, FLAT_LEVEL);
        loop {
            if !cfg.is_reducible() {
                self.dispatcher.find_tangles(cfg);
                self.dispatcher.run(subject, cfg, &mut self.route, true)?;
            } else {
                add_given_merges(subject, cfg, tidier);
                if self.plan.make(subject, cfg) <= MAX_LEVEL {
                    break;
                }
                self.flatten(subject, cfg, flat_level)?;
                // The next plan may differ above the flat loops too.
                flat_level = flat_level.div_ceil(2);
            }
            has_dispatch = true;
            tidier.run(subject.module, subject.target, subject.function, cfg);
        }
        self.nester.run(subject, cfg, &self.plan, &mut self.route)?;
        if has_dispatch || self.route.is_used() {
            self.reach.run(subject.module, subject.target, subject.function, cfg)?;
        }
        subject.module.check_size()
    }

    /// Gives each cycle of a kernel one entry, if the function has a barrier or the like. PoCL aborts otherwise.
    pub fn untangle(&mut self, subject: &mut Subject, cfg: &mut Cfg, tidier: &mut Tidier) -> Result<()> {
        if !self.plan.convergence.matters_in(subject.module, subject.function) {
            return Ok(());
        }
        while !cfg.is_reducible() {
            self.dispatcher.find_tangles(cfg);
            self.dispatcher.run(subject, cfg, &mut self.route, true)?;
            tidier.run(subject.module, subject.target, subject.function, cfg);
        }
        self.reach.run(subject.module, subject.target, subject.function, cfg)?;
        subject.module.check_size()
    }

    fn flatten(&mut self, subject: &mut Subject, cfg: &Cfg, level: u32) -> Result<()> {
        self.plan.list_deeper(level, &mut self.dispatcher.members);
        let converges = self.plan.convergence.matters_in(subject.module, subject.function);
        for &(_, member) in &self.dispatcher.members {
            let block = cfg.order()[member as usize];
            // Invocations would come to it in different turns of the flat loop.
            if converges && let Some(value) = self.plan.convergence.first_in(subject.module, block) {
                let found = "a barrier, group operation or derivative in control flow so deep that it is flattened";
                let needed = format_args!("fewer than {} nested loops or branches around it", FLAT_LEVEL / 2);
                return Err(subject.module.locate(value, Error::mismatch(ErrorKind::Limit, found, needed)));
            }
            subject.module.set_merge(block, None);
        }
        self.dispatcher.run(subject, cfg, &mut self.route, false)
    }
}

/// Adds to the graph an edge for each merge that can be kept, so that its block comes to hang under its header.
fn add_given_merges(subject: &mut Subject, cfg: &mut Cfg, tidier: &mut Tidier) {
    let Subject { module, target, function } = subject;
    if cfg.order().iter().all(|&block| module.merge(block).is_none()) {
        return;
    }
    for (header, &block) in (0..).zip(cfg.order()) {
        let is_misplaced = |named: Block| cfg.number(named).is_some_and(|named| !cfg.dominates(header, named));
        withdraw(module, block, is_misplaced);
    }
    cfg.compute_with_merges(module, *function);
    if !cfg.is_reducible() {
        // A merge lies in the middle of a loop that its header is not in.
        for &block in cfg.order() {
            withdraw(module, block, |_| true);
        }
        tidier.run(module, target, *function, cfg);
    }
}

/// Lets a merge name its own header, which means nothing, in place of some blocks. Its controls stay.
fn withdraw(module: &mut Module, header: Block, is_withdrawn: impl Fn(Block) -> bool) {
    let Some(merge) = Merge::of(module, header) else { return };
    for operand in module.operands_mut(merge.instruction) {
        if operand.block().is_some_and(&is_withdrawn) {
            *operand = header.into();
        }
    }
}
