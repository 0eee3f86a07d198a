//! Whether what a test needs is there, and the record of the tests that went without.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::{env, thread};

/// Whether the pinned validator and drivers are set up. If not, the running test is recorded as needing `what`.
///
/// # Panics
/// Under CI, where a missing tool is a failure.
#[must_use]
pub fn has_tools(what: &str) -> bool {
    let present = setting("SPIRVGEN_TOOLS").is_some();
    if !present {
        assert!(setting("CI").is_none(), "this test needs {what}, which CI must have: run it through scripts/test");
        leave_out(what);
    }
    present
}

/// The folder of real-world modules that `SPIRVGEN_CORPUS` names. Without one, the test is recorded as left out.
#[must_use]
pub fn corpus() -> Option<PathBuf> {
    optional_folder("SPIRVGEN_CORPUS")
}

/// The folder of a grammar newer than the vendored one, which `SPIRVGEN_LATER_GRAMMAR` names. As [`corpus`].
#[must_use]
pub fn later_grammar() -> Option<PathBuf> {
    optional_folder("SPIRVGEN_LATER_GRAMMAR")
}

/// The running test's name, which the test harness gives to its thread.
pub(crate) fn test_name() -> String {
    thread::current().name().unwrap_or("a thread of some test").to_owned()
}

fn optional_folder(variable: &str) -> Option<PathBuf> {
    let folder = setting(variable);
    match &folder {
        Some(folder) => assert!(folder.is_dir(), "{variable} is {}, which is no folder", folder.display()),
        None => leave_out(&format!("a folder in {variable}")),
    }
    folder
}

fn setting(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn leave_out(what: &str) {
    let line = format!("{}: needs {what}\n", test_name());
    // One write to a file in append mode, so that tests running side by side do not mix their lines.
    let written = match setting("SPIRVGEN_LEFT_OUT") {
        Some(path) => {
            OpenOptions::new().append(true).create(true).open(path).and_then(|mut file| file.write_all(line.as_bytes()))
        }
        // Unlike `eprint!`, this is not captured, so a plain `cargo test` shows it.
        None => std::io::stderr().write_all(format!("left out: {line}").as_bytes()),
    };
    written.expect("the test can be recorded as left out");
}
