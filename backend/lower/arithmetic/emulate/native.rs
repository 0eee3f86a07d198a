//! Which integers and vectors the target has, and what stands for the others.

use crate::ir::{Module, Type, TypeKind, Value};
use crate::lower::Environment;
use crate::spirv::{Capability, Class, StorageClass};

/// The widths that a device may lack.
const OPTIONAL: [(u32, Capability); 3] = [(8, Capability::Int8), (16, Capability::Int16), (64, Capability::Int64)];

/// How a value of a type is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As it is, although an aggregate's parts may not be.
    Native,
    /// An integer or a vector of them, in the low bits of a wider one. The bits above them may be anything.
    Promoted,
    /// An integer, as a pair of words or an array of such pairs, low first. The bits above it may be anything.
    Limbs,
    /// A vector, as an array.
    Lanes,
}

/// The types that the output may have.
#[derive(Clone, Copy, Debug)]
pub struct Native {
    /// The sum of the widths that stay as they are.
    widths: u32,
    /// The sum of those that may also hold a narrower integer.
    containers: u32,
    has_any_width: bool,
    has_vector16: bool,
    has_any_length: bool,
    pub is_kernel: bool,
    lays_out_workgroup: bool,
}

impl Native {
    /// The target's types, if the module has others, or floats that have no arithmetic.
    pub fn if_exceeded(module: &Module, target: &Environment) -> Option<Self> {
        let is_plain = |ty: Type| match module.kind(ty) {
            TypeKind::Int { .. } | TypeKind::Float { .. } => false,
            TypeKind::Vector(_, lanes) => (2..=4).contains(&lanes),
            _ => true,
        };
        let added_types = || module.types().skip(Type::F64.index() + 1);
        if added_types().all(is_plain) && !OPTIONAL.iter().any(|row| target.forbids(row.1)) {
            return None;
        }
        let used = used_widths(module);
        let native = Self::new(target, used);
        let exceeds = |ty: Type| native.form(module, module.scalar(ty)) != Form::Native || has_encoding(module, ty);
        let is_exceeded = used & !native.widths != 0
            || added_types().any(|ty| exceeds(ty) || native.form(module, ty) != Form::Native);
        is_exceeded.then_some(native)
    }

    fn new(target: &Environment, used: u32) -> Self {
        let declares = |capability| target.declared.contains(capability) && !target.forbids(capability);
        let sum = |has: &dyn Fn(u32, Capability) -> bool| {
            OPTIONAL.iter().filter(|row| has(row.0, row.1)).map(|row| row.0).sum::<u32>() + u32::BITS
        };
        // Narrow integers that the input only loads and stores need no capability, so they do not count as containers.
        let containers = sum(&|width, needed| target.grants(needed) || width & used == 64 && !target.forbids(needed));
        let narrow = sum(&|width, needed| width < u32::BITS && !target.forbids(needed));
        Self {
            widths: containers | narrow | if declares(Capability::Int4TypeINTEL) { 4 } else { 0 },
            containers,
            has_any_width: declares(Capability::ArbitraryPrecisionIntegersALTERA),
            has_vector16: target.is_kernel && !target.forbids(Capability::Vector16),
            has_any_length: declares(Capability::LongVectorEXT) || declares(Capability::VectorAnyINTEL),
            is_kernel: target.is_kernel,
            lays_out_workgroup: declares(Capability::WorkgroupMemoryExplicitLayoutKHR),
        }
    }

    pub fn has_width(&self, width: u32) -> bool {
        width.is_power_of_two() && self.widths & width != 0 || self.has_any_width && !is_standard(width)
    }

    /// The width of the narrowest native integer that may hold one of `width` bits.
    pub fn container(&self, width: u32) -> Option<u32> {
        [8, 16, 32, 64].into_iter().find(|&container| container >= width && self.containers & container != 0)
    }

    /// Whether every type is held in a value just as it lies in memory.
    pub fn holds_as_stored(&self) -> bool {
        self.is_kernel && [8, 16].into_iter().all(|width| self.containers & width != 0)
    }

    pub fn form(&self, module: &Module, ty: Type) -> Form {
        let of_width = |width| match self.has_width(width) {
            true => Form::Native,
            false if self.container(width).is_some() => Form::Promoted,
            false => Form::Limbs,
        };
        match module.kind(ty) {
            TypeKind::Int { width, .. } => of_width(width),
            TypeKind::Vector(scalar, lanes) => {
                let form =
                    if module.class(scalar).meets(Class::INT) { of_width(module.width(ty)) } else { Form::Native };
                let has_lanes = matches!(lanes, 2..=4) || matches!(lanes, 8 | 16) && self.has_vector16;
                if form != Form::Limbs && (has_lanes || self.has_any_length) { form } else { Form::Lanes }
            }
            _ => Form::Native,
        }
    }

    pub fn form_of(&self, module: &Module, value: Value) -> Form {
        self.form(module, module.type_of(value))
    }

    /// Whether others see the bytes of this memory, so that each integer in it must keep its size.
    pub fn is_shared(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::Function | StorageClass::Private | StorageClass::TaskPayloadWorkgroupEXT => false,
            StorageClass::Workgroup => self.lays_out_workgroup,
            StorageClass::RayPayloadKHR | StorageClass::IncomingRayPayloadKHR | StorageClass::HitAttributeKHR => false,
            StorageClass::CallableDataKHR | StorageClass::IncomingCallableDataKHR => false,
            _ => true,
        }
    }
}

/// Whether some devices have integers of this width.
pub fn is_standard(width: u32) -> bool {
    stored_width(width) == width && width <= u64::BITS
}

/// The bits that an integer takes in shared memory.
pub fn stored_width(width: u32) -> u32 {
    if width > u64::BITS { width.next_multiple_of(u64::BITS) } else { width.next_power_of_two().max(u8::BITS) }
}

/// Whether it is a bfloat16 or an 8-bit float, or a vector of them.
pub fn has_encoding(module: &Module, ty: Type) -> bool {
    let scalar = if module.lanes(ty).is_some() { module.scalar(ty) } else { ty };
    matches!(module.kind(scalar), TypeKind::Float { encoding: Some(_), .. })
}

/// The sum of the standard widths that a value or another type has. Every module has those types, used or not.
fn used_widths(module: &Module) -> u32 {
    let values = (0..module.value_count() as u32).map(Value).filter(|&value| module.op(value).has_type());
    let types = values.map(|value| module.type_of(value)).chain(module.types().flat_map(|ty| module.members(ty)));
    let widths = types.filter(|&ty| module.class(ty).meets(Class::INT)).map(|ty| module.width(ty));
    widths.filter(|&width| is_standard(width)).fold(0, |sum, width| sum | width)
}
