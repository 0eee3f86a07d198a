//! Applies `rules!` tables. The macro's documentation gives the notation.
//!
//! The first row that matches an instruction wins, and what it builds is matched in turn.

mod site;

use site::{Site, Subject};

use super::Work;
use crate::Result;
use crate::ir::{Edit, Module, Value};
use crate::spirv::{OP_COUNT, Op};

/// What a file of rules imports.
pub(super) mod prelude {
    pub use spirvgen_macros::rules;

    pub(in crate::lower) use super::Table;
    pub(in crate::lower) use super::site::*;
    pub use crate::spirv::{Class, Op};
}

/// Builds a row's result.
type Expansion = fn(&mut Site) -> Value;

/// What `rules!` makes of its rows.
pub(super) struct Table {
    /// The instructions that have rows.
    pub roots: &'static [Op],
    pub find: fn(&Subject) -> Option<Expansion>,
}

/// Rewrites each instruction that a row matches. The tables are tried in order.
pub(super) fn apply(work: &mut Work, tables: &[&Table]) -> Result<()> {
    let target = work.target;
    let roots = || tables.iter().flat_map(|table| table.roots);
    if !roots().any(|&root| work.module().uses(root)) {
        return Ok(());
    }
    let mut is_root = [false; OP_COUNT];
    roots().for_each(|root| is_root[root.index()] = true);
    let find = |module: &Module, value: Value| {
        let subject = Subject::new(module, target, value);
        tables.iter().find_map(|table| (table.find)(&subject))
    };
    let matches = |module: &Module, value: Value| is_root[module.op(value).index()] && find(module, value).is_some();

    let module = work.module();
    let mut blocks = module.functions().flat_map(|function| module.blocks(function));
    if !work.is_copied && !blocks.any(|&block| module.instructions(block).any(|value| matches(module, value))) {
        return Ok(());
    }
    work.module_mut().rewrite(true, matches, |builder, value| {
        Ok(find(builder, value)
            .map_or(Edit::Keep, |expand| Edit::Replace(expand(&mut Site::new(builder, target, value)))))
    })
}
