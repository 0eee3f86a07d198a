//! Lowers what a kernel knows of the GPU around it: its place in the dispatch, and its workgroup's size.

mod built_ins;
mod workgroup_size;

use super::Work;
use crate::Result;

#[derive(Debug, Default)]
pub(super) struct Gpu {}

impl Gpu {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        built_ins::lower(work)?;
        workgroup_size::declare(work)
    }
}
