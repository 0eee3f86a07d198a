//! Where an invocation stands in its dispatch, and the built-ins that tell it.

use std::array;
use std::fmt::{self, Display};

use spirvgen::spirv::{BuiltIn, Op};

/// The built-in that a portable operation reads.
pub(super) fn asked_by(op: Op) -> Option<BuiltIn> {
    Some(match op {
        Op::global_id => BuiltIn::GlobalInvocationId,
        Op::local_id => BuiltIn::LocalInvocationId,
        Op::workgroup_id => BuiltIn::WorkgroupId,
        Op::workgroup_count => BuiltIn::NumWorkgroups,
        Op::workgroup_size => BuiltIn::WorkgroupSize,
        Op::subgroup_size => BuiltIn::SubgroupMaxSize,
        Op::subgroup_lane => BuiltIn::SubgroupLocalInvocationId,
        Op::subgroup_id => BuiltIn::SubgroupId,
        Op::subgroup_count => BuiltIn::NumSubgroups,
        _ => return None,
    })
}

#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub groups: [u32; 3],
    pub size: [u32; 3],
    pub subgroup_size: u32,
    /// On OpenCL, `SubgroupSize` is less in a last subgroup that is not full.
    pub is_opencl: bool,
    pub group: [u32; 3],
    /// Its index in the workgroup.
    pub index: u32,
}

/// The four words of a ballot.
pub(super) fn words(mask: u128) -> [u64; 4] {
    array::from_fn(|word| u64::from((mask >> (32 * word)) as u32))
}

impl Position {
    pub fn invocations(&self) -> u32 {
        self.size.iter().product()
    }

    fn local(&self) -> [u32; 3] {
        let [x, y, _] = self.size;
        [self.index % x, self.index / x % y, self.index / x / y]
    }

    fn global(&self) -> [u64; 3] {
        let local = self.local();
        array::from_fn(|axis| u64::from(self.group[axis]) * u64::from(self.size[axis]) + u64::from(local[axis]))
    }

    /// The lanes of a built-in. A scalar is in the first.
    pub fn read(&self, built_in: BuiltIn) -> Option<[u64; 4]> {
        let vector = |[x, y, z]: [u64; 3]| [x, y, z, 0];
        let scalar = |number: u32| [number.into(); 4];
        let extent = |axis: usize| u64::from(self.groups[axis]) * u64::from(self.size[axis]);
        let lane = || self.index % self.subgroup_size;
        let below = |lane: u32| u128::MAX.unbounded_shr(u128::BITS - lane);
        Some(match built_in {
            BuiltIn::GlobalInvocationId => vector(self.global()),
            BuiltIn::LocalInvocationId => vector(self.local().map(u64::from)),
            BuiltIn::WorkgroupId => vector(self.group.map(u64::from)),
            BuiltIn::NumWorkgroups => vector(self.groups.map(u64::from)),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => vector(self.size.map(u64::from)),
            BuiltIn::GlobalSize => vector(array::from_fn(extent)),
            BuiltIn::GlobalOffset | BuiltIn::DeviceIndex => scalar(0),
            BuiltIn::WorkDim => scalar(3),
            BuiltIn::LocalInvocationIndex => scalar(self.index),
            BuiltIn::GlobalLinearId => {
                [(0..3).rfold(0_u64, |high, axis| high.wrapping_mul(extent(axis)).wrapping_add(self.global()[axis])); 4]
            }
            BuiltIn::SubgroupSize if self.is_opencl => {
                scalar(self.subgroup_size.min(self.invocations() - (self.index - lane())))
            }
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => scalar(self.subgroup_size),
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => {
                scalar(self.invocations().div_ceil(self.subgroup_size))
            }
            BuiltIn::SubgroupId => scalar(self.index / self.subgroup_size),
            BuiltIn::SubgroupLocalInvocationId => scalar(lane()),
            BuiltIn::SubgroupEqMask => words(1 << lane()),
            BuiltIn::SubgroupLtMask => words(below(lane())),
            BuiltIn::SubgroupLeMask => words(below(lane() + 1)),
            BuiltIn::SubgroupGeMask => words(below(self.subgroup_size) - below(lane())),
            BuiltIn::SubgroupGtMask => words(below(self.subgroup_size) - below(lane() + 1)),
            _ => return None,
        })
    }
}

impl Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "global id {:?}", self.global())
    }
}
