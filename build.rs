//! Generates the library's tables and typed methods from the Khronos grammars, into `OUT_DIR`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use spirvgen_grammar::{Build, Error, data_directory, json_directory, vendored_directory};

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
    println!("cargo::rerun-if-env-changed=SPIRVGEN_GRAMMAR_DIR");
    let chosen = env::var_os("SPIRVGEN_GRAMMAR_DIR").filter(|directory| !directory.is_empty());
    let khronos = json_directory(&chosen.map_or_else(vendored_directory, PathBuf::from));
    // A build script runs in its own package's folder, and cannot know where Cargo was started.
    if khronos.is_relative() {
        return Err(Error::in_file(&khronos, "found a relative path in SPIRVGEN_GRAMMAR_DIR, needed an absolute one"));
    }
    println!("cargo::rerun-if-changed={}", khronos.display());
    println!("cargo::rerun-if-changed={}", data_directory().display());

    let Build { files, warnings } = Build::new(&khronos, Path::new("backend"))?;
    for warning in warnings {
        println!("cargo::warning={warning}");
    }
    let out_dir = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR for build scripts");
    for (name, code) in files {
        let path = Path::new(&out_dir).join(name);
        fs::write(&path, code).map_err(|error| Error::in_file(&path, error))?;
    }
    Ok(())
}
