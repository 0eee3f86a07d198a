//! Variables and buffers as bytes, with a record of the bits that are undefined.
//!
//! Each allocation has 2³² addresses to itself and starts in their middle, so an address that has run off one is in no
//! other. The top bits count the uses of its slot, so an address that outlives its variable is noticed.

use spirvgen::Value;
use spirvgen::spirv::StorageClass;

use super::fault::{Fault, Result, beyond_limit, undefined};
use super::format::mask;

const OFFSET_BITS: u32 = 32;
const SLOT_BITS: u32 = 22;
const START: u64 = 1 << (OFFSET_BITS - 1);
/// The most bytes in all live allocations.
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Freed,
    /// Until the dispatch ends, at the latest.
    Passing,
    Kept,
}

pub(super) struct Allocation {
    pub bytes: Vec<u8>,
    /// The undefined bits of each byte.
    pub unknown: Vec<u8>,
    pub class: StorageClass,
    /// The variable or parameter that it belongs to, in the module that is running.
    pub owner: Option<Value>,
    /// The bits above the offset in its addresses. They change when it is freed.
    window: u64,
    life: Life,
    /// What any use of it is: a resource that was not given, or is not modelled, matters only once it is used.
    denial: Option<Fault>,
}

/// All of one device's memory.
#[derive(Default)]
pub(super) struct Heap {
    pub allocations: Vec<Allocation>,
    free_slots: Vec<usize>,
    live_bytes: u64,
}

/// Whether no allocation could hold both addresses. Those near 0, which are in none, are close to each other.
pub(super) fn are_far_apart(first: u64, second: u64) -> bool {
    first >> OFFSET_BITS != second >> OFFSET_BITS
}

/// The slot after the last stands for the addresses near 0.
#[inline]
pub(super) fn slot_of(address: u64) -> usize {
    ((address >> OFFSET_BITS).wrapping_sub(1) & mask(SLOT_BITS)) as usize
}

/// The distance from the start of the allocation that `address` is in or near.
#[inline]
pub(super) fn offset_of(address: u64) -> i64 {
    (address & mask(OFFSET_BITS)) as i64 - START as i64
}

impl Allocation {
    /// Overwrites bytes that the caller knows to be inside it.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        self.unknown[offset..][..bytes.len()].fill(0);
    }

    /// Makes all of it undefined.
    pub fn forget(&mut self) {
        self.bytes.fill(0);
        self.unknown.fill(u8::MAX);
    }
}

impl Heap {
    /// The address of `size` new bytes, all undefined.
    pub fn allocate(&mut self, size: u64, class: StorageClass, owner: Option<Value>) -> Result<u64> {
        if self.free_slots.is_empty() && self.allocations.len() as u64 == mask(SLOT_BITS) {
            return Err(beyond_limit(format_args!("{} variables", mask(SLOT_BITS))));
        }
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            let (bytes, unknown, window) = (Vec::new(), Vec::new(), self.allocations.len() as u64 + 1);
            self.allocations.push(Allocation { bytes, unknown, class, owner, window, life: Life::Freed, denial: None });
            self.allocations.len() - 1
        });
        let allocation = &mut self.allocations[slot];
        (allocation.class, allocation.owner, allocation.life, allocation.denial) = (class, owner, Life::Passing, None);
        let address = allocation.window << OFFSET_BITS | START;
        self.grow(address, size).map(|()| address)
    }

    /// Adds undefined bytes to the allocation at `address`, until it has `size`.
    pub fn grow(&mut self, address: u64, size: u64) -> Result<()> {
        let allocation = &mut self.allocations[slot_of(address)];
        let more = size.saturating_sub(allocation.bytes.len() as u64);
        if more > MOST_BYTES - self.live_bytes {
            return Err(beyond_limit(format_args!("{MOST_BYTES} bytes of memory")));
        }
        self.live_bytes += more;
        allocation.bytes.resize(allocation.bytes.len() + more as usize, 0);
        allocation.unknown.resize(allocation.bytes.len(), u8::MAX);
        Ok(())
    }

    /// The address of a copy of `bytes`.
    pub fn allocate_bytes(&mut self, bytes: &[u8], class: StorageClass) -> Result<u64> {
        let address = self.allocate(bytes.len() as u64, class, None)?;
        self.at(address).write(0, bytes);
        Ok(address)
    }

    /// An address whose every use is `fault`.
    pub fn deny(&mut self, fault: Fault) -> Result<u64> {
        let address = self.allocate(0, StorageClass::Function, None)?;
        self.at(address).denial = Some(fault);
        Ok(address)
    }

    /// The allocation that this address was given for.
    pub fn at(&mut self, address: u64) -> &mut Allocation {
        &mut self.allocations[slot_of(address)]
    }

    /// Lets an allocation outlast the dispatch.
    pub fn keep(&mut self, address: u64) {
        self.at(address).life = Life::Kept;
    }

    /// Ends the allocation that this address was given for.
    pub fn free(&mut self, address: u64) {
        self.free_slot(slot_of(address));
    }

    fn free_slot(&mut self, slot: usize) {
        let allocation = &mut self.allocations[slot];
        self.live_bytes -= allocation.bytes.len() as u64;
        if allocation.life == Life::Kept {
            (allocation.bytes, allocation.unknown) = (Vec::new(), Vec::new());
        }
        allocation.bytes.clear();
        allocation.unknown.clear();
        // The top bit stays clear, as in a host's addresses.
        allocation.window = (allocation.window + (1 << SLOT_BITS)) & mask(63 - OFFSET_BITS);
        allocation.life = Life::Freed;
        self.free_slots.push(slot);
    }

    /// Frees all that is not kept, and forgets the module that ran.
    pub fn end_dispatch(&mut self) {
        for slot in 0..self.allocations.len() {
            self.allocations[slot].owner = None;
            if self.allocations[slot].life == Life::Passing {
                self.free_slot(slot);
            }
        }
    }

    /// The `size` bytes at `address` and their undefined bits, if they are inside a live allocation.
    #[inline]
    pub fn span(&mut self, address: u64, size: usize) -> Option<(&mut [u8], &mut [u8])> {
        let allocation =
            self.allocations.get_mut(slot_of(address)).filter(|near| near.window == address >> OFFSET_BITS)?;
        let start = usize::try_from(offset_of(address)).ok()?;
        Some((allocation.bytes.get_mut(start..start + size)?, allocation.unknown.get_mut(start..start + size)?))
    }

    /// The live allocation that `address` is in or near.
    #[inline]
    pub fn allocation(&self, address: u64) -> Result<&Allocation> {
        match self.allocations.get(slot_of(address)) {
            Some(allocation) if allocation.window == address >> OFFSET_BITS => {
                allocation.denial.clone().map_or(Ok(allocation), Err)
            }
            Some(_) => Err(undefined("the pointer has outlived its variable, or never had one")),
            None if address < START => Err(undefined("the pointer is null")),
            None => Err(undefined(format_args!("the address {address:#x} is in no variable or buffer"))),
        }
    }
}
