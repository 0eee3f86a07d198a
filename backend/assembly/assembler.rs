//! Text to words, in one pass. Nothing is checked that the encoding does not depend on.

use alloc::string::String;
use alloc::vec::Vec;

use super::SourceMap;
use super::ids::Ids;
use super::lexer::{Lexer, Token};
use super::meanings::{Meaning, Meanings};
use super::vocabulary::Vocabulary;
use crate::binary::{Header, Id, NumberType, Sections, Words};
use crate::limits::check_limit;
use crate::literal::{self, Dialect, excerpt};
use crate::spirv::{Category, Layout, Op, Set, Slot, Version};
use crate::{Error, ErrorKind, Result};

/// A run stops after this many errors.
const MOST_ERRORS: usize = 20;
const LATEST_VERSION: Version = Version::V1_6;

/// How to assemble. The default is `spirv-as` with no flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AssembleOptions {
    /// The version to put in the header. Without one, it is that of a leading `; Version: 1.3` comment, or else 1.6.
    pub version: Option<Version>,
    /// Whether `%7` becomes id 7, with named ids filling the gaps. Otherwise ids count up in order of first mention.
    pub preserve_numeric_ids: bool,
}

/// The words of a module, as `spirv-as` writes them but for the generator. Integers may have any width.
///
/// The error has its line and column, and carries any others that the run found.
pub fn assemble(text: &str, options: &AssembleOptions) -> Result<Vec<u32>> {
    Assembler::new(text, options)?.run(options, None)
}

/// As [`assemble`], with a map that leads later errors about the words back to the text.
pub fn assemble_with_map(text: &str, options: &AssembleOptions) -> Result<(Vec<u32>, SourceMap)> {
    let mut map = SourceMap::default();
    Ok((Assembler::new(text, options)?.run(options, Some(&mut map))?, map))
}

struct Assembler<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    ids: Ids<'a>,
    vocabulary: Vocabulary<'a>,
    meanings: Meanings,
    words: Vec<u32>,
    /// The last string that was read.
    string: String,
    /// Where an error would be: at the last token taken.
    offset: usize,
}

impl<'a> Assembler<'a> {
    fn new(text: &'a str, options: &AssembleOptions) -> Result<Self> {
        check_limit!(text.len(), "bytes", MAX_INPUT_BYTES).map_err(|error| error.at(0).in_text(text))?;
        let mut words = Vec::with_capacity(Header::WORDS + text.len() / 6);
        words.resize(Header::WORDS, 0);
        Ok(Self {
            text,
            lexer: Lexer::new(text),
            ids: Ids::new(text, options.preserve_numeric_ids),
            vocabulary: Vocabulary::new(text),
            meanings: Meanings::new(text.len()),
            words,
            string: String::new(),
            offset: 0,
        })
    }

    fn run(mut self, options: &AssembleOptions, mut map: Option<&mut SourceMap>) -> Result<Vec<u32>> {
        let leading_comments = &self.text[..self.lexer.peek().offset];
        let version = options.version.or_else(|| stated_version(leading_comments)).unwrap_or(LATEST_VERSION);
        let mut errors = Vec::new();
        if self.text.is_empty() {
            errors.push(self.unexpected("an instruction").at(0));
        }
        while !self.lexer.peek().text.is_empty() && errors.len() < MOST_ERRORS {
            let first = self.lexer.peek();
            if let Some(map) = &mut map {
                map.starts.push((size_of_val(&*self.words), first.offset));
            }
            if let Err(error) = self.instruction() {
                errors.push(error.at(self.offset));
                self.recover(first);
            }
        }
        self.words[..Header::WORDS].copy_from_slice(&Header::new(version, self.ids.bound()).words());
        errors.into_iter().reduce(Error::and).map_or(Ok(self.words), |error| Err(error.in_text(self.text)))
    }

    /// Moves on to the next instruction, after an error in the one that starts with `first`.
    #[cold]
    fn recover(&mut self, first: Token<'a>) {
        if let Ok(result) = self.ids.get(first) {
            self.meanings.declare(result, Meaning::Broken);
        }
        self.skip_operands();
    }

    fn skip_operands(&mut self) {
        while !self.lexer.is_between_instructions() {
            self.lexer.take();
        }
    }

