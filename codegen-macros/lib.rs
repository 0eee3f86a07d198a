//! The `rules!` macro.
