//! The library's one error: a kind to match on, a message, and a place.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What is wrong with an input, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Place,
    further: Vec<Error>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Text that does not parse.
    Syntax,
    /// Words that are not a SPIR-V module.
    Encoding,
    /// Too few operands, too many, or one of the wrong kind.
    Operands,
    /// An operand or a result of the wrong type.
    Type,
    /// A name or id that is undefined, is defined twice, or is used where its definition does not reach.
    Definition,
    /// A block with no terminator, a phi that does not fit its edges, or recursion.
    ControlFlow,
    /// An instruction or a variable where its section or stage does not allow it.
    Misplaced,
    /// A type that cannot be laid out in memory as asked.
    Layout,
    /// A pointer for which no one storage class fits.
    Pointer,
    /// An import or an export that does not resolve.
    Link,
    /// Something that the target cannot do, or was told not to.
    Unsupported,
    /// Input past one of SPIR-V's limits or spirvgen's.
    Limit,
}

/// Where an [`Error`] is. Each part is there when it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The offset in bytes from the start of the text or binary that was read.
    pub offset: Option<usize>,
    /// The line and the column, both from 1, if the input was text. See [`Error::in_text`].
    pub line_column: Option<(usize, usize)>,
    /// The name of the function.
    pub function: Option<String>,
    /// The instruction, or its name.
    pub instruction: Option<String>,
}

impl Error {
    /// An error with no place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), place: Place::default(), further: Vec::new() }))
    }

    /// An error that reads "found …, needed …".
    #[cold]
    pub fn mismatch(kind: ErrorKind, found: impl Display, needed: impl Display) -> Self {
        Self::new(kind, format_args!("found {found}, needed {needed}"))
    }

    /// The class of the mistake.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What was found and what was needed, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the mistake is.
    pub fn place(&self) -> &Place {
        &self.0.place
    }

    /// This error, then any others that the same run found.
    pub fn all(&self) -> impl Iterator<Item = &Error> {
        core::iter::once(self).chain(&self.0.further)
    }

    /// Adds another error that the same run found.
    pub fn and(mut self, mut other: Error) -> Self {
        let further = core::mem::take(&mut other.0.further);
        self.0.further.push(other);
        self.0.further.extend(further);
        self
    }

    /// Sets the offset in bytes.
    pub fn at(mut self, offset: usize) -> Self {
        self.0.place.offset = Some(offset);
        self
    }

    /// Changes the place of this error and of the others that it carries.
    pub fn map_places(mut self, mut change: impl FnMut(&mut Place)) -> Self {
        change(&mut self.0.place);
        self.0.further.iter_mut().for_each(|error| change(&mut error.0.place));
        self
    }

    /// Works out lines and columns from offsets, given the text that the module was read from.
    pub fn in_text(self, text: &str) -> Self {
        self.map_places(|place| {
            if let Some(before) = place.offset.and_then(|offset| text.get(..offset)) {
                let line = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
                place.line_column = Some((before.matches('\n').count() + 1, line.chars().count() + 1));
            }
        })
    }

    /// Names the instruction, unless one is named already.
    pub(crate) fn in_instruction(mut self, instruction: impl Display) -> Self {
        self.0.place.instruction.get_or_insert_with(|| instruction.to_string());
        self
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, place, further, .. } = &*self.0;
        match (place.line_column, place.offset) {
            (Some((line, column)), _) => write!(formatter, "line {line}, column {column}: ")?,
            (None, Some(offset)) => write!(formatter, "byte {offset}: ")?,
            (None, None) => {}
        }
        if let Some(function) = &place.function {
            write!(formatter, "in function `{function}`: ")?;
        }
        if let Some(instruction) = &place.instruction {
            write!(formatter, "`{instruction}`: ")?;
        }
        formatter.write_str(message)?;
        further.iter().try_for_each(|error| write!(formatter, "\n{error}"))
    }
}

impl core::error::Error for Error {}
