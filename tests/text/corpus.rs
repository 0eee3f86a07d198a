//! Modules that other projects wrote.

use std::fs;

use spirvgen::assembly::{AssembleOptions, assemble};
use spirvgen::binary::from_bytes;
use spirvgen::lift::lift;
use spirvgen_testkit::corpus;

#[test]
fn lifted_modules_round_trip() {
    let Some(folder) = corpus() else { return };
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    let mut faults = Vec::new();
    for name in index.lines().skip(1).filter_map(|row| row.split('\t').next()) {
        let bytes = fs::read(folder.join(name)).unwrap();
        let words = match name.ends_with(".spv") {
            true => from_bytes(&bytes).unwrap(),
            false => assemble(str::from_utf8(&bytes).unwrap(), &AssembleOptions::default()).unwrap(),
        };
        let text = lift(&words).unwrap().to_string();
        match spirvgen::text::parse(&text) {
            Ok(again) if again.to_string() == text => {}
            Ok(_) => faults.push(format!("{name}: prints differently")),
            Err(error) => faults.push(format!("{name}: {error}")),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
