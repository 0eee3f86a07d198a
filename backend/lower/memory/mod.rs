//! Kernel parameters, pointers, globals and layouts.

use super::{Parameter, Placement, Work};
use crate::Result;

#[derive(Debug, Default)]
pub(super) struct Memory {}

impl Memory {
    pub fn run(&mut self, work: &mut Work) -> Result<()> {
        for (entry_point, entry) in work.input.entry_points().iter().enumerate() {
            let arguments = 0..work.input.parameters(entry.function).len() as u32;
            work.output.parameters.extend(arguments.map(|index| Parameter {
                entry_point,
                placement: Placement::Argument(index),
                size: 0,
            }));
        }
        Ok(())
    }
}
