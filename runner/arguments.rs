//! What the host gives a kernel.

use bytemuck::{NoUninit, Pod};

use crate::Buffer;
use crate::launch::{Bound, Launch, Passed, PushedAddress};

/// The value of one specialization constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub(crate) id: u32,
    pub(crate) bits: u64,
    pub(crate) size: usize,
}

impl Constant {
    /// For the constant with this `SpecId`: a bool, or a number of the constant's size.
    pub fn new<T: NoUninit>(id: u32, value: T) -> Self {
        Self::from_bytes(id, bytemuck::bytes_of(&value))
    }

    /// As [`new`](Self::new), from the value's bytes, lowest first.
    #[must_use]
    pub fn from_bytes(id: u32, bytes: &[u8]) -> Self {
        Self { id, bits: bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)), size: bytes.len() }
    }
}

/// The arguments of one dispatch.
///
/// A kernel takes one argument for each parameter, in order, and the same ones on every device. A plain shader has no
/// parameters, and takes [bindings](Self::bind) and [push constants](Self::push_constants).
#[derive(Default)]
#[must_use]
pub struct Arguments<'a> {
    pub(crate) launch: Launch,
    /// The slices to fill when the dispatch has ended.
    pub(crate) outputs: Vec<(Buffer, &'a mut [u8])>,
}

impl<'a> Arguments<'a> {
    /// No arguments yet.
    pub fn new() -> Self {
        Self::default()
    }

    fn pass(mut self, passed: Passed) -> Self {
        self.launch.parameters.push(passed);
        self
    }

    /// The next parameter, which is a value. It has C's layout, in which a vector of three takes the room of four.
    pub fn value<T: NoUninit>(self, value: T) -> Self {
        self.bytes(bytemuck::bytes_of(&value))
    }

    /// As [`value`](Self::value), from its bytes.
    pub fn bytes(self, bytes: &[u8]) -> Self {
        self.pass(Passed::Value(bytes.to_vec()))
    }

    /// The next parameter, which points to a copy of `elements`.
    pub fn input<T: NoUninit>(self, elements: &[T]) -> Self {
        self.buffer(&Buffer::new(elements))
    }

    /// As [`input`](Self::input), and afterwards `elements` hold what the kernel left there.
    pub fn output<T: Pod>(mut self, elements: &'a mut [T]) -> Self {
        let buffer = Buffer::new(elements);
        self.outputs.push((buffer.clone(), bytemuck::cast_slice_mut(elements)));
        self.buffer(&buffer)
    }

    /// The next parameter, which points to the start of a buffer.
    pub fn buffer(self, buffer: &Buffer) -> Self {
        self.pass(Passed::Buffer(buffer.clone()))
    }

    /// The next parameter, which points to this many bytes that each workgroup has to itself.
    pub fn workgroup_memory(self, bytes: usize) -> Self {
        self.pass(Passed::Workgroup(bytes))
    }

    /// The buffer at a shader's binding. For an array of buffers, give each in turn.
    pub fn bind(mut self, set: u32, binding: u32, buffer: &Buffer) -> Self {
        self.launch.bindings.push(Bound { set, binding, buffer: buffer.clone() });
        self
    }

    /// A shader's push constants.
    pub fn push_constants<T: NoUninit>(mut self, contents: &[T]) -> Self {
        self.launch.push_constants = bytemuck::cast_slice(contents).to_vec();
        self
    }

    /// Puts the device address of a buffer among a shader's push constants.
    pub fn push_address(mut self, offset: u32, buffer: &Buffer) -> Self {
        self.launch.pushed_addresses.push(PushedAddress { offset, buffer: buffer.clone() });
        self
    }

    /// The size of a workgroup, for an OpenCL kernel that declares none. By default that is one invocation.
    pub fn workgroup_size(mut self, size: [u32; 3]) -> Self {
        self.launch.workgroup_size = Some(size);
        self
    }
}
