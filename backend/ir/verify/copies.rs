//! Checks that a `CopyLogical` is between types of one shape, at every level.

use alloc::vec::Vec;

use crate::Result;
use crate::hash::HashMap;
use crate::ir::{Module, Type, Value};

#[derive(Debug, Default)]
pub(super) struct Copies {
    /// The pairs that have been met, so that each is compared once however many copies hold it.
    met: HashMap<(Type, Type), ()>,
    waiting: Vec<(Type, Type)>,
}

impl Copies {
    pub fn clear(&mut self) {
        self.met.clear();
    }

    #[cold]
    pub fn check(&mut self, module: &Module, copy: Value) -> Result<()> {
        self.waiting.clear();
        self.waiting.extend(module.argument(copy, 0).map(|source| (module.type_of(copy), module.type_of(source))));
        while let Some((to, from)) = self.waiting.pop() {
            if self.met.insert((to, from), ()).is_some() {
                continue;
            }
            if !module.are_like_aggregates(to, from) {
                return Err(module.wrong_type(to, format_args!("the shape of `{}`", module.display(from))));
            }
            self.waiting.extend(module.members(to).zip(module.members(from)).filter(|(to, from)| to != from));
        }
        Ok(())
    }
}
