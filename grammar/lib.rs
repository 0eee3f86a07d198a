//! Loads the Khronos SPIR-V grammars and spirvgen's own data, and generates Rust from them.
//!
//! `khronos/` holds the vendored JSON, unmodified. `data/` holds what the JSON leaves out, and refers to it by name:
//! a name that resolves to nothing is an [`Error`] at its row.

mod diff;
mod error;
mod files;
mod generate;
mod load;
mod model;
mod overlay;
mod reliance;
mod table;

use std::path::{Path, PathBuf};

pub use diff::{Change, Verb, diff};
pub use error::Error;
pub use files::{File, json_directory};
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

/// What the library is built from.
pub struct Build {
    /// Pairs of a name and Rust code.
    pub files: Vec<(&'static str, String)>,
    /// What was passed over.
    pub warnings: Vec<String>,
}

impl Build {
    /// Generates the library's files from the grammar in `khronos`. One other than the vendored grammar must also have
    /// every name that the Rust files under `sources` use.
    pub fn new(khronos: &Path, sources: &Path) -> Result<Self, Error> {
        let data = data_directory();
        let grammar = Grammar::load(khronos, &data)?;
        let files = if khronos == vendored_directory() {
            generate(&grammar, &data)?
        } else {
            let vendored = Grammar::load(&vendored_directory(), &data)?;
            let checked = |files| reliance::check(&vendored, &grammar, sources).map(|()| files);
            generate(&grammar, &data).and_then(checked).map_err(|error| {
                let removed = diff(&vendored, &grammar).iter().filter(|change| change.verb == Verb::Removed).count();
                error.with_note(match removed {
                    0 => format!("the grammar is the one in {}", khronos.display()),
                    _ => format!(
                        "the grammar in {} may be too old: it lacks {removed} of the vendored one's items, which \
                         `spirvgen grammar diff` lists",
                        khronos.display()
                    ),
                })
            })?
        };
        Ok(Self { files, warnings: grammar.warnings })
    }
}
