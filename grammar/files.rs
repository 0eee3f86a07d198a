//! Finds and reads the JSON files of a Khronos release.

use std::path::{Path, PathBuf};

use crate::{Error, table};

pub(crate) const CORE_FILE: &str = "spirv.core.grammar.json";

/// The text of one grammar.
pub struct File {
    /// Where it came from. The last part says which set it holds.
    pub path: PathBuf,
    /// The JSON.
    pub text: String,
}

impl File {
    /// The core grammar, and then each extended set's. `directory` is as for [`json_directory`].
    pub fn all_in(directory: &Path) -> Result<Vec<Self>, Error> {
        let directory = json_directory(directory);
        let mut files = vec![Self::read(directory.join(CORE_FILE))?];
        for path in table::files(&directory)?.into_iter().filter(|path| set_stem(path).is_some()) {
            files.push(Self::read(path)?);
        }
        Ok(files)
    }

    pub(crate) fn read(path: PathBuf) -> Result<Self, Error> {
        Ok(Self { text: table::read(&path)?, path })
    }
}

/// Where the JSON files are, given a SPIRV-Headers checkout or install, or their own folder.
pub fn json_directory(directory: &Path) -> PathBuf {
    Some(directory.join("include/spirv/unified1")).filter(|inner| inner.is_dir()).unwrap_or_else(|| directory.into())
}

/// The `NAME` of `extinst.NAME.grammar.json`.
pub(crate) fn set_stem(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_circumfix("extinst.", ".grammar.json")
}
