//! Valid programs with a mistake put in. Each gives an error or a valid module, and none a panic or a hang.
//!
//! `SPIRVGEN_MUTANTS` sets how many each test tries, `SPIRVGEN_SEED` the first round, and `SPIRVGEN_KEEP` a
//! folder for those that fail.

mod programs;
mod promise;
mod robustness;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, io, process, thread};

use fastrand::Rng;

use crate::programs::{Program, Source};

/// How many mutants each program gives by default.
const ROUNDS: usize = 4;
/// Only tells a hang from work: a mutant takes about a millisecond.
const PATIENCE: Duration = Duration::from_secs(60);

fn setting(name: &str) -> Option<usize> {
    env::var(name).ok().map(|value| value.parse().expect(name))
}

/// The number, the program and the generator of each mutant. A generator goes by the round and the program's name, so
/// a new program changes no other's mutants.
fn trials(programs: &[Program]) -> impl Iterator<Item = (usize, &Program, Rng)> {
    let rounds = setting("SPIRVGEN_SEED").unwrap_or(0) as u64..;
    let all = rounds.flat_map(|round| programs.iter().map(move |program| (round, program)));
    all.take(setting("SPIRVGEN_MUTANTS").unwrap_or(ROUNDS * programs.len())).enumerate().map(
        |(number, (round, program))| {
            let seed = program.name.bytes().fold(round, |seed, byte| Rng::with_seed(seed).u64(..) ^ u64::from(byte));
            (number, program, Rng::with_seed(seed))
        },
    )
}

/// Ends the process if the work on one mutant does not end, since nothing else can stop a thread.
struct Watchdog(mpsc::Sender<Option<(usize, Source)>>);

impl Watchdog {
    fn new() -> Self {
        let (sender, receiver) = mpsc::channel::<Option<(usize, Source)>>();
        thread::spawn(move || {
            while let Ok(Some((number, mutant))) = receiver.recv() {
                if let Err(RecvTimeoutError::Timeout) = receiver.recv_timeout(PATIENCE) {
                    mutant.keep(number);
                    _ = writeln!(io::stderr(), "mutant {number} hangs");
                    process::exit(1);
                }
            }
        });
        Self(sender)
    }

    /// What `work` gives, or what its panic says.
    fn watch<T>(&self, number: usize, mutant: &Source, work: impl FnOnce() -> T) -> Result<T, String> {
        self.0.send(Some((number, mutant.clone()))).unwrap();
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.0.send(None).unwrap();
        outcome.map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            format!("panics: {}", message.unwrap_or_default().replace('\n', " "))
        })
    }
}
