//! The valid programs that mutants are made from: the project's own inputs, and the corpus.

use std::path::{Path, PathBuf};
use std::{env, fs};

use fastrand::Rng;
use spirvgen::assembly::assemble;
use spirvgen::binary::to_bytes;
use spirvgen::{Module, Result, Target};
use spirvgen_testkit::corpus_files;
use spirvgen_testkit::mutation::{Mutation, mutate_text, mutate_words};

/// A longer module has the same mistakes to offer, and takes longer.
const MOST_WORDS: usize = 4096;

#[derive(Clone)]
pub enum Source {
    Words(Vec<u32>),
    Text(String),
}

pub struct Program {
    pub name: String,
    pub source: Source,
    /// Those that it compiles for.
    pub targets: Vec<Target>,
}

impl Source {
    pub fn read(&self) -> Result<Module> {
        match self {
            Self::Words(words) => spirvgen::lift::lift(words),
            Self::Text(text) => text.parse(),
        }
    }

    pub fn mutate(&self, random: &mut Rng) -> (Mutation, Self) {
        let attempt = || match self {
            Self::Words(words) => mutate_words(words, random).map(|(how, words)| (how, Self::Words(words))),
            Self::Text(text) => mutate_text(text, random).map(|(how, text)| (how, Self::Text(text))),
        };
        std::iter::repeat_with(attempt).flatten().next().expect("it goes on until one is found")
    }

    /// Writes a mutant that failed into the folder that `SPIRVGEN_KEEP` names, if it names one.
    pub fn keep(&self, number: usize) {
        let Some(folder) = env::var_os("SPIRVGEN_KEEP").map(PathBuf::from) else { return };
        match self {
            Self::Words(words) => fs::write(folder.join(format!("{number}.spv")), to_bytes(words)).unwrap(),
            Self::Text(text) => fs::write(folder.join(format!("{number}.ir")), text).unwrap(),
        }
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

pub fn all() -> Vec<Program> {
    let (root, mut programs) = (Path::new(env!("CARGO_MANIFEST_DIR")), Vec::new());
    for path in ["snapshots", "examples"].iter().flat_map(|folder| files_under(&root.join(folder))) {
        let text = || fs::read_to_string(&path).unwrap();
        let source = match path.extension().and_then(|extension| extension.to_str()) {
            Some("ir") => Source::Text(text()),
            Some("spvasm") if let Ok(words) = assemble(&text(), &Default::default()) => Source::Words(words),
            _ => continue,
        };
        let targets = vec![Target::VULKAN_1_1, Target::VULKAN_1_3, Target::OPENCL_2_2];
        programs.push(Program { name: path.strip_prefix(root).unwrap().display().to_string(), source, targets });
    }
    for file in corpus_files().into_iter().filter(|file| file.words.len() <= MOST_WORDS) {
        let targets = vec![file.vulkan.unwrap_or(file.spirv)];
        programs.push(Program { name: file.name, source: Source::Words(file.words), targets });
    }
    for program in &mut programs {
        let module = program.source.read();
        program.targets.retain(|target| module.as_ref().is_ok_and(|module| module.compile(target).is_ok()));
    }
    programs.retain(|program| !program.targets.is_empty());
    programs
}
