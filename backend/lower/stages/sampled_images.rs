//! SPIR-V lets a `SampledImage` be used only in its own block, so each other block that uses one makes it again.

use alloc::vec::Vec;

use crate::ir::{Block, Item, Module, Value};
use crate::lower::Work;
use crate::spirv::Op;
use crate::{Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub(super) struct SampledImages {
    /// By value, for a `SampledImage`: the latest block that has it or a copy, and which value that is.
    homes: Vec<Option<(Block, Value)>>,
}

fn combined(module: &Module, user: Value, position: usize) -> Option<Value> {
    module.argument(user, position).filter(|&used| module.op(used) == Op::SampledImage)
}

impl SampledImages {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        if !work.module().uses(Op::SampledImage) {
            return Ok(());
        }
        self.homes.clear();
        self.homes.resize(work.module().value_count(), None);
        for function in work.module().functions() {
            for position in 0..work.module().blocks(function).len() {
                self.block(work, work.module().blocks(function)[position])?;
            }
        }
        Ok(())
    }

    fn block(&mut self, work: &mut Work, block: Block) -> Result<()> {
        let mut before = block.declaration(work.module());
        while let Some(user) = work.module().next(before) {
            let op = work.module().op(user);
            if op == Op::SampledImage {
                self.homes[user.index()] = Some((block, user));
            }
            for position in 0..work.module().operands(user).len() {
                let Some(used) = combined(work.module(), user, position) else { continue };
                if matches!(op, Op::Phi | Op::Select | Op::FunctionCall | Op::ReturnValue | Op::CompositeConstruct) {
                    let found = format_args!("the result of `SampledImage` in `{op}`");
                    let error = Error::mismatch(ErrorKind::Misplaced, found, "the image and the sampler, passed apart");
                    return Err(work.module().locate(user, error));
                }
                let here = self.homes[used.index()].filter(|home| home.0 == block).map(|home| home.1);
                let here = here.unwrap_or_else(|| {
                    let module = work.module_mut();
                    let (annotations, copy) = (module.copy_annotations(used, |_, _| true), module.duplicate(used));
                    module.set_annotations(copy, annotations);
                    module.insert_after(block, before, copy);
                    copy
                });
                self.homes[used.index()] = Some((block, here));
                if here != used {
                    work.module_mut().operands_mut(user)[position] = here.into();
                }
            }
            before = user;
        }
        Ok(())
    }
}
