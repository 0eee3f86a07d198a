//! Conversions to and from `rspirv::dr::Module`.
