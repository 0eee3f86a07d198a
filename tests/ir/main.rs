//! The IR: its builder, its verifier and its graphs.

mod builder;
mod dominators;
mod interning;
mod mistakes;
mod variables;
