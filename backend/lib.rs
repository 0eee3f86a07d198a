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
#[cfg(any(feature = "assembly", feature = "text"))]
mod literal;
pub mod spirv;

pub use error::{Error, ErrorKind, Place, Result};
