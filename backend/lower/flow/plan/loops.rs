//! Finds the natural loops, and picks the continue target of each and the blocks that follow it.
//!
//! A block that is outside a loop, but whose immediate dominator is inside, can stay there, as the body of
//! `if (c) { ...; break; }` does, or follow the loop. One such block follows, as the merge. More do, at the price of a
//! route, where that matters: invocations must have reconverged before a barrier, and a long tail would nest.

use alloc::vec::Vec;

use super::{LONG, MAX_LEVEL, NONE, Place, Plan, Subject};
use crate::ir::Cfg;
use crate::lower::flow::surgery::Merge;

/// No more blocks than this are a short way out of a loop.
const SHORT: u32 = 4;

#[derive(Debug, Default)]
pub(super) struct Loops {
    /// By number: a block nearer to the header of the outermost loop so far that holds it. Then a loop's depth.
    links: Vec<u32>,
    /// By number: the header that decides for a loop. That is its own, unless it is so deep that it will be flattened.
    deciders: Vec<u32>,
    waiting: Vec<u32>,
}

impl Plan {
    pub(super) fn place_loops(&mut self, subject: &Subject, cfg: &Cfg) {
        let mut loops = core::mem::take(&mut self.loops);
        self.find_loops(cfg, &mut loops);
        self.find_deciders(&mut loops);
        let decider = |header: u32| loops.deciders.get(header as usize).copied().unwrap_or(NONE);

        // Until the end, `exits` lists a loop's candidates.
        for number in self.numbers().skip(1) {
            let left = decider(self.innermost(self[number].parent));
            if left != decider(self[number].around) {
                self[number].next = core::mem::replace(&mut self[left].exits, number);
            }
            let own = self.innermost(number);
            if own != NONE {
                self[own].has_way_out |= cfg.successors(number).iter().any(|&to| !cfg.dominates(own, to));
                self[own].has_switch |= self[number].is_switch;
            }
        }
        for header in self.numbers().rev() {
            if self[header].exits == NONE {
                continue;
            }
            loops.waiting.clear();
            let mut candidate = core::mem::replace(&mut self[header].exits, NONE);
            while candidate != NONE {
                loops.waiting.push(candidate);
                candidate = core::mem::replace(&mut self[candidate].next, NONE);
            }
            loops.waiting.sort_unstable();
            self.choose_exits(subject, cfg, header, &loops.waiting);
        }
        for header in self.numbers() {
            if self[header].is_header {
                self.choose_latch(subject, cfg, header);
            }
        }
        self.loops = loops;
    }

    fn innermost(&self, number: u32) -> u32 {
        if self[number].is_header { number } else { self[number].around }
    }

    /// Tarjan's method: from inner headers to outer ones, walk back from the back edges, over whole inner loops.
    fn find_loops(&mut self, cfg: &Cfg, Loops { links, waiting, .. }: &mut Loops) {
        links.clear();
        links.extend(self.numbers());
        waiting.clear();
        for header in self.numbers().rev() {
            waiting.extend(&cfg.predecessors(header)[self[header].forward_edges as usize..]);
            while let Some(mut number) = waiting.pop() {
                while links[number as usize] != number {
                    links[number as usize] = links[links[number as usize] as usize];
                    number = links[number as usize];
                }
                if number != header {
                    (links[number as usize], self[number].around) = (header, header);
                    waiting.extend(&cfg.predecessors(number)[..self[number].forward_edges as usize]);
                }
            }
        }
    }

    fn find_deciders(&self, Loops { links: depths, deciders, .. }: &mut Loops) {
        deciders.clear();
        for number in self.numbers() {
            let around = self[number].around as usize;
            depths[number as usize] = depths.get(around).map_or(0, |depth| depth + 1);
            deciders.push(if depths[number as usize] > MAX_LEVEL / 2 { deciders[around] } else { number });
        }
    }

