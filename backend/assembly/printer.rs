//! The text of one instruction, without its comments and its line end.

use alloc::string::String;
use core::fmt::Write;

use super::names::Names;
use crate::Result;
use crate::binary::{Id, Instruction, NumberType, Operand};
use crate::literal::{self, Dialect};
use crate::spirv::{Op, debug_break, debug_printf};

/// Where `Op` stands in an indented line.
pub(super) const OP_COLUMN: usize = 15;
const SPACES: &str = "                ";

/// A terminal's codes for the colours of `spirv-dis`.
pub(super) mod color {
    pub const RESULT: &str = "\x1b[34m";
    pub const ID: &str = "\x1b[33m";
    pub const NUMBER: &str = "\x1b[31m";
    pub const STRING: &str = "\x1b[32m";
    pub const OFFSET: &str = "\x1b[1;30m";
    pub const RESET: &str = "\x1b[0m";
}

pub(super) struct Printer {
    pub names: Names,
    pub out: String,
    pub is_indented: bool,
    pub is_colored: bool,
    /// How many bytes of `out` are colour codes.
    pub invisible: usize,
}

impl Printer {
    #[inline(always)]
    pub fn paint(&mut self, code: &str) {
        if self.is_colored {
            self.out.push_str(code);
            self.invisible += code.len();
        }
    }

    #[inline(always)]
    pub fn spaces(&mut self, count: usize) {
        let end = self.out.len() + count;
        while self.out.len() < end {
            self.out.push_str(SPACES);
        }
        self.out.truncate(end);
    }

    /// Prints an instruction, with `nesting` more spaces before its name.
    #[inline]
    pub fn instruction(&mut self, instruction: &Instruction, nesting: usize) -> Result<()> {
        if self.is_indented {
            let lead = instruction.result.map_or(0, |result| self.names.length(result) + "% = ".len());
            self.spaces(OP_COLUMN.saturating_sub(lead));
        }
        if let Some(result) = instruction.result {
            self.id(result, color::RESULT);
            self.out.push_str(" = ");
        }
        self.spaces(nesting);
        self.out.push_str("Op");
        self.out.push_str(instruction.op.name());
        if let Some(ty) = instruction.result_type {
            self.out.push(' ');
            self.id(ty, color::ID);
        }
        self.operands(instruction, 0)
    }

    /// Prints the whole line of the instruction that `words` start with, as numbers.
    pub fn unknown(&mut self, words: &[u32], nesting: usize) {
        let (opcode, count) = (words[0] as u16, words[0] as usize >> 16);
        self.spaces(nesting + if self.is_indented { OP_COLUMN } else { 0 });
        _ = write!(self.out, "OpUnknown({opcode}, {count})");
        for &word in &words[1..count] {
            self.out.push(' ');
            literal::print_word(word, &mut self.out);
        }
        self.out.push_str("  ; note: ID bound may be incorrect after reassembly\n");
    }

    /// Prints the operands after the result, but for the first `skipped`. Each has a space in front.
    #[inline(always)]
    pub fn operands(&mut self, instruction: &Instruction, mut skipped: usize) -> Result<()> {
        let mut fault = None;
        instruction.visit(
            #[inline(always)]
            |operand| {
                if skipped > 0 {
                    return skipped -= 1;
                }
                self.out.push(' ');
                if let Operand::Id(id) = operand {
                    self.id(id, color::ID);
                } else if let Err(error) = self.operand(operand) {
                    fault.get_or_insert(error);
                }
            },
        )?;
        fault.map_or(Ok(()), |error| Err(error.at(instruction.offset).in_instruction(instruction.op)))
    }

    #[inline(always)]
    fn id(&mut self, id: Id, code: &str) {
        self.paint(code);
        self.out.push('%');
        self.names.print(id, &mut self.out);
        self.paint(color::RESET);
    }

    fn operand(&mut self, operand: Operand) -> Result<()> {
        match operand {
            Operand::Id(id) => self.id(id, color::ID),
            Operand::Integer(word) | Operand::UnknownExtInst(word) => self.number(&[word], NumberType::Unsigned(32))?,
            Operand::Float(value) => self.number(&[value.to_bits()], NumberType::Float(32))?,
            Operand::Number(ty, words) => self.number(words, ty)?,
            Operand::Op(op) if goes_by_number(op) => self.number(&[op.number()], NumberType::Unsigned(32))?,
            Operand::Op(op) => {
                self.paint(color::NUMBER);
                self.out.push_str(op.name());
                self.paint(color::RESET);
            }
            Operand::String(text) => {
                self.out.push('"');
                self.paint(color::STRING);
                literal::quote(&text.to_text()?, &mut self.out);
                self.paint(color::RESET);
                self.out.push('"');
            }
            Operand::Enum(kind, value) => match kind.enumerant(value) {
                Some(known) if !kind.is_mask() || value.count_ones() <= 1 => self.out.push_str(known.name),
                _ => _ = write!(self.out, "{}", kind.display(value)),
            },
        }
        Ok(())
    }

    #[inline]
    fn number(&mut self, words: &[u32], ty: NumberType) -> Result<()> {
        self.paint(color::NUMBER);
        literal::print_number(words, ty, Dialect::Assembly, &mut self.out)?;
        self.paint(color::RESET);
        Ok(())
    }
}

/// `spirv-as` does not know the names in these sets.
fn goes_by_number(op: Op) -> bool {
    [debug_printf::DebugPrintf, debug_break::DebugBreak].iter().any(|member| member.set() == op.set())
}
