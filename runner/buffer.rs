//! Buffers that belong to no device: each moves to the one that uses it, and stays there.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::rc::{Rc, Weak};

use bytemuck::{NoUninit, Pod};

use crate::Result;
use crate::driver::{Resident, Space};
use crate::error::misfit;

const ADDRESS_BYTES: usize = size_of::<u64>();

/// Memory that kernels read and write. A clone is the same buffer.
///
/// The first dispatch that uses it copies it to the device, where it stays until a dispatch on another device uses it.
#[derive(Clone)]
pub struct Buffer(Rc<RefCell<State>>);

struct State {
    size: usize,
    home: Home,
    /// By offset: the addresses that the host has put in it.
    links: BTreeMap<usize, Link>,
}

enum Home {
    Host(Vec<u8>),
    Device(Rc<dyn Space>, Rc<dyn Resident>),
}

struct Link {
    target: Weak<RefCell<State>>,
    inside: u64,
    /// The address that was last written for it.
    written: Option<u64>,
}

impl Buffer {
    /// A buffer that holds a copy of `elements`.
    pub fn new<T: NoUninit>(elements: &[T]) -> Self {
        let home = Home::Host(bytemuck::cast_slice(elements).to_vec());
        Self(Rc::new(RefCell::new(State { size: size_of_val(elements), home, links: BTreeMap::new() })))
    }

    /// Its size in bytes.
    #[must_use]
    pub fn size(&self) -> usize {
        self.0.borrow().size
    }

    /// Its contents.
    ///
    /// # Errors
    /// When it does not hold a whole number of `T`s, or the driver fails.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let (size, each) = (self.size(), size_of::<T>());
        if !size.is_multiple_of(each) {
            return Err(misfit(format_args!("a buffer of {size} bytes"), format_args!("a multiple of {each}")));
        }
        Ok(bytemuck::pod_collect_to_vec(&self.bytes()?))
    }

    /// Overwrites its contents, from an offset in bytes on.
    ///
    /// # Errors
    /// When the elements do not fit, or the driver fails.
    pub fn write<T: NoUninit>(&self, offset: usize, elements: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(elements);
        self.require_inside(offset, bytes.len())?;
        let State { home, links, .. } = &mut *self.0.borrow_mut();
        if !bytes.is_empty() {
            links
                .extract_if(offset.saturating_sub(ADDRESS_BYTES - 1)..offset + bytes.len(), |_, _| true)
                .for_each(drop);
        }
        match home {
            Home::Host(contents) => contents[offset..][..bytes.len()].copy_from_slice(bytes),
            Home::Device(_, resident) => resident.write(offset, bytes)?,
        }
        Ok(())
    }

    /// Makes the 8 bytes at `offset` a pointer to the byte at `target_offset` of `target`, which may be this buffer.
    ///
    /// The address is written at the next dispatch, and again whenever the target has moved to another device. It does
    /// not keep the target alive.
    ///
    /// # Errors
    /// When either offset is outside its buffer.
    pub fn set_address(&self, offset: usize, target: &Self, target_offset: usize) -> Result<()> {
        target.require_inside(target_offset, 0)?;
        self.link(offset, target, target_offset as u64)
    }

    /// For each byte, the bits that the interpreter knows to be undefined, which read as 0. A driver knows of none.
    #[must_use]
    pub fn undefined_bits(&self) -> Vec<u8> {
        self.any_resident().and_then(|resident| resident.undefined_bits()).unwrap_or_else(|| vec![0; self.size()])
    }

    pub(crate) fn link(&self, offset: usize, target: &Self, inside: u64) -> Result<()> {
        self.require_inside(offset, ADDRESS_BYTES)?;
        self.0.borrow_mut().links.insert(offset, Link { target: Rc::downgrade(&target.0), inside, written: None });
        Ok(())
    }

    fn require_inside(&self, offset: usize, length: usize) -> Result<()> {
        let size = self.size();
        if offset.checked_add(length).is_some_and(|end| end <= size) {
            return Ok(());
        }
        Err(misfit(
            format_args!("{length} bytes at offset {offset}"),
            format_args!("a place inside a buffer of {size}"),
        ))
    }

    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        match &self.0.borrow().home {
            Home::Host(bytes) => Ok(bytes.clone()),
            Home::Device(_, resident) => resident.read(),
        }
    }

    fn any_resident(&self) -> Option<Rc<dyn Resident>> {
        if let Home::Device(_, resident) = &self.0.borrow().home { Some(Rc::clone(resident)) } else { None }
    }

    /// The device's own buffer, once this one has [settled](Self::settle) there.
    pub(crate) fn resident<R: Resident>(&self) -> Rc<R> {
        let resident = self.any_resident().and_then(|resident| (resident as Rc<dyn Any>).downcast().ok());
        resident.expect("a dispatch settles its buffers first")
    }

    /// Its address, or null where the module that it has settled for uses no addresses.
    pub(crate) fn address(&self) -> u64 {
        self.any_resident().and_then(|resident| resident.address()).unwrap_or(0)
    }

    /// Brings `roots`, and all that they point to, into `space`.
    pub(crate) fn settle<'a>(roots: impl Iterator<Item = &'a Self>, space: &Rc<dyn Space>) -> Result<()> {
        let (mut waiting, mut seen, mut linking) = (roots.cloned().collect::<Vec<_>>(), HashSet::new(), Vec::new());
        waiting.reverse();
        while let Some(buffer) = waiting.pop() {
            if !matches!(&buffer.0.borrow().home, Home::Device(current, _) if Rc::ptr_eq(current, space)) {
                let resident = space.upload(&buffer.bytes()?)?;
                buffer.0.borrow_mut().home = Home::Device(Rc::clone(space), resident);
            }
            if !buffer.0.borrow().links.is_empty() && seen.insert(Rc::as_ptr(&buffer.0)) {
                waiting.extend(buffer.0.borrow().links.values().filter_map(|link| link.target.upgrade().map(Self)));
                linking.push(buffer);
            }
        }
        linking.iter().try_for_each(Self::write_addresses)
    }

    /// Brings its links up to date. One that a kernel has overwritten is a link no more.
    fn write_addresses(&self) -> Result<()> {
        let mut changed = Vec::new();
        for (&offset, link) in &self.0.borrow().links {
            let address = link.target.upgrade().map(|target| Self(target).address().wrapping_add(link.inside));
            if link.written != address || address.is_none() {
                changed.push((offset, link.written, address));
            }
        }
        let Some(resident) = self.any_resident().filter(|_| !changed.is_empty()) else { return Ok(()) };
        let (mut bytes, links) = (resident.read()?, &mut self.0.borrow_mut().links);
        for (offset, written, address) in changed {
            let word = &mut bytes[offset..][..ADDRESS_BYTES];
            if written.is_some_and(|written| *word != written.to_le_bytes()) {
                links.remove(&offset);
                continue;
            }
            let dropped =
                || misfit(format_args!("an address at offset {offset} whose buffer is dropped"), "a live one");
            word.copy_from_slice(&address.ok_or_else(dropped)?.to_le_bytes());
            links.entry(offset).and_modify(|link| link.written = address);
        }
        resident.write(0, &bytes)
    }
}
