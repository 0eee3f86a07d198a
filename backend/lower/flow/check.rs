//! Whether a function's own merges already follow SPIR-V's rules for structured control flow.
//!
//! One sweep in reverse postorder gives each block its innermost construct, and looks at each edge once. It never says
//! yes wrongly. It says no to a few valid forms, such as a join that is no merge block, which maximal reconvergence
//! forbids: those are structured again, around the merges that they have.

use alloc::vec::Vec;

use super::NONE;
use super::surgery::{Merge, end_of};
use crate::ir::{Cfg, Module, Value};
use crate::limits::MAX_NESTING;
use crate::spirv::Op;

/// The `next_case` of a default that has no literal, and so no place in the order of the cases.
const ANY_CASE: u32 = NONE - 1;

#[derive(Debug, Default)]
pub(super) struct Checker {
    /// By number.
    roles: Vec<Role>,
    constructs: Vec<Construct>,
    /// How many loops have no back edge yet.
    open_loops: u32,
    /// spirv-val counts all that follows a loop of one block as a level deeper.
    single_block_loops: u32,
}

/// What a block is to the construct with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Unseen,
    Inside(u32),
    Merge(u32),
    /// The first block of a case or of a continue construct.
    Start(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Function,
    Selection,
    Loop {
        is_closed: bool,
    },
    Continue,
    Case {
        next_case: u32,
        is_fallen_into: bool,
    },
    /// A case that has fallen into another, which it may do only once.
    Fallen,
}

#[derive(Clone, Copy, Debug)]
struct Construct {
    kind: Kind,
    header: u32,
    parent: u32,
    /// The innermost loop, and the innermost loop or switch. A continue construct has neither, as nothing may leave it.
    nearest_loop: u32,
    breakable: u32,
    depth: u16,
    is_in_continue: bool,
}

impl Checker {
    /// Judges a tidy function.
    pub fn is_structured(&mut self, module: &Module, cfg: &Cfg) -> bool {
        self.roles.clear();
        self.roles.resize(cfg.order().len(), Role::Unseen);
        self.roles[0] = Role::Inside(0);
        self.constructs.clear();
        self.constructs.push(Construct {
            kind: Kind::Function,
            header: NONE,
            parent: NONE,
            nearest_loop: NONE,
            breakable: NONE,
            depth: 0,
            is_in_continue: false,
        });
        (self.open_loops, self.single_block_loops) = (0, 0);
        (0..cfg.order().len() as u32).all(|number| self.visit(module, cfg, number).is_some()) && self.open_loops == 0
    }

    #[inline]
    fn visit(&mut self, module: &Module, cfg: &Cfg, number: u32) -> Option<()> {
        let block = cfg.order()[number as usize];
        let mut own = match self.roles[number as usize] {
            Role::Inside(index) | Role::Start(index) => index,
            Role::Merge(index) => self.constructs[index as usize].parent,
            Role::Unseen => return None,
        };
        let terminator = end_of(module, block);
        let op = module.op(terminator);
        // Without a selection merge, only one way may lead somewhere new.
        let mut new_ways = 1;
        if let Some(merge) = Merge::of(module, block) {
            require(merge.fits(op))?;
            own = self.open(cfg, number, own, merge, op)?;
            if op == Op::Switch {
                return self.open_cases(module, cfg, own, terminator);
            }
            new_ways += u32::from(merge.next.is_none());
        }
        // The back edge must post-dominate the continue target.
        let is_dead_end = cfg.successors(number).is_empty() && self.constructs[own as usize].is_in_continue;
        require(op != Op::Switch && !is_dead_end)?;

        if cfg.successors(number).iter().any(|&target| target <= number) {
            return self.close_loop(cfg, number, own);
        }
        for &target in cfg.successors(number) {
            let Construct { nearest_loop, breakable, .. } = self.constructs[own as usize];
            match self.roles[target as usize] {
                Role::Unseen => (self.roles[target as usize], new_ways) = (Role::Inside(own), new_ways.checked_sub(1)?),
                Role::Merge(index) => require(index == own || index == breakable || index == nearest_loop)?,
                Role::Start(index) => match self.constructs[index as usize] {
                    Construct { kind: Kind::Continue, parent, .. } => require(parent == nearest_loop)?,
                    _ => self.fall_through(own, index, target)?,
                },
                Role::Inside(_) => return None,
            }
        }
        Some(())
    }

