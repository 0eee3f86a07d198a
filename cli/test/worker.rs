//! Runs tests in a child process, which a driver may crash or hang.
//!
//! The child is this command again, with the same arguments. It reads the module from standard input, and runs the
//! tests from a given one on. After each it prints a marked line; all else that it prints belongs to the test at hand.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use std::{env, thread};

use spirvgen::Module;
use spirvgen_runner::{DriverError, RunError};

use super::{Arguments, Outcome};
use crate::failure::{Failure, Result};

/// Set in a child: the index of its first test.
const FIRST_TEST: &str = "SPIRVGEN_FIRST_TEST";
/// Comes before a test's failure, or `null`, as JSON.
const MARK: &str = "\0spirvgen outcome: ";
/// The exit status of a child whose driver ran out of time.
const TIMED_OUT: i32 = 124;

pub fn first_test() -> Option<usize> {
    env::var(FIRST_TEST).ok()?.parse().ok()
}

/// The child's side.
pub fn serve(arguments: &Arguments, first: usize) -> Result {
    let module: Module = io::read_to_string(io::stdin()).map_err(Failure::new)?.parse().map_err(Failure::new)?;
    let (_device, program) = arguments.device.compile(&module).map_err(Failure::new)?;
    for name in arguments.chosen(&module).0.into_iter().skip(first) {
        let show = |error| match error {
            // The device is stuck, so the remaining tests need a new process.
            RunError::Driver(DriverError::Timeout(_)) => std::process::exit(TIMED_OUT),
            error => error.to_string(),
        };
        let Outcome { printed, failure } = Outcome::of(&program, name, show);
        writeln!(io::stdout(), "{printed}{MARK}{}", serde_json::Value::from(failure)).map_err(Failure::new)?;
    }
    Ok(())
}

struct Worker {
    child: Child,
    lines: Receiver<Vec<u8>>,
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The parent's side: one child at a time, and a new one after each crash or hang.
pub struct Workers<'a> {
    module: &'a Module,
    timeout: Duration,
    current: Option<Worker>,
}

impl<'a> Workers<'a> {
    pub fn new(module: &'a Module, timeout: Duration) -> Self {
        Self { module, timeout, current: None }
    }

    fn start(&self, first: usize) -> io::Result<Worker> {
        let ((reader, writer), (sender, lines)) = (io::pipe()?, channel());
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).env(FIRST_TEST, first.to_string());
        let mut child = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let (input, text) = (child.stdin.take(), self.module.to_string());
        thread::spawn(move || {
            // If the child ends early, its output says why.
            _ = input.map(|mut input| input.write_all(text.as_bytes()));
            BufReader::new(reader).split(b'\n').map_while(io::Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Worker { child, lines })
    }

    /// The outcome of a test. They must be asked for in order.
    pub fn outcome(&mut self, index: usize) -> io::Result<Outcome> {
        let mut worker = self.current.take().map_or_else(|| self.start(index), Ok)?;
        let (began, mut printed) = (Instant::now(), String::new());
        let failure = loop {
            let left = self.timeout.checked_sub(began.elapsed()).ok_or(RecvTimeoutError::Timeout);
            let line = match left.and_then(|left| worker.lines.recv_timeout(left)) {
                Ok(line) => String::from_utf8_lossy_owned(line),
                Err(RecvTimeoutError::Disconnected) if worker.child.wait()?.code() != Some(TIMED_OUT) => {
                    break Some(format!("the test's process ended with {}", worker.child.wait()?));
                }
                Err(_) => break Some(format!("the test did not finish within {:?}", self.timeout)),
            };
            if let Some((before, failure)) = line.split_once(MARK) {
                printed.push_str(before);
                self.current = Some(worker);
                break serde_json::from_str(failure)?;
            }
            printed.extend([&line, "\n"]);
        };
        Ok(Outcome { printed, failure })
    }
}
