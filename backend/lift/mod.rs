//! Reads a SPIR-V module into the IR.
//!
//! The module may be valid, or relaxed as the [IR](crate::ir) is. Lifting checks the encoding, the frame of each
//! function and what each id stands for. Types and dominance are left to [`Module::verify`], which compiling runs.
//! Errors carry the offset in bytes of their instruction, and so do the module's instructions.
//!
//! ```
//! # fn names(bytes: &[u8]) -> spirvgen::Result<()> {
//! let module = spirvgen::lift::lift(&spirvgen::binary::from_bytes(bytes)?)?;
//! for entry in module.entry_points() {
//!     println!("{:?} {}", entry.model, module.text(entry.name));
//! }
//! # Ok(()) }
//! ```

mod annotations;
mod demote;
mod facts;
mod functions;
mod globals;
mod ids;
mod operands;
mod repairs;

use alloc::vec::Vec;

use crate::binary::{Decoder, Header, Id, Instruction};
use crate::hash::HashMap;
use crate::ir::{Module, Operand, Type};
use crate::spirv::{Op, Section};
use crate::{Error, ErrorKind, Result};

/// Choices for [`lift_with`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Reads `OpKill` as HLSL means `discard`: the invocation goes on as a helper, so that derivatives still work.
    pub kill_as_demote: bool,
}

/// The IR of a module's words.
pub fn lift(words: &[u32]) -> Result<Module> {
    lift_with(words, Options::default())
}

/// As [`lift`], with options.
pub fn lift_with(words: &[u32], options: Options) -> Result<Module> {
    let mut decoder = Decoder::new(words)?;
    let mut lifter = Lifter::new(words, decoder.header());
    lifter.module.reserve(words.len() / 3, words.len() / 2);
    while let Some(instruction) = decoder.next() {
        let instruction = instruction?;
        lifter.module.set_origin(instruction.offset);
        lifter.read(&instruction, &decoder).map_err(|error| locate(error, instruction.op, instruction.offset))?;
    }
    lifter.finish(size_of_val(words), options)
}

/// Gives an error the place of an instruction, unless it has one.
#[cold]
fn locate(error: Error, op: Op, offset: usize) -> Error {
    error.map_places(|place| place.offset = place.offset.or(Some(offset))).in_instruction(op)
}

/// One walk through a module. An id that is used before its definition is patched in at the end.
struct Lifter<'a> {
    module: Module,
    ids: ids::Ids,
    notes: annotations::Notes<'a>,
    /// The operands of the instruction being read.
    operands: Vec<Operand>,
    /// The bytes of the string being read.
    bytes: Vec<u8>,
    forward_uses: Vec<operands::ForwardUse>,
    /// The return type and the parameters of each function type.
    function_types: Vec<Vec<Type>>,
    /// The definition of each pointer type from the first `OpTypeForwardPointer` on.
    later_pointers: Option<HashMap<Id, Instruction<'a>>>,
    /// The structs that forward pointers point to, each with the offset of its pointer.
    early_structs: Vec<(Id, usize)>,
    entry_points: Vec<Instruction<'a>>,
    /// The `OpLine` that describes the next thing outside a function.
    line: Option<Instruction<'a>>,
    frame: Option<functions::Frame>,
    phi_pairs: Vec<[u32; 2]>,
    repairs: repairs::Repairs,
}

impl<'a> Lifter<'a> {
    fn new(words: &[u32], header: Header) -> Self {
        Self {
            module: Module::new(),
            ids: ids::Ids::new(header.bound, words.len()),
            notes: annotations::Notes::new(words.len()),
            operands: Vec::new(),
            bytes: Vec::new(),
            forward_uses: Vec::new(),
            function_types: Vec::new(),
            later_pointers: None,
            early_structs: Vec::new(),
            entry_points: Vec::new(),
            line: None,
            frame: None,
            phi_pairs: Vec::new(),
            repairs: repairs::Repairs::for_generator(header.generator),
        }
    }

    /// `rest` gives the instructions after this one.
    #[inline]
    fn read(&mut self, instruction: &Instruction<'a>, rest: &Decoder<'a>) -> Result<()> {
        match (instruction.op.section(), instruction.op) {
            (_, Op::Nop) => instruction.visit(drop),
            (Section::Code, _) => self.read_code(instruction),
            (Section::Anywhere, op) if self.frame.is_some() && op != Op::Undef => self.read_code(instruction),
            _ => self.read_global(instruction, rest),
        }
    }

    fn finish(mut self, end: usize, options: Options) -> Result<Module> {
        if self.frame.is_some() {
            return Err(Error::mismatch(ErrorKind::Encoding, "the end of the module", Op::FunctionEnd).at(end));
        }
        self.check_early_structs()?;
        self.patch_forward_uses()?;
        for entry in core::mem::take(&mut self.entry_points) {
            self.add_entry_point(&entry).map_err(|error| locate(error, entry.op, entry.offset))?;
        }
        self.check_targets()?;
        self.repairs.apply(&mut self.module);
        if options.kill_as_demote && self.module.uses(Op::Kill) {
            self.module.verify()?;
            demote::kills_to_demotes(&mut self.module);
        }
        self.module.set_origin(usize::MAX);
        self.module.mistake().map(|()| self.module)
    }
}
