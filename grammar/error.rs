//! The one error of this crate: a message that starts with its place.

use std::fmt::{self, Display};
use std::path::Path;

/// A grammar or a data row that cannot be used. The message names the file, and the item or line.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    /// A problem with a file as a whole.
    pub fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::at(path.display(), problem)
    }

    pub(crate) fn at(place: impl Display, problem: impl Display) -> Self {
        Self(format!("{place}: {problem}"))
    }

    pub(crate) fn with_note(self, note: impl Display) -> Self {
        Self(format!("{self}\nnote: {note}"))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
