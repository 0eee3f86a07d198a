//! The text of `spirv-as` and `spirv-dis`.

mod assembler;
mod ids;
mod lexer;
mod source_map;
mod vocabulary;

pub use assembler::{AssembleOptions, assemble, assemble_with_map};
pub use source_map::SourceMap;
