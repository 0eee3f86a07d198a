//! Mends the uses that their definitions no longer dominate, once routes have added paths that never run.
//!
//! Such a value is stored to a local variable where it is made, and loaded where it is used: phis could take a number
//! that is the product of values and blocks. A handle or a logical pointer cannot be stored, and is made again.

use alloc::vec::Vec;

use super::locals::{Cell, is_handle};
use super::surgery::before_end;
use crate::Result;
use crate::hash::HashMap;
use crate::ir::{Block, Cfg, Function, Item, Module, Operand, Operands, Tail, Type, Value};
use crate::lower::Environment;
use crate::spirv::{Decoration, Op, StorageClass};

#[derive(Debug, Default)]
pub(super) struct Reach {
    /// By value: the block that defines it, unless it is in reach everywhere.
    homes: Vec<Option<Block>>,
    cells: HashMap<Value, Cell>,
    /// The values that have cells, in the order met.
    stored: Vec<Value>,
    /// The latest stand-in of each value, and its block.
    stand_ins: HashMap<Value, (Block, Value)>,
    waiting: Vec<Value>,
}

/// Where new instructions go in a block: after this one, or else in front of the terminator.
struct Cursor {
    block: Block,
    after: Option<Value>,
}

impl Cursor {
    fn add(&mut self, module: &mut Module, op: Op, ty: Type, operands: impl Operands) -> Value {
        let Some(after) = self.after else { return before_end(module, self.block, op, ty, operands) };
        let value = module.add(op, ty, operands);
        module.insert_after(self.block, after, value);
        self.after = Some(value);
        value
    }
}

struct Mend<'a> {
    module: &'a mut Module,
    target: &'a Environment,
    function: Function,
    cfg: &'a Cfg,
    state: &'a mut Reach,
}

impl Reach {
    /// Forgets the values of an earlier module.
    pub fn clear(&mut self) {
        self.homes.clear();
        self.cells.clear();
    }

    pub fn run(&mut self, module: &mut Module, target: &Environment, function: Function, cfg: &mut Cfg) -> Result<()> {
        cfg.compute(module, function);
        self.homes.resize(module.value_count(), None);
        for &block in cfg.order() {
            module.instructions(block).for_each(|value| self.homes[value.index()] = Some(block));
        }
        self.stored.clear();
        self.stand_ins.clear();
        let mut mend = Mend { module, target, function, cfg, state: self };
        // Phis come last, since what they need goes at the end of a block, where no other use could share it.
        cfg.order().iter().try_for_each(|&block| mend.instructions(block))?;
        cfg.order().iter().try_for_each(|&block| mend.phis(block))?;
        mend.add_stores();
        Ok(())
    }
}

