//! Where output goes, and what is left when it cannot.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::Folder;

#[test]
fn a_failure_leaves_the_folder_as_it_was() {
    let folder = Folder::new();
    let before = folder.read("in.spv");
    folder.write("bad.spvasm", "OpNop OpNope");
    folder.fail(1, "asm bad.spvasm -o in.spv");
    folder.fail(1, "asm bad.spvasm -o new.spv");
    assert!(folder.fail(1, "asm in.spvasm -o missing/new.spv").contains("cannot write missing/new.spv"));
    assert!(folder.fail(1, "asm in.spvasm -o .").contains("cannot write ."));
    assert_eq!(folder.read("in.spv"), before);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 3);
}

#[test]
fn a_binary_does_not_replace_a_source() {
    let folder = Folder::new();
    let before = folder.read("in.spvasm");
    assert!(folder.fail(1, "asm in.spvasm -o in.spvasm").contains("in.spvasm is named as text"));
    assert_eq!(folder.read("in.spvasm"), before);
}

#[test]
fn a_file_is_replaced_in_one_step_and_keeps_its_permissions() {
    let folder = Folder::new();
    let [new, text, twin] = ["in.spv", "in.spvasm", "twin"].map(|name| folder.0.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&new), mode(&text));

    let before = folder.read("in.spv");
    fs::hard_link(&new, twin).unwrap();
    fs::set_permissions(&new, Permissions::from_mode(0o640)).unwrap();
    folder.succeed("dis in.spv -o in.spv");
    assert!(folder.read("in.spv").starts_with(b"; SPIR-V"));
    assert_eq!((mode(&new), folder.read("twin")), (0o640, before));
}

#[test]
fn links_are_written_through_whether_or_not_their_file_exists() {
    let folder = Folder::new();
    let path = |name| folder.0.path().join(name);
    fs::create_dir(path("inner")).unwrap();
    symlink("../target", path("inner/link")).unwrap();
    for (arguments, expected) in
        [("asm in.spvasm", folder.read("in.spv")), ("dis in.spv", folder.succeed("dis in.spv"))]
    {
        folder.succeed(&format!("{arguments} -o inner/link"));
        assert_eq!(folder.read("target"), expected);
        assert!(path("inner/link").is_symlink());
    }
    symlink("loop", path("loop")).unwrap();
    folder.fail(1, "asm in.spvasm -o loop");
}

#[test]
fn devices_and_open_descriptors_are_written_in_place() {
    let folder = Folder::new();
    assert_eq!(folder.succeed("asm in.spvasm -o /dev/stdout"), folder.read("in.spv"));
    assert_eq!(folder.succeed("asm in.spvasm -o /dev/null"), b"");

    folder.write("log", "earlier\n");
    let log = File::options().append(true).open(folder.0.path().join("log")).unwrap();
    assert!(folder.command("dis in.spv -o /dev/stdout").stdout(log).status().unwrap().success());
    assert!(folder.read("log").starts_with(b"earlier\n; SPIR-V"));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::new();
    for arguments in ["dis in.spv", "completions zsh", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{arguments}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_is_a_failure() {
    assert!(Folder::new().fail(1, "dis in.spv -o /dev/full").contains("No space left"));
}
