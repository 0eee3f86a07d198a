//! Truncated and mutated input gives a result or a located error, and never a panic.

use fastrand::Rng;
use spirvgen::assembly::{AssembleOptions, DisassembleOptions, assemble, disassemble};
use spirvgen::binary::{Decoder, Header};

use crate::{SAMPLE, words_of};

const ROUNDS: usize = 10_000;

/// Whether the text was taken.
fn try_text(text: &str, preserve_numeric_ids: bool) -> bool {
    let assembled = assemble(text, &AssembleOptions { version: None, preserve_numeric_ids });
    for error in assembled.as_ref().err().into_iter().flat_map(|error| error.all()) {
        assert!(error.place().line_column.is_some(), "{error}\n{text}");
    }
    assembled.is_ok()
}

/// Whether the words were taken.
fn try_words(words: &[u32], random: &mut Rng) -> bool {
    let options = DisassembleOptions {
        raw_id: random.bool(),
        no_header: random.bool(),
        no_indent: random.bool(),
        nested_indent: random.bool(),
        reorder_blocks: random.bool(),
        offsets: random.bool(),
        comment: random.bool(),
        handle_unknown_opcodes: random.bool(),
        color: random.bool(),
    };
    let text = disassemble(words, &options);
    if let Err(error) = &text {
        assert!(error.place().offset.is_some_and(|offset| offset <= size_of_val(words)), "{error}\n{words:x?}");
    }
    text.is_ok()
}

#[test]
fn a_binary_cut_inside_an_instruction_is_refused() {
    let words = words_of(SAMPLE);
    let starts: Vec<usize> = Decoder::new(&words).unwrap().map(|instruction| instruction.unwrap().offset / 4).collect();
    for length in 0..words.len() {
        assert_eq!(try_words(&words[..length], &mut Rng::with_seed(length as u64)), starts.contains(&length));
    }
}

#[test]
fn a_text_can_be_cut_anywhere() {
    let taken = (0..SAMPLE.len()).filter(|&length| try_text(&SAMPLE[..length], false)).count();
    assert!((SAMPLE.lines().count()..SAMPLE.len() / 2).contains(&taken), "{taken}");
}

#[test]
fn mutated_words_never_panic() {
    let (mut random, sample) = (Rng::with_seed(4), words_of(SAMPLE));
    let mutant_is_taken = |_: &usize| {
        let mut words = sample.clone();
        for _ in 0..random.usize(1..4) {
            let place = random.usize(1..words.len());
            match random.u8(..6) {
                0 => words[place] ^= 1 << random.u32(..32),
                1 => words[place] = random.u32(..40),
                2 => words[place] = [0, 0xFFFF, 0x1_0000, 1 << 31, u32::MAX][random.usize(..5)],
                3 => words[place] = words[place] & !0xFFFF | random.u32(..400),
                4 => words[place] = words[random.usize(Header::WORDS..words.len())],
                _ => _ = words.remove(place),
            }
        }
        try_words(&words, &mut random)
    };
    let taken = (0..ROUNDS).filter(mutant_is_taken).count();
    assert!((ROUNDS / 10..ROUNDS * 9 / 10).contains(&taken), "{taken}");
}

#[test]
fn mutated_text_never_panics() {
    let odd = "\" \\ ; ! !7 ( ) , = % | é \u{feff} \0 - 0 0x 65535 65536 %4294967295 %4294967294 1e999999999999 0x1p-2147483648 \
               0x1p2147483647 OpUnknown OpUnknown(0,0) OpTypeInt OpSwitch OpExtInst";
    let tokens: Vec<&str> = SAMPLE.split(' ').filter(|token| !token.is_empty()).collect();
    let odd: Vec<&str> = odd.split(' ').collect();
    let mut random = Rng::with_seed(5);
    let mutant_is_taken = |round: &usize| {
        let mut mutant: Vec<String> = tokens.iter().map(|&token| token.to_owned()).collect();
        for _ in 0..random.usize(1..3) {
            let pool = if random.bool() { &odd } else { &tokens };
            let (place, piece) = (random.usize(..mutant.len()), pool[random.usize(..pool.len())]);
            match random.u8(..4) {
                0 => mutant[place] = piece.into(),
                1 => mutant[place] += piece,
                2 => mutant.insert(place, piece.into()),
                _ => _ = mutant.remove(place),
            }
        }
        try_text(&mutant.join(" "), round.is_multiple_of(8))
    };
    let taken = (0..ROUNDS / 2).filter(mutant_is_taken).count();
    assert!((ROUNDS / 100..ROUNDS / 4).contains(&taken), "{taken}");
}
