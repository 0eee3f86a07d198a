//! Runs the invocations of a workgroup in turn, and brings them together where they must be.
//!
//! An invocation runs alone until it reaches a collective step. When all of a subgroup wait, those who are furthest
//! back do their step together. When all of the workgroup wait at a step for the whole workgroup, they do that.

use super::datum::Datum;
use super::fault::undefined;
use super::globals::Globals;
use super::group::{Collective, Member};
use super::invocation::{Invocation, Machine, Pause};
use super::position::Position;
use crate::RunError;

type Result<T> = std::result::Result<T, RunError>;

pub(super) struct Scheduler<'m> {
    pub machine: Machine<'m>,
    pub globals: Globals,
    /// What the entry point returned last.
    pub returned: Datum,
    /// Those that wait at a step for the workgroup, in order.
    stalled: Vec<(Invocation, Collective)>,
    /// Those that have finished, whose buffers can be used again.
    spare: Vec<Invocation>,
}

impl<'m> Scheduler<'m> {
    pub fn new(machine: Machine<'m>, globals: Globals) -> Self {
        Self { machine, globals, returned: Datum::UNKNOWN, stalled: Vec::new(), spare: Vec::new() }
    }

    pub fn run_workgroup(&mut self, position: Position) -> Result<()> {
        self.globals.start_workgroup(&mut self.machine)?;
        let (count, lanes) = (position.invocations(), position.subgroup_size);
        let mut waiting = Vec::new();
        for first in (0..count).step_by(lanes as usize) {
            for index in first..count.min(first + lanes) {
                let mut invocation = self.spare.pop().unwrap_or_default();
                invocation.position = Position { index, ..position };
                self.globals.start_invocation(&mut self.machine, &mut invocation)?;
                self.resume(invocation, &mut waiting)?;
            }
            self.run_subgroup(&mut waiting)?;
        }
        while !self.stalled.is_empty() {
            let mut stalled = std::mem::take(&mut self.stalled);
            self.meet(&mut stalled, count)?;
            for (invocation, _) in stalled {
                let is_last = (invocation.position.index + 1) % lanes == 0 || invocation.position.index + 1 == count;
                self.resume(invocation, &mut waiting)?;
                if is_last {
                    self.run_subgroup(&mut waiting)?;
                }
            }
        }
        Ok(())
    }

    fn resume(&mut self, mut invocation: Invocation, waiting: &mut Vec<(Invocation, Collective)>) -> Result<()> {
        match invocation.run(&mut self.machine).map_err(|fault| invocation.blame(&self.machine, fault))? {
            Pause::Waiting(collective) => waiting.push((invocation, collective)),
            Pause::Finished(result) => {
                self.returned = result;
                self.spare.push(invocation);
            }
        }
        Ok(())
    }

    /// Runs the `waiting` invocations of one subgroup, until each has finished or waits for the workgroup.
    fn run_subgroup(&mut self, waiting: &mut Vec<(Invocation, Collective)>) -> Result<()> {
        loop {
            waiting.sort_by_key(|(invocation, _)| invocation.position.index);
            let candidates = waiting.iter().filter(|(_, collective)| !collective.is_workgroup);
            let Some((first, _)) = candidates.min_by(|a, b| a.0.path().cmp(b.0.path())) else { break };
            let (path, Position { index, subgroup_size, .. }) = (first.path().collect::<Vec<_>>(), first.position);
            let count = subgroup_size.min(first.position.invocations() - index / subgroup_size * subgroup_size);
            let mut met: Vec<_> = waiting.extract_if(.., |other| other.0.path().eq(path.iter().copied())).collect();
            self.meet(&mut met, count)?;
            met.into_iter().try_for_each(|(invocation, _)| self.resume(invocation, waiting))?;
        }
        self.stalled.append(waiting);
        Ok(())
    }

    /// Does the step that the first of `met` waits at, for a group of `count` invocations.
    fn meet(&mut self, met: &mut [(Invocation, Collective)], count: u32) -> Result<()> {
        let (machine, (first, collective)) = (&self.machine, &met[0]);
        let arrived = met.iter().filter(|other| other.0.path().eq(first.path())).count();
        if collective.is_uniform && arrived < count as usize {
            let group = if collective.is_workgroup { "workgroup" } else { "subgroup" };
            let what = format_args!("only {arrived} of the {group}'s {count} invocations get here together");
            return Err(first.blame(machine, undefined(what)));
        }
        let mut results = Vec::new();
        if !collective.is_barrier() {
            let size = if collective.is_workgroup { count } else { first.position.subgroup_size };
            let value = machine.code.steps[first.step as usize].value;
            let members = met
                .iter()
                .map(|(each, _)| Member { lane: each.position.index % size, inst: each.inst(machine, value) });
            let computed = collective.compute(&members.collect::<Vec<_>>(), size, first.position.size);
            results = computed.map_err(|fault| first.blame(machine, fault))?;
        }
        let mut results = results.into_iter();
        met.iter_mut()
            .for_each(|(invocation, _)| invocation.advance(machine.code, results.next().unwrap_or(Datum::ZERO)));
        Ok(())
    }
}
