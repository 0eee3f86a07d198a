//! Reads raw SPIR-V in place, by the generated operand layouts.

use alloc::string::String;

use super::{Header, Id, IdMap};
use crate::spirv::{Category, FPEncoding, Kind, Op, Set, Slot};
use crate::{Error, ErrorKind, Result};

/// The instructions of a module, in order. After an error there are no more.
///
/// ```
/// # use spirvgen::binary::{Decoder, Operand};
/// # fn count_ids(words: &[u32]) -> spirvgen::Result<usize> {
/// let mut ids = 0;
/// for instruction in Decoder::new(words)? {
///     instruction?.visit(|operand| ids += usize::from(matches!(operand, Operand::Id(_))))?;
/// }
/// # Ok(ids) }
/// ```
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    header: Header,
    rest: &'a [u32],
    module_words: usize,
    facts: IdMap<Fact>,
}

/// What later instructions must know about an id before they can be read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Fact {
    #[default]
    Nothing,
    /// It is this type, or a value of it.
    Number(NumberType),
    Set(Set),
    UnknownNonSemanticSet,
}

/// The type that gives a literal its width and meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    /// An unsigned integer of this many bits.
    Unsigned(u16),
    /// A signed integer of this many bits.
    Signed(u16),
    /// An IEEE 754 float of this many bits.
    Float(u16),
    /// A float of this many bits in another encoding.
    EncodedFloat(u16, FPEncoding),
}

/// One instruction, whose operands are read by [`visit`](Self::visit).
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// The core instruction.
    pub op: Op,
    /// Its result type.
    pub result_type: Option<Id>,
    /// The id that it defines.
    pub result: Option<Id>,
    /// The words after those.
    pub operands: &'a [u32],
    /// Its distance in bytes from the start of the module.
    pub offset: usize,
    /// The type of its wide literals, or the set of an extended instruction.
    context: Fact,
}

/// An operand of an [`Instruction`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand<'a> {
    /// An id.
    Id(Id),
    /// A one-word integer.
    Integer(u32),
    /// A 32-bit float.
    Float(f32),
    /// A constant's value or a switch's case, low word first.
    Number(NumberType, &'a [u32]),
    /// Text.
    String(Str<'a>),
    /// An enumerant or a mask. Its parameters follow as operands of their own.
    Enum(Kind, u32),
    /// An instruction of a known extended set, or the one inside `OpSpecConstantOp`. Its operands follow.
    Op(Op),
    /// The number of an instruction of a non-semantic set that the grammar does not know. Ids follow.
    UnknownExtInst(u32),
}

/// A string operand, still in its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Str<'a>(&'a [u32]);

impl NumberType {
    /// Its width in bits.
    pub fn width(self) -> u32 {
        let (Self::Unsigned(width) | Self::Signed(width) | Self::Float(width) | Self::EncodedFloat(width, _)) = self;
        width.into()
    }

    /// The words that a literal of this type takes.
    pub fn words(self) -> usize {
        self.width().div_ceil(32).max(1) as usize
    }

    /// The type that an `OpTypeInt` or `OpTypeFloat` with these operands declares.
    pub(crate) fn declared_by(op: Op, operands: &[u32]) -> Option<Self> {
        let width = u16::try_from(*operands.first()?).ok()?;
        match (op, &operands[1..]) {
            (Op::TypeInt, [0]) => Some(Self::Unsigned(width)),
            (Op::TypeInt, [_]) => Some(Self::Signed(width)),
            (Op::TypeFloat, []) => Some(Self::Float(width)),
            (Op::TypeFloat, &[encoding]) => Some(Self::EncodedFloat(width, FPEncoding(encoding))),
            _ => None,
        }
    }
}

impl<'a> Str<'a> {
    /// The string that `words` start with.
    #[inline]
    fn read(words: &'a [u32]) -> Result<Self> {
        let last = words.iter().position(|word| word.to_le_bytes().contains(&0));
        let unended = || Error::mismatch(ErrorKind::Encoding, "the end of the instruction", "a NUL to end the string");
        Ok(Self(&words[..=last.ok_or_else(unended)?]))
    }

    /// Its bytes, without the NUL.
    pub fn bytes(self) -> impl Iterator<Item = u8> + 'a {
        self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
    }

    /// Its text, or an error if it is not UTF-8.
    pub fn to_text(self) -> Result<String> {
        String::from_utf8(self.bytes().collect())
            .map_err(|_| Error::mismatch(ErrorKind::Encoding, "other bytes in a string", "UTF-8"))
    }
}

