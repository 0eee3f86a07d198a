//! The `spirvgen` command.

fn main() {}
