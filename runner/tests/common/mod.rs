//! What the tests of both kinds of driver use.

use std::time::Duration;

use spirvgen_runner::DriverError;
use spirvgen_testkit::{spirv_as, validate};

pub const TIMEOUT: Duration = Duration::from_secs(60);

/// Assembles a module, which must be valid.
pub fn assemble(text: &str, environment: &str) -> Vec<u32> {
    let words = spirv_as(text, &["--target-env", environment]).unwrap();
    validate(&words, environment).unwrap();
    words
}

/// The bytes of 64 floats, each `element` of its index.
pub fn floats(element: impl Fn(f32) -> f32) -> Vec<u8> {
    (0..64_u8).flat_map(|index| element(index.into()).to_ne_bytes()).collect()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, DriverError>, expected: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(expected), "expected {expected:?} in: {message}");
}

/// Points a loader at a folder that holds nothing for it. Call it first, in a process of its own.
pub fn hide_from_loader(variable: &str) {
    // SAFETY: no driver has started threads yet, and the test harness's own only waits.
    unsafe { std::env::set_var(variable, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/modules")) };
}
