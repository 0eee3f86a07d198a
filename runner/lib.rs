//! Runs SPIR-V on real drivers. They are loaded at run time, so building needs only Rust.
//!
//! The modules `vulkan` and `opencl`, each a Cargo feature, take finished words and plain bytes. Drivers do not check
//! modules, and a software driver runs them inside this process, so handing one over is `unsafe`. All else is checked.
//!
//! Use one of the two in a process: drivers that bring different versions of LLVM crash side by side.

mod error;
#[cfg(feature = "opencl")]
pub mod opencl;
#[cfg(any(feature = "opencl", feature = "vulkan"))]
mod shared;
#[cfg(feature = "vulkan")]
pub mod vulkan;

pub use error::{Api, DriverError};

/// The value of one specialization constant.
#[derive(Clone, Copy, Debug)]
pub struct Specialization<'a> {
    /// The constant's `SpecId`.
    pub id: u32,
    /// As many bytes as its type has, in the host's order. A boolean has four on Vulkan, and one on OpenCL.
    pub bytes: &'a [u8],
}
