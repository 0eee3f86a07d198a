//! The text of `spirv-as` and `spirv-dis`: [`assemble`] reads it and [`disassemble`] writes it. Neither checks meaning.
//!
//! ```
//! use spirvgen::assembly::{AssembleOptions, DisassembleOptions, assemble, disassemble};
//!
//! let words = assemble("%real = OpTypeFloat 32  %one = OpConstant %real 0x1p0", &AssembleOptions::default())?;
//! let options = DisassembleOptions { no_header: true, no_indent: true, ..Default::default() };
//! assert_eq!(disassemble(&words, &options)?, "%float = OpTypeFloat 32\n%float_1 = OpConstant %float 1\n");
//! # Ok::<(), spirvgen::Error>(())
//! ```

mod assembler;
mod blocks;
mod disassembler;
mod ids;
mod lexer;
mod meanings;
mod name_table;
mod names;
mod printer;
mod source_map;
mod vocabulary;

pub use assembler::{AssembleOptions, assemble, assemble_with_map};
pub use disassembler::{DisassembleOptions, disassemble, disassemble_in_pieces};
pub use source_map::SourceMap;
