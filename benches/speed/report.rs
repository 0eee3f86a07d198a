//! Timing, and the lines of the report.

use std::hint::black_box;
use std::time::{Duration, Instant};

use spirvgen::binary::Decoder;

/// How long a set of rivals is timed for, and the fewest turns that each gets.
pub const PERIOD: Duration = Duration::from_millis(1000);
const FEWEST_TURNS: u32 = 5;
/// A turn repeats its work for about this long, so that reading the clock does not count.
const TURN: Duration = Duration::from_micros(500);

/// The seconds that each rival's best turn took for one call. They take turns, so that noise meets all alike.
pub fn race<const N: usize>(period: Duration, mut rivals: [&mut dyn FnMut(); N]) -> [f64; N] {
    let turn = |rival: &mut dyn FnMut(), calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| rival());
        start.elapsed().as_secs_f64() / f64::from(calls)
    };
    let mut best = rivals.each_mut().map(|rival| turn(rival, 1));
    let (start, mut turns) = (Instant::now(), 0);
    while turns < FEWEST_TURNS || start.elapsed() < period {
        turns += 1;
        for (rival, best) in rivals.iter_mut().zip(&mut best) {
            *best = best.min(turn(rival, (TURN.as_secs_f64() / *best).ceil() as u32));
        }
    }
    best
}

/// Work whose result the optimizer must keep.
pub fn kept<T>(mut work: impl FnMut() -> T) -> impl FnMut() {
    move || drop(black_box(work()))
}

/// Races spirvgen against a peer on `instructions` instructions, and prints the line.
pub fn compare<A, B>(goal: f64, what: &str, instructions: usize, ours: impl FnMut() -> A, theirs: impl FnMut() -> B) {
    let [ours, theirs] =
        race(PERIOD, [&mut kept(ours), &mut kept(theirs)]).map(|time| time * 1e9 / instructions as f64);
    let (what, ratio) = (format!("{what}, {instructions} instructions"), theirs / ours);
    println!("  {what:<58} {ours:>8.1} ns {theirs:>8.1} ns {ratio:>6.1}x  {}", verdict(ratio >= goal));
}

/// The head of a group of [`compare`] lines.
pub fn heading(work: &str, peer: &str, goal: f64) {
    println!("\n{:<60} {:>11} {peer:>11}   goal {goal}x", format!("{work}, per instruction"), "spirvgen");
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "SHORT" }
}

pub fn count_instructions(words: &[u32]) -> usize {
    Decoder::new(words).unwrap().count()
}
