//! The `spirvgen` command. Each subcommand is one file, with an `Arguments` that can `run`.

mod asm;
mod completions;
mod dis;
mod failure;
mod input;
mod output;

use std::process::ExitCode;

use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  spirvgen asm shader.spvasm -o shader.spv
  spirvgen dis shader.spv

`-` is standard input or output. The exit status is 1 for bad input and 2 for bad usage.";

/// Turns a plain SSA program into SPIR-V that validates and runs, on Vulkan or OpenCL.
#[derive(Parser)]
#[command(name = "spirvgen", version, propagate_version = true, after_help = EXAMPLES)]
enum Command {
    Asm(asm::Arguments),
    Dis(dis::Arguments),
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Asm(arguments) => arguments.run(),
        Command::Dis(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
