//! What a host must know about a module.
