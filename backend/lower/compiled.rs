//! What compiling gives: the words, and what the host must know to run them.

use alloc::vec::Vec;

/// A valid SPIR-V module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compiled {
    pub(super) words: Vec<u32>,
    /// Sorted by entry point.
    pub(super) parameters: Vec<Parameter>,
    pub(super) globals: Option<GlobalsBuffer>,
}

/// Where the host must put one parameter of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// The kernel's index among the module's entry points.
    pub entry_point: usize,
    /// Where its argument goes.
    pub placement: Placement,
    /// The bytes in a value, which has the [C layout](crate::ir::LayoutRules::C) on every target. A pointer has 8.
    pub size: u32,
}

/// The storage buffer that holds a module's writable globals on Vulkan. The host makes one and binds it for every
/// entry point, and the globals keep their values for as long as it lasts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalsBuffer {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// Its first contents.
    pub contents: Vec<u8>,
    /// The offsets of 64-bit words in `contents` to which the host must add the buffer's device address. There are none
    /// unless the program needs the address of a global as a number.
    pub relocations: Vec<u32>,
}

impl GlobalsBuffer {
    /// The first contents of a buffer at this device address, with the relocations done.
    pub fn contents_at(&self, address: u64) -> Vec<u8> {
        let mut contents = self.contents.clone();
        for &offset in &self.relocations {
            if let Some(word) = contents.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut) {
                *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
            }
        }
        contents
    }
}

/// How an argument reaches a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// As the OpenCL kernel argument with this index.
    Argument(u32),
    /// As a storage buffer.
    Binding {
        /// The descriptor set.
        set: u32,
        /// The binding in that set.
        binding: u32,
    },
    /// As bytes among the push constants.
    PushConstant {
        /// Where they start.
        offset: u32,
    },
    /// As a buffer's 64-bit device address, among the push constants.
    Address {
        /// Where it starts.
        offset: u32,
    },
    /// As bytes in a storage buffer that the host fills, since the kernel's parameters do not fit the push constants.
    Spilled {
        /// The descriptor set.
        set: u32,
        /// The binding in that set, which is the same for all the spilled parameters of a kernel.
        binding: u32,
        /// Where they start.
        offset: u32,
    },
    /// As a buffer's 64-bit device address, in the buffer of [`Spilled`](Self::Spilled) parameters.
    SpilledAddress {
        /// The descriptor set.
        set: u32,
        /// The binding in that set.
        binding: u32,
        /// Where it starts.
        offset: u32,
    },
    /// As a specialization constant that gives the number of elements behind a `Workgroup` pointer.
    WorkgroupLength {
        /// The constant's `SpecId`.
        spec_id: u32,
        /// The bytes in one element.
        stride: u32,
    },
}

impl Compiled {
    /// The module, to hand to a driver.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module, as the bytes of a `.spv` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        crate::binary::to_bytes(&self.words)
    }

    /// The parameters of a kernel, in order, given its index among the module's entry points. A test has one: the
    /// pointer to the `u16` that takes its result.
    pub fn parameters(&self, entry_point: usize) -> &[Parameter] {
        let count_before = |limit: usize| self.parameters.partition_point(|parameter| parameter.entry_point < limit);
        &self.parameters[count_before(entry_point)..count_before(entry_point + 1)]
    }

    /// The buffer that the host must bind for the module's globals, if it needs one.
    pub fn globals(&self) -> Option<&GlobalsBuffer> {
        self.globals.as_ref()
    }

    pub(super) fn clear(&mut self) {
        self.globals = None;
        self.words.clear();
        self.parameters.clear();
    }
}
