//! Modules that other projects wrote.

use std::fs;

use spirvgen::assembly::{AssembleOptions, assemble};
use spirvgen::binary::{Header, from_bytes};
use spirvgen::spirv::Version;
use spirvgen_testkit::{corpus, has_tools, spirv_dis};

use crate::{ours, theirs};

/// The name and text of each file, or nothing without the corpus or the tools. `spirv-dis` gives a binary its text.
fn files() -> Vec<(String, String)> {
    let Some(folder) = corpus().filter(|_| has_tools("SPIRV-Tools")) else { return Vec::new() };
    let text = |name: &str| match fs::read(folder.join(name)).unwrap() {
        bytes if name.ends_with(".spv") => spirv_dis(&from_bytes(&bytes).unwrap(), &[]).unwrap(),
        bytes => String::from_utf8(bytes).unwrap(),
    };
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    let names = index.lines().skip(1).map(|row| row.split('\t').next().unwrap());
    let files: Vec<_> = names.map(|name| (name.to_owned(), text(name))).collect();
    assert!(!files.is_empty());
    files
}

#[test]
fn assembles_as_spirv_as_does() {
    for (name, text) in files() {
        // Some files state too low a version, at which spirv-as would not know their instructions.
        let options = AssembleOptions { version: Some(Version::V1_6), ..Default::default() };
        assert!(assemble(&text, &options) == Ok(theirs(&text, &["--target-env", "spv1.6"])), "{name}");
        assert!(ours(&text)[Header::WORDS..] == assemble(&text, &options).unwrap()[Header::WORDS..], "{name}");
    }
}
