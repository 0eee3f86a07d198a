//! What the tests of the workspace share.
//!
//! A test that needs more than Rust asks first, and is recorded as left out where the answer is no:
//!
//! ```no_run
//! # let words = [0];
//! if spirvgen_testkit::has_tools("spirv-val") {
//!     spirvgen_testkit::validate(&words, "vulkan1.3").unwrap();
//! }
//! spirvgen_testkit::with_driver("lavapipe", || { /* opens a device, in a process of its own */ });
//! ```
//!
//! `scripts/test` installs the tools and lists what was left out. `scripts/tools cargo test ...` runs chosen tests.

mod isolation;
mod modules;
pub mod mutation;
mod needs;
pub mod shapes;
mod tools;

pub use isolation::with_driver;
pub use modules::{
    CorpusFile, assert_valid, check_each, compile_file, compile_valid, corpus_files, listing, parse, without,
};
pub use needs::{corpus, has_tools, later_grammar};
pub use tools::{run_tool, spirv_as, spirv_dis, validate, validate_with};
