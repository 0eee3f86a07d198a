//! Finds instructions and enumerants by name. Each is searched for in the grammar once, and then remembered.

use alloc::string::String;

use super::lexer::Token;
use super::name_table::NameTable;
use crate::hash::HashMap;
use crate::literal::unknown_name;
use crate::spirv::{Kind, Op, Set};
use crate::{ErrorKind, Result};

pub(super) struct Vocabulary<'a> {
    opcodes: NameTable<'a, Op>,
    inner_ops: HashMap<(Set, &'a str), Op>,
    enumerants: HashMap<(Kind, &'a str), u32>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { opcodes: NameTable::new(text), inner_ops: HashMap::default(), enumerants: HashMap::default() }
    }

    /// The core instruction that a token such as `OpIAdd` names.
    #[inline(always)]
    pub fn opcode(&mut self, token: Token<'a>) -> Result<Op> {
        match self.opcodes.get(token) {
            Some(op) => Ok(op),
            None => self.add_opcode(token),
        }
    }

    #[cold]
    fn add_opcode(&mut self, token: Token<'a>) -> Result<Op> {
        let op = token.text.strip_prefix("Op").and_then(|name| Set::CORE.op_named(name)).ok_or_else(|| {
            let known = names(Set::CORE).map(|name| String::from("Op") + name);
            unknown_name(ErrorKind::Syntax, token.text, "an instruction", known)
        })?;
        self.opcodes.insert(token, op);
        Ok(op)
    }

    /// The instruction inside `OpExtInst` or `OpSpecConstantOp`, which is named without `Op`.
    pub fn inner_op(&mut self, set: Set, name: &'a str) -> Result<Op> {
        if let Some(&op) = self.inner_ops.get(&(set, name)) {
            return Ok(op);
        }
        let op = set.op_named(name).ok_or_else(|| {
            let owner = if set.is_extended() { set.import() } else { "the core, without `Op`" };
            unknown_name(ErrorKind::Syntax, name, format_args!("an instruction of {owner}"), names(set))
        })?;
        self.inner_ops.insert((set, name), op);
        Ok(op)
    }

    /// The value of an enumerant, or of a mask such as `Volatile|Aligned`.
    pub fn value(&mut self, kind: Kind, token: &'a str) -> Result<u32> {
        if let Some(&value) = self.enumerants.get(&(kind, token)) {
            return Ok(value);
        }
        let mut value = 0;
        for name in token.split(|joint| joint == '|' && kind.is_mask()) {
            let enumerant = kind.enumerant_named(name).ok_or_else(|| {
                let known = kind.enumerants().iter().flat_map(|known| [&known.name].into_iter().chain(known.aliases));
                unknown_name(ErrorKind::Syntax, name, format_args!("the name of a {}", kind.name()), known)
            })?;
            value |= enumerant.value;
        }
        self.enumerants.insert((kind, token), value);
        Ok(value)
    }
}

fn names(set: Set) -> impl Iterator<Item = &'static str> {
    set.ops().flat_map(|op| [op.name()].into_iter().chain(op.aliases().iter().copied()))
}
