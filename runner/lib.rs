//! Runs kernels and tests: on an interpreter that needs no driver, on Vulkan, or on OpenCL.
//!
//! ```
//! use spirvgen_runner::{Arguments, Device};
//!
//! let module = "
//!     kernel @scale(%data: ptr<CrossWorkgroup, f32>, %factor: f32) [LocalSize 2 1 1] {
//!         %i = global_id 0
//!         %at = InBoundsPtrAccessChain %data %i
//!         %old = Load %at
//!         %new = FMul %old %factor
//!         Store %at %new
//!         Return
//!     }"
//! .parse()?;
//! let mut data = [1.0_f32, 2.0, 3.0, 4.0];
//! Device::interpreter().run(&module, "scale", [2, 1, 1], Arguments::new().output(&mut data).value(10_f32))?;
//! assert_eq!(data, [10.0, 20.0, 30.0, 40.0]);
//! # Ok::<(), spirvgen_runner::RunError>(())
//! ```
//!
//! A [`Device`] compiles a module to a [`Program`], whose entry points are [`Kernel`]s. A [`Buffer`] stays on the device
//! from one dispatch to the next.
//!
//! Drivers are loaded at run time, so building needs only Rust. Use one in a process: those that bring different
//! versions of LLVM crash side by side. The modules `vulkan` and `opencl`, each a Cargo feature, are the layer below,
//! which takes finished words and plain bytes.

mod arguments;
mod buffer;
mod device;
mod driver;
mod error;
mod interpreter;
mod kernel;
mod launch;
#[cfg(feature = "opencl")]
pub mod opencl;
mod program;
#[cfg(any(feature = "opencl", feature = "vulkan"))]
mod shared;
#[cfg(feature = "vulkan")]
pub mod vulkan;

pub use arguments::{Arguments, Constant};
pub use buffer::Buffer;
pub use device::{Device, DeviceKind, Options};
pub use error::{Api, DriverError, FaultKind, RunError};
pub use kernel::{Kernel, Report};
pub use program::Program;

type Result<T, E = RunError> = std::result::Result<T, E>;

/// The value of one specialization constant, as the layer below takes it.
#[derive(Clone, Copy, Debug)]
pub struct Specialization<'a> {
    /// The constant's `SpecId`.
    pub id: u32,
    /// As many bytes as its type has, in the host's order. A boolean has four on Vulkan, and one on OpenCL.
    pub bytes: &'a [u8],
}
