//! What a module asks of a device, and why.
//!
//! [`VulkanNeeds`] and [`OpenClNeeds`] list what a host must check and enable to run any module, compiled by spirvgen
//! or not. [`Module::explain`](crate::Module::explain) gives the [`Reason`] for each capability.

#[cfg(feature = "lift")]
mod device;
pub(crate) mod site;
pub(crate) mod stages;

pub(crate) mod tables {
    use super::site::{Rules, Test};
    use crate::spirv::*;

    include!(concat!(env!("OUT_DIR"), "/capabilities.rs"));
}

use core::fmt::{self, Display};

#[cfg(feature = "lift")]
pub use device::{OpenClNeeds, VulkanFeature, VulkanNeeds, VulkanProperty};

use crate::Place;
use crate::spirv::{Capability, CapabilitySet, Enumerated};

/// Why a compiled module has a capability.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reason {
    /// The capability. The module declares it, or one that implies it.
    pub capability: Capability,
    /// The first instruction that needs it. It is empty if none does.
    pub place: Place,
    /// Whether the input declares it.
    pub is_declared: bool,
}

impl Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: ", self.capability)?;
        match (&self.place.instruction, &self.place.function) {
            (Some(instruction), Some(function)) => write!(formatter, "`{instruction}` in function `{function}`"),
            (Some(instruction), None) => write!(formatter, "`{instruction}`"),
            (None, Some(function)) => write!(formatter, "the function `{function}`"),
            (None, None) if self.is_declared => formatter.write_str("the input declares it"),
            (None, None) => formatter.write_str("the kind of module"),
        }
    }
}

/// Adds what a device that has `capability` has too. That goes no deeper than the grammar's own chains.
pub(crate) fn add_implied(set: &mut CapabilitySet, capability: Capability) {
    let implied = match tables::OVERSTATED.contains(&capability) {
        true => &[Capability::Shader],
        false => capability.needs().capabilities,
    };
    for &implied in implied {
        if set.insert(implied) {
            add_implied(set, implied);
        }
    }
}
