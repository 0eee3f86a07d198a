//! `spirvgen test`.

mod worker;

use std::fmt::Arguments as Text;
use std::io::Write;
use std::time::Instant;

use clap::builder::styling::AnsiColor;
use spirvgen::Module;
use spirvgen_runner::{DeviceKind, Program, RunError};

use crate::failure::{Failure, Result};
use crate::run::device::DeviceOptions;
use crate::source::SourceOptions;

const EXAMPLES: &str = "\
A test is a function that returns a u16, and passes if that is 0. On a driver the tests run in a process of their own,
so one that crashes or hangs fails, and the rest still run. The exit status is 1 if any fails.

Examples:
  spirvgen test pointers.ir
  spirvgen test pointers.ir linked_list --device vulkan --validate
  spirvgen test pointers.ir --target vulkan1.1 --without Int64";

/// Run a module's tests
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    #[command(flatten)]
    source: SourceOptions,
    /// Run only the tests whose names contain one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Match whole names
    #[arg(long)]
    exact: bool,
    /// Print the tests' names, and run none
    #[arg(long)]
    list: bool,
    /// Also show what passing tests printed
    #[arg(long)]
    show_output: bool,
    #[command(flatten)]
    device: DeviceOptions,
}

struct Outcome {
    printed: String,
    /// Why it failed, if it did.
    failure: Option<String>,
}

impl Outcome {
    fn of(program: &Program, name: &str, show: impl Fn(RunError) -> String) -> Self {
        match program.report_test(name) {
            Ok(report) => {
                let failure = (report.returned != 0).then(|| format!("the test returned {}", report.returned));
                Self { printed: report.printed, failure }
            }
            Err(error) => Self { printed: String::new(), failure: Some(show(error)) },
        }
    }
}

/// Prints at once. With standard output closed, the exit status still tells.
fn say(text: Text) {
    let mut out = anstream::stdout();
    _ = out.write_fmt(text).and_then(|()| out.flush());
}

fn verdict(has_passed: bool) -> String {
    let (word, color) = if has_passed { ("ok", AnsiColor::Green) } else { ("FAILED", AnsiColor::Red) };
    format!("{style}{word}{style:#}", style = color.on_default())
}

fn tests(count: usize) -> String {
    format!("{count} {}", if count == 1 { "test" } else { "tests" })
}

impl Arguments {
    /// The names of the chosen tests, and how many others there are.
    fn chosen<'a>(&self, module: &'a Module) -> (Vec<&'a str>, usize) {
        let names = module.entry_points().iter().filter(|entry| entry.is_test).map(|entry| module.text(entry.name));
        let matches = |name: &str, filter: &String| if self.exact { name == filter } else { name.contains(filter) };
        let (chosen, others): (Vec<_>, Vec<_>) =
            names.partition(|name| self.filters.is_empty() || self.filters.iter().any(|filter| matches(name, filter)));
        (chosen, others.len())
    }

    pub fn run(self) -> Result {
        if let Some(first) = worker::first_test() {
            return worker::serve(&self, first);
        }
        let (began, source) = (Instant::now(), self.source.read()?);
        let (names, filtered) = self.chosen(&source.module);
        if self.list {
            names.iter().for_each(|name| say(format_args!("{}: test\n", name.escape_debug())));
            return Ok(());
        }
        let failure = |error| self.device.failure(&source, error);
        let (device, program) = self.device.compile(&source.module).map_err(failure)?;

        say(format_args!("\nrunning {} on {}\n", tests(names.len()), device.name()));
        let (mut workers, mut outcomes) = (worker::Workers::new(&source.module, self.device.timeout), Vec::new());
        for (index, name) in names.iter().enumerate() {
            say(format_args!("test {} ... ", name.escape_debug()));
            let outcome = match self.device.kind {
                DeviceKind::Interpreter => Outcome::of(&program, name, |error| failure(error).to_string()),
                _ => workers
                    .outcome(index)
                    .map_err(|error| Failure::new(format_args!("cannot start a test: {error}")))?,
            };
            say(format_args!("{}\n", verdict(outcome.failure.is_none())));
            outcomes.push((name.escape_debug(), outcome));
        }

        let (passed, failed): (Vec<_>, Vec<_>) =
            outcomes.into_iter().partition(|(_, outcome)| outcome.failure.is_none());
        let shown =
            [("successes", &passed[..if self.show_output { passed.len() } else { 0 }]), ("failures", &failed[..])];
        for (heading, outcomes) in shown.into_iter().filter(|(_, outcomes)| !outcomes.is_empty()) {
            say(format_args!("\n{heading}:\n"));
            for (name, Outcome { printed, failure }) in outcomes {
                let lines: Vec<_> = printed.lines().chain(failure.as_deref()).collect();
                if !lines.is_empty() {
                    say(format_args!("\n---- {name} ----\n{}\n", lines.join("\n")));
                }
            }
            say(format_args!("\n{heading}:\n"));
            outcomes.iter().for_each(|(name, _)| say(format_args!("    {name}\n")));
        }
        let (passed, failed, seconds) = (passed.len(), failed.len(), began.elapsed().as_secs_f64());
        let counts = format!("{passed} passed; {failed} failed; {filtered} filtered out");
        say(format_args!("\ntest result: {}. {counts}; finished in {seconds:.2}s\n\n", verdict(failed == 0)));
        if failed == 0 { Ok(()) } else { Err(Failure::new(format_args!("{} failed", tests(failed)))) }
    }
}
