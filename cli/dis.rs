//! `spirvgen dis`.

use std::io;
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use spirvgen::assembly::{DisassembleOptions, disassemble_in_pieces};

use crate::failure::Result;
use crate::input::Input;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  spirvgen dis shader.spv
  spirvgen dis --raw-id --no-header shader.spv -o shader.spvasm
  spirvgen dis --nested-indent --comment --color shader.spv | less -R";

/// Print a binary module as SPIR-V text, as spirv-dis does
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    /// The binary to read, in either byte order
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// The text to write
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Print ids as numbers, without making names for them
    #[arg(long)]
    raw_id: bool,
    /// Leave out the comments that give the header
    #[arg(long)]
    no_header: bool,
    /// Start each line in the first column
    #[arg(long)]
    no_indent: bool,
    /// Indent each block by its depth in structured control flow
    #[arg(long)]
    nested_indent: bool,
    /// Print blocks in the order of structured control flow
    #[arg(long)]
    reorder_blocks: bool,
    /// Give each instruction's offset in bytes
    #[arg(long)]
    offsets: bool,
    /// Add headings, and comments that show an id's number and decorations
    #[arg(long)]
    comment: bool,
    /// Print an instruction that does not fit the grammar as OpUnknown, and go on
    #[arg(long)]
    handle_unknown_opcodes: bool,
    /// Colour the text [default: on a terminal]
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Do not colour the text
    #[arg(long)]
    no_color: bool,
}

impl Arguments {
    pub fn run(self) -> Result {
        let shows_color = self.output == *"-" && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let options = DisassembleOptions {
            raw_id: self.raw_id,
            no_header: self.no_header,
            no_indent: self.no_indent,
            nested_indent: self.nested_indent,
            reorder_blocks: self.reorder_blocks,
            offsets: self.offsets,
            comment: self.comment,
            handle_unknown_opcodes: self.handle_unknown_opcodes,
            color: self.color || (shows_color && !self.no_color),
        };
        let input = Input::read(&self.input)?;
        let words = input.words()?;
        output::write_with(&self.output, &|out| {
            let mut written = Ok(());
            let outcome = disassemble_in_pieces(&words, &options, |piece| {
                if written.is_ok() {
                    written = out.write_all(piece.as_bytes());
                }
            });
            outcome.map_err(|error| io::Error::other(input.failure(&error))).and(written)
        })
    }
}
