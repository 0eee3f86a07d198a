//! The text of each id: its number, or the name that `spirv-dis` makes from debug names, built-ins, types and values.

use alloc::string::String;
use core::fmt::Write;
use core::ops::Range;

use hashbrown::HashTable;

use crate::binary::{Id, IdMap, Instruction, NumberType, Operand};
use crate::hash::hash;
use crate::literal::{self, Dialect};
use crate::spirv::{BuiltIn, Decoration, FPEncoding, Kind, Op};

/// An id whose name would be longer keeps its number. Names are made of names, so they could grow without end.
const LONGEST_NAME: usize = 4096;

/// Most names are shorter than this, and a copy of a fixed length is much the faster.
const BLOCK: usize = 16;

/// The built-ins that lend their name to an id, as GLSL or OpenCL spells it.
const BUILT_INS: &[(&[BuiltIn], Spelling)] = {
    use BuiltIn as B;
    &[
        (&[B::Position, B::PointSize, B::ClipDistance, B::CullDistance, B::Layer, B::ViewportIndex], Spelling::Glsl),
        (&[B::VertexId, B::InstanceId, B::VertexIndex, B::InstanceIndex, B::BaseInstance], Spelling::Glsl),
        (&[B::PrimitiveId, B::InvocationId, B::TessLevelOuter, B::TessLevelInner, B::TessCoord], Spelling::Glsl),
        (&[B::PatchVertices, B::FragCoord, B::PointCoord, B::FrontFacing, B::FragDepth], Spelling::Glsl),
        (&[B::SampleId, B::SamplePosition, B::SampleMask, B::HelperInvocation], Spelling::Glsl),
        (&[B::NumWorkgroups, B::WorkgroupSize, B::WorkgroupId], Spelling::Glsl),
        (&[B::LocalInvocationId, B::GlobalInvocationId, B::LocalInvocationIndex], Spelling::Glsl),
        (&[B::WorkDim, B::GlobalSize, B::EnqueuedWorkgroupSize, B::GlobalOffset, B::GlobalLinearId], Spelling::Plain),
        (&[B::SubgroupSize, B::SubgroupMaxSize, B::NumSubgroups, B::NumEnqueuedSubgroups], Spelling::Plain),
        (&[B::SubgroupId, B::SubgroupLocalInvocationId], Spelling::Plain),
        (
            &[B::SubgroupEqMask, B::SubgroupGeMask, B::SubgroupGtMask, B::SubgroupLeMask, B::SubgroupLtMask],
            Spelling::Khr,
        ),
    ]
};

#[derive(Clone, Copy)]
enum Spelling {
    Glsl,
    Plain,
    Khr,
}

/// A piece of [`Names::text`]. It is empty for an id that has none.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// Every id's text, without the `%`. No two ids that the module defines have the same.
pub(super) struct Names {
    /// All of it is ASCII.
    text: String,
    spans: IdMap<Span>,
    /// The names in use, each with the first suffix that may still be free. An id's own number is left out.
    taken: HashTable<(Span, u32)>,
    /// Whether some name in `taken` is a number, and so may stand in the way of that id.
    has_numeric_name: bool,
}

