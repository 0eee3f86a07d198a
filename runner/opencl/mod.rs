//! OpenCL: open a [`Device`], build a [`Program`] from SPIR-V, and run its kernels.
//!
//! ```no_run
//! use std::time::Duration;
//! use spirvgen_runner::opencl::{Argument, Device, Range};
//!
//! # let words = [0];
//! let device = Device::open()?;
//! // SAFETY: the module is valid, and stays inside its buffer.
//! let program = unsafe { device.program(&words, &[]) }?;
//! let buffer = device.buffer(&[0; 256])?;
//! let arguments = [Argument::Buffer(&buffer), Argument::Value(&2_f32.to_ne_bytes())];
//! program.run("scale", &arguments, Range { global: &[64], local: None }, Duration::from_secs(10))?;
//! println!("{:?}", buffer.read()?);
//! # Ok::<(), spirvgen_runner::DriverError>(())
//! ```
//!
//! Every call waits for its work, and every object keeps its device alive, so they may be dropped in any order.

mod buffer;
mod device;
pub(crate) mod driver;
mod initializers;
mod program;

pub use buffer::Buffer;
pub use device::{Device, Info};
pub use program::{Argument, Program, Range};

use opencl3::error_codes::ClError;

use crate::DriverError;
use crate::shared::Result;

/// A call's value, or an error that names the call.
fn check<T>(call: &'static str, result: Result<T, impl Into<ClError>>) -> Result<T> {
    result.map_err(|status| DriverError::Call { call, status: status.into().to_string() })
}
