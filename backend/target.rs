//! What a module is compiled for.

use core::fmt::{self, Display};
use core::str::FromStr;

use crate::spirv::{Capability, CapabilitySet, Version};
use crate::{Error, ErrorKind, Result};

/// The environment that will run a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// This version of Vulkan.
    Vulkan(Version),
    /// This version of OpenCL.
    OpenCl(Version),
    /// None in particular: the input keeps its own memory and execution models.
    Universal,
}

/// An API, a version of SPIR-V, and what the device has or lacks beyond that API's baseline.
///
/// It parses from a name such as `vulkan1.3`, `opencl3.0` or `spv1.5`, or `vulkan1.1spv1.4` to pick the SPIR-V version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    api: Api,
    version: Version,
    granted: CapabilitySet,
    forbidden: CapabilitySet,
    strips_debug: bool,
    allows_scalar_layout: bool,
}

macro_rules! targets {
    ($($constant:ident $name:literal $api:expr, $version:ident;)*) => {
        impl Target {
            $(#[doc = concat!("`", $name, "`.")]
            pub const $constant: Self = Self::new($api, Version::$version);)*

            /// Every plain target, with its name.
            pub const ALL: &[(&str, Self)] = &[$(($name, Self::$constant)),*];
        }
    };
}

targets! {
    VULKAN_1_0 "vulkan1.0" Api::Vulkan(Version::V1_0), V1_0;
    VULKAN_1_1 "vulkan1.1" Api::Vulkan(Version::V1_1), V1_3;
    VULKAN_1_2 "vulkan1.2" Api::Vulkan(Version::V1_2), V1_5;
    VULKAN_1_3 "vulkan1.3" Api::Vulkan(Version::V1_3), V1_6;
    VULKAN_1_4 "vulkan1.4" Api::Vulkan(Version::V1_4), V1_6;
    OPENCL_1_2 "opencl1.2" Api::OpenCl(Version::V1_2), V1_0;
    OPENCL_2_0 "opencl2.0" Api::OpenCl(Version::new(2, 0)), V1_0;
    OPENCL_2_1 "opencl2.1" Api::OpenCl(Version::new(2, 1)), V1_0;
    OPENCL_2_2 "opencl2.2" Api::OpenCl(Version::new(2, 2)), V1_2;
    OPENCL_3_0 "opencl3.0" Api::OpenCl(Version::new(3, 0)), V1_2;
    SPV_1_0 "spv1.0" Api::Universal, V1_0;
    SPV_1_1 "spv1.1" Api::Universal, V1_1;
    SPV_1_2 "spv1.2" Api::Universal, V1_2;
    SPV_1_3 "spv1.3" Api::Universal, V1_3;
    SPV_1_4 "spv1.4" Api::Universal, V1_4;
    SPV_1_5 "spv1.5" Api::Universal, V1_5;
    SPV_1_6 "spv1.6" Api::Universal, V1_6;
}

impl Target {
    const fn new(api: Api, version: Version) -> Self {
        Self {
            api,
            version,
            granted: CapabilitySet::EMPTY,
            forbidden: CapabilitySet::EMPTY,
            strips_debug: false,
            allows_scalar_layout: false,
        }
    }

    /// Says that the device has a capability, so that spirvgen's own expansions may use it. It is declared only if used.
    pub fn with(mut self, capability: Capability) -> Self {
        self.granted.insert(capability);
        self.forbidden.remove(capability);
        self
    }

    /// Says that the device lacks a capability. spirvgen then emulates it, or names the instruction that needs it.
    pub fn without(mut self, capability: Capability) -> Self {
        self.forbidden.insert(capability);
        self.granted.remove(capability);
        self
    }

    /// Asks for another version of SPIR-V than the API's own, where the device takes it.
    pub const fn with_version(self, version: Version) -> Self {
        Self { version, ..self }
    }

    /// Leaves out names, lines, source text and non-semantic debug information.
    pub const fn stripped(self) -> Self {
        Self { strips_debug: true, ..self }
    }

    /// Says that the device has Vulkan's `scalarBlockLayout`, so that a module's own offsets need not fit std140 or std430.
    pub const fn with_scalar_layout(self) -> Self {
        Self { allows_scalar_layout: true, ..self }
    }

    /// Whether [`with_scalar_layout`](Self::with_scalar_layout) was given.
    pub const fn allows_scalar_layout(&self) -> bool {
        self.allows_scalar_layout
    }

    /// The environment.
    pub const fn api(&self) -> Api {
        self.api
    }

    /// The version of SPIR-V that the output has.
    pub const fn version(&self) -> Version {
        self.version
    }

    /// What [`with`](Self::with) has granted.
    pub const fn granted(&self) -> &CapabilitySet {
        &self.granted
    }

    /// What [`without`](Self::without) has forbidden.
    pub const fn forbidden(&self) -> &CapabilitySet {
        &self.forbidden
    }

    /// Whether it is [`stripped`](Self::stripped).
    pub const fn strips_debug(&self) -> bool {
        self.strips_debug
    }

    /// The `--target-env` under which `spirv-val` checks the output. That tool has none for OpenCL 3.0, nor for most
    /// pairs of an API and a later SPIR-V, so those are checked as plain SPIR-V.
    pub fn validator_environment(&self) -> &'static str {
        let (name, plain) = Self::plain(self.api, self.version);
        match (self.api, self.version) {
            (Api::Vulkan(Version::V1_1), Version::V1_4) => "vulkan1.1spv1.4",
            _ if self.version > plain.version || plain == Self::OPENCL_3_0 => {
                Self::plain(Api::Universal, self.version).0
            }
            _ => name,
        }
    }

    /// The row for an API. Only the universal ones are told apart by `version`.
    fn plain(api: Api, version: Version) -> (&'static str, Self) {
        let fits =
            |(_, target): &&(&str, Self)| target.api == api && (api != Api::Universal || target.version == version);
        Self::ALL.iter().find(fits).copied().unwrap_or(Self::ALL[Self::ALL.len() - 1])
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = |name: &str| Self::ALL.iter().find(|row| row.0 == name).map(|row| row.1);
        let paired = || {
            let (api, spirv) = name.split_at(name.find("spv")?);
            Some(named(api)?.with_version(named(spirv)?.version))
        };
        let target = named(name).or_else(paired).ok_or_else(|| {
            let needed = "vulkan1.0 to vulkan1.4, opencl1.2, opencl2.0 to opencl2.2, opencl3.0, or spv1.0 to spv1.6";
            Error::mismatch(ErrorKind::Syntax, format_args!("the target `{name}`"), needed)
        })?;
        // Only Vulkan 1.1 has an extension that brings a later SPIR-V.
        let latest = match target.api {
            Api::Vulkan(Version::V1_1) => Version::V1_4,
            Api::Vulkan(_) => Self::plain(target.api, target.version).1.version,
            _ => target.version,
        };
        if target.version > latest {
            let found = format_args!("the target `{name}`");
            return Err(Error::mismatch(
                ErrorKind::Syntax,
                found,
                format_args!("spv{latest} or earlier with that API"),
            ));
        }
        Ok(target)
    }
}

/// The name that it parses from, which leaves out capabilities.
impl Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::plain(self.api, self.version) {
            (name, plain) if plain.version == self.version => formatter.write_str(name),
            (name, _) => write!(formatter, "{name}spv{}", self.version),
        }
    }
}
