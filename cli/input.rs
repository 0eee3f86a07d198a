//! Reads a file, or standard input for `-`, and places errors in it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str;

use memmap2::MmapOptions;
use spirvgen::binary::{self, Header};
use spirvgen::{Error, ErrorKind};

use crate::failure::{Failure, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A file this long is mapped. Copying it into fresh memory would take a quarter of the time of `asm`.
const LEAST_MAPPED_LENGTH: u64 = 1 << 20;

type Contents = Box<dyn AsRef<[u8]>>;

pub struct Input {
    pub name: String,
    contents: Contents,
}

fn read_stream(mut stream: impl Read) -> io::Result<Contents> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}

fn read_file(path: &Path) -> io::Result<Contents> {
    let file = File::open(path)?;
    if file.metadata()?.len() < LEAST_MAPPED_LENGTH {
        return read_stream(file);
    }
    // SAFETY: as for any compiler or linker, the input must not change during the run. Output never changes it,
    // since a file is replaced by renaming.
    Ok(Box::new(unsafe { MmapOptions::new().populate().map(&file) }?))
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, contents) = match path == "-" {
            true => ("<stdin>".to_owned(), read_stream(io::stdin())),
            false => (path.display().to_string(), read_file(path)),
        };
        let contents = contents.map_err(|error| Failure::new(format_args!("cannot read {name}: {error}")))?;
        Ok(Self { name, contents })
    }

    /// The library would skip a byte-order mark, but it would count as a column in messages.
    fn bytes(&self) -> &[u8] {
        (*self.contents).as_ref().trim_prefix(BYTE_ORDER_MARK)
    }

    /// Whether it starts as a binary module does, in either byte order.
    pub fn is_binary(&self) -> bool {
        [Header::MAGIC.to_le_bytes(), Header::MAGIC.to_be_bytes()].iter().any(|magic| self.bytes().starts_with(magic))
    }

    pub fn text(&self) -> Result<&str> {
        if self.is_binary() {
            return Err(self.failure(&Error::mismatch(ErrorKind::Syntax, "a binary module", "text")));
        }
        str::from_utf8(self.bytes()).map_err(|error| {
            let found = format_args!("the byte {:#04x}", self.bytes()[error.valid_up_to()]);
            self.failure(&Error::mismatch(ErrorKind::Syntax, found, "text saved as UTF-8").at(error.valid_up_to()))
        })
    }

    pub fn words(&self) -> Result<Cow<'_, [u32]>> {
        if let Ok(words @ [Header::MAGIC, ..]) = bytemuck::try_cast_slice(self.bytes()) {
            return Ok(words.into());
        }
        let words = match self.is_binary() || self.bytes().is_empty() {
            true => binary::from_bytes(self.bytes()).map(Cow::from),
            false => Err(Error::mismatch(ErrorKind::Encoding, "no magic number", "a binary SPIR-V module").at(0)),
        };
        words.map_err(|error| Failure::in_file(&error, &self.name, None))
    }

    /// Shows errors whose offsets are into this input.
    pub fn failure(&self, error: &Error) -> Failure {
        let text = (!self.is_binary() && !self.bytes().is_empty()).then(|| String::from_utf8_lossy(self.bytes()));
        Failure::in_file(error, &self.name, text.as_deref())
    }
}