impl<'a> Decoder<'a> {
    /// Reads the header. For a file's bytes, see [`from_bytes`](super::from_bytes).
    pub fn new(words: &'a [u32]) -> Result<Self> {
        let header = Header::read(words)?;
        let facts = IdMap::new(header.bound, words.len());
        Ok(Self { header, rest: &words[Header::WORDS..], module_words: words.len(), facts })
    }

    /// The module's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Steps over the next instruction if its opcode is unknown. It comes back as an `OpNop` with all of its words
    /// for operands, so [`Instruction::visit`] fails on it.
    #[cfg(feature = "assembly")]
    pub(crate) fn take_unknown(&mut self) -> Option<Instruction<'a>> {
        let first =
            *self.rest.first().filter(|&&first| first >> 16 != 0 && Op::from_opcode(first & 0xFFFF).is_none())?;
        let (offset, operands) = (self.offset(), self.rest.split_off(..first as usize >> 16)?);
        Some(Instruction { op: Op::Nop, result_type: None, result: None, operands, offset, context: Fact::Nothing })
    }

    /// The next instruction, if its first words are sound.
    #[inline(always)]
    fn read(&mut self) -> Option<Instruction<'a>> {
        let first = *self.rest.first()?;
        let op = Op::from_opcode(first & 0xFFFF)?;
        let (words, rest) = self.rest.split_at_checked(first as usize >> 16)?;
        let (has_type, has_result) = (op.has_type(), op.has_result());
        let (lead, operands) = words.split_at_checked(1 + usize::from(has_type) + usize::from(has_result))?;
        let result_type = has_type.then(|| Id(lead[1]));
        let result = has_result.then(|| Id(lead[lead.len() - 1]));

        let mut context = result_type.map_or(Fact::Nothing, |ty| self.facts.get(ty));
        if let Some(result) = result {
            let fact = if has_type { context } else { Self::declared(op, operands) };
            *self.facts.entry(result) = fact;
        }
        if let (Op::Switch | Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [first, ..]) = (op, operands) {
            context = self.facts.get(Id(*first));
        }
        let offset = self.offset();
        self.rest = rest;
        Some(Instruction { op, result_type, result, operands, offset, context })
    }

    #[inline]
    fn offset(&self) -> usize {
        (self.module_words - self.rest.len()) * size_of::<u32>()
    }

    fn declared(op: Op, operands: &[u32]) -> Fact {
        if op != Op::ExtInstImport {
            return NumberType::declared_by(op, operands).map_or(Fact::Nothing, Fact::Number);
        }
        let import = Str::read(operands).and_then(Str::to_text).unwrap_or_default();
        match Set::from_import(&import) {
            Some(set) => Fact::Set(set),
            None if Set::is_non_semantic(&import) => Fact::UnknownNonSemanticSet,
            None => Fact::Nothing,
        }
    }

    /// Why [`read`](Self::read) gave nothing.
    #[cold]
    fn fault(&mut self) -> Option<Error> {
        let (offset, left) = (self.offset(), core::mem::take(&mut self.rest));
        let (count, opcode) = left.first().map(|&first| (first as usize >> 16, first & 0xFFFF))?;
        let Some(op) = Op::from_opcode(opcode) else {
            return Some(Error::new(ErrorKind::Encoding, format_args!("{opcode} is no opcode")).at(offset));
        };
        let needed = match count > left.len() {
            true => format!("at most the {} that are left", left.len()),
            false => format!("at least {}", 1 + usize::from(op.has_type()) + usize::from(op.has_result())),
        };
        let found = format_args!("a count of {count} words");
        Some(Error::mismatch(ErrorKind::Encoding, found, needed).at(offset).in_instruction(op))
    }
}

