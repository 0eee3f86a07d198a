//! The command as a whole process, beside SPIRV-Tools.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use spirvgen::Target;

use crate::program::build;
use crate::report::{compare, count_instructions, heading};

const GOAL: f64 = 10.0;
/// Gives about 100,000 instructions.
const ROUNDS: u32 = 3400;

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// The command, built as `cargo install` builds it.
fn release_binary() -> PathBuf {
    let folder = checkout().join("target");
    let arguments = ["build", "--release", "--package", "spirvgen-cli", "--target-dir"];
    succeed(Command::new(env!("CARGO")).args(arguments).arg(&folder).current_dir(checkout()));
    folder.join("release/spirvgen")
}

pub fn run() {
    if !spirvgen_testkit::has_tools("SPIRV-Tools") {
        return;
    }
    heading("Whole process", "SPIRV-Tools", GOAL);
    let (binary, folder) = (release_binary(), tempfile::tempdir().unwrap());
    let compiled = build(ROUNDS).compile(&Target::VULKAN_1_3).unwrap();
    fs::write(folder.path().join("in.spv"), compiled.to_bytes()).unwrap();
    let call = |program: &Path, line: &str| succeed(Command::new(program).args(line.split(' ')).current_dir(&folder));
    call(&binary, "dis in.spv -o in.spvasm");
    for (ours, theirs, input) in [("dis", "spirv-dis", "in.spv"), ("asm", "spirv-as", "in.spvasm")] {
        let (our_line, their_line) = (format!("{ours} {input} -o ours"), format!("{input} -o theirs"));
        let instructions = count_instructions(compiled.words());
        compare(GOAL, ours, instructions, || call(&binary, &our_line), || call(Path::new(theirs), &their_line));
        // The first three words of a binary end with the generator.
        let [ours, theirs] = ["ours", "theirs"].map(|name| fs::read(folder.path().join(name)).unwrap());
        assert!(ours[12..] == theirs[12..]);
    }
}
