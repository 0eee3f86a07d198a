//! The limits on input. Each is above real use, and input past one is refused with [`ErrorKind::Limit`](crate::ErrorKind).

/// The most bits in an integer.
pub const MAX_INT_WIDTH: u32 = 4096;

/// The most components in a vector.
pub const MAX_LANES: u32 = 1024;

/// The most bytes in a binary module or a text.
pub const MAX_INPUT_BYTES: usize = 1 << 30;

/// The most instructions in a module, with all that lowering adds to it.
pub const MAX_INSTRUCTIONS: usize = 1 << 23;

/// The most operands in all the instructions of a module, with all that lowering adds to it.
pub const MAX_OPERANDS: usize = 1 << 25;

/// The most brackets that can be open at once in a type or a constant of `.ir` text. A name starts afresh.
pub const MAX_BRACKETS: usize = 64;

/// The most words that decoration groups may expand to, beyond the size of their module.
pub const MAX_GROUP_WORDS: usize = 1 << 20;

/// The most elements and members, at all depths, in a shader's input or output.
pub const MAX_INTERFACE_PARTS: usize = 4096;

/// The most levels of types inside types, where a layout or a pointer in them has to change. It is SPIR-V's own limit
/// for structs.
pub const MAX_TYPE_DEPTH: usize = 255;

/// The most emulated integers and lanes that one load or store may reach, in memory that the host sees.
pub const MAX_EMULATED_PIECES: u32 = 16_384;

/// The most instructions in all the extra copies of functions that are made for different pointer arguments.
pub const MAX_SPECIALIZED_INSTRUCTIONS: usize = 1 << 20;

/// The most steps in working out where pointers lead, on a target that has no generic pointers.
pub const MAX_POINTER_STEPS: usize = 1 << 26;

/// The most bytes of writable globals on Vulkan, whose first contents the compiled module holds.
pub const MAX_GLOBALS_BYTES: usize = 1 << 26;

// SPIR-V's own, which hold for the output (specification 2.17, Universal Limits).

/// The highest id bound of a compiled module. An input may claim any bound, since its ids are given afresh.
pub const MAX_ID_BOUND: u32 = 4_194_303;

/// The most members in a struct.
pub const MAX_STRUCT_MEMBERS: usize = 16_383;

/// The most levels of structs inside structs.
pub const MAX_STRUCT_DEPTH: usize = 255;

/// The most indices in an access chain, a `CompositeExtract` or a `CompositeInsert`.
pub const MAX_INDICES: usize = 255;

/// The most parameters of a function.
pub const MAX_PARAMETERS: usize = 255;

/// The most variables outside functions.
pub const MAX_GLOBAL_VARIABLES: usize = 65_535;

/// The most variables inside all functions together.
pub const MAX_LOCAL_VARIABLES: usize = 524_287;

// Lowering works around these.

/// The most cases in one switch of the output, by SPIR-V's universal limits. A larger switch is split, not refused.
pub const MAX_SWITCH_CASES: usize = 16_383;

/// The deepest nesting of control flow in the output, by SPIR-V's universal limits. Deeper input is flattened.
pub const MAX_NESTING: u32 = 1023;

/// The bytes of push constants that every Vulkan device has. A kernel's parameters go into a buffer if they need more.
pub const MAX_PUSH_CONSTANT_BYTES: u32 = 128;

/// `check_limit!(count, "members", MAX_STRUCT_MEMBERS)` is an error that names the limit, if the count is past it.
macro_rules! check_limit {
    ($found:expr, $unit:literal, $limit:ident) => {
        match ($found, $crate::limits::$limit) {
            (found, most) if found <= most => Ok(()),
            (found, most) => Err($crate::limits::past(found as u64, $unit, most as u64, stringify!($limit))),
        }
    };
}
pub(crate) use check_limit;

#[cold]
pub(crate) fn past(found: u64, unit: &str, most: u64, name: &str) -> crate::Error {
    let (found, needed) = (format_args!("{found} {unit}"), format_args!("at most {most} ({name})"));
    crate::Error::mismatch(crate::ErrorKind::Limit, found, needed)
}