    fn open(&mut self, cfg: &Cfg, header: u32, parent: u32, merge: Merge, terminator: Op) -> Option<u32> {
        let (outer, index) = (self.constructs[parent as usize], self.constructs.len() as u32);
        let mut own = Construct { kind: Kind::Selection, header, parent, depth: outer.depth + 1, ..outer };
        self.single_block_loops += u32::from(merge.next == Some(cfg.order()[header as usize]));
        require(u32::from(own.depth) + self.single_block_loops <= MAX_NESTING)?;
        match cfg.number(merge.exit) {
            Some(exit) => self.claim(exit, Role::Merge(index))?,
            None => require(!outer.is_in_continue)?,
        }
        let Some(next) = merge.next else {
            self.constructs
                .push(Construct { breakable: if terminator == Op::Switch { index } else { own.breakable }, ..own });
            return Some(index);
        };
        let next = cfg.number(next);
        (own.kind, own.nearest_loop, own.breakable) = (Kind::Loop { is_closed: next.is_none() }, index, index);
        self.constructs.push(own);
        self.open_loops += u32::from(next.is_some());
        match next {
            Some(next) if next == header => require(cfg.successors(header).contains(&header))?,
            Some(next) => {
                self.claim(next, Role::Start(index + 1))?;
                (own.kind, own.nearest_loop, own.breakable) = (Kind::Continue, NONE, NONE);
                self.constructs.push(Construct { parent: index, is_in_continue: true, ..own });
            }
            None => {}
        }
        Some(index)
    }

    fn claim(&mut self, number: u32, role: Role) -> Option<()> {
        require(core::mem::replace(&mut self.roles[number as usize], role) == Role::Unseen)
    }

    /// Checks a block that has a back edge.
    fn close_loop(&mut self, cfg: &Cfg, number: u32, own: u32) -> Option<()> {
        let Construct { kind, header, parent, .. } = self.constructs[own as usize];
        let has_continue_construct = |next: &Construct| next.kind == Kind::Continue && next.parent == own;
        let index = match kind {
            Kind::Continue => parent,
            _ if header == number && !self.constructs.get(own as usize + 1).is_some_and(has_continue_construct) => own,
            _ => return None,
        };
        let kind = core::mem::replace(&mut self.constructs[index as usize].kind, Kind::Loop { is_closed: true });
        require(kind == Kind::Loop { is_closed: false })?;
        self.open_loops -= 1;
        let is_allowed = |&target: &u32| target == header || self.roles[target as usize] == Role::Merge(index);
        require(cfg.successors(number).iter().all(is_allowed))
    }

    fn open_cases(&mut self, module: &Module, cfg: &Cfg, switch: u32, terminator: Value) -> Option<()> {
        let outer = self.constructs[switch as usize];
        for &target in cfg.successors(outer.header) {
            if self.roles[target as usize] != Role::Merge(switch) {
                self.claim(target, Role::Start(self.constructs.len() as u32))?;
                let kind = Kind::Case { next_case: ANY_CASE, is_fallen_into: false };
                self.constructs.push(Construct { kind, parent: switch, ..outer });
            }
        }
        // A case may fall only into the one that follows it wherever it is listed.
        let listed = module.switch_cases(terminator).filter_map(|(_, target)| cfg.number(target));
        for (target, following) in listed.clone().zip(listed.skip(1).chain([NONE])) {
            if target != following
                && let Role::Start(index) = self.roles[target as usize]
                && let Kind::Case { next_case, .. } = &mut self.constructs[index as usize].kind
            {
                *next_case = if *next_case == ANY_CASE || *next_case == following { following } else { NONE };
            }
        }
        Some(())
    }

    fn fall_through(&mut self, from: u32, into: u32, target: u32) -> Option<()> {
        let [from, into] = self.constructs.get_disjoint_mut([from as usize, into as usize]).ok()?;
        let (Kind::Case { next_case: wanted, .. }, Kind::Case { next_case, is_fallen_into: false }) =
            (from.kind, into.kind)
        else {
            return None;
        };
        // A default with no literal stands in for the case that falls into it.
        let is_unlisted = next_case == ANY_CASE;
        into.kind = Kind::Case { next_case: if is_unlisted { wanted } else { next_case }, is_fallen_into: true };
        from.kind = Kind::Fallen;
        require(from.parent == into.parent && (is_unlisted || wanted == target || wanted == ANY_CASE))
    }
}

#[inline]
fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
