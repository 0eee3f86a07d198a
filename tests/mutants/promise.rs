//! A mutant gives an error or a module that `spirv-val` takes, unless its mistake is of a class in `left.txt`.

use std::collections::BTreeMap;
use std::fs;

use spirvgen::Target;
use spirvgen_testkit::{has_tools, run_tool};
use tempfile::TempDir;

use crate::programs::{self, Program};
use crate::{Watchdog, trials};

/// Modules that wait for one run of `spirv-val` for each environment.
#[derive(Default)]
struct Batch(BTreeMap<&'static str, TempDir>);

impl Batch {
    fn add(&mut self, number: usize, bytes: &[u8], target: &Target) {
        let folder = self.0.entry(target.validator_environment()).or_insert_with(|| TempDir::new().unwrap());
        fs::write(folder.path().join(format!("{number}.spv")), bytes).unwrap();
    }

    /// The message for each invalid module, by its number.
    fn validate(self) -> BTreeMap<usize, String> {
        let mut messages = BTreeMap::new();
        for (environment, folder) in self.0 {
            let folder = folder.path().to_str().unwrap();
            let Err(output) = run_tool("spirv-val", &["--target-env", environment, folder], &[]) else { continue };
            let before = messages.len();
            for message in output.split(&format!("error: {folder}/")).skip(1) {
                let (number, message) = message.split_once(".spv:").expect(message);
                messages
                    .entry(number.parse().unwrap())
                    .or_insert_with(|| message.split_whitespace().collect::<Vec<_>>().join(" "));
            }
            assert!(messages.len() > before, "{output}");
        }
        messages
    }
}

/// Each class that is left to `spirv-val`, with a piece of a message that belongs to it.
fn classes_left() -> Vec<(&'static str, &'static str)> {
    let (mut class, mut rows) = ("", Vec::new());
    for line in include_str!("left.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix("    ") {
            Some(piece) => rows.push((class, piece)),
            None => class = line,
        }
    }
    rows
}

/// The programs, with only the targets on which they are valid before any change.
fn valid_programs() -> Vec<Program> {
    let (mut programs, mut batch, mut numbers) = (programs::all(), Batch::default(), 0..);
    for program in &programs {
        for (target, number) in program.targets.iter().zip(&mut numbers) {
            batch.add(number, &program.source.read().unwrap().compile(target).unwrap().to_bytes(), target);
        }
    }
    let (invalid, mut numbers) = (batch.validate(), 0..);
    for program in &mut programs {
        program.targets.retain(|_| !invalid.contains_key(&numbers.next().unwrap()));
    }
    programs.retain(|program| !program.targets.is_empty());
    programs
}

#[test]
fn a_mutant_gives_an_error_or_a_valid_module() {
    if !has_tools("spirv-val") {
        return;
    }
    let (programs, mut batch, mut failures) = (valid_programs(), Batch::default(), Vec::new());
    let (mut outcomes, mut compiled) = (BTreeMap::<&str, u32>::new(), Vec::new());
    let watchdog = Watchdog::new();
    for (number, program, mut random) in trials(&programs) {
        let (target, (mutation, mutant)) =
            (random.choice(&program.targets).unwrap(), program.source.mutate(&mut random));
        let origin = format!("mutant {number}, {mutation:?} in {} for {target}", program.name);
        match watchdog.watch(number, &mutant, || mutant.read()?.compile(target)) {
            Ok(Ok(output)) => {
                batch.add(number, &output.to_bytes(), target);
                compiled.push((number, origin, mutant));
            }
            Ok(Err(_)) => *outcomes.entry("refused").or_default() += 1,
            Err(panic) => {
                failures.push(format!("{origin}: {panic}"));
                mutant.keep(number);
            }
        }
    }

    let (invalid, classes) = (batch.validate(), classes_left());
    for (number, origin, mutant) in compiled {
        let outcome = invalid.get(&number).map_or("valid", |message| {
            classes.iter().find(|(_, piece)| message.contains(piece)).map(|row| row.0).unwrap_or_else(|| {
                failures.push(format!("{origin}: {message}"));
                mutant.keep(number);
                "missed"
            })
        });
        *outcomes.entry(outcome).or_default() += 1;
    }
    println!("{outcomes:#?}");
    assert!(failures.is_empty(), "{} mutants break the promise:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn each_class_left_is_documented() {
    for (class, _) in classes_left() {
        assert!(include_str!("../../docs/verifier.md").contains(&format!("| {class} |")), "{class}");
    }
}
