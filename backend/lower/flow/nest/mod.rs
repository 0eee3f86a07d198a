//! Carries out a [`Plan`]: walks the blocks in their final order, and adds merges and the blocks that those need.
//!
//! Each construct that is open at a block is a scope. A jump takes a break or a continue if one leads to its target.
//! If not, it goes as far as it can, to the end of some scope, and on from there: see [`scopes`].

mod phis;
mod scopes;

use alloc::vec::Vec;

use super::locals::Route;
use super::plan::{Place, Plan};
use super::surgery::{Edge, Merge, end_of, new_block, retarget, set_end, split_off_end};
use super::{NONE, Subject};
use crate::Result;
use crate::ir::{Block, Cfg, Function, Module, Operand, Value};
use crate::spirv::Op;
use scopes::{Arrival, Kind, Scope};

/// The walk's buffers.
#[derive(Debug, Default)]
pub(super) struct Nester {
    steps: Vec<Step>,
    scopes: Vec<Scope>,
    /// By level: the scope that has that bit.
    owners: Vec<u32>,
    arrivals: Vec<Arrival>,
    /// By number.
    targets: Vec<Target>,
    phis: phis::Phis,
    cases: Vec<(u32, u32)>,
    operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Enter(u32),
    /// Ends the innermost scope.
    Close,
    /// The last arm of a branch that has no join. If no other arm has reached the end of the scope, this is its merge.
    LastArm(Jump),
}

/// What the walk knows of a block as the target of jumps.
#[derive(Clone, Copy, Debug, Default)]
struct Target {
    /// The level of the scope that leads to it. For a loop's header, that changes when the loop begins.
    level: u32,
    /// The latest switch with an edge here, where that edge leads now, and the place of this block among its cases.
    switch: Option<(Block, Block)>,
    rank: u32,
}

/// An edge on its way to a block.
#[derive(Clone, Copy, Debug)]
struct Jump {
    edge: Edge,
    /// The number of the target, or [`NONE`] if only the route knows it.
    to: u32,
    /// The block by which the target's phis know this edge.
    source: Block,
}

struct Walk<'a> {
    module: &'a mut Module,
    function: Function,
    cfg: &'a Cfg,
    plan: &'a Plan,
    route: &'a mut Route,
    state: &'a mut Nester,
}

/// The terminator of the block being entered, which moves to a new block whenever its own has a merge already.
struct Branch {
    number: u32,
    source: Block,
    block: Block,
    has_merge: bool,
    /// The selection merge that the input gave, for its controls.
    given: Option<Value>,
}

impl Nester {
    pub fn run(&mut self, subject: &mut Subject, cfg: &Cfg, plan: &Plan, route: &mut Route) -> Result<()> {
        route.renew();
        self.arrivals.clear();
        self.targets.clear();
        self.targets.resize(cfg.order().len(), Target::default());
        self.phis.clear(subject.module, cfg);
        self.steps.push(Step::Enter(0));
        subject.module.blocks_mut(subject.function).clear();

        let mut walk = Walk { module: subject.module, function: subject.function, cfg, plan, route, state: self };
        while let Some(step) = walk.state.steps.pop() {
            match step {
                Step::Enter(number) => walk.enter(number),
                Step::Close => walk.close(),
                Step::LastArm(jump) => walk.last_arm(jump),
            }
        }
        self.phis.rewrite(subject, cfg)
    }
}

