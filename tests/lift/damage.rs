//! Truncated and mutated modules give a result or a located error, and never a panic.

use fastrand::Rng;
use spirvgen::binary::Header;
use spirvgen::lift::{Options, lift, lift_with};
use spirvgen::link::Linker;
use spirvgen::reflect::reflect;
use spirvgen::{Module, Target};
use spirvgen_testkit::{corpus_files, parse};

const SAMPLES: [&str; 2] = [include_str!("sample.ir"), include_str!("../../snapshots/basics/signs.ir")];

fn samples() -> Vec<Vec<u32>> {
    SAMPLES.iter().map(|text| parse(text).compile(&Target::VULKAN_1_3).unwrap().words().to_vec()).collect()
}

#[test]
fn a_module_cut_inside_a_function_is_refused() {
    for words in samples() {
        for length in 0..words.len() {
            match lift(&words[..length]) {
                Ok(module) => assert!(module.entry_points().is_empty() || module.verify().is_ok(), "{length}"),
                Err(error) => assert!(error.place().offset.is_some_and(|offset| offset <= 4 * length), "{error}"),
            }
        }
        assert!(lift(&words[..words.len() - 1]).is_err());
    }
}

fn mutate(words: &mut Vec<u32>, random: &mut Rng) {
    let [at, other] = [(); 2].map(|()| random.usize(Header::WORDS..words.len()));
    match random.u8(..8) {
        0 => words[at] = random.u32(..),
        1 => words[at] ^= 1 << random.u32(..32),
        2 => _ = words.remove(at),
        3 => words[at] = words[other],
        4 => words.swap(at, other),
        _ => words[at] = words[at] & !0xFFFF | random.u32(..words[3].min(0xFFFF)),
    }
}

/// `SPIRVGEN_MUTANTS` sets the number of rounds.
#[test]
fn mutated_modules_never_panic() {
    let rounds = std::env::var("SPIRVGEN_MUTANTS").map_or(4000, |count| count.parse().unwrap());
    let corpus: Vec<_> = corpus_files().into_iter().map(|file| file.words).filter(|words| words.len() < 1500).collect();
    let (own, mut options, mut taken) = (samples(), Options::default(), 0);
    for seed in 0..rounds {
        let random = &mut Rng::with_seed(seed);
        let mut words = random.choice(if seed % 4 == 0 || corpus.is_empty() { &own } else { &corpus }).unwrap().clone();
        (0..random.usize(1..3)).for_each(|_| mutate(&mut words, random));
        options.kill_as_demote = random.bool();
        match lift_with(&words, options) {
            Ok(module) => {
                taken += 1;
                reflect(&module);
                _ = Linker::new().input("once", &module).input("twice", &module).link();
                let text = module.to_string();
                if let (Err(error), Ok(())) = (text.parse::<Module>(), module.verify()) {
                    panic!("seed {seed}: {error}\n{text}");
                }
            }
            Err(error) => assert!(error.place().offset.is_some(), "seed {seed}: {error}"),
        }
    }
    assert!((rounds / 20..rounds * 3 / 4).contains(&taken), "{taken}");
}