impl<'a> Iterator for Decoder<'a> {
    type Item = Result<Instruction<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // Out of line, an instruction would travel through memory, which doubles the time.
        self.read().map(Ok).or_else(|| self.fault().map(Err))
    }
}

impl<'a> Instruction<'a> {
    /// Calls `each` with every operand after the result, and checks that they fit the grammar.
    #[inline]
    pub fn visit(&self, mut each: impl FnMut(Operand<'a>)) -> Result<()> {
        if self.op.takes_ids(self.operands.len()) {
            self.operands.iter().for_each(|&id| each(Operand::Id(Id(id))));
            return Ok(());
        }
        self.visit_by_layout(each).map_err(|error| error.at(self.offset).in_instruction(self.op))
    }

    /// The type of a constant's value or a switch's cases.
    #[cfg(feature = "assembly")]
    pub(crate) fn number_type(&self) -> Option<NumberType> {
        if let Fact::Number(ty) = self.context { Some(ty) } else { None }
    }

    #[inline]
    fn visit_by_layout(&self, mut each: impl FnMut(Operand<'a>)) -> Result<()> {
        let mut layout = self.op.layout();
        let mut rest = self.operands;
        while let [word, ..] = *rest {
            let Some(slot) = layout.next().or_else(|| self.context.later_slot()) else {
                let found = format_args!("{} more words", rest.len());
                return Err(Error::mismatch(ErrorKind::Operands, found, "the end of the instruction"));
            };
            let mut length = 1;
            each(match slot.category {
                Category::Id => Operand::Id(Id(word)),
                Category::Integer if self.op != Op::Switch => Operand::Integer(word),
                Category::Float => Operand::Float(f32::from_bits(word)),
                Category::Integer | Category::Number => {
                    let (ty, words) = self.context.number(rest)?;
                    length = words.len();
                    Operand::Number(ty, words)
                }
                Category::String => {
                    let text = Str::read(rest)?;
                    length = text.0.len();
                    Operand::String(text)
                }
                Category::Enum | Category::Mask => {
                    layout.follow(slot, word)?;
                    Operand::Enum(slot.kind, word)
                }
                Category::ExtInst | Category::SpecOp => match self.context.inner_op(slot.category, word)? {
                    Some(op) => {
                        layout = op.layout();
                        Operand::Op(op)
                    }
                    None => Operand::UnknownExtInst(word),
                },
            });
            rest = &rest[length..];
        }
        layout.finish()
    }
}

impl Fact {
    /// The slot of an id that a later version of a non-semantic set has added to the instruction.
    #[cold]
    fn later_slot(self) -> Option<Slot> {
        let is_open = matches!(self, Self::Set(set) if Set::is_non_semantic(set.import()));
        is_open.then(|| Op::ExtInst.slots()[0])
    }

    #[inline]
    fn number(self, rest: &[u32]) -> Result<(NumberType, &[u32])> {
        let Self::Number(ty) = self else {
            let needed = "an integer or float type that is declared earlier";
            return Err(Error::mismatch(ErrorKind::Type, "a literal of another type", needed));
        };
        let short = || Error::mismatch(ErrorKind::Encoding, format_args!("{} words", rest.len()), ty.words());
        Ok((ty, rest.get(..ty.words()).ok_or_else(short)?))
    }

    fn inner_op(self, category: Category, number: u32) -> Result<Option<Op>> {
        let (op, set) = match (category, self) {
            (Category::SpecOp, _) => (Op::from_opcode(number), "the core"),
            (_, Self::Set(set)) if Set::is_non_semantic(set.import()) => return Ok(set.op(number)),
            (_, Self::Set(set)) => (set.op(number), set.import()),
            (_, Self::UnknownNonSemanticSet) => return Ok(None),
            _ => {
                let needed = "an imported set that is known or non-semantic";
                return Err(Error::mismatch(ErrorKind::Definition, "an instruction of another set", needed));
            }
        };
        op.map(Some).ok_or_else(|| Error::new(ErrorKind::Encoding, format_args!("{set} has no instruction {number}")))
    }
}
