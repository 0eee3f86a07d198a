//! `spirvgen grammar`.

use std::path::{Path, PathBuf};

use spirvgen_grammar::{Change, Error, File, Grammar, diff};

use crate::failure::{Failure, Result};
use crate::output;

/// The name and the text of each file.
const VENDORED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/vendored.rs"));

const EXAMPLES: &str = "\
Examples:
  spirvgen grammar diff ../SPIRV-Headers
  spirvgen grammar diff /usr | grep renamed";

/// Look at another release of the Khronos grammars
#[derive(clap::Subcommand)]
#[command(after_help = EXAMPLES)]
pub enum Arguments {
    /// List what it adds to the vendored grammar, renames, changes and removes
    #[command(after_help = EXAMPLES)]
    Diff {
        /// A checkout or install of SPIRV-Headers, or a folder of its JSON files
        #[arg(value_name = "DIR")]
        directory: PathBuf,
    },
}

impl Arguments {
    pub fn run(self) -> Result {
        let Self::Diff { directory } = self;
        let changes = changes(&directory).map_err(Failure::new)?;
        let mut report = String::from(if changes.is_empty() { "No differences.\n" } else { "" });
        for in_file in changes.chunk_by(|left, right| left.file == right.file) {
            report += &format!("{}\n", in_file[0].file);
            report.extend(in_file.iter().map(|change| format!("  {change}\n")));
        }
        output::write(Path::new("-"), report.as_bytes())
    }
}

fn changes(directory: &Path) -> std::result::Result<Vec<Change>, Error> {
    let vendored: Vec<_> = VENDORED.iter().map(|&(name, text)| File { path: name.into(), text: text.into() }).collect();
    Ok(diff(&Grammar::from_files(&vendored)?, &Grammar::from_files(&File::all_in(directory)?)?))
}
