//! Seeded random programs, a check that lowering keeps their meaning, and a way to make a failing one small.

pub mod compare;
pub mod graph;
pub mod program;
pub mod render;
pub mod shrink;
