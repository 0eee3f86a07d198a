//! Words to text: the header, the order of lines, and comments.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use super::blocks;
use super::names::Names;
use super::printer::{OP_COLUMN, Printer, color};
use crate::Result;
use crate::binary::{Decoder, Header, Id, Instruction};
use crate::hash::HashMap;
use crate::spirv::{Op, Section, generator_name};

/// The least column of a comment that follows an instruction.
const COMMENT_COLUMN: usize = 50;
/// The furthest that one long line pushes out the comments after it.
const FURTHEST_COMMENT_COLUMN: usize = 256;
/// Long enough that writes are few, and short enough to stay in the processor's cache.
const PIECE_LENGTH: usize = 1 << 17;

/// How to disassemble. Each field is the `spirv-dis` flag of that name, and the default is none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DisassembleOptions {
    /// Print ids as numbers, without making names for them.
    pub raw_id: bool,
    /// Leave out the comments that give the header.
    pub no_header: bool,
    /// Start each line in the first column.
    pub no_indent: bool,
    /// Indent each block by its depth in structured control flow.
    pub nested_indent: bool,
    /// Print blocks in the order of structured control flow, which may not be the module's.
    pub reorder_blocks: bool,
    /// Give each instruction's offset in bytes in a comment.
    pub offsets: bool,
    /// Add headings, and comments that show an id's number and decorations.
    pub comment: bool,
    /// Print an instruction that does not fit the grammar as `OpUnknown` and its words, and go on.
    pub handle_unknown_opcodes: bool,
    /// Colour the text for a terminal.
    pub color: bool,
}

/// The text of a module, as `spirv-dis` prints it. Integers may have any width.
///
/// The module need not be valid, so long as its instructions fit the grammar. The error has the offset of the first
/// that does not.
pub fn disassemble(words: &[u32], options: &DisassembleOptions) -> Result<String> {
    print(words, options, usize::MAX, &mut |_| {})
}

/// Gives `take` the text of [`disassemble`] in pieces of whole lines, so that a large one is never all in memory.
///
/// If there is an error, `take` may have had some of the lines before it.
pub fn disassemble_in_pieces(words: &[u32], options: &DisassembleOptions, mut take: impl FnMut(&str)) -> Result<()> {
    print(words, options, PIECE_LENGTH, &mut take).map(|rest| take(&rest))
}

/// Hands over the text whenever it passes `piece_length`, and returns what is left.
fn print(
    words: &[u32],
    options: &DisassembleOptions,
    piece_length: usize,
    take: &mut dyn FnMut(&str),
) -> Result<String> {
    let decoder = Decoder::new(words)?;
    let instructions = || {
        let mut decoder = decoder.clone();
        core::iter::from_fn(
            #[inline(always)]
            move || match options.handle_unknown_opcodes.then(|| decoder.take_unknown()).flatten() {
                Some(unknown) => Some(Ok(unknown)),
                None => decoder.next(),
            },
        )
    };
    let printer = Printer {
        names: Names::new(instructions().map_while(Result::ok), decoder.header().bound, words.len(), !options.raw_id),
        out: String::with_capacity(piece_length.min(words.len() * 16)),
        is_indented: !options.no_indent,
        is_colored: options.color,
        invisible: 0,
    };
    let (headings, decorations) = Default::default();
    let mut page = Page { words, printer, options: *options, headings, decorations, comment_column: 0 };
    if !options.no_header {
        header(decoder.header(), &mut page.printer.out);
    }

    let arranges_blocks = options.nested_indent || options.reorder_blocks;
    let mut body = Vec::new();
    for instruction in instructions() {
        let instruction = instruction?;
        if options.comment {
            page.heading(&instruction);
        }
        if instruction.op == Op::FunctionEnd {
            page.body(&mut body)?;
        }
        if arranges_blocks && (instruction.op == Op::Label || !body.is_empty()) {
            body.push(instruction);
        } else {
            page.line(&instruction, 0)?;
        }
        if page.printer.out.len() > piece_length {
            take(&page.printer.out);
            page.printer.out.clear();
            page.printer.invisible = 0;
        }
    }
    page.body(&mut body)?;
    Ok(page.printer.out)
}

fn header(Header { version, generator, bound, schema }: Header, out: &mut String) {
    let (tool, release) = ((generator >> 16) as u16, generator as u16);
    let tool = generator_name(tool).map_or_else(|| format!("Unknown({tool})"), String::from);
    _ = writeln!(out, "; SPIR-V\n; Version: {version}\n; Generator: {tool}; {release}");
    _ = writeln!(out, "; Bound: {bound}\n; Schema: {schema}");
}

