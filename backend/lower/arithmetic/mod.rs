//! Makes arithmetic legal for the target.

mod repairs;

use super::{Work, rules};
use crate::Result;

#[derive(Debug, Default)]
pub(super) struct Arithmetic {}

impl Arithmetic {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        rules::apply(work, &[&repairs::RULES])
    }
}
