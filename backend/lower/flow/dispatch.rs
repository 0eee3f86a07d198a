//! Gives a group of blocks one new header, which switches on a route that each edge to one of them sets.
//!
//! That makes a natural loop of a cycle with several entries, and a flat loop of what nests too deeply.

use alloc::vec::Vec;

use super::locals::{Route, demote_phis};
use super::surgery::{Edge, end_of, new_block, retarget, set_end};
use super::{NONE, Subject};
use crate::Result;
use crate::ir::{Block, Cfg, Operand};
use crate::limits::MAX_SWITCH_CASES;
use crate::spirv::Op;

#[derive(Debug, Default)]
pub(super) struct Dispatcher {
    /// Pairs of a group and the number of one of its blocks.
    pub members: Vec<(u32, u32)>,
    /// By number.
    seats: Vec<Option<Seat>>,
    cases: Vec<Operand>,
    /// For finding cycles: a path in the dominator tree, and the edges between its siblings as (to, from).
    path: Vec<u32>,
    by_position: Vec<u32>,
    depths: Vec<u32>,
    sibling_edges: Vec<(u32, u32)>,
    groups: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Seat {
    header: Block,
    route: u32,
    /// The latest switch that has an edge here, and the block that was put on that edge.
    detour: Option<(u32, Block)>,
}

impl Dispatcher {
    /// Makes a group of each cycle with several entries. An edge that is no back edge leads from below one child of a
    /// block in the dominator tree to another child, and such cycles are just the cycles among those siblings.
    pub fn find_tangles(&mut self, cfg: &Cfg) {
        self.find_sibling_edges(cfg);
        // The second half of Kosaraju's algorithm, for which the numbers are already in the right order.
        let Self { members, groups, path: waiting, sibling_edges, .. } = self;
        members.clear();
        groups.clear();
        groups.resize(cfg.order().len(), NONE);
        waiting.clear();
        for root in 0..groups.len() as u32 {
            let start = members.len();
            waiting.push(root);
            while let Some(member) = waiting.pop() {
                if groups[member as usize] == NONE {
                    groups[member as usize] = root;
                    members.push((root, member));
                    let edges = &sibling_edges[sibling_edges.partition_point(|edge| edge.0 < member)..];
                    waiting.extend(edges.iter().take_while(|edge| edge.0 == member).map(|edge| edge.1));
                }
            }
            if members.len() == start + 1 {
                members.pop();
            }
        }
    }

    fn find_sibling_edges(&mut self, cfg: &Cfg) {
        let Self { path, by_position, depths, sibling_edges, .. } = self;
        by_position.resize(cfg.order().len(), 0);
        depths.clear();
        for number in 0..cfg.order().len() as u32 {
            by_position[cfg.tree_position(number) as usize] = number;
            depths.push(depths.get(cfg.immediate_dominator(number) as usize).map_or(0, |depth| depth + 1));
        }
        sibling_edges.clear();
        for &from in &*by_position {
            path.truncate(depths[from as usize] as usize);
            path.push(from);
            for &to in cfg.successors(from) {
                let sibling = path.get(depths[to as usize] as usize).filter(|&&sibling| sibling != to);
                sibling_edges.extend(sibling.map(|&sibling| (to, sibling)));
            }
        }
        sibling_edges.sort_unstable();
    }

    /// Sends the edges to each group through a new header. With `keeps_loops`, back edges stay as they are.
    pub fn run(&mut self, subject: &mut Subject, cfg: &Cfg, route: &mut Route, keeps_loops: bool) -> Result<()> {
        route.renew();
        self.add_headers(subject, cfg, route)?;
        let Subject { module, function, .. } = subject;
        for (number, &from) in (0..).zip(cfg.order()) {
            let is_switch = module.op(end_of(module, from)) == Op::Switch;
            for position in 0..module.operands(end_of(module, from)).len() as u32 {
                let to = module.operands(end_of(module, from))[position as usize].block().and_then(|to| cfg.number(to));
                let to = to.filter(|&to| !(keeps_loops && cfg.dominates(to, number)));
                let Some(seat) = to.and_then(|to| self.seats[to as usize].as_mut()) else { continue };
                if !is_switch {
                    route.set(module, *function, Edge { from, position }, seat.route);
                    retarget(module, Edge { from, position }, seat.header);
                    continue;
                }
                let detour = seat.detour.filter(|detour| detour.0 == number).unwrap_or_else(|| {
                    let detour = new_block(module, *function, Op::Branch, seat.header);
                    route.set(module, *function, Edge::only(detour), seat.route);
                    (number, detour)
                });
                seat.detour = Some(detour);
                module.operands_mut(end_of(module, from))[position as usize] = detour.1.into();
            }
        }
        Ok(())
    }

    fn add_headers(&mut self, subject: &mut Subject, cfg: &Cfg, route: &mut Route) -> Result<()> {
        let Subject { module, target, function } = subject;
        self.seats.clear();
        self.seats.resize(cfg.order().len(), None);
        self.members.sort_unstable();
        for group in self.members.chunk_by(|left, right| left.0 == right.0) {
            let header = new_block(module, *function, Op::Unreachable, ());
            let selector = route.get(module, *function, header);
            self.cases.clear();
            for (route, &(_, member)) in (0..).zip(group) {
                let block = cfg.order()[member as usize];
                demote_phis(module, target, *function, block)?;
                self.seats[member as usize] = Some(Seat { header, route, detour: None });
                self.cases.extend([Operand::Literal(route), block.into()]);
            }
            // The last block is the default, and each switch is the default of the one before.
            let (listed, last) = self.cases.split_at(self.cases.len() - 2);
            let (first, rest) = listed.split_at(listed.len().min(2 * MAX_SWITCH_CASES));
            let default = rest.chunks(2 * MAX_SWITCH_CASES).fold(last[1], |default, cases| {
                new_block(module, *function, Op::Switch, (selector, default, cases)).into()
            });
            set_end(module, header, Op::Switch, (selector, default, first));
        }
        Ok(())
    }
}
