//! Lists every page, so that a new one cannot go untested.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    println!("cargo::rerun-if-changed={}", root.join("docs").display());
    let mut pages: Vec<_> = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.extend(["README.md", "CONTRIBUTING.md"].map(|name| root.join(name)));
    pages.sort();

    let mut code = format!("#[cfg(test)] const PAGES: &[&str] = &{pages:?};\n");
    for page in pages {
        let name = page.file_stem().unwrap().to_str().unwrap().replace('-', "_").to_lowercase();
        writeln!(code, "#[cfg(doctest)] #[doc = include_str!({page:?})] mod {name} {{}}").unwrap();
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("pages.rs"), code).unwrap();
}
