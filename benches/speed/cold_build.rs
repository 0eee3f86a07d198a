//! The cold build of a crate that only emits SPIR-V, with each library as its one dependency.

use std::fs;
use std::process::Command;
use std::time::Instant;

use crate::command::{checkout, succeed};
use crate::report::verdict;

/// The seconds that building the dependency takes, downloads aside.
fn seconds(dependency: &str, profile: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let manifest = format!("[package]\nname = 'user'\nedition = '2024'\n[dependencies]\n{dependency}\n[workspace]");
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("src/main.rs"), "fn main() {}").unwrap();
    let cargo = |arguments: &[&str]| {
        // Cargo builds a registry's crates without incremental state, and so must it the one from a path.
        let mut command = Command::new(env!("CARGO"));
        succeed(
            command.args(arguments).env("CARGO_INCREMENTAL", "0").env_remove("CARGO_TARGET_DIR").current_dir(&folder),
        );
    };
    cargo(&["fetch"]);
    let start = Instant::now();
    cargo(&["build", "--profile", profile]);
    start.elapsed().as_secs_f64()
}

pub fn run() {
    println!("\n{:<60} {:>11} {:>11}", "Cold build of a dependent crate", "spirvgen", "peer");
    let naga = "naga = { version = '31', features = ['spv-out'] }";
    for (profile, peer, dependency, goal) in [("dev", "naga", naga, 2.0), ("release", "rspirv", "rspirv = '0.13'", 1.0)]
    {
        let theirs = seconds(dependency, profile);
        for feature in ["encoder", "compiler"] {
            let choice = format!("path = {:?}, default-features = false, features = ['{feature}']", checkout());
            let ours = seconds(&format!("spirvgen = {{ {choice} }}"), profile);
            let (what, ratio) = (format!("{feature}, {profile}, beside {peer}, goal {goal}x"), theirs / ours);
            println!("  {what:<58} {ours:>9.1} s {theirs:>9.1} s {ratio:>6.1}x  {}", verdict(ratio >= goal));
        }
    }
}