impl Names {
    /// Unless `is_friendly`, ids keep their numbers.
    pub fn new<'a>(
        instructions: impl Iterator<Item = Instruction<'a>>,
        bound: u32,
        module_words: usize,
        is_friendly: bool,
    ) -> Self {
        let spans = IdMap::new(bound, module_words);
        let text = String::with_capacity(module_words * 2);
        let mut names = Self { text, spans, taken: HashTable::new(), has_numeric_name: false };
        let mut wish = String::new();
        for instruction in instructions {
            let annotated = instruction.operands.first().filter(|_| matches!(instruction.op, Op::Name | Op::Decorate));
            let Some(id) = instruction.result.or(annotated.copied().map(Id)) else { continue };
            if names.spans.get(id).length != 0 {
                continue;
            }
            wish.clear();
            if is_friendly && names.suggest(&instruction, &mut wish).is_some() && wish.len() <= LONGEST_NAME {
                names.claim(id, &mut wish);
            } else if instruction.result.is_some() {
                names.number(id, &mut wish);
            }
        }
        names.text.extend([' '; BLOCK]);
        names
    }

    /// The length of an id's text. That of an id which nothing defines or names is 0.
    #[inline]
    pub fn length(&self, id: Id) -> usize {
        self.spans.get(id).length as usize
    }

    #[inline(always)]
    pub fn print(&self, id: Id, out: &mut String) {
        let range = self.spans.get(id).range();
        match self.text.get(range.start..range.start + BLOCK) {
            Some(block) if (1..=BLOCK).contains(&range.len()) => {
                let end = out.len() + range.len();
                out.push_str(block);
                out.truncate(end);
            }
            _ if range.is_empty() => literal::print_word(id.0, out),
            _ => out.push_str(&self.text[range]),
        }
    }

    #[inline]
    fn number(&mut self, id: Id, scratch: &mut String) {
        if self.has_numeric_name {
            scratch.clear();
            literal::print_word(id.0, scratch);
            return self.claim(id, scratch);
        }
        let start = self.text.len();
        literal::print_word(id.0, &mut self.text);
        *self.spans.entry(id) = self.span_from(start);
    }

    /// The text from `start` on, or none once there is too much of it to count in 32 bits.
    #[inline]
    fn span_from(&self, start: usize) -> Span {
        let length = (self.text.len() - start) as u32;
        u32::try_from(start).map_or(Span::default(), |start| Span { start, length })
    }

    /// Gives `id` the first free one of `name`, `name_0`, `name_1` and so on.
    fn claim(&mut self, id: Id, name: &mut String) {
        let stem = name.len();
        if self.is_taken(name) {
            if self.next_suffix(name).is_none() {
                self.take(name);
            }
            let mut suffix = self.next_suffix(name).map_or(0, |suffix| *suffix);
            while name.len() == stem || self.is_taken(name) {
                name.truncate(stem);
                name.push('_');
                literal::print_word(suffix, name);
                suffix += 1;
            }
            if let Some(next) = self.next_suffix(&name[..stem]) {
                *next = suffix;
            }
        }
        self.has_numeric_name |= name.bytes().all(|digit| digit.is_ascii_digit());
        *self.spans.entry(id) = self.take(name);
    }

    fn take(&mut self, name: &str) -> Span {
        let start = self.text.len();
        self.text.push_str(name);
        let span = self.span_from(start);
        self.taken.insert_unique(hash(name), (span, 0), |entry| hash(&self.text[entry.0.range()]));
        span
    }

    fn is_taken(&mut self, name: &str) -> bool {
        name.parse().is_ok_and(|number| self.text[self.spans.get(Id(number)).range()] == *name)
            || self.next_suffix(name).is_some()
    }

    fn next_suffix(&mut self, name: &str) -> Option<&mut u32> {
        self.taken.find_mut(hash(name), |entry| self.text[entry.0.range()] == *name).map(|entry| &mut entry.1)
    }

    /// Writes the name that an instruction suggests for its result or its target, if it suggests one.
    #[inline]
    fn suggest(&self, instruction: &Instruction, out: &mut String) -> Option<()> {
        let Instruction { op, operands, .. } = *instruction;
        match (op, operands) {
            (Op::Name, _) => string(instruction, out),
            (Op::Decorate, &[_, decoration, which]) if Decoration(decoration) == Decoration::BuiltIn => {
                built_in(BuiltIn(which), out)
            }
            (Op::ConstantTrue, _) => out.write_str("true").ok(),
            (Op::ConstantFalse, _) => out.write_str("false").ok(),
            (Op::Constant, _) => {
                self.print(instruction.result_type?, out);
                out.push('_');
                value(instruction, out)
            }
            _ if op.is_type() => self.suggest_for_type(instruction, out),
            _ => None,
        }
    }

    fn suggest_for_type(&self, instruction: &Instruction, out: &mut String) -> Option<()> {
        let Instruction { op, operands, .. } = *instruction;
        let name = |id: u32| {
            core::fmt::from_fn(move |formatter| match self.spans.get(Id(id)).range() {
                range if range.is_empty() => write!(formatter, "{id}"),
                range => formatter.write_str(&self.text[range]),
            })
        };
        let written = match (op, operands) {
            (Op::TypeVoid, _) => write!(out, "void"),
            (Op::TypeBool, _) => write!(out, "bool"),
            (Op::TypeInt | Op::TypeFloat, _) => number_type(NumberType::declared_by(op, operands)?, out),
            (Op::TypeVector, &[element, count]) => write!(out, "v{count}{}", name(element)),
            (Op::TypeMatrix, &[column, count]) => write!(out, "mat{count}{}", name(column)),
            (Op::TypeArray, &[element, length]) => write!(out, "_arr_{}_{}", name(element), name(length)),
            (Op::TypeRuntimeArray, &[element]) => write!(out, "_runtimearr_{}", name(element)),
            (Op::TypeNodePayloadArrayAMDX, &[element]) => write!(out, "_payloadarr_{}", name(element)),
            (Op::TypePointer, &[class, to]) => write!(out, "_ptr_{}_{}", Kind::StorageClass.display(class), name(to)),
            (Op::TypeUntypedPointerKHR, &[class]) => write!(out, "_ptr_{}", Kind::StorageClass.display(class)),
            (Op::TypePipe, &[access]) => write!(out, "Pipe{}", Kind::AccessQualifier.display(access)),
            (Op::TypeStruct, _) => write!(out, "_struct_{}", instruction.result?.0),
            (Op::TypeOpaque, _) => {
                out.push_str("Opaque_");
                return string(instruction, out);
            }
            (Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue, _)
            | (Op::TypePipeStorage | Op::TypeNamedBarrier, _) => out.write_str(op.name().strip_prefix("Type")?),
            _ => return None,
        };
        written.ok()
    }
}