    #[inline(always)]
    fn take(&mut self) -> Token<'a> {
        let token = self.lexer.take();
        self.offset = token.offset;
        token
    }

    /// Takes a token that must be `needed`.
    fn expect(&mut self, needed: &str) -> Result<()> {
        if self.lexer.peek().text != needed {
            return Err(self.unexpected(format_args!("`{needed}`")));
        }
        self.take();
        Ok(())
    }

    /// An error about the next token.
    #[cold]
    fn unexpected(&mut self, needed: impl core::fmt::Display) -> Error {
        let Token { text, offset } = self.lexer.peek();
        if text.is_empty() {
            return Error::mismatch(ErrorKind::Syntax, "the end of the text", needed);
        }
        self.offset = offset;
        Error::mismatch(ErrorKind::Syntax, excerpt(text), needed)
    }

    #[inline]
    fn instruction(&mut self) -> Result<()> {
        let result = match self.lexer.peek().text.as_bytes() {
            _ if self.lexer.is_at_result() => Some(self.take()),
            [b'!', ..] => return self.untyped_operands(),
            [b'%', ..] => {
                let needed = "an instruction: `Op…`, or `%id = Op…` with spaces around the `=`";
                return Err(Error::mismatch(ErrorKind::Syntax, excerpt(self.take().text), needed));
            }
            _ => None,
        };
        if self.lexer.peek().text.is_empty() {
            return Err(self.unexpected("an instruction"));
        }
        let op = match self.take() {
            Token { text: "OpUnknown", .. } if result.is_none() => return self.unknown_instruction(),
            name => self.vocabulary.opcode(name)?,
        };
        self.known_instruction(op, result).map_err(|error| error.in_instruction(format_args!("Op{op}")))
    }

    #[inline]
    fn known_instruction(&mut self, op: Op, result: Option<Token<'a>>) -> Result<()> {
        let (start, op_offset) = (self.words.len(), self.offset);
        if result.is_some() != op.has_result() {
            let (found, needed) =
                if op.has_result() { ("no result", "`%id =` in front") } else { ("a result", "none") };
            return Err(Error::mismatch(ErrorKind::Operands, found, needed));
        }
        self.words.push(0);
        let mut is_typed = true;
        if op.has_type() {
            if self.lexer.is_between_instructions() {
                return Err(Error::mismatch(ErrorKind::Operands, "no operands", "a result type"));
            }
            let token = self.take();
            is_typed = !token.text.starts_with('!');
            self.words.push(if is_typed { self.ids.get(token)?.0 } else { immediate(token.text)? });
        }
        if let Some(token) = result {
            let id = self.result(op, token).inspect_err(|_| self.offset = token.offset)?;
            self.words.push(id.0);
        }

        if is_typed { self.operands(op, start) } else { self.untyped_operands() }?;
        match self.words[start + 1..] {
            [ty, result, ..] if op.has_type() => self.meanings.define_value(Id(result), Id(ty)),
            [result, ref operands @ ..] if op.is_type() && op.has_result() => {
                self.meanings.declare(Id(result), Meaning::Type(NumberType::declared_by(op, operands)));
            }
            [result, ..] if op == Op::ExtInstImport => {
                self.meanings.declare(Id(result), Meaning::of_import(&self.string)?)
            }
            _ => {}
        }
        self.offset = op_offset;
        self.words[start] = Sections::first_word(op, self.words.len() - start)?;
        Ok(())
    }

    #[inline(always)]
    fn result(&mut self, op: Op, token: Token<'a>) -> Result<Id> {
        let id = self.ids.get(token)?;
        if op.is_type() && matches!(self.meanings.get(id), Meaning::Type(_)) {
            return Err(Error::mismatch(ErrorKind::Definition, "the id of an earlier type", "a new id"));
        }
        Ok(id)
    }

    /// Encodes the operands after the result, of the instruction whose first word is at `start`.
    #[inline]
    fn operands(&mut self, op: Op, start: usize) -> Result<()> {
        let mut layout = op.layout();
        while !self.lexer.is_between_instructions() {
            let is_immediate = self.lexer.peek().text.starts_with('!');
            let slot = match layout.next() {
                Some(_) if is_immediate => return self.untyped_operands(),
                Some(slot) => slot,
                None if is_immediate => return Ok(()),
                None if self.context(op, start).is_non_semantic_set() => Op::ExtInst.slots()[0],
                None => return Err(self.unexpected("the next instruction, as this one takes no more operands")),
            };
            let token = self.take();
            if slot.category == Category::Id {
                self.words.push(self.ids.get(token)?.0);
                continue;
            }
            let context = self.context(op, start);
            if context == Meaning::Broken {
                self.skip_operands();
                return Ok(());
            }
            self.literal(op, slot, token.text, context, &mut layout)?;
        }
        layout.finish()
    }

    /// The meaning of the type or the set that an instruction's literals depend on.
    #[inline]
    fn context(&self, op: Op, start: usize) -> Meaning {
        match (op, &self.words[start + 1..]) {
            (Op::Switch, &[selector, ..]) => self.meanings.of_type_of(Id(selector)),
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[_, _, set, ..]) => self.meanings.get(Id(set)),
            (Op::Constant | Op::SpecConstant, &[ty, ..]) => self.meanings.get(Id(ty)),
            _ => Meaning::Nothing,
        }
    }

    /// Encodes an operand that is no id.
    fn literal(&mut self, op: Op, slot: Slot, token: &'a str, context: Meaning, layout: &mut Layout) -> Result<()> {
        let word = match (slot.category, context) {
            (Category::Integer, _) if op != Op::Switch => word(token)?,
            (Category::Float, _) => return self.number(token, NumberType::Float(32)),
            (Category::Number, Meaning::Type(Some(ty)))
            | (Category::Integer, Meaning::Type(Some(ty @ (NumberType::Signed(_) | NumberType::Unsigned(_))))) => {
                return self.number(token, ty);
            }
            (Category::Number, _) => {
                let needed = "an integer or float type that is declared earlier";
                return Err(Error::mismatch(ErrorKind::Type, "a literal of another type", needed));
            }
            (Category::Integer, _) => {
                let needed = "an integer that is defined earlier";
                return Err(Error::mismatch(ErrorKind::Type, "a case for another selector", needed));
            }
            (Category::String, _) => return self.string(token),
            (Category::SpecOp, _) => self.inner_op(Set::CORE, token, layout)?,
            (Category::ExtInst, Meaning::Set(set)) => match set {
                Some(set) if !context.is_non_semantic_set() || word(token).is_err() => {
                    self.inner_op(set, token, layout)?
                }
                _ => word(token)?,
            },
            (Category::ExtInst, _) => {
                let needed = "one that an earlier `OpExtInstImport` defines";
                return Err(Error::mismatch(ErrorKind::Definition, "an instruction of an undefined set", needed));
            }
            (Category::Id | Category::Enum | Category::Mask, _) => {
                let value = self.vocabulary.value(slot.kind, token)?;
                layout.follow(slot, value)?;
                value
            }
        };
        self.words.push(word);
        Ok(())
    }

    fn inner_op(&mut self, set: Set, name: &'a str, layout: &mut Layout) -> Result<u32> {
        let op = self.vocabulary.inner_op(set, name)?;
        *layout = op.layout();
        Ok(op.number())
    }

    fn number(&mut self, token: &str, ty: NumberType) -> Result<()> {
        literal::parse_number(token, ty, Dialect::Assembly, &mut self.words)
    }

    fn string(&mut self, token: &str) -> Result<()> {
        let is_closed =
            |inside: &&str| inside.bytes().rev().take_while(|&byte| byte == b'\\').count().is_multiple_of(2);
        let Some(inside) = token.strip_circumfix('"', '"').filter(is_closed) else {
            return Err(Error::mismatch(ErrorKind::Syntax, excerpt(token), "a string that starts and ends with `\"`"));
        };
        // The line that ends just before the string, or failing that just after, shows how the file was saved.
        let in_crlf_file = inside.contains('\n') && {
            let (before, after) = (&self.text[..self.offset], &self.text[self.offset + token.len()..]);
            before.rsplit_once('\n').or_else(|| after.split_once('\n')).is_some_and(|line| line.0.ends_with('\r'))
        };
        self.string.clear();
        literal::unquote(inside, in_crlf_file, &mut self.string);
        self.string.as_str().write(&mut self.words)
    }

    /// Encodes the rest of an instruction that has left the grammar behind with a `!`.
    fn untyped_operands(&mut self) -> Result<()> {
        while !self.lexer.is_between_instructions() {
            self.untyped_operand()?;
        }
        Ok(())
    }

    fn untyped_operand(&mut self) -> Result<()> {
        let token = self.take();
        match token.text.as_bytes() {
            [b'!', ..] => immediate(token.text)?.write(&mut self.words),
            [b'%', ..] => self.ids.get(token)?.write(&mut self.words),
            [b'"', ..] => self.string(token.text),
            _ if token.text.contains('.') => self.number(token.text, NumberType::Float(32)),
            [b'-', ..] => self.number(token.text, NumberType::Signed(32)),
            _ => self.number(token.text, NumberType::Unsigned(32)),
        }
    }

    /// Encodes what follows `OpUnknown`: `(opcode, word count)`, and that many words less one.
    fn unknown_instruction(&mut self) -> Result<()> {
        let start = self.words.len();
        self.words.push(0);
        let mut halves = Vec::new();
        for opening in ["(", ","] {
            self.expect(opening)?;
            let token = self.take();
            literal::parse_number(token.text, NumberType::Unsigned(16), Dialect::Assembly, &mut halves)?;
        }
        let (opcode, count, count_offset) = (halves[0], halves[1], self.offset);
        self.expect(")")?;
        while self.words.len() - start < count as usize && !self.lexer.is_between_instructions() {
            self.untyped_operand()?;
        }
        self.words[start] = count << 16 | opcode;

        let found = self.words.len() - start;
        if found != count as usize {
            self.offset = count_offset;
            let needed = format_args!("{found}, which is how many words the instruction has");
            return Err(Error::mismatch(ErrorKind::Operands, format_args!("a count of {count}"), needed));
        }
        Ok(())
    }
}

#[inline]
fn word(token: &str) -> Result<u32> {
    let needed = "a literal unsigned integer of 32 bits";
    literal::parse_word(token, Dialect::Assembly)
        .ok_or_else(|| Error::mismatch(ErrorKind::Syntax, excerpt(token), needed))
}

/// The word in a token such as `!0x20`.
fn immediate(token: &str) -> Result<u32> {
    word(&token[1..])
}

/// The version in the header that the disassembler prints.
fn stated_version(comments: &str) -> Option<Version> {
    comments.trim_start_matches('\u{feff}').split(['\n', '\r']).find_map(|line| {
        let minor =
            line.trim_start().strip_prefix("; Version: 1.")?.split(|digit: char| !digit.is_ascii_digit()).next()?;
        Some(Version::new(1, minor.parse().ok()?)).filter(|&version| version <= LATEST_VERSION)
    })
}
