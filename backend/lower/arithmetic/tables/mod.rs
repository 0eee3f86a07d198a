//! The rule tables, and which of them a target uses for what.
//!
//! Repairs and shortcuts carry their conditions on the row. A fallback holds for any type on any target, and is used
//! where the target [`lacks`] the instruction.

mod bits;
mod conversions;
mod floats;
mod gaps;
mod integers;
mod raw;
mod repairs;
mod shortcuts;
#[cfg(test)]
mod snapshots;
mod terms;

use gaps::lacks;

use crate::Api;
use crate::lower::Environment;
use crate::lower::rules::{Expansion, Subject, Table};
use crate::spirv::OpSet;

const FALLBACKS: [&Table; 4] = [&integers::FALLBACKS, &bits::FALLBACKS, &floats::FALLBACKS, &conversions::FALLBACKS];

/// The tables that apply to types that the target has, in order, each with whether this target uses it.
fn by_target(target: &Environment) -> [(&'static Table, bool); 7] {
    [
        (&repairs::ANY, true),
        (&repairs::SHADER, !target.is_kernel),
        (&repairs::VULKAN, matches!(target.api(), Api::Vulkan(_))),
        (&repairs::OPENCL, matches!(target.api(), Api::OpenCl(_))),
        (&repairs::SELECT, target.version() < repairs::SELECT_VERSION),
        (&shortcuts::SHADER, !target.is_kernel),
        (&shortcuts::KERNEL, target.is_kernel),
    ]
}

/// The instructions that [`find`] may have a result for.
pub fn roots(target: &Environment) -> OpSet {
    let used = by_target(target).into_iter().filter(|table| table.1);
    used.fold(gaps::roots(target), |roots, (table, _)| roots.or(&table.roots))
}

/// What an instruction becomes, if the target has its types.
pub fn find(it: &Subject) -> Option<Expansion> {
    let mut used = by_target(it.target).into_iter().filter(|table| table.1);
    used.find_map(|(table, _)| table.expansion(it)).or_else(|| lacks(it).then(|| fallback(it))?)
}

/// An instruction in terms of others.
pub fn fallback(it: &Subject) -> Option<Expansion> {
    if it.op().set().is_extended() {
        return raw::translation(it);
    }
    FALLBACKS.iter().find_map(|table| table.expansion(it))
}
