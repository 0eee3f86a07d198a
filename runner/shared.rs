//! What both kinds of driver need.

use std::cell::Cell;
use std::time::Duration;

use crate::{Constant, DriverError, Specialization};

pub(crate) type Result<T, E = DriverError> = std::result::Result<T, E>;

/// Remembers that a device's work timed out. Neither API can stop it, so whatever waited behind it would hang.
#[derive(Default)]
pub(crate) struct Watchdog(Cell<Option<Duration>>);

impl Watchdog {
    pub(crate) fn give_up(&self, timeout: Duration) -> DriverError {
        self.0.set(Some(timeout));
        DriverError::Timeout(timeout)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.0.get().map_or(Ok(()), |timeout| Err(DriverError::Timeout(timeout)))
    }
}

/// Gives [`DriverError::BadArgument`] unless `condition` holds.
pub(crate) fn require(condition: bool, message: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(DriverError::BadArgument(message())) }
}

pub(crate) fn require_in_buffer(offset: usize, bytes: &[u8], size: usize) -> Result<()> {
    require(offset.checked_add(bytes.len()).is_some_and(|end| end <= size), || {
        format!("{} bytes at offset {offset} do not fit a buffer of {size}", bytes.len())
    })
}

pub(crate) fn require_same_device<T>(ours: &T, theirs: &T) -> Result<()> {
    require(std::ptr::eq(ours, theirs), || "a buffer belongs to another device".to_owned())
}

/// The constants as a driver takes them, given the bytes that it wants for a bool.
pub(crate) fn specializations(constants: &[Constant], bool_size: usize) -> Vec<Specialization<'_>> {
    let size = |constant: &Constant| if constant.size == 0 { bool_size } else { constant.size };
    let bytes = constants.iter().map(|constant| (constant.id, &bytemuck::bytes_of(&constant.bits)[..size(constant)]));
    bytes.map(|(id, bytes)| Specialization { id, bytes }).collect()
}

/// Makes a driver's device a space, by the methods of its buffers that both drivers name alike.
macro_rules! space {
    ($device:ty, $buffer:ty) => {
        impl crate::driver::Space for $device {
            fn upload(&self, bytes: &[u8]) -> crate::Result<std::rc::Rc<dyn crate::driver::Resident>> {
                Ok(std::rc::Rc::new(self.buffer(bytes)?))
            }
        }

        impl crate::driver::Resident for $buffer {
            fn read(&self) -> crate::Result<Vec<u8>> {
                Ok(Self::read(self)?)
            }

            fn write(&self, offset: usize, bytes: &[u8]) -> crate::Result<()> {
                Ok(Self::write(self, offset, bytes)?)
            }

            fn address(&self) -> Option<u64> {
                Self::address(self)
            }
        }
    };
}

pub(crate) use space;
