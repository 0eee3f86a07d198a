//! `spirvgen completions`.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::failure::Result;
use crate::{Command, output};

const EXAMPLES: &str = "\
Examples:
  source <(spirvgen completions bash)
  spirvgen completions fish >~/.config/fish/completions/spirvgen.fish";

/// Print a script that makes a shell complete this command
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that will read it
    shell: Shell,
}

impl Arguments {
    pub fn run(self) -> Result {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), env!("CARGO_BIN_NAME"), &mut script);
        output::write(Path::new("-"), &script)
    }
}
