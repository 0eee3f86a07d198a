//! The `.ir` text: a compact form of the IR for people, tests and snapshots. `docs/text.md` is its reference.
//!
//! [`parse`] reads it and [`print()`] writes it. What is printed parses back to a module that prints the same, and
//! that compiles to the same words.
//!
//! ```
//! let module: spirvgen::Module = "
//!     fn @next(%x: u32) -> u32 {
//!         %y = IAdd %x 1
//!         ReturnValue %y
//!     }"
//! .parse()?;
//! module.verify()?;
//! assert!(module.to_string().contains("%y: u32 = IAdd %x 1u32"));
//! # Ok::<(), spirvgen::Error>(())
//! ```

mod dot;
mod lexer;
mod parser;
mod printer;
mod quoting;
mod spelling;

use core::fmt::{self, Display};
use core::str::FromStr;

pub use dot::draw;
pub use parser::parse;
pub use printer::print;

use crate::literal::unknown_name;
use crate::{Error, ErrorKind, Module, Result};

/// The latest version of the format, which is the one printed. Every earlier one is read too.
pub const VERSION: u32 = 1;

/// The error for a name that is none of those `known`. It suggests one that is close.
pub fn unknown<'a>(name: &str, needed: impl Display, known: impl IntoIterator<Item = &'a str>) -> Error {
    unknown_name(ErrorKind::Syntax, name, needed, known)
}

impl FromStr for Module {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text)
    }
}

impl Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&print(self))
    }
}
