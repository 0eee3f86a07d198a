//! The `.ir` parser, the verifier and the printer. A sound module prints as text that parses and prints the same.

#![no_main]

use spirvgen::text::{parse, print};

spirvgen_fuzz::target!(check);

fn check(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let module = match parse(text) {
        Ok(module) => module,
        Err(error) => return spirvgen_fuzz::assert_located(&error),
    };
    let printed = print(&module);
    if module.verify().is_ok() {
        let again = parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
        assert_eq!(print(&again), printed);
    }
}
