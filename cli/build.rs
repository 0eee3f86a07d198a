//! Lists the vendored grammars for `grammar diff` to embed, since an installed command cannot count on their folder.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use spirvgen_grammar::{File, vendored_directory};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={}", vendored_directory().display());
    let row = |File { path, .. }| format!("({:?}, include_str!({path:?})),\n", path.file_name().unwrap_or_default());
    let rows: String = File::all_in(&vendored_directory())?.into_iter().map(row).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("vendored.rs"), format!("&[\n{rows}]"))?)
}
