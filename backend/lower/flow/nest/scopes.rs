//! Open constructs, the jumps that end at each, and the block where those land.
//!
//! Where all that land are for the block that follows, that block is the merge. Where nothing follows, they go on
//! together. Only where they must be told apart is the route set, and tested.

use super::{Branch, Edge, Jump, NONE, Step, Walk, new_block, set_end};
use crate::ir::{Block, Tail, Type, Value};
use crate::lower::flow::surgery::{before_end, end_of, fold_equal_targets, retarget};
use crate::spirv::{LoopControl, Op, SelectionControl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Left only by running off its end.
    Selection,
    /// As a selection, but its end is the next case, and it has no merge instruction.
    Case,
    /// Left by a break from inside selections.
    Switch,
    /// Left by a break from inside selections and switches.
    Loop,
    /// The body of the loop with this header, which is left by a continue.
    Continue(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    kind: Kind,
    header: Block,
    /// The merge instruction whose controls it takes over.
    given: Option<Value>,
    /// The block that comes after it, and whether more of that block's list wait behind it.
    follower: u32,
    has_more: bool,
    /// The targets with a lower level belong to scopes around it. If it has a follower, that one has this level.
    level: u32,
    next_level: u32,
    /// The innermost loop, and the innermost loop or switch. Either may be this scope.
    nearest_loop: u32,
    breakable: u32,
    /// How many switches are open in that loop.
    switches: u32,
    /// A bit for the level of each target that a jump which lands here is going to.
    pending: u128,
    first_arrival: u32,
    last_arrival: u32,
    /// Of a loop, once its body has ended.
    continue_target: Block,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    jump: Jump,
    next: u32,
}

impl Walk<'_> {
    /// Opens a scope that leads to `follower`, and `with_rest` to all of its list.
    pub(super) fn open(&mut self, kind: Kind, header: Block, given: Option<Value>, follower: u32, with_rest: bool) {
        let has_more = with_rest && follower != NONE && self.plan[follower].next != NONE;
        let level = self.push(kind, header, given, follower, has_more);
        let mut target = follower;
        while target != NONE {
            self.state.targets[target as usize].level = level;
            if has_more {
                self.state.phis.demote(target);
            }
            target = if has_more { self.plan[target].next } else { NONE };
        }
        if let Kind::Continue(header) = kind {
            self.state.targets[header as usize].level = level;
        }
    }

    fn push(&mut self, kind: Kind, header: Block, given: Option<Value>, follower: u32, has_more: bool) -> u32 {
        let (outer, index) = (self.state.scopes.last(), self.state.scopes.len() as u32);
        let (level, nearest_loop, breakable) =
            outer.map_or((0, NONE, NONE), |outer| (outer.next_level, outer.nearest_loop, outer.breakable));
        let switches =
            outer.filter(|_| kind != Kind::Loop).map_or(0, |outer| outer.switches) + u32::from(kind == Kind::Switch);
        let is_target = follower != NONE || matches!(kind, Kind::Continue(_));
        if is_target {
            self.state.owners.truncate(level as usize);
            self.state.owners.push(index);
        }
        self.state.scopes.push(Scope {
            kind,
            header,
            given,
            follower,
            has_more,
            level,
            next_level: level + u32::from(is_target),
            nearest_loop: if kind == Kind::Loop { index } else { nearest_loop },
            breakable: if matches!(kind, Kind::Loop | Kind::Switch) { index } else { breakable },
            switches,
            pending: 0,
            first_arrival: NONE,
            last_arrival: NONE,
            continue_target: header,
        });
        self.state.steps.push(Step::Close);
        level
    }

    /// The scope whose end is the furthest that one branch from here can go towards the targets of a level.
    fn hop(&self, level: u32) -> usize {
        let (owner, top) = (self.state.owners[level as usize], self.state.scopes.len() - 1);
        let Scope { nearest_loop, breakable, switches, .. } = self.state.scopes[top];
        let is_inside = |index: u32| index != NONE && index >= owner;
        match self.state.scopes[owner as usize].kind {
            _ if is_inside(nearest_loop) => nearest_loop as usize,
            // Mesa 26.2 can miscompile a continue out of two switches.
            Kind::Continue(_) if switches < 2 => owner as usize,
            _ if is_inside(breakable) => breakable as usize,
            _ => top,
        }
    }

    pub(super) fn can_break_towards(&self, to: u32) -> bool {
        let hop = self.hop(self.state.targets[to as usize].level);
        !matches!(self.state.scopes[hop].kind, Kind::Selection | Kind::Case)
    }

    /// Sends a jump out of the innermost scope.
    pub(super) fn leave(&mut self, jump: Jump) {
        self.send(jump, 1 << self.state.targets[jump.to as usize].level);
    }

    fn send(&mut self, jump: Jump, pending: u128) {
        self.arrive(self.hop(pending.ilog2()), jump, pending);
    }

    fn arrive(&mut self, scope: usize, jump: Jump, pending: u128) {
        let (scope, index) = (&mut self.state.scopes[scope], self.state.arrivals.len() as u32);
        scope.pending |= pending;
        match core::mem::replace(&mut scope.last_arrival, index) {
            NONE => scope.first_arrival = index,
            last => self.state.arrivals[last as usize].next = index,
        }
        self.state.arrivals.push(Arrival { jump, next: NONE });
    }

    fn each_arrival(&mut self, scope: &Scope, mut visit: impl FnMut(&mut Self, Jump)) {
        let mut index = scope.first_arrival;
        while let Some(&Arrival { jump, next }) = self.state.arrivals.get(index as usize) {
            visit(self, jump);
            index = next;
        }
    }

    pub(super) fn last_arm(&mut self, jump: Jump) {
        let top = self.state.scopes.len() - 1;
        if self.state.scopes[top].first_arrival == NONE {
            self.state.scopes[top].follower = jump.to;
            self.arrive(top, jump, 0);
        } else {
            self.go_into(jump);
        }
    }

    pub(super) fn close(&mut self) {
        let Some(scope) = self.state.scopes.pop() else { return };
        let passing = scope.pending & !(u128::MAX << scope.level);
        let landing = match scope.kind {
            Kind::Continue(header) => return self.close_body(&scope, header),
            _ if scope.follower == NONE => self.forward(&scope),
            _ if passing == 0 && !scope.has_more => self.land(&scope),
            _ => self.test_route(&scope, passing),
        };
        let merge = match (scope.kind, scope.given) {
            (Kind::Case, _) => return,
            // Both ways have come to land here, and the branch is gone.
            (Kind::Selection, _) if self.module.op(end_of(self.module, scope.header)) == Op::Branch => return,
            (Kind::Loop, None) => {
                self.module.add(Op::LoopMerge, Type::VOID, (landing, scope.continue_target, LoopControl::None))
            }
            (Kind::Loop, Some(given)) => {
                self.module.add(Op::LoopMerge, Type::VOID, (landing, scope.continue_target, Tail(given, 2)))
            }
            (_, None) => self.module.add(Op::SelectionMerge, Type::VOID, (landing, SelectionControl::None)),
            (_, Some(given)) => self.module.add(Op::SelectionMerge, Type::VOID, (landing, Tail(given, 1))),
        };
        self.module.set_merge(scope.header, Some(merge));
    }

    /// A new block where jumps to one target meet, and the jump that goes on from it.
    fn gather(&mut self, scope: &Scope, to: u32) -> Jump {
        let landing = new_block(self.module, self.function, Op::Branch, self.block(to));
        self.each_arrival(scope, |walk, jump| walk.connect(jump, landing));
        Jump { edge: Edge::only(landing), to, source: landing }
    }

    fn close_body(&mut self, scope: &Scope, header: u32) {
        let (latch, number) = (self.state.scopes.len() - 1, scope.follower);
        if number == NONE {
            let back = self.gather(scope, header);
            self.state.scopes[latch].continue_target = back.source;
            return self.connect(back, scope.header);
        }
        // With a continue target of the input's, no other block has a back edge.
        let block = self.block(number);
        self.begin(number);
        self.state.scopes[latch].continue_target = block;
        self.each_arrival(scope, |walk, jump| walk.connect(jump, block));
        let branch = Branch { number, source: block, block, has_merge: false, given: None };
        for position in if self.module.op(end_of(self.module, block)) == Op::Branch { 0..1 } else { 1..3 } {
            match self.jump_at(&branch, position) {
                back if back.to == header => self.connect(back, scope.header),
                out => self.leave(out),
            }
        }
    }

    /// Ends a scope whose jumps are all for its follower.
    fn land(&mut self, scope: &Scope) -> Block {
        // Drivers are used to a block of its own in front of a loop.
        if self.plan[scope.follower].is_header {
            let jump = self.gather(scope, scope.follower);
            self.go_into(jump);
            return jump.source;
        }
        let block = self.block(scope.follower);
        self.each_arrival(scope, |walk, jump| walk.connect(jump, block));
        self.state.steps.push(Step::Enter(scope.follower));
        block
    }

    /// Ends a scope that nothing follows.
    fn forward(&mut self, scope: &Scope) -> Block {
        let Some(first) = self.state.arrivals.get(scope.first_arrival as usize) else {
            return new_block(self.module, self.function, Op::Unreachable, ());
        };
        let mut to = first.jump.to;
        self.each_arrival(scope, |_, jump| to = if jump.to == to { to } else { NONE });
        if to != NONE {
            let jump = self.gather(scope, to);
            self.send(jump, scope.pending);
            return jump.source;
        }
        let landing = self.mix(scope);
        let (block, pending) = self.take_continues(landing, scope.pending);
        self.send(routed(block, 0), pending);
        landing
    }

    /// A new block where jumps to several targets meet, each with the route set.
    fn mix(&mut self, scope: &Scope) -> Block {
        let landing = new_block(self.module, self.function, Op::Branch, scope.header);
        self.each_arrival(scope, |walk, jump| {
            if jump.to != NONE {
                walk.route.set(walk.module, walk.function, jump.edge, jump.to);
                walk.state.phis.demote(jump.to);
            }
            retarget(walk.module, jump.edge, landing);
            fold_equal_targets(walk.module, jump.edge.from);
        });
        landing
    }

    /// Ends a block with a test of the route. Its first edge is taken on the way to `number`.
    fn test(&mut self, block: Block, number: u32, ways: [Block; 2]) {
        let (route, wanted) = (self.route.get(self.module, self.function, block), self.module.u32(number));
        let is_wanted = before_end(self.module, block, Op::IEqual, Type::BOOL, (route, wanted));
        set_end(self.module, block, Op::BranchConditional, (is_wanted, ways));
    }

    /// No jump may pass through a continue target, so those for it part from the rest here. Gives the block where the
    /// rest go on, and their targets.
    fn take_continues(&mut self, block: Block, pending: u128) -> (Block, u128) {
        let (nearest, hop) = (1 << pending.ilog2(), self.hop(pending.ilog2()));
        let Scope { kind: Kind::Continue(header), follower, .. } = self.state.scopes[hop] else {
            return (block, pending);
        };
        if pending == nearest {
            return (block, pending);
        }
        let rest = new_block(self.module, self.function, Op::Branch, block);
        self.test(block, if follower == NONE { header } else { follower }, [block, rest]);
        self.arrive(hop, routed(block, 1), nearest);
        (rest, pending & !nearest)
    }

    /// Ends a scope with a test of whether a jump is for its follower.
    fn test_route(&mut self, scope: &Scope, passing: u128) -> Block {
        let (landing, follower) = (self.mix(scope), self.block(scope.follower));
        self.state.phis.demote(scope.follower);
        if scope.has_more {
            // Followers stand side by side, each in a switch that all other jumps skip.
            let (route, next) = (self.route.get(self.module, self.function, landing), self.plan[scope.follower].next);
            set_end(self.module, landing, Op::Switch, (route, landing, scope.follower, follower));
            self.push(Kind::Switch, landing, None, next, self.plan[next].next != NONE);
            self.arrive(self.state.scopes.len() - 1, routed(landing, 1), scope.pending);
        } else {
            let (block, passing) = self.take_continues(landing, passing);
            self.test(block, scope.follower, [follower, block]);
            self.send(routed(block, 2), passing);
        }
        self.state.steps.push(Step::Enter(scope.follower));
        landing
    }
}

fn routed(from: Block, position: u32) -> Jump {
    Jump { edge: Edge { from, position }, to: NONE, source: from }
}
