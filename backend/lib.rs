//! Turns a plain SSA program into SPIR-V that validates and runs, on Vulkan or OpenCL.
//!
//! ```
//! use spirvgen::{Module, Target, Type};
//!
//! let mut module = Module::new();
//! let mut k = module.kernel("square", [64, 1, 1]);
//! let (data, i) = (k.buffer(Type::F32), k.global_id(0));
//! let x = k.load_element(data, i);
//! let square = k.mul(x, x);
//! k.store_element(data, i, square);
//! k.ret();
//!
//! let vulkan = module.compile(&Target::VULKAN_1_3)?;
//! let opencl = module.compile(&Target::OPENCL_3_0)?;
//! assert_ne!(vulkan.words(), opencl.words());
//! # Ok::<(), spirvgen::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Build a program | [`Module`] and [`Builder`] |
//! | Compile it | [`Module::compile`] or a [`Compiler`], for a [`Target`] |
//! | Learn what the host and the device must supply | [`Compiled`], [`needs`] and `reflect` |
//! | Read or write raw SPIR-V | [`binary`], in the vocabulary of [`spirv`] |
//! | Read other inputs | `text`, `assembly` and `lift`, each behind the Cargo feature of its name |

#![no_std]
#![forbid(unsafe_code)]
// The tables and the binary layer have parts that only the compiler uses.
#![cfg_attr(not(feature = "compiler"), allow(dead_code, unused_imports, unused_macros))]

#[macro_use]
extern crate alloc;

#[cfg(feature = "assembly")]
pub mod assembly;
pub mod binary;
mod error;
mod hash;
#[cfg(feature = "compiler")]
pub mod ir;
#[cfg(feature = "lift")]
pub mod lift;
pub mod limits;
#[cfg(feature = "link")]
pub mod link;
mod literal;
#[cfg(feature = "compiler")]
mod lower;
#[cfg(feature = "compiler")]
pub mod needs;
#[cfg(feature = "lift")]
pub mod reflect;
#[cfg(feature = "compiler")]
mod sort;
pub mod spirv;
mod target;
#[cfg(feature = "text")]
pub mod text;

pub use error::{Error, ErrorKind, Place, Result};
#[cfg(feature = "compiler")]
pub use ir::{Block, Builder, Function, Module, Type, Value};
#[cfg(feature = "compiler")]
pub use lower::*;
pub use target::{Api, Target};
