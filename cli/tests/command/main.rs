//! The command, run as a user runs it.

mod assembly;
mod files;
mod grammar;
mod modules;
mod running;

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

const TEXT: &str = "OpCapability Shader\nOpName %7 \"real\"\n%7 = OpTypeFloat 32\n";

/// A folder to run in, which starts with `in.spvasm` and its assembled form, `in.spv`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("in.spvasm", TEXT);
        folder.succeed("asm in.spvasm -o in.spv");
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// The command with these arguments, of which `<name` is a file for standard input.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirvgen"));
        command.current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        for argument in arguments.split_whitespace() {
            match argument.strip_prefix('<') {
                Some(name) => command.stdin(fs::File::open(self.0.path().join(name)).unwrap()),
                None => command.arg(argument),
            };
        }
        command
    }

    /// Standard output of a run that exits with 0 and says nothing else.
    #[track_caller]
    fn succeed(&self, arguments: &str) -> Vec<u8> {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert_eq!((status.code(), &*String::from_utf8_lossy(&stderr)), (Some(0), ""), "{arguments}");
        stdout
    }

    #[track_caller]
    fn print(&self, arguments: &str) -> String {
        String::from_utf8(self.succeed(arguments)).unwrap()
    }

    /// Standard error of a run that exits with `code` and prints nothing else.
    #[track_caller]
    fn fail(&self, code: i32, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert_eq!((status.code(), stdout), (Some(code), vec![]), "{arguments}: {message}");
        message
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    assert!(folder.fail(2, "").contains("Usage:"));
    assert!(folder.fail(2, "diss in.spv").contains("'dis'"));
    assert!(folder.fail(2, "dis --raw-ids in.spv").contains("'--raw-id'"));
    assert!(folder.fail(2, "asm --target-env vulkan9 in.spvasm").contains("vulkan1.3"));
}

#[test]
fn every_subcommand_has_examples_and_is_completed() {
    let folder = Folder::new();
    let (help, completions) = (folder.print("--help"), folder.print("completions bash"));
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names: Vec<&str> =
        listed.map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(names.contains(&"asm"));
    for name in names {
        let help = folder.print(&format!("{name} --help"));
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("spirvgen {name} ")), "{help}");
        assert!(completions.contains(&format!("spirvgen,{name})")), "{name}");
    }
}
