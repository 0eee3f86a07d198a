//! Reads a module in any of its three forms, and shows errors about it at their place in that form.

use std::path::{Path, PathBuf};

use spirvgen::assembly::{SourceMap, assemble_with_map};
use spirvgen::binary::Header;
use spirvgen::lift::{self, lift_with};
use spirvgen::spirv::Version;
use spirvgen::{Compiled, Error, ErrorKind, Module, Target};

use crate::failure::{Failure, Result};
use crate::input::Input;

/// The arguments of a subcommand that reads one module.
#[derive(clap::Args)]
pub struct SourceOptions {
    /// The module to read: .ir text, SPIR-V assembly or a SPIR-V binary
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Read SPIR-V's OpKill as HLSL means discard: the invocation goes on as a helper
    #[arg(long)]
    kill_as_demote: bool,
}

impl SourceOptions {
    pub fn read(&self) -> Result<Source> {
        let mut options = lift::Options::default();
        options.kill_as_demote = self.kill_as_demote;
        Source::read(&self.input, options)
    }
}

/// A module, and the file that it came from.
pub struct Source {
    pub module: Module,
    /// Its words, if it was SPIR-V.
    pub words: Option<Vec<u32>>,
    input: Input,
    /// The way back to the text, if that is assembly.
    map: Option<SourceMap>,
}

/// Whether text is SPIR-V assembly and not `.ir`: by the file's name, or else by how its first line starts.
fn is_assembly(path: &Path, text: &str) -> bool {
    let is_opcode = |word: &str| word.strip_prefix("Op").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let first_word = text.split([' ', '\t', '\r', '\n', '=']).find(|word| !word.is_empty() && !word.starts_with('%'));
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("ir") => false,
        Some("spvasm") => true,
        _ => first_word.is_some_and(|word| word.starts_with([';', '!']) || is_opcode(word)),
    }
}

impl Source {
    pub fn read(path: &Path, options: lift::Options) -> Result<Self> {
        let input = Input::read(path)?;
        let (words, map) = if input.is_binary() || path.extension().is_some_and(|extension| extension == "spv") {
            (input.words()?.into_owned(), None)
        } else if input.text()?.trim().is_empty() {
            return Err(Failure::new(format_args!("{} is empty", input.name)));
        } else if is_assembly(path, input.text()?) {
            let assembled = assemble_with_map(input.text()?, &Default::default());
            assembled.map(|(words, map)| (words, Some(map))).map_err(|error| input.failure(&error))?
        } else {
            let module = input.text()?.parse().map_err(|error| input.failure(&error))?;
            return Ok(Self { module, words: None, input, map: None });
        };
        let lifted = lift_with(&words, options);
        let mut source = Self { module: Module::new(), words: Some(words), input, map };
        source.module = lifted.map_err(|error| source.failure(error))?;
        Ok(source)
    }

    pub fn name(&self) -> &str {
        &self.input.name
    }

    /// Its version, if it was SPIR-V.
    pub fn version(&self) -> Option<Version> {
        Some(Header::read(self.words.as_ref()?).ok()?.version)
    }

    /// An offset that the library gave, as `name:line:column`, or as `name+0x…` in a binary.
    pub fn position(&self, offset: usize) -> String {
        let mark = Error::new(ErrorKind::Syntax, "").at(offset);
        let placed = self.input.text().ok().map(|text| match &self.map {
            Some(map) => map.locate(mark, text),
            None => mark.in_text(text),
        });
        match placed.and_then(|placed| placed.place().line_column) {
            Some((line, column)) => format!("{}:{line}:{column}", self.name()),
            None => format!("{}+{offset:#x}", self.name()),
        }
    }

    /// Shows errors that the library found in this module.
    pub fn failure(&self, error: Error) -> Failure {
        match (&self.map, self.input.text()) {
            (Some(map), Ok(text)) => self.input.failure(&map.locate(error, text)),
            _ => self.input.failure(&error),
        }
    }

    pub fn compile(&self, target: &Target) -> Result<Compiled> {
        self.module.compile(target).map_err(|error| self.failure(error))
    }
}

/// A compiled module, as IR again.
pub fn lowered(compiled: &Compiled) -> Result<Module> {
    lift::lift(compiled.words()).map_err(Failure::new)
}
