//! Text to words, in one pass. Nothing is checked that the encoding does not depend on.

use alloc::string::String;
use alloc::vec::Vec;

use super::SourceMap;
use super::ids::Ids;
use super::lexer::{Lexer, Token};
use super::vocabulary::Vocabulary;
use crate::binary::{Header, Id, IdMap, NumberType, Sections, Words};
use crate::literal::{self, Dialect, excerpt, unknown_name};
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
    Assembler::new(text, options).run(options, None)
}

/// As [`assemble`], with a map that leads later errors about the words back to the text.
pub fn assemble_with_map(text: &str, options: &AssembleOptions) -> Result<(Vec<u32>, SourceMap)> {
    let mut map = SourceMap::default();
    Ok((Assembler::new(text, options).run(options, Some(&mut map))?, map))
}

/// What the encoding of later instructions needs to know about an id.
#[derive(Clone, Copy, Default, PartialEq)]
enum Meaning {
    #[default]
    Nothing,
    Type(Option<NumberType>),
    Value(NumberType),
    /// An import, which is `None` for a non-semantic set that the grammar does not know.
    Set(Option<Set>),
    /// Its definition had an error, so what depends on it is skipped without one.
    Broken,
}

impl Meaning {
    /// Such a set's instructions may go by number, and may have ids that a later version of the set added.
    fn is_non_semantic_set(self) -> bool {
        matches!(self, Self::Set(set) if set.is_none_or(|set| Set::is_non_semantic(set.import())))
    }
}

struct Assembler<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    ids: Ids<'a>,
    vocabulary: Vocabulary<'a>,
    meanings: IdMap<Meaning>,
    words: Vec<u32>,
    /// The last string that was read.
    string: String,
    /// Where an error would be: at the last token taken.
    offset: usize,
}

impl<'a> Assembler<'a> {
    fn new(text: &'a str, options: &AssembleOptions) -> Self {
        let mut words = Vec::with_capacity(Header::WORDS + text.len() / 6);
        words.resize(Header::WORDS, 0);
        Self {
            text,
            lexer: Lexer::new(text),
            ids: Ids::new(text, options.preserve_numeric_ids),
            vocabulary: Vocabulary::default(),
            meanings: IdMap::growing(text.len()),
            words,
            string: String::new(),
            offset: 0,
        }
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
        if let Ok(result) = self.ids.get(first.text) {
            *self.meanings.entry(result) = Meaning::Broken;
        }
        self.skip_operands();
    }

    fn skip_operands(&mut self) {
        while !self.lexer.is_between_instructions() {
            self.lexer.take();
        }
    }

