//! Raw SPIR-V: an [`Encoder`] that writes words and a [`Decoder`] that reads them. Neither checks meaning.

mod decoder;
mod encoder;
mod float_format;
mod id_map;
#[cfg(feature = "rspirv")]
mod rspirv;
mod sections;
mod words;

#[cfg(feature = "encoder")]
#[allow(clippy::too_many_arguments)]
mod methods {
    use super::encoder::Form;
    use super::{Encoder, Id, Words};
    use crate::spirv::*;

    include!(concat!(env!("OUT_DIR"), "/encoder.rs"));
}

#[cfg(feature = "rspirv")]
pub use self::rspirv::{from_rspirv, to_rspirv};
pub use decoder::{Decoder, Instruction, NumberType, Operand, Str};
pub use encoder::Encoder;
pub use float_format::FloatFormat;
pub(crate) use float_format::Rounding;
pub(crate) use id_map::IdMap;
#[cfg(feature = "encoder")]
pub use methods::*;
pub(crate) use sections::Sections;
pub use words::{Header, Id, MAX_INSTRUCTION_WORDS, Words, from_bytes, to_bytes};
