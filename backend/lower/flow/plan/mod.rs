//! Decides where each block of a reducible graph goes, without changing anything.
//!
//! The method is Ramsey's ("Beyond Relooper", 2022). A block hangs under its immediate dominator: inside that block's
//! branch if one forward edge enters it, and otherwise after the branch, in reverse postorder. To that, [`loops`] adds
//! that some blocks move out to follow a loop, and [`joins`] picks the kind of construct that each join ends.

mod joins;
mod loops;

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use super::convergence::Convergence;
use super::surgery::{Merge, end_of};
use super::{NONE, Subject};
use crate::ir::Cfg;
use crate::spirv::Op;

/// The most targets that may be waiting at any block: each has a bit in a `u128`.
pub(super) const MAX_LEVEL: u32 = 120;

/// More blocks than this should follow a construct rather than nest in it.
const LONG: u32 = 48;

/// Where a block stands, seen from its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// Inside the parent's branch.
    Arm,
    /// After the parent's branch.
    Join,
    /// A case of the parent's switch that another case falls into.
    Case,
    /// The continue target of the parent's loop.
    Latch,
    /// After the parent's loop.
    Exit,
}

/// A block. All that name another are numbers of the [`Cfg`], or [`NONE`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub parent: u32,
    pub place: Place,
    pub is_header: bool,
    /// Of a join: some edge to it leaves more than a selection, so it must be the merge of a switch.
    pub needs_break: bool,
    /// The first of its children that are joins, and of those that are exits. `next` links each list.
    pub joins: u32,
    pub exits: u32,
    pub next: u32,
    pub latch: u32,
    /// Of a case: the one that it falls into.
    pub falls_into: u32,
    /// At least the number of targets that wait around it.
    pub level: u32,

    is_switch: bool,
    /// Whether its parent's merge instruction names it.
    is_given: bool,
    /// Whether it, or a block that it dominates, has a convergent instruction.
    is_convergent: bool,
    /// Of a header: whether the loop's own blocks branch to one that it does not dominate.
    has_way_out: bool,
    /// Whether it has stayed in an inner loop, and so follows an outer one only if it must.
    is_passed_over: bool,
    /// Whether it stands inside a loop that is within its own, once that is known.
    is_buried: Option<bool>,
    /// Of a header: whether one of the loop's own blocks ends in a switch.
    has_switch: bool,
    forward_edges: u32,
    /// The header of the innermost natural loop that holds it, its own aside.
    around: u32,
    /// The highest block in the dominator tree under which lies the target of an edge from below here.
    escapes_to: u32,
    /// A block above it whose code it ends, so that what follows that one comes next; or else itself.
    earlier: u32,
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    nodes: Vec<Node>,
    loops: loops::Loops,
    scratch: Vec<u32>,
    pub convergence: Convergence,
}

impl Index<u32> for Plan {
    type Output = Node;

    #[inline]
    fn index(&self, number: u32) -> &Node {
        &self.nodes[number as usize]
    }
}

impl IndexMut<u32> for Plan {
    #[inline]
    fn index_mut(&mut self, number: u32) -> &mut Node {
        &mut self.nodes[number as usize]
    }
}

impl Plan {
    /// Plans a function, whose graph has an edge for each merge that is to stay. Gives the highest level.
    pub fn make(&mut self, subject: &Subject, cfg: &Cfg) -> u32 {
        self.describe(subject, cfg);
        if self.nodes.iter().any(|node| node.is_header || node.is_switch) {
            self.find_escapes(subject, cfg);
            self.place_loops(subject, cfg);
        }
        self.place_joins(cfg);
        self.find_levels()
    }

    fn numbers(&self) -> core::ops::Range<u32> {
        0..self.nodes.len() as u32
    }

    fn describe(&mut self, subject: &Subject, cfg: &Cfg) {
        let module = &*subject.module;
        self.nodes.clear();
        self.nodes.extend((0..).zip(cfg.order()).map(|(number, &block)| {
            let (parent, edges) = (cfg.immediate_dominator(number), cfg.predecessors(number));
            let forward_edges = edges.partition_point(|&from| from < number);
            let is_given = Merge::of(module, cfg.order()[parent as usize])
                .is_some_and(|merge| parent != number && (merge.exit == block || merge.next == Some(block)));
            Node {
                parent,
                place: if forward_edges > 1 || is_given { Place::Join } else { Place::Arm },
                is_header: forward_edges < edges.len(),
                needs_break: false,
                joins: NONE,
                exits: NONE,
                next: NONE,
                latch: NONE,
                falls_into: NONE,
                level: 0,
                is_switch: module.op(end_of(module, block)) == Op::Switch,
                is_given,
                is_convergent: false,
                has_way_out: false,
                is_passed_over: false,
                is_buried: None,
                has_switch: false,
                forward_edges: forward_edges as u32,
                around: NONE,
                escapes_to: number,
                earlier: number,
            }
        }));
    }

    fn find_escapes(&mut self, subject: &Subject, cfg: &Cfg) {
        let converges = self.convergence.matters_in(subject.module, subject.function);
        for number in self.numbers().rev() {
            let above = |&to: &u32| if to <= number { to } else { cfg.immediate_dominator(to) };
            let escapes_to = cfg.successors(number).iter().map(above).fold(self[number].escapes_to, u32::min);
            let is_convergent = self[number].is_convergent
                || converges && self.convergence.first_in(subject.module, cfg.order()[number as usize]).is_some();
            for node in [number, self[number].parent] {
                self[node].escapes_to = self[node].escapes_to.min(escapes_to);
                self[node].is_convergent |= is_convergent;
            }
        }
    }

    fn find_levels(&mut self) -> u32 {
        let mut highest = 0;
        for number in self.numbers().skip(1) {
            let (node, parent) = (self[number], self[self[number].parent]);
            // A loop has two targets. A switch has one, and the case to fall into; a branch up to two.
            let in_loop = parent.level + 2 * u32::from(parent.is_header);
            let waiting = u32::from(node.next != NONE);
            self[number].level = match node.place {
                Place::Exit => parent.level + waiting,
                Place::Join | Place::Latch => in_loop + waiting,
                _ if parent.is_switch => in_loop + 1 + u32::from(node.falls_into != NONE),
                _ if parent.joins == NONE => in_loop,
                _ => in_loop + 1 + u32::from(self[parent.joins].next != NONE),
            };
            highest = highest.max(self[number].level);
        }
        highest
    }

    /// Of the arms of a branch with no join, the one with the highest claim comes after it. The largest keeps nesting
    /// low, but an early return belongs inside.
    pub fn claim_to_follow(&self, cfg: &Cfg, arm: u32) -> u32 {
        cfg.weight(arm) + if self[arm].escapes_to < arm { LONG } else { 0 }
    }

    /// Lists the blocks from a level down, each paired with the first of them that it hangs under.
    pub fn list_deeper(&mut self, level: u32, members: &mut Vec<(u32, u32)>) {
        members.clear();
        self.scratch.clear();
        for (number, node) in (0..).zip(&self.nodes) {
            let above = self.scratch.get(node.parent as usize).copied().filter(|&root| root != NONE);
            let root = above.or((node.level >= level).then_some(number));
            self.scratch.push(root.unwrap_or(NONE));
            members.extend(root.map(|root| (root, number)));
        }
    }
}
