//! Vulkan: find an [`Adapter`], ask what it supports, open a [`Device`] with just what a module needs, and dispatch.
//!
//! ```no_run
//! use std::time::Duration;
//! use spirvgen_runner::vulkan::{Adapter, Bound, Feature, Interface, Options, Shader, Slot};
//!
//! # let words = [0];
//! let adapter = Adapter::find(Options::default())?;
//! let device = adapter.open(&[], &[Feature::new("VkPhysicalDeviceVulkan12Features", "shaderInt8")])?;
//! let shader = Shader { words: &words, entry: "main", specialization: &[] };
//! let interface = Interface { slots: &[Slot::storage(0, 0)], push_constant_bytes: 0 };
//! // SAFETY: the module is valid, and stays inside its buffer.
//! let pipeline = unsafe { device.compute_pipeline(&shader, &interface) }?;
//! let buffer = device.buffer(&[0; 256])?;
//! pipeline.dispatch(&[Bound { set: 0, binding: 0, resource: &buffer }], &[], [4, 1, 1], Duration::from_secs(10))?;
//! println!("{:?}", buffer.read()?);
//! # Ok::<(), spirvgen_runner::DriverError>(())
//! ```
//!
//! Every call waits for its work, and every object keeps its device alive, so they may be dropped in any order. None
//! leaves its thread, which gives Vulkan the external synchronization that it asks for.

mod adapter;
mod buffer;
mod compute;
mod device;
pub(crate) mod driver;
mod feature_table;
mod features;
mod graphics;
mod graphics_images;
mod instance;
mod layout;
mod properties;
mod rays;
mod shader;

pub use adapter::{Adapter, Info, Options, Version};
pub use buffer::Buffer;
pub use compute::ComputePipeline;
pub use device::Device;
pub use features::Feature;
pub use graphics::{Draw, GraphicsPipeline, Stages};
pub use graphics_images::{Filter, Sampler, Texture};
pub use layout::{Bound, Interface, Resource, Slot, SlotKind};
pub use rays::AccelerationStructure;
pub use shader::Shader;

use std::ffi::CString;

use crate::DriverError;

fn c_string(name: &str) -> Result<CString, DriverError> {
    CString::new(name).map_err(|_| DriverError::BadArgument(format!("the name {name:?} holds a zero byte")))
}
