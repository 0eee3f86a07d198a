//! The limits on input. Each is above real use, and input past one is refused with [`ErrorKind::Limit`](crate::ErrorKind).

/// The most bits in an integer.
pub const MAX_INT_WIDTH: u32 = 4096;

/// The most components in a vector.
pub const MAX_LANES: u32 = 1024;
