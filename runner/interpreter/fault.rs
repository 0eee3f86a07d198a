//! Why the interpreter stops, before the place is known.

use std::fmt::Display;

use spirvgen::{Error, ErrorKind, Module, Value};

use crate::{FaultKind, RunError};

pub(super) type Result<T, E = Fault> = std::result::Result<T, E>;

/// Boxed, so that the results of the inner loop stay small.
#[derive(Clone, Debug)]
pub(super) struct Fault(Box<(FaultKind, String)>);

impl Fault {
    #[cold]
    pub fn new(kind: FaultKind, message: impl Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    /// Adds to the message.
    pub fn note(mut self, note: impl Display) -> Self {
        self.0.1 = format!("{} ({note})", self.0.1);
        self
    }

    /// The error of a run that stopped at `instruction`.
    pub fn at(self, module: &Module, instruction: Value) -> RunError {
        self.placed(|error| module.locate(instruction, error))
    }

    /// The error of a run, with whatever place `locate` gives it.
    pub fn placed(self, locate: impl FnOnce(Error) -> Error) -> RunError {
        let (kind, message) = *self.0;
        let class = match kind {
            FaultKind::Undefined => ErrorKind::Definition,
            FaultKind::Unmodelled => ErrorKind::Unsupported,
            FaultKind::Limit => ErrorKind::Limit,
            FaultKind::Argument => ErrorKind::Operands,
        };
        RunError::Fault(kind, locate(Error::new(class, message)))
    }
}

#[cold]
pub(super) fn undefined(what: impl Display) -> Fault {
    Fault::new(FaultKind::Undefined, format_args!("undefined behaviour: {what}"))
}

#[cold]
pub(super) fn unmodelled(what: impl Display) -> Fault {
    Fault::new(FaultKind::Unmodelled, format_args!("the interpreter does not model {what}"))
}

#[cold]
pub(super) fn beyond_limit(what: impl Display) -> Fault {
    Fault::new(FaultKind::Limit, format_args!("the interpreter stops at {what}"))
}
