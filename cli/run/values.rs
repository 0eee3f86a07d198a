//! Values of any type as text, and as bytes in memory.
//!
//! The text is a flat list of numbers, which fill the scalars of the type in order.

use std::fmt::Write;
use std::iter;

use num_bigint::{BigInt, Sign};
use spirvgen::binary::FloatFormat;
use spirvgen::ir::{Layouts, Part, TypeKind};
use spirvgen::spirv::FPRoundingMode;
use spirvgen::{Module, Type};

use super::inputs::{Input, Role};

/// The most bytes that a list of numbers may fill. More come from a file.
const MOST_BYTES: u64 = 1 << 30;

type Result<T> = std::result::Result<T, String>;

/// What a walk through a type meets.
enum Piece {
    Open(char),
    Close(char),
    Scalar(Type, std::ops::Range<usize>),
}

pub struct Codec<'a> {
    module: &'a Module,
    input: &'a Input,
    layouts: Layouts,
}

/// Expands `1,2,3`, `0*64` and `0..64`.
fn numbers(text: &str) -> Result<impl Iterator<Item = String>> {
    let expand = |item: &str| -> Result<Box<dyn Iterator<Item = String>>> {
        let misfit = |needed| format!("found `{item}`, needed {needed}");
        Ok(if let Some((number, count)) = item.split_once('*') {
            let count = count.trim().parse().map_err(|_| misfit("a count after `*`"))?;
            Box::new(iter::repeat_n(number.trim().to_owned(), count))
        } else if let Some((first, end)) = item.split_once("..") {
            let whole = |text: &str| text.trim().parse::<i128>().map_err(|_| misfit("whole numbers around `..`"));
            Box::new((whole(first)?..whole(end)?).map(|number| number.to_string()))
        } else {
            Box::new(iter::once(item.trim().to_owned()))
        })
    };
    let items = text.split(',').filter(|_| !text.is_empty()).map(expand);
    Ok(items.collect::<Result<Vec<_>>>()?.into_iter().flatten())
}

impl<'a> Codec<'a> {
    pub fn new(module: &'a Module, input: &'a Input) -> Self {
        Self { module, input, layouts: Layouts::new(module, input.rules) }
    }

    fn no_layout(&self) -> String {
        format!("found the type `{}`, needed plain data", self.module.display(self.input.ty))
    }

    /// From one element of a buffer to the next.
    pub fn stride(&self) -> Result<u64> {
        self.layouts.stride(self.module, self.input.ty).ok_or_else(|| self.no_layout())
    }

    /// Walks through the input. `has_more` is given the end of each next element of an array that has no length.
    fn walk(&self, has_more: impl Fn(u64) -> bool, mut visit: impl FnMut(Piece) -> Result<()>) -> Result<u64> {
        let (module, layouts) = (self.module, &self.layouts);
        let end_of = |part: Part| layouts.extent(module, part).and_then(|extent| part.offset.checked_add(extent.size));
        let (mut open, mut next, mut size) = (Vec::new(), Some(Part::from(self.input.ty)), 0);
        loop {
            if let Some(part) = next.take() {
                let is_buffer = open.is_empty() && self.input.role == Role::Buffer;
                let end = if is_buffer { 0 } else { end_of(part).ok_or_else(|| self.no_layout())? };
                size = size.max(end);
                if size > MOST_BYTES {
                    return Err(format!("found more than {MOST_BYTES} bytes, needed a file for so many"));
                }
                let brackets = match module.kind(part.ty) {
                    TypeKind::Struct => Some(('{', '}')),
                    TypeKind::Vector(..) => Some(('(', ')')),
                    TypeKind::Matrix(..) | TypeKind::Array(..) | TypeKind::RuntimeArray(_) => Some(('[', ']')),
                    _ => is_buffer.then_some(('[', ']')),
                };
                open.extend(brackets.map(|(_, close)| (part, 0, close)));
                visit(
                    brackets
                        .map_or(Piece::Scalar(part.ty, part.offset as usize..end as usize), |pair| Piece::Open(pair.0)),
                )?;
            }
            let Some((whole, index, close)) = open.last_mut() else { return Ok(size) };
            let part = match module.pointee(whole.ty) {
                Some(element) => {
                    let mut part = Part::from(element);
                    part.offset = self.stride()? * *index;
                    Some(part)
                }
                None => layouts.part(module, *whole, *index),
            };
            next = part.filter(|&part| match module.part_count(whole.ty) {
                Some(count) => *index < count,
                None => end_of(part).is_some_and(|end| end > part.offset && has_more(end)),
            });
            *index += 1;
            if next.is_none() {
                visit(Piece::Close(*close))?;
                open.pop();
            }
        }
    }

