//! Strings, and debug names inside identifiers. Each stays on one line, with nothing that a terminal would act on.

use alloc::string::String;

use super::lexer::is_plain;
use crate::literal::excerpt;
use crate::{Error, ErrorKind, Result};

pub(super) fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '\'' => out.push(character),
            _ => out.extend(character.escape_debug()),
        }
    }
    out.push('"');
}

/// Writes a name, in quotes unless it is a word.
pub(super) fn write_name(name: &str, out: &mut String) {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if starts_well && name.bytes().all(is_plain) { out.push_str(name) } else { write_string(name, out) }
}

/// The text that a word or a string stands for. `room` is used only if there are escapes.
pub(super) fn read<'t>(spelling: &'t str, room: &'t mut String) -> Result<&'t str> {
    let Some(mut rest) = spelling.strip_circumfix('"', '"') else {
        return Ok(spelling);
    };
    if !rest.contains('\\') {
        return Ok(rest);
    }
    room.clear();
    while let Some((before, escape)) = rest.split_once('\\') {
        let (character, after) = read_escape(escape).ok_or_else(|| {
            let found = excerpt(&rest[before.len()..rest.ceil_char_boundary(before.len() + 2)]);
            Error::mismatch(ErrorKind::Syntax, found, r#"one of the escapes \" \\ \n \r \t \0 \u{…}"#)
        })?;
        room.push_str(before);
        room.push(character);
        rest = after;
    }
    room.push_str(rest);
    Ok(room)
}

/// The character that the text after a backslash starts with, and the rest.
fn read_escape(text: &str) -> Option<(char, &str)> {
    if let Some(rest) = text.strip_prefix("u{") {
        let (digits, rest) = rest.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest));
    }
    let escapes = [('"', '"'), ('\\', '\\'), ('n', '\n'), ('r', '\r'), ('t', '\t'), ('0', '\0')];
    escapes.into_iter().find_map(|(letter, meant)| Some((meant, text.strip_prefix(letter)?)))
}

/// The spelling of the debug name in an identifier, which is what is left without its sigil and its `#` number.
/// An identifier that is only digits has none.
#[inline]
pub(super) fn name_in(identifier: &str) -> Option<&str> {
    let stem = identifier[1..].trim_end_matches(|last: char| last.is_ascii_digit());
    let name = stem.strip_suffix('#').unwrap_or(&identifier[1..]);
    (!name.bytes().all(|byte| byte.is_ascii_digit())).then_some(name)
}
