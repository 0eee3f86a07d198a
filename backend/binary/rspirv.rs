//! Conversions between words and rspirv's module type.

use alloc::vec::Vec;

use rspirv::binary::Assemble;
use rspirv::dr;

use super::{Decoder, Header, Sections};
use crate::spirv::Op;
use crate::{Error, ErrorKind, Result};

/// A module's words as rspirv's data. Fails on damaged words, and on what rspirv cannot hold.
pub fn to_rspirv(words: &[u32]) -> Result<dr::Module> {
    // Our errors have a place, and rspirv is spared damaged words.
    let mut decoder = Decoder::new(words)?;
    decoder.try_for_each(|instruction| instruction?.visit(drop))?;
    let mut module = dr::load_words(words)
        .map_err(|error| Error::new(ErrorKind::Unsupported, format_args!("rspirv cannot load the module: {error}")))?;
    // rspirv puts its own number here.
    if let Some(header) = &mut module.header {
        header.generator = decoder.header().generator;
    }
    Ok(module)
}

/// The words of a module that rspirv built or loaded. Fails if it has no header, or an instruction is too long.
pub fn from_rspirv(module: &dr::Module) -> Result<Vec<u32>> {
    let mut words = module.header.as_ref().map_or_default(Assemble::assemble);
    Header::read(&words)?;
    for instruction in module.all_inst_iter() {
        let (start, opcode) = (words.len(), instruction.class.opcode as u32);
        let unknown = || Error::new(ErrorKind::Encoding, format_args!("{opcode} is no opcode"));
        instruction.assemble_into(&mut words);
        // rspirv lets the count wrap.
        words[start] = Sections::first_word(Op::from_opcode(opcode).ok_or_else(unknown)?, words.len() - start)?;
    }
    Ok(words)
}
