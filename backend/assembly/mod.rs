//! The text of `spirv-as` and `spirv-dis`.
