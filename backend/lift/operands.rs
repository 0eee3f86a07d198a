//! Turns the words of an instruction into the IR's operands.

use super::ids::{Meaning, Role};
use super::{Lifter, locate};
use crate::binary::{self, Id, Instruction, NumberType, Str};
use crate::ir::{Annotations, Operand, Text, Type, Value};
use crate::spirv::{Class, Op, Set};
use crate::{Error, ErrorKind, Result};

/// An operand whose id was not defined yet. Until it is patched, the id stands there as a literal.
#[derive(Clone, Copy)]
pub(super) struct ForwardUse {
    pub user: Value,
    pub position: u32,
    pub id: Id,
    pub role: Role,
}

impl Lifter<'_> {
    /// Adds an instruction that belongs nowhere yet, without its first `skipped` operands.
    #[inline]
    pub(super) fn add(&mut self, instruction: &Instruction, skipped: usize) -> Result<Value> {
        let ty = self.result_type(instruction)?;
        self.operands.clear();
        let op = self.read_operands(instruction, skipped)?;
        Ok(self.module.add(op, ty, self.operands.as_slice()))
    }

    #[inline]
    pub(super) fn result_type(&self, instruction: &Instruction) -> Result<Type> {
        let Some(id) = instruction.result_type else { return Ok(Type::VOID) };
        match self.ids.meaning(id) {
            Meaning::Type(ty) | Meaning::EarlyPointer(ty) => Ok(ty),
            _ => Err(self.ids.misfit(&self.module, id, Role::Type)),
        }
    }

    /// Appends the operands to those in hand, and gives the IR's instruction. Forward uses are taken to be those of
    /// the next instruction that is added.
    #[inline]
    pub(super) fn read_operands(&mut self, instruction: &Instruction, skipped: usize) -> Result<Op> {
        let first_use = self.forward_uses.len();
        let op = self.extended_op(instruction).unwrap_or(instruction.op);
        let mut skipped = if op == instruction.op { skipped } else { 2 };
        let rest = instruction.operands.get(skipped..).unwrap_or_default();
        if op.takes_ids(rest.len()) && !op.is_annotation() {
            rest.iter().try_for_each(|&id| self.push_id(op, Id(id)))?;
        } else {
            let mut outcome = Ok(());
            instruction.visit(|operand| match skipped {
                0 if outcome.is_ok() => outcome = self.push(op, operand),
                _ => skipped = skipped.saturating_sub(1),
            })?;
            outcome?;
        }
        let user = Value(self.module.value_count() as u32);
        self.forward_uses[first_use..].iter_mut().for_each(|forward| forward.user = user);
        Ok(op)
    }

    /// The instruction of its own that an `OpExtInst` becomes, if any.
    #[inline]
    fn extended_op(&self, instruction: &Instruction) -> Option<Op> {
        let (Op::ExtInst, &[set, number, ref rest @ ..]) = (instruction.op, instruction.operands) else { return None };
        let Meaning::Import(_, Some(set)) = self.ids.meaning(Id(set)) else { return None };
        // A non-semantic instruction may have more operands than the grammar knows.
        set.op(number).filter(|op| op.takes_ids(rest.len()) || !Set::is_non_semantic(set.import()))
    }

    #[inline]
    fn push(&mut self, op: Op, operand: binary::Operand) -> Result<()> {
        let lifted = match operand {
            binary::Operand::Id(id) => return self.push_id(op, id),
            binary::Operand::Integer(word) | binary::Operand::UnknownExtInst(word) => Operand::Literal(word),
            binary::Operand::Float(number) => Operand::Literal(number.to_bits()),
            binary::Operand::Number(ty, words) => {
                let (&last, low_words) = words.split_last().unwrap_or((&0, &[]));
                self.operands.extend(low_words.iter().map(|&word| Operand::Literal(word)));
                Operand::Literal(extend_last_word(ty, last))
            }
            binary::Operand::String(text) => Operand::Text(self.text(text)?),
            binary::Operand::Enum(kind, word) => Operand::Enum(kind, word),
            binary::Operand::Op(inner) if op == Op::SpecConstantOp => Operand::Op(inner),
            binary::Operand::Op(inner) => Operand::Literal(inner.number()),
        };
        self.operands.push(lifted);
        Ok(())
    }

    fn text(&mut self, text: Str) -> Result<Text> {
        self.bytes.clear();
        self.bytes.extend(text.bytes());
        Ok(match str::from_utf8(&self.bytes) {
            Ok(text) => self.module.intern_text(text),
            Err(_) => self.module.intern_text(&text.to_text()?),
        })
    }

    #[inline(always)]
    fn push_id(&mut self, op: Op, id: Id) -> Result<()> {
        match (self.ids.meaning(id), Role::of(op, self.operands.len())) {
            (Meaning::Value(value), Role::Value) => self.operands.push(Operand::Value(value)),
            (Meaning::Value(value), Role::Pointer) if self.is_pointer(value) => {
                self.operands.push(Operand::Value(value))
            }
            (_, role) => return self.push_other_id(op, id, role),
        }
        Ok(())
    }

    #[inline]
    fn is_pointer(&self, value: Value) -> bool {
        self.module.class(self.module.type_of(value)) == Class::POINTER
    }

    #[inline(never)]
    fn push_other_id(&mut self, op: Op, id: Id, role: Role) -> Result<()> {
        let operand = if self.ids.meaning(id) == Meaning::Undefined && !op.is_type() && op != Op::EntryPoint {
            self.forward_uses.push(ForwardUse { user: Value::NONE, position: self.operands.len() as u32, id, role });
            Operand::Literal(id.0)
        } else {
            self.operand(op, id, role)?
        };
        self.operands.push(operand);
        Ok(())
    }

    /// What a defined id is, as an operand of `op`.
    #[inline]
    fn operand(&mut self, op: Op, id: Id, role: Role) -> Result<Operand> {
        let meaning = self.ids.meaning(id);
        let is_pointer = matches!(meaning, Meaning::Value(value) if self.is_pointer(value));
        let module = &mut self.module;
        Ok(match (meaning, role) {
            (Meaning::Value(value), Role::Value | Role::Any) => value.into(),
            (Meaning::Value(value), Role::Pointer) if is_pointer => value.into(),
            (Meaning::Value(value), Role::Constant) if module.op(value).is_constant() => value.into(),
            (Meaning::Type(ty) | Meaning::EarlyPointer(ty), Role::Type | Role::Any) => ty.into(),
            // A struct can hold itself only through a pointer.
            (Meaning::EarlyStruct(ty), _) if op == Op::TypePointer => ty.into(),
            (Meaning::Block(block), Role::Block) => block.into(),
            (Meaning::Function(function), Role::Function | Role::Any) => function.into(),
            (Meaning::String(string), Role::String | Role::Any) => string.into(),
            (Meaning::Import(name, _), Role::Import) => module.global(Op::ExtInstImport, Type::VOID, name).into(),
            (Meaning::FunctionType(index), Role::Type | Role::Any) => {
                let parts = self.function_types[index as usize].as_slice();
                module.intern_type(Op::TypeFunction, parts, Annotations::NONE).into()
            }
            _ => return Err(self.ids.misfit(module, id, role)),
        })
    }

    /// An error if an id has been used before its definition since there were `count` such uses.
    pub(super) fn forbid_forward_uses(&self, count: usize) -> Result<()> {
        let too_early = |forward: &ForwardUse| Err(self.ids.misfit_for(&self.module, forward.id, "an earlier id"));
        self.forward_uses.get(count).map_or(Ok(()), too_early)
    }

    pub(super) fn patch_forward_uses(&mut self) -> Result<()> {
        for ForwardUse { user, position, id, role } in core::mem::take(&mut self.forward_uses) {
            let op = self.module.op(user);
            let operand = self.operand(op, id, role).and_then(|operand| match operand {
                // Or else a constant could hold itself.
                Operand::Value(_) | Operand::Type(_) if op.is_constant() => Err(Error::mismatch(
                    ErrorKind::Definition,
                    format_args!("{id}, which comes later"),
                    "an earlier id",
                )),
                _ => Ok(operand),
            });
            let operand = operand.map_err(|error| locate(error, op, self.module.origin(user).unwrap_or(0)))?;
            // Too many operands leave none, and a mistake that is kept.
            if let Some(place) = self.module.operands_mut(user).get_mut(position as usize) {
                *place = operand;
            }
        }
        Ok(())
    }
}

/// The last word of a number, with the bits past its width as the specification wants them. Producers differ here.
#[inline]
fn extend_last_word(ty: NumberType, word: u32) -> u32 {
    let spare = ty.width().wrapping_neg() % u32::BITS;
    match ty {
        NumberType::Signed(_) => ((word << spare) as i32 >> spare) as u32,
        _ => word << spare >> spare,
    }
}
