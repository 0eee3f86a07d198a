//! Quoted strings. A backslash makes the next character stand for itself, and a string may span lines.

use alloc::string::String;

/// Appends `text` as it stands between quotes.
pub(crate) fn quote(text: &str, out: &mut String) {
    for character in text.chars() {
        if matches!(character, '"' | '\\') {
            out.push('\\');
        }
        out.push(character);
    }
}

/// Appends the text that `inside`, which stood between quotes, stands for.
///
/// `in_crlf_file` says that the lines around the string end in CRLF, so those inside it stand for plain line ends.
pub(crate) fn unquote(inside: &str, in_crlf_file: bool, out: &mut String) {
    let mut characters = inside.chars();
    while let Some(character) = characters.next() {
        match if character == '\\' { characters.next() } else { Some(character) } {
            Some('\r') if in_crlf_file && characters.as_str().starts_with('\n') => {}
            meant => out.extend(meant),
        }
    }
}