struct Page<'a> {
    words: &'a [u32],
    printer: Printer,
    options: DisassembleOptions,
    /// The sections' headings that are printed already.
    headings: Vec<&'static str>,
    /// The comment for each decorated id, with `,` and a space before each part.
    decorations: HashMap<Id, String>,
    /// Where the last line's comment starts, or 0 if it has none.
    comment_column: usize,
}

impl Page<'_> {
    /// Prints the instructions that were held back, and forgets them.
    fn body(&mut self, body: &mut Vec<Instruction>) -> Result<()> {
        if body.is_empty() {
            return Ok(());
        }
        let step = if self.options.nested_indent { 2 } else { 0 };
        for block in blocks::arrange(body, self.options.reorder_blocks) {
            if self.options.nested_indent {
                self.printer.out.push('\n');
            }
            for instruction in block.instructions {
                let level = block.level.unwrap_or_default() + usize::from(instruction.op != Op::Label);
                self.line(instruction, level * step)?;
            }
        }
        body.clear();
        Ok(())
    }

    #[inline]
    fn line(&mut self, instruction: &Instruction, nesting: usize) -> Result<()> {
        if self.options.handle_unknown_opcodes && instruction.visit(drop).is_err() {
            self.printer.unknown(&self.words[instruction.offset / size_of::<u32>()..], nesting);
            return Ok(());
        }
        let start = self.printer.out.len() - self.printer.invisible;
        self.printer.instruction(instruction, nesting)?;
        if self.options.comment || self.options.offsets {
            self.comments(instruction, self.printer.out.len() - self.printer.invisible - start)?;
        }
        self.printer.out.push('\n');
        Ok(())
    }

    /// Prints what follows an instruction whose text is `length` bytes long.
    fn comments(&mut self, instruction: &Instruction, length: usize) -> Result<()> {
        let printer = &mut self.printer;
        let target = instruction.operands.first().copied().map(Id).filter(|_| self.options.comment);
        if let (Op::Decorate, Some(target)) = (instruction.op, target) {
            let comment = self.decorations.entry(target).or_default();
            comment.push(',');
            let (start, invisible) = (printer.out.len(), printer.invisible);
            printer.operands(instruction, 1)?;
            // A line end in a string would end the comment, and leave the rest to be read as assembly.
            comment.extend(printer.out.drain(start..).map(|part| if part == '\n' { ' ' } else { part }));
            printer.invisible = invisible;
        }

        let named = target.filter(|_| instruction.op == Op::Name);
        let decorations = instruction.result.and_then(|result| self.decorations.remove(&result));
        if !self.options.offsets && named.is_none() && decorations.is_none() {
            self.comment_column = 0;
            return Ok(());
        }
        let column = self.comment_column.max(length + 2).max(COMMENT_COLUMN).next_multiple_of(4);
        self.comment_column = column.min(FURTHEST_COMMENT_COLUMN);
        printer.spaces(column - length);
        let first_comma = printer.out.len();
        if self.options.offsets {
            printer.out.push_str(", ");
            printer.paint(color::OFFSET);
            _ = write!(printer.out, "{:#010x}", instruction.offset);
            printer.paint(color::RESET);
        }
        if let Some(id) = named {
            _ = write!(printer.out, ", id {id}");
        }
        printer.out.extend(decorations);
        printer.out.replace_range(first_comma..=first_comma, ";");
        Ok(())
    }

    /// Prints the heading that goes before an instruction, if it starts a function or a section.
    fn heading(&mut self, instruction: &Instruction) {
        let op = instruction.op;
        let title = match op.section() {
            _ if op == Op::Function => "Function ",
            _ if op.is_type() && op.has_result() => "Types, variables and constants",
            Section::Annotation if op != Op::DecorationGroup => "Annotations",
            Section::Source | Section::Name | Section::Processed => "Debug Information",
            _ if matches!(op, Op::Line | Op::NoLine) => "Debug Information",
            _ => return,
        };
        let function = instruction.result.filter(|_| op == Op::Function);
        if function.is_none() {
            if self.headings.contains(&title) {
                return;
            }
            self.headings.push(title);
        }
        let printer = &mut self.printer;
        printer.out.push_str(if function.is_some() && self.options.nested_indent { "\n\n" } else { "\n" });
        printer.spaces(if printer.is_indented { OP_COLUMN } else { 0 });
        printer.out.extend(["; ", title]);
        if let Some(function) = function {
            printer.names.print(function, &mut printer.out);
        }
        printer.out.push('\n');
    }
}
