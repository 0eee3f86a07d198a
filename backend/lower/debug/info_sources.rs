//! The source files that debug information points into.

use alloc::string::String;
use alloc::vec::Vec;

use super::info::{declare, string};
use crate::binary::MAX_INSTRUCTION_WORDS;
use crate::hash::HashMap;
use crate::ir::{Module, Operand, Value};
use crate::spirv::{Op, SourceLanguage, shader_debug_info_100 as debug};
use crate::{Error, ErrorKind, Result};

/// The version of the set, and of DWARF, that a compilation unit declares.
const VERSIONS: [u32; 2] = [100, 5];
/// The most bytes in a `String`, beside its first word, its id and its closing zero.
const STRING_BYTES: usize = (MAX_INSTRUCTION_WORDS - 2) * size_of::<u32>() - 1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub id: Value,
    pub unit: Value,
    /// Where its lines start among the widths, and how many it has, if its text is known.
    lines: Option<(usize, usize)>,
}

#[derive(Debug, Default)]
pub(super) struct Sources {
    /// By file: the position among the globals of its `Source` instruction.
    declared: HashMap<Value, usize>,
    described: HashMap<Value, Source>,
    /// The bytes in each line.
    widths: Vec<u32>,
    text: String,
}

impl Sources {
    pub fn clear(&mut self, module: &Module) {
        self.described.clear();
        self.widths.clear();
        self.declared.clear();
        let sources = module.globals().iter().enumerate().filter(|(_, global)| module.op(**global) == Op::Source);
        self.declared.extend(sources.filter_map(|(position, &source)| Some((module.argument(source, 2)?, position))));
    }

    /// The description of the file whose path is the `String` `file`.
    pub fn get(&mut self, module: &mut Module, file: Value) -> Source {
        self.described.get(&file).copied().unwrap_or_else(|| {
            let source = self.describe(module, file);
            self.described.insert(file, source);
            source
        })
    }

    fn describe(&mut self, module: &mut Module, file: Value) -> Source {
        self.text.clear();
        let mut language = SourceLanguage::Unknown;
        if let Some((&source, rest)) =
            self.declared.get(&file).and_then(|&start| module.globals()[start..].split_first())
        {
            language = module.operands(source)[0].enumerant().unwrap_or(language);
            let parts = rest.iter().take_while(|&&next| module.op(next) == Op::SourceContinued);
            let texts =
                [&source].into_iter().chain(parts).filter_map(|&part| Operand::text(*module.operands(part).last()?));
            self.text.extend(texts.map(|text| module.text(text)));
        }

        let (first, mut rest) = self.text.split_at(self.text.floor_char_boundary(STRING_BYTES));
        let first = (!first.is_empty()).then(|| string(module, first));
        let id = declare(module, debug::DebugSource, (file, first));
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(STRING_BYTES));
            let piece = string(module, piece);
            declare(module, debug::DebugSourceContinued, piece);
            rest = after;
        }
        let [version, dwarf, language] = [VERSIONS[0], VERSIONS[1], language.0].map(|number| module.u32(number));
        let unit = declare(module, debug::DebugCompilationUnit, [version, dwarf, id, language]);

        let start = self.widths.len();
        self.widths.extend(self.text.lines().map(|line| line.len() as u32));
        Source { id, unit, lines: first.map(|_| (start, self.widths.len() - start)) }
    }

    /// The column nearest to `column` that the line has. The validator checks both against the text.
    pub fn column(&self, source: Source, line: u32, column: u32) -> Result<u32> {
        let (start, count) = source.lines.unwrap_or((0, u32::MAX as usize));
        if !(1..=count).contains(&(line as usize)) {
            return Err(Error::mismatch(
                ErrorKind::Operands,
                format_args!("line {line}"),
                format_args!("one of the file's, from 1 to {count}"),
            ));
        }
        let width = source.lines.map_or(u32::MAX, |_| self.widths[start + line as usize - 1]);
        Ok(column.min(width).max(1))
    }
}
