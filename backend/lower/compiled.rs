//! What compiling gives: the words, and what the host must know to run them.

use alloc::vec::Vec;

/// A valid SPIR-V module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compiled {
    pub(super) words: Vec<u32>,
    /// Sorted by entry point.
    pub(super) parameters: Vec<Parameter>,
}

/// Where the host must put one parameter of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// The kernel's index among the module's entry points.
    pub entry_point: usize,
    /// Where its argument goes.
    pub placement: Placement,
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

    /// The parameters of a kernel, in order, given its index among the module's entry points.
    pub fn parameters(&self, entry_point: usize) -> &[Parameter] {
        let count_before = |limit: usize| self.parameters.partition_point(|parameter| parameter.entry_point < limit);
        &self.parameters[count_before(entry_point)..count_before(entry_point + 1)]
    }

    pub(super) fn clear(&mut self) {
        self.words.clear();
        self.parameters.clear();
    }
}