impl Walk<'_> {
    fn block(&self, number: u32) -> Block {
        self.cfg.order()[number as usize]
    }

    /// Puts a block next in the function, and takes away the merge that it came with.
    fn begin(&mut self, number: u32) -> Option<Merge> {
        let block = self.block(number);
        self.module.place_block(self.function, block);
        let given = Merge::of(self.module, block);
        self.module.set_merge(block, None);
        given
    }

    fn enter(&mut self, number: u32) {
        let (node, block, given) = (&self.plan[number], self.block(number), self.begin(number));
        let given = |is_loop| given.filter(|merge| merge.next.is_some() == is_loop).map(|merge| merge.instruction);
        let mut branch = Branch { number, source: block, block, has_merge: node.is_header, given: given(false) };
        if node.falls_into != NONE {
            self.open(Kind::Case, block, None, node.falls_into, false);
        }
        if node.is_header {
            self.open(Kind::Loop, block, given(true), node.exits, true);
            self.open(Kind::Continue(number), block, None, node.latch, false);
        }

        let op = self.module.op(end_of(self.module, block));
        if op == Op::Switch {
            return self.switch(branch);
        }
        let mut join = node.joins;
        if join != NONE {
            let second = self.plan[join].next;
            let is_one_of_two = second != NONE && self.plan[second].next == NONE && op == Op::BranchConditional;
            if is_one_of_two {
                self.wrap(&mut branch, second, false);
            }
            // A branch whose ways both lead out may be folded, and then could not have a merge.
            let stays = |position| {
                let to = self.jump_at(&branch, position).to;
                to == join || self.is_arm(&branch, to)
            };
            if op != Op::BranchConditional
                || !stays(1) && !stays(2)
                || self.plan[join].needs_break
                || second != NONE && !is_one_of_two
            {
                self.wrap(&mut branch, core::mem::replace(&mut join, NONE), !is_one_of_two);
            }
        }
        match op {
            Op::BranchConditional => self.choose(branch, join),
            Op::Branch => self.follow(&branch, self.jump_at(&branch, 0)),
            _ => self.make_room(&mut branch),
        }
    }

    /// Makes sure that the terminator's block has no merge.
    fn make_room(&mut self, branch: &mut Branch) {
        if core::mem::take(&mut branch.has_merge) {
            branch.block = split_off_end(self.module, self.function, branch.block);
        }
    }

    /// Puts a switch with no cases around the branch, so that a break leads to `join`.
    fn wrap(&mut self, branch: &mut Branch, join: u32, with_rest: bool) {
        self.make_room(branch);
        let (header, zero) = (branch.block, self.module.u32(0));
        branch.block = split_off_end(self.module, self.function, header);
        set_end(self.module, header, Op::Switch, (zero, branch.block));
        self.open(Kind::Switch, header, None, join, with_rest);
    }

    fn jump_at(&self, branch: &Branch, position: u32) -> Jump {
        let target = self.module.operands(end_of(self.module, branch.block))[position as usize];
        let to = target.block().and_then(|target| self.cfg.number(target)).unwrap_or(NONE);
        Jump { edge: Edge { from: branch.block, position }, to, source: branch.source }
    }

    fn is_arm(&self, branch: &Branch, to: u32) -> bool {
        to > branch.number && self.plan[to].place == Place::Arm
    }

    fn follow(&mut self, branch: &Branch, jump: Jump) {
        if self.is_arm(branch, jump.to) { self.go_into(jump) } else { self.leave(jump) }
    }

    /// Lets an edge lead straight to its target, which comes next.
    fn go_into(&mut self, jump: Jump) {
        self.state.phis.link(jump, self.block(jump.to));
        self.state.steps.push(Step::Enter(jump.to));
    }

    /// A two-way branch, and the join that it has not been wrapped for.
    fn choose(&mut self, mut branch: Branch, join: u32) {
        let jumps = [1, 2].map(|position| self.jump_at(&branch, position));
        let arms = jumps.map(|jump| self.is_arm(&branch, jump.to));
        // A break or a continue needs no selection around it.
        let needs_none =
            join == NONE && arms != [true; 2] && (0..2).all(|way| arms[way] || self.can_break_towards(jumps[way].to));
        if !needs_none {
            self.make_room(&mut branch);
            self.open(Kind::Selection, branch.block, branch.given, join, false);
        }
        let weight = |way: usize| if arms[way] { self.plan.claim_to_follow(self.cfg, jumps[way].to) } else { 0 };
        let last = usize::from(join != NONE || weight(1) >= weight(0));
        for way in [last, 1 - last] {
            let jump = Jump { edge: Edge { from: branch.block, ..jumps[way].edge }, ..jumps[way] };
            match way == last && arms[way] && join == NONE && !needs_none {
                true => self.state.steps.push(Step::LastArm(jump)),
                false => self.follow(&branch, jump),
            }
        }
    }

    fn switch(&mut self, mut branch: Branch) {
        self.make_room(&mut branch);
        let (header, join) = (branch.block, self.plan[branch.number].joins);
        self.open(Kind::Switch, header, branch.given, join, true);
        let direct = if join != NONE && self.plan[join].next == NONE { join } else { NONE };
        let successors = self.cfg.successors(branch.number);
        let falls = successors.iter().any(|&to| to > branch.number && self.plan[to].place == Place::Case);
        let arms = successors.iter().copied().filter(|&to| join == NONE && !falls && self.is_arm(&branch, to));
        let last = arms.max_by_key(|&arm| self.plan.claim_to_follow(self.cfg, arm));

        if falls {
            self.order_cases(&branch);
        }
        let first_step = self.state.steps.len();
        let mut last_arm = None;
        for position in 1..self.module.operands(end_of(self.module, header)).len() as u32 {
            let jump @ Jump { to, .. } = self.jump_at(&branch, position);
            let Some(target) = self.state.targets.get(to as usize) else { continue };
            let mut way = self.block(to);
            match target.switch {
                Some((switch, known)) if switch == header => way = known,
                _ if Some(to) == last => last_arm = Some(Step::LastArm(jump)),
                _ if self.is_arm(&branch, to) || to == direct => self.follow(&branch, jump),
                _ if to > branch.number
                    && self.plan[to].place == Place::Case
                    && self.plan[to].parent == branch.number =>
                {
                    self.state.phis.link(jump, way)
                }
                // A switch must dominate its cases, so any other jump starts from a case of its own.
                _ => {
                    way = new_block(self.module, self.function, Op::Branch, way);
                    self.leave(Jump { edge: Edge::only(way), ..jump });
                }
            }
            self.state.targets[to as usize].switch = Some((header, way));
            self.module.operands_mut(end_of(self.module, header))[position as usize] = way.into();
        }
        self.state.steps.extend(last_arm);
        self.state.steps[first_step..].reverse();
    }

    /// Lists each case right before the one that it falls into.
    fn order_cases(&mut self, branch: &Branch) {
        let mut rank = 0;
        for &first in self.cfg.successors(branch.number) {
            let mut case = if self.is_arm(branch, first) { first } else { NONE };
            while case != NONE {
                rank += 1;
                (self.state.targets[case as usize].rank, case) = (rank, self.plan[case].falls_into);
            }
        }
        let switch = end_of(self.module, branch.block);
        let Nester { cases, operands, targets, .. } = self.state;
        let is_case = |&to: &u32| {
            self.plan[to].parent == branch.number && matches!(self.plan[to].place, Place::Arm | Place::Case)
        };
        let rank_of = |target| self.cfg.number(target).filter(is_case).map(|to| targets[to as usize].rank);
        cases.clear();
        cases.extend(self.module.switch_cases(switch).zip(0..).map(|(case, at)| (rank_of(case.1).unwrap_or(NONE), at)));
        cases.sort_unstable();
        operands.clear();
        operands.extend(&self.module.operands(switch)[2..]);
        let length = operands.len() / cases.len().max(1);
        for (listed, &(_, at)) in self.module.operands_mut(switch)[2..].chunks_mut(length.max(1)).zip(&*cases) {
            listed.copy_from_slice(&operands[at as usize * length..][..length]);
        }
    }

    /// Points an edge at the block where it ends, for now or for good.
    fn connect(&mut self, jump: Jump, to: Block) {
        retarget(self.module, jump.edge, to);
        self.state.phis.link(jump, to);
    }
}
