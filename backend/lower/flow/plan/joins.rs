//! Lists what follows each block, and finds out how each join can be reached.
//!
//! A selection's merge is reached by running off the end of an arm. A switch's can also be reached by a break from
//! inside selections, so a join that needs that gets a switch with no cases around its branch.

use super::{LONG, NONE, Node, Place, Plan};
use crate::ir::Cfg;

/// A join of more edges than this is reached by breaks, since each edge may take a selection of its own.
const FEW_EDGES: u32 = 6;

impl Plan {
    pub(super) fn place_joins(&mut self, cfg: &Cfg) {
        self.link_followers();
        let has_switch = self.nodes.iter().any(|node| node.is_switch);
        if has_switch {
            self.find_joins_reached(cfg);
        }
        for number in self.numbers().rev() {
            let join = self[number].joins;
            if self[number].is_switch {
                self.find_fall_throughs(cfg, number);
                self.put_long_case_after(cfg, number);
            } else if join != NONE {
                let is_arm = |plan: &Self, first: u32| plan[first].parent == number && plan[first].place == Place::Arm;
                self[join].needs_break = !self.ends_sequences(cfg, join, is_arm);
            }
            self.extend_sequences(cfg, number);
        }
    }

    /// Puts a block at the start of the sequence of each child that nothing of its own follows.
    fn extend_sequences(&mut self, cfg: &Cfg, number: u32) {
        let Node { joins, exits, latch, .. } = self[number];
        if exits == NONE && latch != NONE {
            self[latch].earlier = number;
        }
        let mut last = if exits == NONE { joins } else { exits };
        if last == NONE {
            for &to in cfg.successors(number) {
                if to > number && self[to].place == Place::Arm && self[to].falls_into == NONE {
                    self[to].earlier = number;
                }
            }
            return;
        }
        while self[last].next != NONE {
            last = self[last].next;
        }
        self[last].earlier = number;
    }

    fn first_in_sequence(&mut self, mut number: u32) -> u32 {
        while self[number].earlier != number {
            self[number].earlier = self[self[number].earlier].earlier;
            number = self[number].earlier;
        }
        number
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
        if self[switch].joins != NONE || cfg.successors(switch).iter().any(|&to| self[to].falls_into != NONE) {
            return;
        }
        let is_long = |&to: &u32| {
            to > switch && self[to].place == Place::Arm && cfg.weight(to) > LONG && self.scratch[to as usize] < switch
        };
        if let Some(case) = cfg.successors(switch).iter().copied().filter(is_long).max_by_key(|&to| cfg.weight(to)) {
            (self[case].place, self[switch].joins) = (Place::Join, case);
        }
    }

    /// Whether each edge to a join, but its parent's, ends a sequence whose first block is accepted.
    fn ends_sequences(&mut self, cfg: &Cfg, join: u32, mut accepts: impl FnMut(&Self, u32) -> bool) -> bool {
        let Node { forward_edges, parent, .. } = self[join];
        let edges = cfg.predecessors(join)[..forward_edges as usize].iter();
        forward_edges <= FEW_EDGES
            && edges.filter(|&&from| from != parent).all(|&from| {
                let first = self.first_in_sequence(from);
                self[from].joins == NONE && self[from].exits == NONE && accepts(self, first)
            })
    }

    /// Takes from a switch's joins the cases that one other case runs into.
    fn find_fall_throughs(&mut self, cfg: &Cfg, switch: u32) {
        let (mut join, mut before) = (self[switch].joins, NONE);
        while join != NONE {
            let next = self[join].next;
            let may_be_case = next != NONE || before != NONE || self.is_passed_by(cfg, switch, join);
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

    fn case_before(&mut self, cfg: &Cfg, switch: u32, join: u32) -> Option<u32> {
        // Invocations need not reconverge where one case falls into another.
        let is_case = cfg.predecessors(join)[0] == switch && !self[join].is_given && !self[join].is_convergent;
        let mut only = None;
        let is_free = |plan: &Self, first: u32| {
            let Node { parent, place, falls_into, .. } = plan[first];
            let is_case = parent == switch && matches!(place, Place::Arm | Place::Case);
            is_case && falls_into == NONE && *only.get_or_insert(first) == first
        };
        (is_case && self.ends_sequences(cfg, join, is_free)).then_some(only)?
    }
}