impl Mend<'_> {
    fn is_out_of_reach(&self, value: Value, from: Block) -> bool {
        let home = self.state.homes.get(value.index()).copied().flatten().filter(|&home| home != from);
        let numbers = home.and_then(|home| self.cfg.number(home).zip(self.cfg.number(from)));
        numbers.is_some_and(|(home, from)| !self.cfg.dominates(home, from))
    }

    fn instructions(&mut self, block: Block) -> Result<()> {
        let mut before = block.declaration(self.module);
        while let Some(user) = self.module.next(before) {
            if self.module.op(user) != Op::Phi {
                let cursor = &mut Cursor { block, after: Some(before) };
                (0..self.module.operands(user).len()).try_for_each(|position| self.operand(user, position, cursor))?;
            }
            before = user;
        }
        Ok(())
    }

    fn phis(&mut self, block: Block) -> Result<()> {
        let mut last = block.declaration(self.module);
        while let Some(phi) = self.module.next(last).filter(|&next| is_at_head(self.module, next)) {
            for position in 1..self.module.operands(phi).len() {
                if let Some(block) = self.module.operands(phi)[position].block() {
                    self.operand(phi, position - 1, &mut Cursor { block, after: None })?;
                }
            }
            last = phi;
        }
        Ok(())
    }

    fn operand(&mut self, user: Value, position: usize, cursor: &mut Cursor) -> Result<()> {
        let Some(used) = self.module.argument(user, position).filter(|&used| self.is_out_of_reach(used, cursor.block))
        else {
            return Ok(());
        };
        self.state.waiting.clear();
        self.state.waiting.push(used);
        while let Some(&value) = self.state.waiting.last() {
            if self.stand_in(value, cursor.block).is_some() {
                self.state.waiting.pop();
            } else if !is_made_again(self.module, value) {
                let loaded = self.load(value, cursor)?;
                self.keep(value, cursor.block, loaded);
            } else if let Some(part) = self.missing_part(value, cursor.block) {
                self.state.waiting.push(part);
            } else {
                let copy = self.copy(value, cursor);
                self.keep(value, cursor.block, copy);
            }
        }
        self.module.operands_mut(user)[position] = self.stand_in(used, cursor.block).unwrap_or(used).into();
        Ok(())
    }

    fn stand_in(&self, value: Value, block: Block) -> Option<Value> {
        self.state.stand_ins.get(&value).filter(|entry| entry.0 == block).map(|entry| entry.1)
    }

    fn keep(&mut self, value: Value, block: Block, stand_in: Value) {
        let is_kept = |op, operands: &[Operand]| op == Op::Decorate && operands == [Decoration::NonUniform.into()];
        let annotations = self.module.copy_annotations(value, is_kept);
        self.module.set_annotations(stand_in, annotations);
        self.state.stand_ins.insert(value, (block, stand_in));
        // A later copy of one of its users must know that it is not in reach everywhere.
        self.state.homes.resize(self.module.value_count(), None);
        self.state.homes[stand_in.index()] = Some(block);
    }

    /// An operand that needs a stand-in before `value` can be copied. A sampled image is always made in its user's block.
    fn missing_part(&self, value: Value, block: Block) -> Option<Value> {
        let mut parts = self.module.operands(value).iter().filter_map(|operand| operand.value());
        parts.find(|&part| self.needs_stand_in(part, block) && self.stand_in(part, block).is_none())
    }

    fn needs_stand_in(&self, part: Value, block: Block) -> bool {
        self.is_out_of_reach(part, block) || self.module.op(part) == Op::SampledImage
    }

    fn copy(&mut self, value: Value, cursor: &mut Cursor) -> Value {
        let copy = cursor.add(self.module, self.module.op(value), self.module.type_of(value), Tail(value, 0));
        for position in 0..self.module.operands(copy).len() {
            if let Some(part) = self.module.argument(copy, position).and_then(|part| self.stand_in(part, cursor.block))
            {
                self.module.operands_mut(copy)[position] = part.into();
            }
        }
        copy
    }

    fn load(&mut self, value: Value, cursor: &mut Cursor) -> Result<Value> {
        if !self.state.cells.contains_key(&value) {
            self.state.cells.insert(value, Cell::new(self.module, self.target, self.function, value)?);
            self.state.stored.push(value);
        }
        let (Cell { variable, plain }, ty) = (self.state.cells[&value], self.module.type_of(value));
        let loaded = cursor.add(self.module, Op::Load, plain.unwrap_or(ty), variable);
        Ok(if plain.is_some() { cursor.add(self.module, Op::CopyLogical, ty, loaded) } else { loaded })
    }

    /// Each store goes at the end of the value's block, where no load of it can be.
    fn add_stores(&mut self) {
        for &value in &self.state.stored {
            let (Some(block), Cell { variable, plain }) = (self.state.homes[value.index()], self.state.cells[&value])
            else {
                continue;
            };
            let held = plain.map_or(value, |plain| before_end(self.module, block, Op::CopyLogical, plain, value));
            before_end(self.module, block, Op::Store, Type::VOID, (variable, held));
        }
    }
}

fn is_at_head(module: &Module, value: Value) -> bool {
    matches!(module.op(value), Op::Phi | Op::Line | Op::NoLine)
}

/// Whether a value cannot be stored, and the same instruction on the same operands gives it again.
fn is_made_again(module: &Module, value: Value) -> bool {
    let ty = module.type_of(value);
    let is_logical = module.storage_class(ty).is_some_and(|class| class != StorageClass::PhysicalStorageBuffer);
    (is_logical || is_handle(module, ty))
        && match module.op(value) {
            Op::Phi | Op::FunctionCall => false,
            Op::Load => {
                let class = module.argument(value, 0).and_then(|from| module.storage_class(module.type_of(from)));
                class == Some(StorageClass::UniformConstant)
            }
            _ => true,
        }
}
