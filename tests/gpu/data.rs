//! A row of `grammar/data/gpu/` that names nothing fails the build, and the error says which row.

use std::fs;
use std::path::Path;

use spirvgen_grammar::{Grammar, data_directory, generate, vendored_directory};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
    }
}

#[test]
fn a_bad_row_is_named() {
    let data = tempfile::tempdir().unwrap();
    copy(&data_directory(), data.path());
    let grammar = Grammar::load(&vendored_directory(), data.path()).unwrap();
    for (file, row, problem) in [
        ("capabilities.txt", "Int128 | TypeInt | 128", "there is no Capability `Int128`"),
        ("capabilities.txt", "Int64 | Teleport* | 64", "no instruction fits `Teleport*`"),
        ("capabilities.txt", "Int64 | TypeImage | Dim.4D", "there is no Dim `4D`"),
        ("opencl.txt", "cl_khr_fp64 | TypeFloat | shiny", "found `shiny`"),
        ("vulkan.txt", "shaderFlight | Nop |", "no feature or property `shaderFlight`"),
    ] {
        let path = data.path().join("gpu").join(file);
        let sound = fs::read_to_string(&path).unwrap();
        fs::write(&path, format!("# A comment.\n{row}\n{sound}")).unwrap();
        let error = generate(&grammar, data.path()).unwrap_err().to_string();
        assert!(error.contains(&format!("{file}:2")) && error.contains(problem), "{error}");
        fs::write(path, sound).unwrap();
    }
}
