//! The `.ir` text: what it means, that it round-trips, and what bad text gets.

mod corpus;
mod manual;

use spirvgen::Module;

fn parse(text: &str) -> Module {
    text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Checks that a sound module's text parses to a sound module that prints the same. Gives the text.
fn round_trip(module: &Module) -> String {
    module.verify().unwrap_or_else(|error| panic!("{error}\n{module}"));
    let text = module.to_string();
    let again = parse(&text);
    again.verify().unwrap_or_else(|error| panic!("{}\n{text}", error.in_text(&text)));
    assert_eq!(again.to_string(), text);
    text
}
