//! Lists what follows each block, and finds out how each join can be reached.
//!
//! A selection's merge is reached by running off the end of an arm. A switch's can also be reached by a break from
//! inside selections, so a join that needs that gets a switch with no cases around its branch.

use super::{NONE, Place, Plan};
use crate::ir::Cfg;

/// A join of more edges than this is reached by breaks, since each edge may take a selection of its own.
const FEW_EDGES: u32 = 6;
/// More blocks than this follow a switch rather than nest in it.
const LONG: u32 = 48;

impl Plan {
    pub(super) fn place_joins(&mut self, cfg: &Cfg) {
        self.link_followers();
        let has_switch = self.nodes.iter().any(|node| node.is_switch);
        if has_switch {
            self.find_joins_reached(cfg);
        }
        for number in self.numbers() {
            let node = self[number];
            let parent = self[node.parent];
            let is_last = match node.place {
                Place::Arm => parent.joins == NONE && parent.exits == NONE,
                Place::Join => node.next == NONE && parent.exits == NONE,
                Place::Latch => parent.exits == NONE,
                Place::Exit => node.next == NONE,
                Place::Case => false,
            };
            if is_last {
                self[number].first_in_sequence = parent.first_in_sequence;
            }
            if node.is_switch && node.joins == NONE {
                self.put_long_case_after(cfg, number);
            }
        }
        for number in self.numbers() {
            if self[number].is_switch {
                self.find_fall_throughs(cfg, number);
            } else if let join = self[number].joins
                && join != NONE
            {
                let is_arm = |first| self[first].parent == number && self[first].place == Place::Arm;
                let runs_into = self.ends_sequences(cfg, join).all(|first| first.is_some_and(is_arm));
                self[join].needs_break = !runs_into;
            }
        }
    }

    fn link_followers(&mut self) {
        for number in self.numbers().rev() {
            let parent = self[number].parent;
            self[number].next = match self[number].place {
                Place::Join => core::mem::replace(&mut self[parent].joins, number),
                Place::Exit => core::mem::replace(&mut self[parent].exits, number),
                _ => NONE,
            };
        }
    }

    /// Gives each block, in `scratch`, the highest parent of a join that is reached from below it. That leaves out
    /// breaks and continues, which do not say where a switch ends.
    fn find_joins_reached(&mut self, cfg: &Cfg) {
        self.scratch.clear();
        self.scratch.resize(self.nodes.len(), NONE);
        for number in self.numbers().rev() {
            let highest = self.joins_reached_by(cfg, number).min(self.scratch[number as usize]);
            for node in [number, self[number].parent] {
                self.scratch[node as usize] = self.scratch[node as usize].min(highest);
            }
        }
    }

    fn joins_reached_by(&self, cfg: &Cfg, from: u32) -> u32 {
        let joins = cfg.successors(from).iter().filter(|&&to| to > from && self[to].place == Place::Join);
        joins.map(|&join| self[join].parent).min().unwrap_or(NONE)
    }

    /// No break leaves two switches, so a ladder of them would nest.
    fn put_long_case_after(&mut self, cfg: &Cfg, switch: u32) {
        let is_long = |&to: &u32| {
            to > switch && self[to].place == Place::Arm && cfg.weight(to) > LONG && self.scratch[to as usize] < switch
        };
        if let Some(case) = cfg.successors(switch).iter().copied().filter(is_long).max_by_key(|&to| cfg.weight(to)) {
            (self[case].place, self[switch].joins) = (Place::Join, case);
        }
    }

    /// For each edge to a join but its parent's, the first block of the sequence that the edge ends, if it ends one.
    fn ends_sequences(&self, cfg: &Cfg, join: u32) -> impl Iterator<Item = Option<u32>> {
        let edges = &cfg.predecessors(join)[..self[join].forward_edges as usize];
        let others = edges.iter().filter(move |&&from| from != self[join].parent).map(|&from| &self[from]);
        let is_few = edges.len() <= FEW_EDGES as usize;
        others.map(move |from| (is_few && from.joins == NONE && from.exits == NONE).then_some(from.first_in_sequence))
    }

    /// Takes from a switch's joins the cases that one other case runs into.
    fn find_fall_throughs(&mut self, cfg: &Cfg, switch: u32) {
        let (mut join, mut before) = (self[switch].joins, NONE);
        while join != NONE {
            let next = self[join].next;
            let may_be_case = next != NONE || before == NONE && self.is_passed_by(cfg, switch, join);
            match self.case_before(cfg, switch, join).filter(|_| may_be_case) {
                Some(case) => {
                    (self[case].falls_into, self[join].place, self[join].next) = (join, Place::Case, NONE);
                    *(if before == NONE { &mut self[switch].joins } else { &mut self[before].next }) = next;
                }
                None => before = join,
            }
            join = next;
        }
    }

    /// Whether a switch goes on somewhere other than at its last join.
    fn is_passed_by(&self, cfg: &Cfg, switch: u32, last: u32) -> bool {
        let is_other_case = |&&to: &&u32| to > switch && to != last && self[to].parent == switch;
        let cases = cfg.successors(switch).iter().filter(is_other_case).map(|&case| self.scratch[case as usize]);
        cfg.weight(last) <= LONG && cases.fold(self.joins_reached_by(cfg, switch), u32::min) < switch
    }

    fn case_before(&self, cfg: &Cfg, switch: u32, join: u32) -> Option<u32> {
        // Invocations need not reconverge where one case falls into another.
        let is_case = cfg.predecessors(join)[0] == switch && !self[join].is_given && !self[join].is_convergent;
        let mut firsts = self.ends_sequences(cfg, join);
        let first = firsts.next()??;
        let case = &self[first];
        let is_free =
            case.parent == switch && matches!(case.place, Place::Arm | Place::Case) && case.falls_into == NONE;
        (is_case && is_free && firsts.all(|other| other == Some(first))).then_some(first)
    }
}