    #[inline(always)]
    fn take(&mut self) -> &'a str {
        let token = self.lexer.take();
        self.offset = token.offset;
        token.text
    }

    /// Takes a token that must be `needed`.
    #[inline(always)]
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
        let first = self.lexer.peek();
        let result = match first.text.as_bytes() {
            [b'!', ..] => return self.untyped_operands(),
            [b'%', ..] if !self.lexer.is_between_instructions() => {
                let needed = "an instruction: `Op…`, or `%id = Op…` with spaces around the `=`";
                return Err(Error::mismatch(ErrorKind::Syntax, excerpt(self.take()), needed));
            }
            [b'%', ..] => {
                self.take();
                self.expect("=")?;
                if self.lexer.peek().text.is_empty() {
                    return Err(self.unexpected("an instruction"));
                }
                Some(first)
            }
            _ => None,
        };
        let op = match self.take() {
            "OpUnknown" if result.is_none() => return self.unknown_instruction(),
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
        let mut context = Meaning::Nothing;
        if op.has_type() {
            if self.lexer.is_between_instructions() {
                return Err(Error::mismatch(ErrorKind::Operands, "no operands", "a result type"));
            }
            let token = self.take();
            is_typed = !token.starts_with('!');
            let ty = if is_typed { self.ids.get(token)? } else { Id(immediate(token)?) };
            self.words.push(ty.0);
            context = match self.meanings.get(ty) {
                Meaning::Type(Some(ty)) => Meaning::Value(ty),
                Meaning::Broken => Meaning::Broken,
                _ => Meaning::Nothing,
            };
        }
        let result =
            result.map(|token| self.result(op, token.text).inspect_err(|_| self.offset = token.offset)).transpose()?;
        self.words.extend(result.map(|id| id.0));

        let operands = self.words.len();
        if is_typed { self.operands(op, context) } else { self.untyped_operands() }?;
        if let Some(result) = result {
            *self.meanings.entry(result) = if op.has_type() { context } else { self.declared(op, operands)? };
        }
        self.offset = op_offset;
        self.words[start] = Sections::first_word(op, self.words.len() - start)?;
        Ok(())
    }

    #[inline]
    fn result(&mut self, op: Op, token: &'a str) -> Result<Id> {
        let id = self.ids.get(token)?;
        if op.is_type() && matches!(self.meanings.get(id), Meaning::Type(_)) {
            return Err(Error::mismatch(ErrorKind::Definition, "the id of an earlier type", "a new id"));
        }
        Ok(id)
    }

    /// The meaning of the result of an instruction that has no type, and whose operands start at `operands`.
    fn declared(&self, op: Op, operands: usize) -> Result<Meaning> {
        if op == Op::ExtInstImport {
            return match Set::from_import(&self.string) {
                None if !Set::is_non_semantic(&self.string) => {
                    let needed = "a known set of instructions, or one that starts with `NonSemantic.`";
                    Err(unknown_name(ErrorKind::Definition, &self.string, needed, Set::extended().map(Set::import)))
                }
                set => Ok(Meaning::Set(set)),
            };
        }
        let ty = || Meaning::Type(NumberType::declared_by(op, &self.words[operands..]));
        Ok(if op.is_type() { ty() } else { Meaning::Nothing })
    }

    /// Encodes the operands after the result. `context` is the result's meaning.
    #[inline]
    fn operands(&mut self, op: Op, mut context: Meaning) -> Result<()> {
        let start = self.words.len();
        let mut layout = op.layout();
        while !self.lexer.is_between_instructions() {
            let is_immediate = self.lexer.peek().text.starts_with('!');
            let slot = match layout.next() {
                Some(_) if is_immediate => return self.untyped_operands(),
                Some(slot) => slot,
                None if is_immediate => return Ok(()),
                None if context.is_non_semantic_set() => Op::ExtInst.slots()[0],
                None => return Err(self.unexpected("the next instruction, as this one takes no more operands")),
            };
            let token = self.take();
            if slot.category == Category::Id {
                self.words.push(self.ids.get(token)?.0);
                continue;
            }
            if op == Op::Switch || slot.category == Category::ExtInst {
                context = self.meanings.get(Id(self.words[start]));
            }
            if context == Meaning::Broken {
                self.skip_operands();
                return Ok(());
            }
            self.literal(op, slot, token, context, &mut layout)?;
        }
        layout.finish()
    }

    /// Encodes an operand that is no id. `context` is the meaning of the id that it depends on.
    fn literal(&mut self, op: Op, slot: Slot, token: &'a str, context: Meaning, layout: &mut Layout) -> Result<()> {
        let word = match (slot.category, context) {
            (Category::Integer, _) if op != Op::Switch => word(token)?,
            (Category::Float, _) => return self.number(token, NumberType::Float(32)),
            (Category::Number, Meaning::Value(ty))
            | (Category::Integer, Meaning::Value(ty @ (NumberType::Signed(_) | NumberType::Unsigned(_)))) => {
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
        let Some(inside) = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(is_closed) else {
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
        match token.as_bytes() {
            [b'!', ..] => immediate(token)?.write(&mut self.words),
            [b'%', ..] => self.ids.get(token)?.write(&mut self.words),
            [b'"', ..] => self.string(token),
            _ if token.contains('.') => self.number(token, NumberType::Float(32)),
            [b'-', ..] => self.number(token, NumberType::Signed(32)),
            _ => self.number(token, NumberType::Unsigned(32)),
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
            literal::parse_number(token, NumberType::Unsigned(16), Dialect::Assembly, &mut halves)?;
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
    comments.trim_start_matches('\u{feff}').lines().find_map(|line| {
        let minor =
            line.trim_start().strip_prefix("; Version: 1.")?.split(|digit: char| !digit.is_ascii_digit()).next()?;
        Some(Version::new(1, minor.parse().ok()?)).filter(|&version| version <= LATEST_VERSION)
    })
}
