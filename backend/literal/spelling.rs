//! Messages about a piece of text that was not understood.

use alloc::vec::Vec;
use core::fmt::{self, Display};

use crate::{Error, ErrorKind};

/// Longer text is cut short in a message, and is no misspelling of anything.
const LONGEST_NAME: usize = 100;

/// The start of `text` in backticks, on one line and with nothing that a terminal would act on.
pub(crate) fn excerpt(text: &str) -> impl Display {
    fmt::from_fn(move |formatter| {
        formatter.write_str("`")?;
        for character in text.chars().take(LONGEST_NAME) {
            match character {
                '"' | '\'' | '\\' => write!(formatter, "{character}")?,
                _ => write!(formatter, "{}", character.escape_debug())?,
            }
        }
        formatter.write_str(if text.chars().nth(LONGEST_NAME).is_some() { "...`" } else { "`" })
    })
}

/// An error that says that `found` is not `needed`, and suggests the closest of the `known` names if one is close.
#[cold]
pub(crate) fn unknown_name<S: AsRef<str>>(
    kind: ErrorKind,
    found: &str,
    needed: impl Display,
    known: impl IntoIterator<Item = S>,
) -> Error {
    let allowed = found.len().div_ceil(3);
    let is_in_reach = |name: &S| found.len() <= LONGEST_NAME && name.as_ref().len().abs_diff(found.len()) <= allowed;
    let scored = known.into_iter().filter(is_in_reach).map(|name| (distance(found, name.as_ref()), name));
    match scored.filter(|scored| scored.0 <= allowed).min_by_key(|scored| scored.0) {
        Some((_, name)) => {
            Error::mismatch(kind, excerpt(found), format_args!("{needed}; did you mean `{}`?", name.as_ref()))
        }
        None => Error::mismatch(kind, excerpt(found), needed),
    }
}

/// How many letters must be added, dropped, changed or swapped with a neighbour. Case is ignored.
fn distance(from: &str, to: &str) -> usize {
    let [from, to] = [from, to].map(|name| name.as_bytes().to_ascii_lowercase());
    let mut row: Vec<usize> = (0..=to.len()).collect();
    let (mut above, mut two_above) = (row.clone(), row.clone());
    for (down, letter) in from.iter().enumerate() {
        (two_above, above, row) = (above, row, two_above);
        row[0] = down + 1;
        for (across, other) in to.iter().enumerate() {
            let mut best = (above[across] + usize::from(letter != other)).min(row[across].min(above[across + 1]) + 1);
            if down > 0 && across > 0 && (*letter, *other) == (to[across - 1], from[down - 1]) {
                best = best.min(two_above[across - 1] + 1);
            }
            row[across + 1] = best;
        }
    }
    row[to.len()]
}
