//! Reads a file, or standard input for `-`, and places errors in it.

use std::io::{self, Read};
use std::path::Path;
use std::{fs, str};

use spirvgen::binary::{self, Header};
use spirvgen::{Error, ErrorKind};

use crate::failure::{Failure, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Input {
    name: String,
    bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, bytes) = if path == "-" {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let mut bytes = bytes.map_err(|error| Failure::new(format_args!("cannot read {name}: {error}")))?;
        // The library would skip it, but it would count as a column in messages.
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(Self { name, bytes })
    }

    /// Whether it starts as a binary module does, in either byte order.
    pub fn is_binary(&self) -> bool {
        [Header::MAGIC.to_le_bytes(), Header::MAGIC.to_be_bytes()].iter().any(|magic| self.bytes.starts_with(magic))
    }

    pub fn text(&self) -> Result<&str> {
        if self.is_binary() {
            return Err(self.failure(&Error::mismatch(ErrorKind::Syntax, "a binary module", "text")));
        }
        str::from_utf8(&self.bytes).map_err(|error| {
            let found = format_args!("the byte {:#04x}", self.bytes[error.valid_up_to()]);
            self.failure(&Error::mismatch(ErrorKind::Syntax, found, "text saved as UTF-8").at(error.valid_up_to()))
        })
    }

    pub fn words(&self) -> Result<Vec<u32>> {
        let words = match self.is_binary() || self.bytes.is_empty() {
            true => binary::from_bytes(&self.bytes),
            false => Err(Error::mismatch(ErrorKind::Encoding, "no magic number", "a binary SPIR-V module").at(0)),
        };
        words.map_err(|error| Failure::in_file(&error, &self.name, None))
    }

    /// Shows errors whose offsets are into this input.
    pub fn failure(&self, error: &Error) -> Failure {
        let text = (!self.is_binary() && !self.bytes.is_empty()).then(|| String::from_utf8_lossy(&self.bytes));
        Failure::in_file(error, &self.name, text.as_deref())
    }
}
