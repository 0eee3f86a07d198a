//! Turns a plain SSA program into SPIR-V that validates and runs, on Vulkan or OpenCL.

#![no_std]
#![forbid(unsafe_code)]

#[macro_use]
extern crate alloc;

#[cfg(feature = "assembly")]
pub mod assembly;
pub mod binary;
mod error;
mod hash;
pub mod ir;
#[cfg(feature = "lift")]
pub mod lift;
pub mod limits;
#[cfg(feature = "link")]
pub mod link;
mod literal;
mod lower;
pub mod needs;
#[cfg(feature = "lift")]
pub mod reflect;
pub mod spirv;
mod target;
#[cfg(feature = "text")]
pub mod text;

pub use error::{Error, ErrorKind, Place, Result};
pub use ir::{Block, Builder, Function, Module, Type, Value};
pub use lower::*;
pub use target::{Api, Target};
