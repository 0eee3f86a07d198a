//! Why a command failed, as it is shown: with the source line and the place marked, where the input was text.

use std::fmt::{self, Display};
use std::io::Write;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use spirvgen::Error;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// A finished message, in colour.
#[derive(Debug)]
pub struct Failure(String);

impl std::error::Error for Failure {}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Failure {
    /// A failure with no place in any input.
    pub fn new(message: impl Display) -> Self {
        Self::render([Group::with_title(Level::ERROR.primary_title(message.to_string()))])
    }

    /// The errors in the file called `name`. Their offsets are into `text`, or into a binary if there is none.
    pub fn in_file(error: &Error, name: &str, text: Option<&str>) -> Self {
        Self::render(error.all().map(|error| {
            let place = error.place();
            let title = Level::ERROR.primary_title(error.message());
            let mut context = Vec::new();
            context.extend(place.instruction.iter().map(|instruction| format!("in `{instruction}`")));
            context.extend(place.function.iter().map(|function| format!("in function `{function}`")));

            if let Some((before, after)) =
                text.zip(place.offset).and_then(|(text, offset)| text.split_at_checked(offset))
            {
                let length = after.find(|next: char| next.is_ascii_whitespace()).unwrap_or(after.len());
                let label = Some(context.join(", ")).filter(|label| !label.is_empty());
                let mark = AnnotationKind::Primary.span(before.len()..before.len() + length).label(label);
                return title.element(Snippet::source(text.unwrap_or_default()).path(name).annotation(mark));
            }
            context.extend(place.offset.map(|offset| format!("at byte {offset} ({offset:#x})")));
            let note = (!context.is_empty()).then(|| Level::NOTE.message(context.join(", ")));
            title.element(Origin::path(name)).elements(note)
        }))
    }

    fn render<'a>(groups: impl IntoIterator<Item = Group<'a>>) -> Self {
        Self::joined(groups.into_iter().map(|group| Self(Renderer::styled().render(&[group]))))
    }

    /// Several failures, one below the other.
    pub fn joined(failures: impl IntoIterator<Item = Self>) -> Self {
        Self(failures.into_iter().map(|failure| failure.0).collect::<Vec<_>>().join("\n\n"))
    }

    /// All the values, or else all the failures.
    pub fn gather<T>(outcomes: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
        let mut failures = Vec::new();
        let values = outcomes.filter_map(|outcome| outcome.map_err(|failure| failures.push(failure)).ok()).collect();
        if failures.is_empty() { Ok(values) } else { Err(Self::joined(failures)) }
    }

    /// Prints the message, without its colours unless to a terminal.
    pub fn report(self) -> ExitCode {
        // If standard error is closed too, the exit status is all that is left.
        _ = writeln!(anstream::stderr(), "{}", self.0);
        ExitCode::FAILURE
    }
}