    /// Puts some of the candidates, which are in order, after the loop, and hands on those that an outer loop may move.
    fn choose_exits(&mut self, subject: &Subject, cfg: &Cfg, header: u32, candidates: &[u32]) {
        let given = Merge::of(subject.module, cfg.order()[header as usize]).filter(|merge| merge.next.is_some());
        let given = given.and_then(|merge| cfg.number(merge.exit)).filter(|exit| candidates.contains(exit));
        for &exit in candidates {
            if !self[exit].is_passed_over && cfg.weight(exit) <= LONG {
                self[exit].is_passed_over = self.is_buried(header, self[exit].parent);
            }
        }
        let main = given.or_else(|| self.main_exit(cfg, header, candidates));
        let (outer, mut moved, mut latest) = (self[header].around, 0, NONE);
        for &exit in candidates {
            let node = self[exit];
            let is_long = node.escapes_to < exit && cfg.weight(exit) > LONG;
            let is_wanted = Some(exit) == main || given.is_none() && (node.is_convergent || is_long);
            // What follows the loop cannot branch back into it.
            let is_reached = node.forward_edges > 1
                && (moved > 1 || moved == 1 && cfg.predecessors(exit).iter().any(|&from| cfg.dominates(latest, from)));
            self[exit].is_passed_over = !is_wanted && !is_reached;
            if is_wanted || is_reached {
                (moved, latest) = (moved + 1, exit);
                (self[exit].parent, self[exit].place) = (header, Place::Exit);
            }
            if node.around != outer && (is_wanted || node.forward_edges > 1) {
                self[exit].next = core::mem::replace(&mut self[outer].exits, exit);
            }
        }
    }

    /// Whether a block of a loop has stayed inside an inner one, so that no break leads from it out of both.
    fn is_buried(&mut self, header: u32, start: u32) -> bool {
        let mut top = start;
        while top != header && self[top].is_buried.is_none() && !self[top].is_passed_over {
            top = self[top].parent;
        }
        let is_buried = top != header && self[top].is_buried.unwrap_or(true);
        let mut number = start;
        while number != top {
            self[number].is_buried = Some(is_buried);
            number = self[number].parent;
        }
        is_buried
    }

    /// The candidate that the source most likely had after the loop.
    fn main_exit(&self, cfg: &Cfg, header: u32, candidates: &[u32]) -> Option<u32> {
        let goes_on = |exit: u32| self[exit].escapes_to < header;
        // A switch can `continue` only to a block that leaves the loop for its merge.
        let continued =
            self.sole_latch(cfg, header).filter(|&latch| self[header].has_switch && self[latch].forward_edges > 1);
        let candidates = candidates.iter().copied().filter(|&exit| !self[exit].is_passed_over);
        let main = candidates.clone().max_by_key(|&exit| {
            let node = &self[exit];
            let (is_end, is_join) = (node.escapes_to == exit, node.forward_edges > 1 && !self[node.parent].is_switch);
            let weight = cfg.weight(exit) + if continued == Some(node.parent) { LONG } else { 0 };
            (goes_on(exit), is_end, is_join, node.is_convergent, weight, core::cmp::Reverse(node.parent))
        })?;
        // Where the loop is also left for a block outside, that is its merge, and a short way there stays inside.
        let has_other_way = self[header].has_way_out || { candidates }.any(|exit| exit != main && goes_on(exit));
        (!has_other_way || goes_on(main) && cfg.weight(main) > SHORT).then_some(main)
    }

    fn sole_latch(&self, cfg: &Cfg, header: u32) -> Option<u32> {
        if let &[latch] = &cfg.predecessors(header)[self[header].forward_edges as usize..] { Some(latch) } else { None }
    }

    /// The block with the only back edge is the continue target, if all else that it can do is to leave the loop.
    fn choose_latch(&mut self, subject: &Subject, cfg: &Cfg, header: u32) {
        let Some(latch) = self.sole_latch(cfg, header) else { return };
        let is_outside = |&to: &u32| {
            let is_after = self[to].place == Place::Exit && self[to].parent <= header;
            to <= header || is_after || !cfg.dominates(header, to)
        };
        let node = &self[latch];
        let is_merge = node.is_given
            && Merge::of(subject.module, cfg.order()[node.parent as usize])
                .is_some_and(|merge| cfg.number(merge.exit) == Some(latch));
        let is_plain = !node.is_header && !node.is_switch && !is_merge && node.around == header;
        if is_plain && cfg.successors(latch).iter().all(is_outside) {
            (self[latch].parent, self[latch].place, self[header].latch) = (header, Place::Latch, latch);
        }
    }
}
