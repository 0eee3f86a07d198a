//! What a module needs to use an item: versions, capabilities and extensions.

use core::fmt::{self, Debug, Display};

use super::tables::{CAPABILITY_COUNT, EXTENSIONS};
use super::{Capability, Enumerated, Kind};

/// A version of SPIR-V, Vulkan or OpenCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

/// A SPIR-V extension that the grammar or Vulkan's registry knows.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Extension(pub(super) u16);

/// What the grammar asks of a module that uses an instruction or an enumerant.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// The first SPIR-V version that has it in core, if any has.
    pub version: Option<Version>,
    /// The last version that has it.
    pub last_version: Option<Version>,
    /// Any one of these enables it. On a capability: the ones that declaring it declares too.
    pub capabilities: &'static [Capability],
    /// Below `version`, any one of these enables it. With none listed, its capability brings the extension.
    pub extensions: &'static [Extension],
    /// Whether it may still change or vanish.
    pub provisional: bool,
}

/// A set of the capabilities that the grammar knows. It never allocates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CapabilitySet([u64; CAPABILITY_COUNT.div_ceil(64)]);

impl Version {
    /// 1.0.
    pub const V1_0: Self = Self::new(1, 0);
    /// 1.1.
    pub const V1_1: Self = Self::new(1, 1);
    /// 1.2.
    pub const V1_2: Self = Self::new(1, 2);
    /// 1.3.
    pub const V1_3: Self = Self::new(1, 3);
    /// 1.4.
    pub const V1_4: Self = Self::new(1, 4);
    /// 1.5.
    pub const V1_5: Self = Self::new(1, 5);
    /// 1.6.
    pub const V1_6: Self = Self::new(1, 6);

    /// `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The version in a module's header.
    pub const fn from_word(word: u32) -> Self {
        let [_, major, minor, _] = word.to_be_bytes();
        Self { major, minor }
    }

    /// Its encoding in a module's header.
    pub const fn word(self) -> u32 {
        u32::from_be_bytes([0, self.major, self.minor, 0])
    }
}

impl Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

impl Extension {
    /// The extension with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        EXTENSIONS.binary_search(&name).ok().map(|index| Self(index as u16))
    }

    /// Its `OpExtension` string.
    pub const fn name(self) -> &'static str {
        EXTENSIONS[self.0 as usize]
    }
}

impl Debug for Extension {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl CapabilitySet {
    /// The set with nothing in it.
    pub const EMPTY: Self = Self([0; _]);

    /// Whether it holds `capability`.
    #[inline]
    pub fn contains(&self, capability: Capability) -> bool {
        Kind::Capability.position(capability.0).is_some_and(|bit| self.0[bit / 64] >> (bit % 64) & 1 != 0)
    }

    /// Adds `capability`, and says whether it is new.
    pub fn insert(&mut self, capability: Capability) -> bool {
        let Some(bit) = Kind::Capability.position(capability.0) else { return false };
        let before = self.0[bit / 64];
        self.0[bit / 64] |= 1 << (bit % 64);
        before != self.0[bit / 64]
    }

    /// Adds `capability` and all that declaring it implies.
    pub fn insert_with_implied(&mut self, capability: Capability) {
        if self.insert(capability) {
            capability.needs().capabilities.iter().for_each(|&implied| self.insert_with_implied(implied));
        }
    }

    /// Takes `capability` out.
    pub fn remove(&mut self, capability: Capability) {
        if let Some(bit) = Kind::Capability.position(capability.0) {
            self.0[bit / 64] &= !(1 << (bit % 64));
        }
    }

    /// Its capabilities, by value.
    pub fn iter(&self) -> impl Iterator<Item = Capability> + use<> {
        self.0.into_iter().enumerate().flat_map(|(index, mut bits)| {
            core::iter::from_fn(move || {
                let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
                bits &= bits - 1;
                Some(Capability(Kind::Capability.enumerants()[index * 64 + bit].value))
            })
        })
    }
}

impl Default for CapabilitySet {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Extend<Capability> for CapabilitySet {
    fn extend<I: IntoIterator<Item = Capability>>(&mut self, capabilities: I) {
        for capability in capabilities {
            self.insert(capability);
        }
    }
}

impl FromIterator<Capability> for CapabilitySet {
    fn from_iter<I: IntoIterator<Item = Capability>>(capabilities: I) -> Self {
        let mut set = Self::EMPTY;
        set.extend(capabilities);
        set
    }
}

impl Debug for CapabilitySet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.iter()).finish()
    }
}
