//! Stages, built-ins and the other features of a GPU.

use super::Work;
use crate::Result;

#[derive(Debug, Default)]
pub(super) struct Gpu {}

impl Gpu {
    pub fn run(&mut self, _work: &mut Work) -> Result<()> {
        Ok(())
    }
}
