//! The `spirvgen` command. Each subcommand is one file, with an `Arguments` that can `run`.

mod asm;
mod compile;
mod completions;
mod dis;
mod failure;
mod grammar;
mod input;
mod json;
mod lift;
mod link;
mod output;
mod reflect;
mod run;
mod source;
mod target;
mod test;

use std::process::ExitCode;

use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  spirvgen compile kernel.ir --target vulkan1.3 -o kernel.spv
  spirvgen lift shader.spv
  spirvgen asm shader.spvasm -o shader.spv
  spirvgen dis shader.spv

`-` is standard input or output. The exit status is 1 for bad input and 2 for bad usage.";

/// Turns a plain SSA program into SPIR-V that validates and runs, on Vulkan or OpenCL.
#[derive(Parser)]
#[command(name = "spirvgen", version, propagate_version = true, after_help = EXAMPLES)]
enum Command {
    Compile(compile::Arguments),
    Run(run::Arguments),
    Test(test::Arguments),
    Lift(lift::Arguments),
    Reflect(reflect::Arguments),
    Link(link::Arguments),
    Asm(asm::Arguments),
    Dis(dis::Arguments),
    #[command(subcommand)]
    Grammar(grammar::Arguments),
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Compile(arguments) => arguments.run(),
        Command::Run(arguments) => arguments.run(),
        Command::Test(arguments) => arguments.run(),
        Command::Lift(arguments) => arguments.run(),
        Command::Reflect(arguments) => arguments.run(),
        Command::Link(arguments) => arguments.run(),
        Command::Asm(arguments) => arguments.run(),
        Command::Dis(arguments) => arguments.run(),
        Command::Grammar(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
