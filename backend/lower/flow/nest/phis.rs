//! Keeps phis right while their edges move.
//!
//! Where edges to a block meet in a new block on the way, that one gets a phi too. Where they mix with edges to other
//! blocks, phis would multiply, so the values go through local variables.

use alloc::vec::Vec;

use super::{Jump, NONE, Subject};
use crate::Result;
use crate::ir::{Block, Cfg, Item, Module, Operand, Value};
use crate::lower::flow::locals::demote_phis;
use crate::lower::flow::surgery::each_phi;
use crate::spirv::Op;

#[derive(Debug, Default)]
pub(super) struct Phis {
    /// By number.
    blocks: Vec<Entering>,
    links: Vec<Link>,
    /// By block: what the phi at hand takes from it.
    values: Vec<Operand>,
    on_the_way: Vec<Operand>,
    at_the_end: Vec<Operand>,
}

/// The edges that lead to a block, directly or not, in the order that they were settled.
#[derive(Clone, Copy, Debug)]
struct Entering {
    fate: Fate,
    first: u32,
    last: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Kept,
    Moved,
    Demoted,
    NoPhis,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    source: Block,
    from: Block,
    to: Block,
    next: u32,
}

impl Phis {
    pub fn clear(&mut self, module: &Module, cfg: &Cfg) {
        self.links.clear();
        self.blocks.clear();
        self.blocks.extend(cfg.order().iter().map(|&block| {
            let fate = if module.phis(block).next().is_some() { Fate::Kept } else { Fate::NoPhis };
            Entering { fate, first: NONE, last: NONE }
        }));
    }

    pub fn demote(&mut self, number: u32) {
        let entering = &mut self.blocks[number as usize];
        entering.fate = entering.fate.max(Fate::Demoted);
    }

    /// Notes that a jump ends at `to`, which is its target or a block on the way there.
    #[inline]
    pub fn link(&mut self, jump: Jump, to: Block) {
        let Some(entering) = self.blocks.get_mut(jump.to as usize).filter(|entering| entering.fate < Fate::Demoted)
        else {
            return;
        };
        let (index, earlier) = (self.links.len() as u32, self.links.get_mut(entering.last as usize));
        // An edge that ends on the way is followed by one that ends elsewhere.
        if jump.source != jump.edge.from || earlier.as_ref().is_some_and(|earlier| earlier.to != to) {
            entering.fate = Fate::Moved;
        }
        *earlier.map_or(&mut entering.first, |earlier| &mut earlier.next) = index;
        entering.last = index;
        self.links.push(Link { source: jump.source, from: jump.edge.from, to, next: NONE });
    }

    pub fn rewrite(&mut self, subject: &mut Subject, cfg: &Cfg) -> Result<()> {
        let Subject { module, target, function } = subject;
        for (number, &block) in cfg.order().iter().enumerate() {
            match self.blocks[number] {
                Entering { fate: Fate::Demoted, .. } => demote_phis(module, target, *function, block)?,
                Entering { fate: Fate::Moved, first, .. } => {
                    self.values.resize(self.values.len().max(module.block_count()), Value::NONE.into());
                    each_phi(module, block, |module, phi| self.move_phi(module, block, phi, first));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn move_phi(&mut self, module: &mut Module, block: Block, phi: Value, first: u32) {
        for pair in module.operands(phi).chunks(2) {
            pair[1].block().into_iter().for_each(|from| self.values[from.index()] = pair[0]);
        }
        self.at_the_end.clear();
        let mut index = first;
        while let Some(&Link { source, from, to, next }) = self.links.get(index as usize) {
            index = next;
            let pair = [self.values[source.index()], from.into()];
            if to == block {
                self.at_the_end.extend(pair);
                continue;
            }
            self.on_the_way.extend(pair);
            if self.links.get(next as usize).is_none_or(|next| next.to != to) {
                self.values[to.index()] = pair[0];
                if self.on_the_way.chunks(2).any(|other| other[0] != pair[0]) {
                    let met = module.add(Op::Phi, module.type_of(phi), self.on_the_way.as_slice());
                    module.insert_after(to, to.declaration(module), met);
                    self.values[to.index()] = met.into();
                }
                self.on_the_way.clear();
            }
        }
        module.set_operands(phi, self.at_the_end.as_slice());
    }
}
