//! Applies `rules!` tables. The macro's documentation gives the notation.
//!
//! The first row that matches an instruction wins, and what it builds is matched in turn.

mod building;
pub(super) mod helpers;
mod site;

use helpers::Helpers;
pub(super) use site::{Site, Subject};

use super::Work;
use crate::Result;
use crate::ir::{Edit, Module, Value};
use crate::spirv::{Decoration, Op, OpSet};

/// What a file of rules imports.
pub(super) mod prelude {
    pub use spirvgen_macros::rules;

    pub(in crate::lower) use super::Table;
    pub(in crate::lower) use super::site::*;
    pub use crate::spirv::{Class, Op};
}

/// Builds a row's result.
pub(super) type Expansion = fn(&mut Site) -> Value;
/// Gives the position and the result of the first row that matches.
type Find = fn(&Subject) -> Option<(usize, Expansion)>;

/// What `rules!` makes of its rows.
pub(super) struct Table {
    /// The instructions that have rows.
    pub ops: &'static [Op],
    /// The same, as a set.
    pub roots: OpSet,
    /// The root and classes of each row.
    #[cfg(test)]
    pub heads: &'static [&'static str],
    pub find: Find,
}

impl Table {
    pub const fn new(ops: &'static [Op], _heads: &'static [&'static str], find: Find) -> Self {
        Self {
            ops,
            roots: OpSet::of(ops),
            #[cfg(test)]
            heads: _heads,
            find,
        }
    }

    #[inline]
    pub fn expansion(&self, it: &Subject) -> Option<Expansion> {
        self.roots.contains(it.op()).then(|| (self.find)(it))?.map(|row| row.1)
    }
}

/// Rewrites each instruction that a row matches. The tables are tried in order.
pub(super) fn apply(work: &mut Work, tables: &[&Table]) -> Result<()> {
    let roots = tables.iter().fold(OpSet::EMPTY, |roots, table| roots.or(&table.roots));
    let find = |it: &Subject| tables.iter().find_map(|table| table.expansion(it));
    let (module, target) = (work.module(), work.target);
    let matches = |value| find(&Subject::new(module, target, value)).is_some();
    if module.has_any(&roots, matches) { rewrite(work, &roots, find) } else { Ok(()) }
}

/// Rewrites each of the `roots` for which `find` has a result, in a copy of the module.
pub(super) fn rewrite(work: &mut Work, roots: &OpSet, find: impl Fn(&Subject) -> Option<Expansion>) -> Result<()> {
    let target = work.target;
    let find = |module: &Module, value: Value| find(&Subject::new(module, target, value));
    let matches = |module: &Module, value: Value| roots.contains(module.op(value)) && find(module, value).is_some();
    let mut helpers = Helpers::default();
    work.module_mut().rewrite(true, matches, |builder, value| match find(builder, value) {
        Some(expand) => Site::new(builder, target, &mut helpers, value).replace_by(expand),
        None => Ok(Edit::Keep),
    })
}

impl Site<'_, '_> {
    /// Puts what `expand` builds in the instruction's place. That keeps its name, but not those of its decorations
    /// that only some instructions may have.
    pub fn replace_by(&mut self, expand: impl FnOnce(&mut Self) -> Value) -> Result<Edit> {
        let result = expand(self);
        self.error.take().map_or(self.builder.mistake(), Err)?;
        let kept = self.builder.copy_annotations(self.value, |op, operands| {
            let decoration = operands.first().and_then(|first| first.enumerant());
            op != Op::Decorate || matches!(decoration, Some(Decoration::RelaxedPrecision | Decoration::NonUniform))
        });
        self.builder.set_annotations(self.value, kept);
        Ok(Edit::Replace(result))
    }
}
