//! Each limit, just below and just above. Those of one pass or one format are tested with it.

mod claims;
mod lowering;
mod size;
mod universal;

use spirvgen::limits::{MAX_INT_WIDTH, MAX_LANES};
use spirvgen::{ErrorKind, Module, Result, Type};

#[track_caller]
fn assert_past<T>(outcome: Result<T>, limit: &str) {
    let error = outcome.err().expect("it is refused");
    assert!(error.kind() == ErrorKind::Limit && error.message().contains(limit), "{error}");
}

fn with_type(make: impl FnOnce(&mut Module) -> Type) -> Result<()> {
    let mut module = Module::new();
    make(&mut module);
    module.verify()
}

#[test]
fn integer_width() {
    with_type(|module| module.int_type(MAX_INT_WIDTH, true)).unwrap();
    assert_past(with_type(|module| module.int_type(MAX_INT_WIDTH + 1, true)), "MAX_INT_WIDTH");
}

#[test]
fn lanes() {
    with_type(|module| module.vector_type(Type::F32, MAX_LANES)).unwrap();
    assert_past(with_type(|module| module.vector_type(Type::F32, MAX_LANES + 1)), "MAX_LANES");
}

#[test]
fn the_manual_gives_each_limit_with_its_value() {
    let manual = include_str!("../../docs/limits.md").replace(',', "");
    for line in include_str!("../../backend/limits.rs").lines().filter_map(|line| line.strip_prefix("pub const ")) {
        let (name, value) = (line.split(':').next().unwrap(), line.split(" = ").nth(1).unwrap());
        let numbers =
            value.trim_end_matches(';').split(" << ").map(|part| part.replace('_', "").parse::<u64>().expect(line));
        let row = format!("| `{name}` | {} |", numbers.reduce(|base, shift| base << shift).unwrap());
        assert!(manual.contains(&row), "docs/limits.md has no row that starts with {row}");
    }
}
