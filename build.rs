//! Generates the library's tables and typed methods from the Khronos grammars, into `OUT_DIR`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use spirvgen_grammar::{Error, Grammar, data_directory, generate, vendored_directory};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Error> {
    let khronos = env::var_os("SPIRVGEN_GRAMMAR_DIR").map_or_else(vendored_directory, PathBuf::from);
    println!("cargo::rerun-if-env-changed=SPIRVGEN_GRAMMAR_DIR");
    println!("cargo::rerun-if-changed={}", khronos.display());
    println!("cargo::rerun-if-changed={}", data_directory().display());

    let grammar = Grammar::load(&khronos, &data_directory())?;
    for warning in &grammar.warnings {
        println!("cargo::warning={warning}");
    }
    let out_dir = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR for build scripts");
    for (name, code) in generate(&grammar, &data_directory())? {
        let path = Path::new(&out_dir).join(name);
        fs::write(&path, code).map_err(|error| Error::in_file(&path, error))?;
    }
    Ok(())
}
