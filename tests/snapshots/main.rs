//! Compiles each input under `snapshots/`, validates the output, and compares its disassembly, or the error, with the
//! snapshot beside the input.
//!
//! An input names its targets in comments, one a line: `// target: vulkan1.3 --without Int64`. `SNAPSHOTS` picks the
//! inputs whose paths contain it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use spirvgen::Target;
use spirvgen::spirv::{Capability, Enumerated};
use spirvgen_testkit::{assert_valid, compile_file, listing};

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

/// Reads what would follow `--target` on the command line.
fn target(line: &str) -> Target {
    let mut words = line.split_whitespace();
    let mut target: Target = words.next().unwrap().parse().unwrap();
    while let Some(flag) = words.next() {
        let change = match flag {
            "--with" => Target::with,
            "--without" => Target::without,
            "--scalar-layout" => {
                target = target.with_scalar_layout();
                continue;
            }
            "--strip" => {
                target = target.stripped();
                continue;
            }
            _ => panic!("an unknown flag: {flag}"),
        };
        let capabilities = words.next().unwrap().split(',').map(|name| Capability::from_name(name).expect(name));
        target = capabilities.fold(target, change);
    }
    target
}

fn check(input: &Path) {
    let mut shown = String::new();
    for line in fs::read_to_string(input).unwrap().lines() {
        let Some(line) = line.trim_start_matches(['/', ';']).strip_prefix(" target: ") else { continue };
        let target = target(line);
        let outcome = match compile_file(input, &target) {
            Ok(compiled) => {
                assert_valid(compiled.words(), &target);
                listing(compiled.words())
            }
            Err(error) => format!("{:?} error: {error}\n", error.kind()),
        };
        writeln!(shown, "; {line}\n{outcome}").unwrap();
    }
    assert!(!shown.is_empty(), "{} names no target", input.display());
    let (folder, name) = (input.parent().unwrap(), input.file_stem().unwrap().to_str().unwrap());
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, shown);
    });
}

#[test]
fn each_input_gives_its_snapshot() {
    let wanted = env::var("SNAPSHOTS").unwrap_or_default();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots");
    let mut inputs: Vec<_> = sorted_entries(&root).iter().flat_map(|topic| sorted_entries(topic)).collect();
    inputs.retain(|path| path.extension().is_some_and(|extension| extension == "ir" || extension == "spvasm"));
    inputs.retain(|path| path.strip_prefix(&root).unwrap().to_string_lossy().contains(&wanted));
    assert!(!inputs.is_empty());
    // All are tried, so that one run of `cargo insta review` sees every change.
    inputs.retain(|input| panic::catch_unwind(|| check(input)).is_err());
    assert!(inputs.is_empty(), "these failed: {inputs:#?}");
}
