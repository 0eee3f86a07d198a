//! A crate that depends on the library builds it on another grammar, through `SPIRVGEN_GRAMMAR_DIR`.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};

use spirvgen_testkit::later_grammar;

use crate::{CORE, Copy, ROOT, assert_mentions};

/// The crate. There is one at a time, since all share a target folder to save compiling the dependencies again.
pub struct Dependent(#[expect(dead_code, reason = "held until the test ends")] MutexGuard<'static, ()>);

const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/dependent");

impl Dependent {
    /// Its program is a file in `dependent/`.
    pub fn new(program: &str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let program = format!("{ROOT}/tests/regeneration/dependent/{program}.rs");
        let manifest = format!(
            "package = {{ name = 'dependent', edition = '2024' }}
            bin = [{{ name = 'dependent', path = {program:?} }}]
            dependencies.spirvgen.path = {ROOT:?}
            profile.dev = {{ debug = false, incremental = false }}
            [workspace]"
        );
        fs::create_dir_all(FOLDER).unwrap();
        fs::write(format!("{FOLDER}/Cargo.toml"), manifest).unwrap();
        fs::copy(format!("{ROOT}/Cargo.lock"), format!("{FOLDER}/Cargo.lock")).unwrap();
        Self(turn)
    }

    fn cargo(&self, grammar: &Path, arguments: &[&OsStr]) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--offline", "--verbose", "--color=never", "--target-dir=target", "--"]).args(arguments);
        cargo.current_dir(FOLDER).env("SPIRVGEN_GRAMMAR_DIR", grammar).output().unwrap()
    }

    /// What the program prints, and what Cargo does.
    #[track_caller]
    pub fn run(&self, grammar: &Path, arguments: &[&OsStr]) -> (String, String) {
        let Output { status, stdout, stderr } = self.cargo(grammar, arguments);
        let log = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{log}");
        (String::from_utf8(stdout).unwrap(), log)
    }

    #[track_caller]
    pub fn fail(&self, grammar: &Path) -> String {
        let Output { status, stderr, .. } = self.cargo(grammar, &[]);
        assert!(!status.success());
        String::from_utf8(stderr).unwrap()
    }
}

#[test]
fn the_library_builds_unedited_on_release_1_4_357() {
    let Some(later) = later_grammar() else { return };
    let (listing, log) = Dependent::new("later").run(&later, &[]);
    assert!(!log.contains("is left out"), "{log}");
    let needs = ["OpCapability BitcastExtractEXT", "OpExtension \"SPV_EXT_ocp_microscaling_types\""];
    assert_mentions(&listing, &needs);
    assert_mentions(&listing, &["= OpBitcastExtractEXT %float"]);
}

#[test]
fn a_grammar_that_cannot_be_used_stops_the_build() {
    let dependent = Dependent::new("listings");
    assert_mentions(&dependent.fail(Path::new("headers")), &["headers: found a relative path in SPIRVGEN_GRAMMAR_DIR"]);
    let broken = Copy::vendored().write(CORE, "{");
    assert_mentions(&dependent.fail(broken.path()), &[&format!("error: {}", broken.path().join(CORE).display())]);
}
