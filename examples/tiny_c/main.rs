//! A small C-like language with `goto`, pointers, globals and tests, which runs on every device.
//!
//! `cargo run --example tiny_c -- examples/tiny_c/sample.c vulkan`

mod body;
mod expression;
mod items;
mod tokens;

use std::error::Error;
use std::process::ExitCode;

use spirvgen_runner::{Device, DeviceKind, Options};

/// Each test's name, and the number of the assertion that failed in it, or 0.
fn run_tests(source: &str, kind: DeviceKind) -> Result<Vec<(String, u16)>, Box<dyn Error>> {
    let module = items::compile(source).and_then(|module| module.verify().map(|()| module));
    let module = module.map_err(|error| error.in_text(source))?;
    // SAFETY: a test that strays out of bounds can harm only this process.
    let device = unsafe { Device::open(kind, Options::default()) }?;
    let program = device.compile(&module)?;
    program.tests().map(|name| Ok((name.to_owned(), program.run_test(name)?))).collect()
}

fn report() -> Result<bool, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let source = std::fs::read_to_string(arguments.next().ok_or("usage: tiny_c FILE [interp|vulkan|opencl]")?)?;
    let results = run_tests(&source, arguments.next().as_deref().unwrap_or("interp").parse()?)?;
    for (name, code) in &results {
        println!("{name}: {}", if *code == 0 { "ok".into() } else { format!("assertion {code} failed") });
    }
    Ok(results.iter().all(|result| result.1 == 0))
}

fn main() -> ExitCode {
    let has_passed = report().inspect_err(|error| eprintln!("error: {error}")).unwrap_or(false);
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[cfg(test)]
mod tests {
    use spirvgen_testkit::with_driver;

    use super::*;

    #[test]
    fn the_sample_passes_and_a_wrong_assertion_fails_on_every_device() {
        let source = format!("{} test wrong {{ assert(1); assert(collatz(3) == 0); }}", include_str!("sample.c"));
        let check = |kind| {
            let codes: Vec<_> = run_tests(&source, kind).unwrap().into_iter().map(|result| result.1).collect();
            assert_eq!(codes, [0, 0, 0, 0, 2]);
        };
        check(DeviceKind::Interpreter);
        with_driver("lavapipe", || check(DeviceKind::Vulkan));
        with_driver("PoCL", || check(DeviceKind::OpenCl));
    }

    #[test]
    fn a_type_error_from_spirvgen_points_into_the_source() {
        let error = run_tests("int f(int x) {\n    return *x;\n}", DeviceKind::Interpreter).unwrap_err().to_string();
        assert!(error.starts_with("line 2, column 5") && error.contains("needed a pointer"), "{error}");
    }
}
