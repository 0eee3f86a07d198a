//! One dispatch as a device sees it, and how a kernel's arguments get to the places that compiling chose.

use std::rc::Rc;

use spirvgen::{Parameter, Placement};

use crate::driver::Space;
use crate::error::misfit;
use crate::{Buffer, Constant, Result};

/// A target may store a narrow parameter in a wider member, so blocks of parameters are padded to a multiple of this.
const BLOCK_PADDING: usize = 16;

pub(crate) enum Passed {
    Value(Vec<u8>),
    Buffer(Buffer),
    /// So many bytes of workgroup memory.
    Workgroup(usize),
}

pub(crate) struct Bound {
    pub set: u32,
    pub binding: u32,
    pub buffer: Buffer,
}

pub(crate) struct PushedAddress {
    pub offset: u32,
    pub buffer: Buffer,
}

#[derive(Default)]
pub(crate) struct Launch {
    pub groups: [u32; 3],
    pub workgroup_size: Option<[u32; 3]>,
    pub parameters: Vec<Passed>,
    pub bindings: Vec<Bound>,
    pub push_constants: Vec<u8>,
    pub pushed_addresses: Vec<PushedAddress>,
    /// The targets of addresses among spilled parameters, which must outlive the dispatch.
    spilled_targets: Vec<Buffer>,
    /// Whether the entry point is a test that returns its result.
    pub is_test: bool,
}

/// Puts `bytes` at `offset` in a block, which grows to hold them.
fn put(block: &mut Vec<u8>, offset: u32, bytes: &[u8]) {
    let end = offset as usize + bytes.len();
    block.resize(block.len().max(end.next_multiple_of(BLOCK_PADDING)), 0);
    block[offset as usize..end].copy_from_slice(bytes);
}

impl Launch {
    /// Moves each parameter to its place. Gives the constants that must be specialized for that.
    pub fn place(&mut self, placed: &[Parameter]) -> Result<Vec<Constant>> {
        let (mut constants, mut spilled, mut spilled_addresses, mut spill) = (Vec::new(), Vec::new(), Vec::new(), None);
        for (index, (passed, parameter)) in std::mem::take(&mut self.parameters).into_iter().zip(placed).enumerate() {
            match (passed, parameter.placement) {
                (passed, Placement::Argument(_)) => self.parameters.push(passed),
                (Passed::Buffer(buffer), Placement::Binding { set, binding }) => {
                    self.bindings.push(Bound { set, binding, buffer });
                }
                (Passed::Buffer(buffer), Placement::Address { offset }) => {
                    self.pushed_addresses.push(PushedAddress { offset, buffer });
                }
                (Passed::Value(bytes), Placement::PushConstant { offset }) => {
                    put(&mut self.push_constants, offset, &bytes)
                }
                (Passed::Value(bytes), Placement::Spilled { set, binding, offset }) => {
                    put(&mut spilled, offset, &bytes);
                    spill = Some((set, binding));
                }
                (Passed::Buffer(buffer), Placement::SpilledAddress { set, binding, offset }) => {
                    put(&mut spilled, offset, &0_u64.to_le_bytes());
                    spilled_addresses.push((offset, buffer));
                    spill = Some((set, binding));
                }
                (Passed::Workgroup(bytes), Placement::WorkgroupLength { spec_id, stride }) => {
                    let length = u32::try_from(bytes / stride.max(1) as usize).unwrap_or(u32::MAX);
                    constants.push(Constant::new(spec_id, length.max(1)));
                }
                (_, placement) => {
                    return Err(misfit(format_args!("argument {index}"), format_args!("one for {placement:?}")));
                }
            }
        }
        if let Some((set, binding)) = spill {
            let buffer = Buffer::new(&spilled);
            for (offset, target) in spilled_addresses {
                buffer.set_address(offset as usize, &target, 0)?;
                self.spilled_targets.push(target);
            }
            self.bindings.push(Bound { set, binding, buffer });
        }
        Ok(constants)
    }

    /// Brings every buffer into `space`, and fills in the addresses.
    pub fn settle(&mut self, space: &Rc<dyn Space>) -> Result<()> {
        let passed = self
            .parameters
            .iter()
            .filter_map(|passed| if let Passed::Buffer(buffer) = passed { Some(buffer) } else { None });
        let bound = self.bindings.iter().map(|bound| &bound.buffer);
        let pushed = self.pushed_addresses.iter().map(|pushed| &pushed.buffer);
        Buffer::settle(passed.chain(bound).chain(pushed), space)?;
        for PushedAddress { offset, buffer } in &self.pushed_addresses {
            put(&mut self.push_constants, *offset, &buffer.address().to_le_bytes());
        }
        Ok(())
    }

    /// The size of a workgroup, given the one that the entry point declares.
    pub fn workgroup_size(&self, declared: Option<[u32; 3]>) -> Result<[u32; 3]> {
        match (self.workgroup_size, declared) {
            (Some(given), Some(declared)) if given != declared => Err(misfit(
                format_args!("the workgroup size {given:?}"),
                format_args!("the kernel's own, {declared:?}"),
            )),
            (given, declared) => Ok(declared.or(given).unwrap_or([1; 3])),
        }
    }
}
