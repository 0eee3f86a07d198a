//! What the fuzz targets share.

use fastrand::Rng;
use spirvgen::binary::{from_bytes, to_bytes};
use spirvgen_testkit::mutation::{mutate_text, mutate_words};

/// Changes an input by its structure half of the time, since most changes to bytes end at the first check.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let (mut random, input) = (Rng::with_seed(seed.into()), &data[..size]);
    let mutant = random.bool().then(|| match str::from_utf8(input) {
        Ok(text) if !text.contains('\0') => mutate_text(text, &mut random).map(|mutant| mutant.1.into_bytes()),
        _ => mutate_words(&from_bytes(input).ok()?, &mut random).map(|mutant| to_bytes(&mutant.1)),
    });
    match mutant.flatten().filter(|mutant| mutant.len() <= max_size) {
        Some(mutant) => {
            data[..mutant.len()].copy_from_slice(&mutant);
            mutant.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

/// Declares a fuzz target that uses [`mutate`].
#[macro_export]
macro_rules! target {
    ($check:path) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $check(bytes));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(data, size, max_size, seed)
        });
    };
}

/// Panics unless each error of a text has its line and column.
pub fn assert_located(error: &spirvgen::Error) {
    assert!(error.all().all(|each| each.place().line_column.is_some()), "an error with no place: {error}");
}
