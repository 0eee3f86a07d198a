//! `scripts/update-grammar`, in a small checkout where `cargo` and `scripts/test` only say that they were called.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::{CORE, ROOT, assert_mentions};

const OLD_SET: &str = "checkout/grammar/khronos/extinst.old.grammar.json";

/// Runs the script with a `cargo` that fails on the subcommand `failing`.
fn update(failing: &str) -> (TempDir, Output) {
    let folder = TempDir::new().unwrap();
    let script = fs::read_to_string(Path::new(ROOT).join("scripts/update-grammar")).unwrap();
    let files = [
        ("bin/cargo", &*format!("#!/bin/sh\necho \"cargo $*\"\ntest \"$1\" != {failing}")),
        ("checkout/scripts/test", "#!/bin/sh\necho tests ran"),
        ("checkout/scripts/update-grammar", &script),
        ("checkout/grammar/data/derived/vulkan.txt", ""),
        (OLD_SET, ""),
        ("my headers/LICENSE", "terms"),
        ("my headers/include/spirv/spir-v.xml", ""),
        ("my headers/include/spirv/unified1/spirv.json", ""),
        ("my headers/include/spirv/unified1/spirv.core.grammar.json", ""),
        ("my headers/include/spirv/unified1/extinst.new.grammar.json", ""),
        ("vk.xml", ""),
    ];
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    let mut bash = Command::new("bash");
    bash.args(["checkout/scripts/update-grammar", "my headers", "vk.xml"]).current_dir(&folder);
    let output = bash.env("PATH", format!("{}/bin:{}", folder.path().display(), env!("PATH"))).output().unwrap();
    (folder, output)
}

#[test]
fn the_files_are_replaced_and_the_tests_run() {
    let (folder, output) = update("none");
    assert!(output.status.success(), "{output:?}");
    let steps = ["grammar diff", "/vk.xml", "/spir-v.xml", "tests ran", "cargo insta review"];
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &steps);
    let entries = fs::read_dir(folder.path().join("checkout/grammar/khronos")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["LICENSE", "extinst.new.grammar.json", CORE]);
}

#[test]
fn a_grammar_that_does_not_build_replaces_nothing() {
    let (folder, output) = update("check");
    assert!(!output.status.success() && folder.path().join(OLD_SET).exists(), "{output:?}");
}
