//! Loads the Khronos SPIR-V grammars and spirvgen's own data, and generates Rust from them.
//!
//! `khronos/` holds the vendored JSON, unmodified. `data/` holds what the JSON leaves out, and refers to it by name:
//! a name that resolves to nothing is an [`Error`] at its row.

mod error;
mod generate;
mod load;
mod model;
mod overlay;
mod table;

use std::path::{Path, PathBuf};

pub use error::Error;
pub use generate::generate;
pub use model::{Category, Enumerant, Grammar, Instruction, Kind, Needs, Operand, Quantifier, Set, SetRole};

/// The folder of the vendored Khronos JSON files.
pub fn vendored_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("khronos")
}

/// The folder of spirvgen's own data.
pub fn data_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data")
}
