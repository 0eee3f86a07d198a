//! The IR: SPIR-V's own instructions under relaxed rules, plus the portable operations.
//!
//! A [`Module`] is built with a [`Builder`] for each function, parsed from text, or lifted from SPIR-V. It differs
//! from a binary module in these ways:
//!
//! - Each operand says what it is: a [`Value`], [`Type`], [`Block`], [`Function`], literal, enumerant or text.
//! - Types and constants are interned, and a type's decorations and names are part of what it is.
//! - Names, decorations and execution modes hang on the thing that they describe, as its annotations.
//! - An instruction of a known extended set is an [`Op`](crate::spirv::Op) of its own, with no import.
//! - A block's merge instruction and a function's local variables are kept beside the instructions, not among them.
//! - Any control-flow graph is allowed, with blocks in any order.
//! - Capabilities, extensions, interface lists and function types are left for lowering to work out.

mod annotations;
mod builder;
mod cfg;
mod constants;
mod display;
mod edit;
mod functions;
mod handles;
mod interning;
pub(crate) mod layout;
mod make_types;
mod module;
#[cfg(any(feature = "lift", feature = "text"))]
mod reading;
mod types;
mod typing;
mod verify;

pub use builder::*;
pub use cfg::Cfg;
pub use functions::EntryPoint;
pub use handles::{Block, Function, Item, Operand, Operands, Text, Type, Value};
pub use layout::{Extent, LayoutRules, Layouts, Part};
pub use make_types::Member;
pub use module::Module;
pub use types::TypeKind;
pub(crate) use {annotations::Annotations, constants::Repeated, edit::Edit, edit::Tail, verify::Verifier};
