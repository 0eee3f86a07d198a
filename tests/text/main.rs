//! The `.ir` text: what it means, that it round-trips, and what bad text gets.

mod damage;
mod errors;
mod graphs;
mod manual;
mod syntax;

use spirvgen::Module;
use spirvgen_testkit::{check_each, corpus_files, parse};

/// Checks that a sound module's text parses to a sound module that prints the same. Gives the text.
#[track_caller]
fn round_trip(module: &Module) -> String {
    module.verify().unwrap_or_else(|error| panic!("{error}\n{module}"));
    let text = module.to_string();
    let again = parse(&text);
    again.verify().unwrap_or_else(|error| panic!("{}\n{text}", error.in_text(&text)));
    assert_eq!(again.to_string(), text);
    text
}

#[test]
fn the_corpus_round_trips() {
    check_each(&corpus_files(), |file| {
        let text = spirvgen::lift::lift(&file.words).unwrap().to_string();
        let again: Module = text.parse().map_err(|error| format!("{error}"))?;
        if again.to_string() == text { Ok(()) } else { Err("prints differently".into()) }
    });
}
