//! Cut and mutated text gives a module or located errors, and never a panic.

use fastrand::Rng;
use spirvgen::Module;

use crate::manual::samples;
use crate::round_trip;

/// Whether the text was taken.
fn try_text(text: &str) -> bool {
    match text.parse::<Module>() {
        Ok(module) if module.verify().is_ok() => drop(round_trip(&module)),
        Ok(module) => drop(module.to_string()),
        Err(error) => {
            assert!(error.all().all(|each| each.place().line_column.is_some()), "{error}\n{text}");
            return false;
        }
    }
    true
}

#[test]
fn a_text_can_be_cut_anywhere() {
    let sample = samples().next().unwrap();
    let taken = sample.char_indices().filter(|&(length, _)| try_text(&sample[..length])).count();
    assert!((1..sample.len() / 2).contains(&taken), "{taken}");
}

/// `SPIRVGEN_MUTANTS` sets the number of rounds.
#[test]
fn mutated_text_never_panics() {
    let rounds = std::env::var("SPIRVGEN_MUTANTS").map_or(3000, |count| count.parse().unwrap());
    let pieces = |sample: &'static str| sample.split_inclusive([' ', '\n', '<', '(', '[', ',']).collect::<Vec<_>>();
    let samples: Vec<_> = samples().map(pieces).collect();
    let mutant_is_taken = |&seed: &u64| {
        let mut random = Rng::with_seed(seed);
        let mut pieces = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let (at, donor) = (random.usize(..pieces.len()), random.choice(&samples).unwrap());
            match random.u8(..3) {
                0 => pieces[at] = "",
                1 => pieces[at] = random.choice(donor).unwrap(),
                _ => pieces.insert(at, random.choice(donor).unwrap()),
            }
        }
        try_text(&pieces.concat())
    };
    let taken = (0..rounds).filter(mutant_is_taken).count() as u64;
    assert!((rounds / 50..rounds * 3 / 4).contains(&taken), "{taken}");
}
