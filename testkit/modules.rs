//! Modules from files, and the check that what they compile to is valid.

use std::fmt::Display;
use std::path::Path;
use std::sync::Mutex;
use std::{fs, thread};

use spirvgen::assembly::{DisassembleOptions, assemble, assemble_with_map, disassemble};
use spirvgen::binary::{Decoder, Header};
use spirvgen::spirv::Op;
use spirvgen::{Compiled, Module, Result, Target};

use crate::{corpus, has_tools, validate_with};

/// One module of the corpus.
pub struct CorpusFile {
    /// Its path in the corpus.
    pub name: String,
    /// Its words.
    pub words: Vec<u32>,
    /// The plain version of SPIR-V under which it is valid.
    pub spirv: Target,
    /// The version of Vulkan under which it is valid, if there is one.
    pub vulkan: Option<Target>,
}

impl Display for CorpusFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// Every module of the [`corpus`], or none where there is no corpus.
pub fn corpus_files() -> Vec<CorpusFile> {
    let Some(folder) = corpus() else { return Vec::new() };
    let read = |row: &str| {
        let [name, spirv, vulkan, ..] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("a short row: {row}") };
        let bytes = fs::read(folder.join(name)).expect(name);
        let words = match name.ends_with(".spv") {
            true => spirvgen::binary::from_bytes(&bytes),
            false => assemble(str::from_utf8(&bytes).expect(name), &Default::default()),
        };
        let (words, spirv) = (words.expect(name), spirv.parse().expect(name));
        CorpusFile { name: name.into(), words, spirv, vulkan: (vulkan != "-").then(|| vulkan.parse().expect(name)) }
    };
    fs::read_to_string(folder.join("index.tsv")).expect("the corpus has an index").lines().skip(1).map(read).collect()
}

/// A module with all of these instructions deleted.
pub fn without(words: &[u32], deleted: &[Op]) -> Vec<u32> {
    let mut kept = words[..Header::WORDS].to_vec();
    for instruction in Decoder::new(words).expect("a module").map(|instruction| instruction.expect("a module")) {
        if !deleted.contains(&instruction.op) {
            let from = &words[instruction.offset / size_of::<u32>()..];
            kept.extend(&from[..from[0] as usize >> 16]);
        }
    }
    kept
}

/// Parses `.ir` text.
///
/// # Panics
/// When it does not parse.
#[track_caller]
pub fn parse(text: &str) -> Module {
    text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Compiles a `.ir` or `.spvasm` file. An error has its line and column.
pub fn compile_file(path: &Path, target: &Target) -> Result<Compiled> {
    let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    if path.extension().is_some_and(|extension| extension == "ir") {
        return text.parse::<Module>()?.compile(target).map_err(|error| error.in_text(&text));
    }
    let (words, map) = assemble_with_map(&text, &Default::default())?;
    spirvgen::lift::lift(&words).and_then(|module| module.compile(target)).map_err(|error| map.locate(error, &text))
}

/// Compiles a module, and has `spirv-val` check the output where the tools are there.
///
/// # Panics
/// When it does not compile, or the output is invalid.
#[track_caller]
pub fn compile_valid(module: &Module, target: &Target) -> Compiled {
    let compiled = module.compile(target).unwrap_or_else(|error| panic!("for {target}: {error}"));
    assert_valid(compiled.words(), target);
    compiled
}

/// Has `spirv-val` check a module, where the tools are there.
///
/// # Panics
/// When it is invalid.
#[track_caller]
pub fn assert_valid(words: &[u32], target: &Target) {
    let options = target.allows_scalar_layout().then_some("--scalar-block-layout");
    if has_tools("spirv-val")
        && let Err(message) = validate_with(words, target.validator_environment(), options.as_slice())
    {
        panic!("invalid for {target}: {message}\n{}", listing(words));
    }
}

/// The disassembly of a module, with friendly names and no header.
pub fn listing(words: &[u32]) -> String {
    let options = DisassembleOptions { no_header: true, ..Default::default() };
    disassemble(words, &options).unwrap_or_else(|error| panic!("does not disassemble: {error}"))
}

/// Checks each item, on all cores. Ask [`has_tools`] before, since these threads have no test's name.
///
/// # Panics
/// When any check fails, with all the failures.
#[track_caller]
pub fn check_each<T: Display + Sync>(items: &[T], check: impl Fn(&T) -> Result<(), String> + Sync) {
    let (waiting, failures) = (Mutex::new(items.iter()), Mutex::new(Vec::new()));
    let take = || waiting.lock().expect("no thread panics with the lock").next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                let failed =
                    std::iter::from_fn(take).filter_map(|item| Some(format!("{item}: {}", check(item).err()?)));
                let failed: Vec<_> = failed.collect();
                failures.lock().expect("no thread panics with the lock").extend(failed);
            });
        }
    });
    let mut failures = failures.into_inner().expect("no thread panics with the lock");
    failures.sort();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), items.len(), failures.join("\n"));
}