fn number_type(ty: NumberType, out: &mut String) -> core::fmt::Result {
    let sign = if matches!(ty, NumberType::Unsigned(_)) { "u" } else { "" };
    match ty {
        NumberType::Unsigned(8) | NumberType::Signed(8) => write!(out, "{sign}char"),
        NumberType::Unsigned(16) | NumberType::Signed(16) => write!(out, "{sign}short"),
        NumberType::Unsigned(32) | NumberType::Signed(32) => write!(out, "{sign}int"),
        NumberType::Unsigned(64) | NumberType::Signed(64) => write!(out, "{sign}long"),
        NumberType::Unsigned(width) => write!(out, "u{width}"),
        NumberType::Signed(width) => write!(out, "i{width}"),
        NumberType::EncodedFloat(_, FPEncoding::BFloat16KHR) => write!(out, "bfloat16"),
        NumberType::EncodedFloat(_, FPEncoding::Float8E4M3EXT) => write!(out, "fp8e4m3"),
        NumberType::EncodedFloat(_, FPEncoding::Float8E5M2EXT) => write!(out, "fp8e5m2"),
        NumberType::Float(16) => write!(out, "half"),
        NumberType::Float(32) => write!(out, "float"),
        NumberType::Float(64) => write!(out, "double"),
        NumberType::Float(width) | NumberType::EncodedFloat(width, _) => write!(out, "fp{width}"),
    }
}

fn built_in(which: BuiltIn, out: &mut String) -> Option<()> {
    let spelling = BUILT_INS.iter().find(|row| row.0.contains(&which))?.1;
    let name = Kind::BuiltIn.enumerant(which.0)?.name;
    match spelling {
        Spelling::Glsl => write!(out, "gl_{}", name.replace("Id", "ID").replace("Workgroup", "WorkGroup")).ok(),
        Spelling::Plain => write!(out, "{name}").ok(),
        Spelling::Khr => write!(out, "{name}KHR").ok(),
    }
}

/// What stands for a byte in a name.
fn letter(byte: u8) -> char {
    if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }
}

/// Appends the instruction's string.
fn string(instruction: &Instruction, out: &mut String) -> Option<()> {
    let start = out.len();
    let visited = instruction.visit(|operand| {
        if let Operand::String(text) = operand {
            out.extend(text.bytes().map(letter));
        }
    });
    if out.len() == start {
        out.push('_');
    }
    visited.ok()
}

/// Appends a constant's value, with `n` for a minus.
fn value(instruction: &Instruction, out: &mut String) -> Option<()> {
    let start = out.len();
    let ty = instruction.number_type()?;
    literal::print_number(instruction.operands.get(..ty.words())?, ty, Dialect::Assembly, out).ok()?;
    for index in start..out.len() {
        match out.as_bytes()[index] {
            b'-' => out.replace_range(index..=index, "n"),
            b'.' | b'+' => out.replace_range(index..=index, "_"),
            _ => {}
        }
    }
    Some(())
}
