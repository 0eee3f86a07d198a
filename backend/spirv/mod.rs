//! SPIR-V's vocabulary, generated from the Khronos grammars.
//!
//! Every instruction is an [`Op`], and every enum and mask is a type with a constant for each name and alias. These
//! are structs and not Rust enums, so a `match` on one always has a `_` arm and outlives a new grammar.
//!
//! ```
//! use spirvgen::spirv::{Capability, Enumerated, Op, Version, glsl};
//!
//! assert_eq!(Op::from_name("IAdd"), Some(Op::IAdd));
//! assert_eq!(Op::GroupNonUniformElect.needs().version, Some(Version::V1_3));
//! assert_eq!(Op::GroupNonUniformElect.needs().capabilities, [Capability::GroupNonUniform]);
//! assert_eq!(Capability::Shader.needs().capabilities, [Capability::Matrix]);
//! assert_eq!(glsl::NMin.set().import(), "GLSL.std.450");
//! ```

#[macro_use]
mod kind;
mod layout;
mod needs;
mod op;
mod op_set;
mod registry;
mod signature;
pub(crate) mod stages;
mod tables;

#[allow(non_upper_case_globals)]
mod constants {
    use super::{Extension, Kind, Op, Set};

    include!(concat!(env!("OUT_DIR"), "/constants.rs"));
}

pub use constants::*;
pub use kind::{Enumerant, Enumerated, Kind};
pub use layout::{Category, Layout, Quantifier, Slot};
pub use needs::{CapabilitySet, Extension, Needs, Version};
pub use op::{Op, Section, Set};
pub(crate) use op_set::{OpSet, op_set};
pub use registry::{VulkanEnabler, generator_name};
pub use signature::{Class, Mapping, Shape, Signature, Term};
pub(crate) use tables::{NeedsIndex, OP_COUNT};