    pub fn parse(&self, text: &str) -> Result<Vec<u8>> {
        let (numbers, mut bytes, mut count) = (std::cell::RefCell::new(numbers(text)?.peekable()), Vec::new(), 0);
        let ty = self.module.display(self.module.pointee(self.input.ty).unwrap_or(self.input.ty));
        let size = self.walk(
            |_| numbers.borrow_mut().peek().is_some(),
            |piece| {
                let Piece::Scalar(scalar, range) = piece else { return Ok(()) };
                let number = numbers.borrow_mut().next();
                let number = number.ok_or_else(|| format!("found {count} numbers, needed more to fill a `{ty}`"))?;
                let misfit = || format!("found `{number}`, needed a `{}`", self.module.display(scalar));
                let mut digits = self.encode(scalar, &number).ok_or_else(misfit)?.to_signed_bytes_le();
                digits.resize(range.len(), if digits.last() >= Some(&0x80) { u8::MAX } else { 0 });
                bytes.resize(bytes.len().max(range.end), 0);
                bytes[range].copy_from_slice(&digits);
                count += 1;
                Ok(())
            },
        )?;
        if numbers.into_inner().next().is_some() {
            return Err(format!("found more than {count} numbers, needed {count} for a `{ty}`"));
        }
        bytes.resize(size as usize, 0);
        Ok(bytes)
    }

    /// An integer may be written with or without a sign, since SPIR-V for OpenCL does not say which it has.
    fn encode(&self, scalar: Type, text: &str) -> Option<BigInt> {
        match self.module.kind(scalar) {
            TypeKind::Bool => {
                ["false", "true", "0", "1"].iter().position(|&name| name == text).map(|at| (at % 2).into())
            }
            _ if scalar == Type::F32 => text.parse::<f32>().ok().map(|number| number.to_bits().into()),
            TypeKind::Float { width, encoding } => {
                Some(FloatFormat::new(width, encoding)?.encode(text.parse().ok()?, FPRoundingMode::RTE).into())
            }
            _ => {
                let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
                let width =
                    if self.module.storage_class(scalar).is_some() { u64::BITS } else { self.module.width(scalar) };
                let (number, limit) = (BigInt::parse_bytes(digits.as_bytes(), radix)?, BigInt::from(1) << width);
                (-(&limit >> 1_u8) <= number && number < limit).then_some(number)
            }
        }
    }

    /// A scalar with a bit set in `undefined` is shown as `?`.
    pub fn show(&self, bytes: &[u8], undefined: &[u8]) -> Result<String> {
        let mut text = String::new();
        let visit = |piece| {
            if !(matches!(piece, Piece::Close(_)) || text.is_empty() || text.ends_with(['[', '{', '('])) {
                text.push_str(", ");
            }
            match piece {
                Piece::Open(bracket) | Piece::Close(bracket) => text.push(bracket),
                Piece::Scalar(scalar, range) => match (bytes.get(range.clone()), undefined.get(range)) {
                    (Some(bytes), Some(undefined)) if undefined.iter().all(|&bits| bits == 0) => {
                        self.decode(scalar, bytes, &mut text).map_err(|error| error.to_string())?;
                    }
                    _ => text.push('?'),
                },
            }
            Ok(())
        };
        self.walk(|end| end <= bytes.len() as u64, visit).map(|_| text)
    }

    fn decode(&self, scalar: Type, bytes: &[u8], text: &mut String) -> std::fmt::Result {
        let number = BigInt::from_bytes_le(Sign::Plus, bytes);
        let bits = number.iter_u64_digits().next().unwrap_or(0);
        match self.module.kind(scalar) {
            TypeKind::Bool => write!(text, "{}", bits != 0),
            TypeKind::Float { width, encoding } => {
                match FloatFormat::new(width, encoding).map(|format| format.decode(bits)) {
                    Some(number) if scalar == Type::F64 => write!(text, "{number:?}"),
                    Some(number) => write!(text, "{:?}", number as f32),
                    None => write!(text, "{bits:#x}"),
                }
            }
            TypeKind::Int { width, signed } => {
                let limit = BigInt::from(1) << width;
                let is_negative = signed && number.bit((width - 1).into());
                write!(text, "{}", number % &limit - if is_negative { limit } else { BigInt::ZERO })
            }
            _ => write!(text, "{bits:#x}"),
        }
    }
}
