//! Building on other grammars: later ones, made-up ones and broken ones.

mod builds;
mod failures;
mod numbers;
mod quirks;
#[cfg(unix)]
mod script;

use std::fs;
use std::path::Path;

use serde_json::Value;
use spirvgen_grammar::vendored_directory;
use tempfile::TempDir;

const CORE: &str = "spirv.core.grammar.json";
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path() {
            path if path.is_dir() => copy_folder(&path, &to.join(entry.file_name())),
            path => fs::write(to.join(entry.file_name()), fs::read(path).unwrap()).unwrap(),
        }
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// A temporary copy of a folder, to change.
struct Copy(TempDir);

impl Copy {
    fn of(folder: &Path) -> Self {
        let copy = Self(TempDir::new().unwrap());
        copy_folder(folder, copy.path());
        copy
    }

    fn vendored() -> Self {
        Self::of(&vendored_directory())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(self, file: &str, text: &str) -> Self {
        fs::write(self.path().join(file), text).unwrap();
        self
    }

    fn edit(self, file: &str, change: impl FnOnce(&mut Value)) -> Self {
        let mut json = read_json(&self.path().join(file));
        change(&mut json);
        self.write(file, &json.to_string())
    }
}

fn list<'a>(json: &'a mut Value, key: &str) -> &'a mut Vec<Value> {
    json[key].as_array_mut().unwrap_or_else(|| panic!("no list `{key}`"))
}

fn instruction<'a>(json: &'a mut Value, name: &str) -> &'a mut Value {
    list(json, "instructions").iter_mut().find(|entry| entry["opname"] == name).expect(name)
}

fn kind<'a>(json: &'a mut Value, name: &str) -> &'a mut Value {
    list(json, "operand_kinds").iter_mut().find(|entry| entry["kind"] == name).expect(name)
}

fn enumerant<'a>(json: &'a mut Value, of_kind: &str, name: &str) -> &'a mut Value {
    list(kind(json, of_kind), "enumerants").iter_mut().find(|entry| entry["enumerant"] == name).expect(name)
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no `{part}` in: {message}");
    }
}
