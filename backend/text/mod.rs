//! The `.ir` text.
