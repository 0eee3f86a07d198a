//! A process of its own for each use of a driver: two drivers that bring different LLVMs crash in one process.

use std::cell::Cell;
use std::env;
use std::process::Command;

use crate::needs::{has_tools, test_name};

/// Tells a child process which of the test's calls of [`with_driver`] it is there to run.
const CHOSEN_CALL: &str = "SPIRVGEN_ISOLATED_CALL";

/// What the child prints after the body. Its exit status is not enough, as a run that finds no test also succeeds.
const FINISHED: &str = "[the isolated part of the test finished]";

thread_local! {
    /// How many calls the running test has made: each test has its own thread.
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

/// Runs `body` in a process of its own, or records the test as needing `driver` where the tools are missing.
///
/// Call it from the thread of a `#[test]`, once for each driver. The child process runs the same test from its start,
/// skipping all other bodies, so what comes before must be repeatable, and what `body` changes is not seen after it.
///
/// # Panics
/// When `body` panics or the driver crashes, with the child's output.
pub fn with_driver(driver: &str, body: impl FnOnce()) {
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    if let Ok(chosen) = env::var(CHOSEN_CALL) {
        if chosen == call {
            body();
            println!("{FINISHED}");
        }
    } else if has_tools(driver) {
        let child = Command::new(env::current_exe().expect("the test binary has a path"))
            .args([&test_name(), "--exact", "--nocapture"])
            .env(CHOSEN_CALL, call)
            .output()
            .expect("the test binary starts again");
        let output = String::from_utf8_lossy(&child.stdout) + String::from_utf8_lossy(&child.stderr);
        assert!(
            child.status.success() && output.contains(FINISHED),
            "failed on {driver} ({}):\n{output}",
            child.status
        );
        print!("{output}");
    }
}
