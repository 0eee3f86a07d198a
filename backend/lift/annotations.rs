//! Names, decorations and execution modes. Each waits as a note until its target is defined.

use alloc::vec::Vec;

use super::ids::{Meaning, Role};
use super::{Lifter, locate};
use crate::binary::{Id, Instruction};
use crate::ir::{Annotations, Item, Operand, Type, Value};
use crate::limits::check_limit;
use crate::spirv::{Op, Section};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy)]
struct Note<'a> {
    instruction: Instruction<'a>,
    target: Id,
    /// The member that a group's decoration was applied to.
    member: Option<u32>,
    /// The target's note before this one, counted from 1.
    previous: u32,
}

pub(super) struct Notes<'a> {
    all: Vec<Note<'a>>,
    /// A stack of the notes being worked through.
    chosen: Vec<u32>,
    /// The words of the module, and those that groups have expanded to.
    words: (usize, usize),
}

impl Notes<'_> {
    pub fn new(words: usize) -> Self {
        Self { all: Vec::new(), chosen: Vec::new(), words: (words, 0) }
    }

    /// Stacks the notes that end with `last`, the earliest on top.
    fn choose(&mut self, mut last: u32) {
        while let Some(index) = last.checked_sub(1) {
            self.chosen.push(index);
            last = self.all[index as usize].previous;
        }
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn read_annotation(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let Some(&target) = instruction.operands.first() else { return instruction.visit(drop) };
        self.note(Note { instruction: *instruction, target: Id(target), member: None, previous: 0 })
    }

    fn note(&mut self, note: Note<'a>) -> Result<()> {
        let owner = match self.ids.meaning(note.target) {
            Meaning::Undefined | Meaning::Group | Meaning::EarlyStruct(_) => {
                let entry = self.ids.entry(note.target)?;
                self.notes.all.push(Note { previous: entry.last_note, ..note });
                entry.last_note = self.notes.all.len() as u32;
                return Ok(());
            }
            // Strings and imports come before the names, and are shared.
            Meaning::String(_) | Meaning::Import(..) | Meaning::FunctionType(_) => return note.instruction.visit(drop),
            Meaning::Function(function) => function.declaration(&self.module),
            _ if note.instruction.op.section() == Section::ExecutionMode => {
                return Err(self.ids.misfit(&self.module, note.target, Role::Function));
            }
            Meaning::Block(block) => block.declaration(&self.module),
            Meaning::Value(value) if !self.is_shared(value) => value,
            Meaning::Value(_) | Meaning::Type(_) | Meaning::EarlyPointer(_) => {
                let found = format_args!("it after the definition of {}", note.target);
                return Err(Error::mismatch(ErrorKind::Misplaced, found, "it before a type or a constant"));
            }
        };
        let annotation = self.add_note(&note)?;
        self.module.attach(owner, annotation);
        Ok(())
    }

    fn is_shared(&self, value: Value) -> bool {
        let op = self.module.op(value);
        op == Op::Undef || op.is_constant() && !op.is_distinct()
    }

    /// `OpGroupDecorate` and `OpGroupMemberDecorate`.
    pub(super) fn apply_group(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        instruction.visit(drop)?;
        let Some((&group, targets)) = instruction.operands.split_first() else { return Ok(()) };
        let entry = self.ids.get(Id(group));
        if entry.meaning != Meaning::Group {
            return Err(self.ids.misfit(&self.module, Id(group), Role::Group));
        }
        for target in targets.chunks(if instruction.op == Op::GroupMemberDecorate { 2 } else { 1 }) {
            let (target, member) = (Id(target[0]), target.get(1).copied());
            if self.ids.meaning(target) == Meaning::Group {
                return Err(self.ids.misfit(&self.module, target, Role::Any));
            }
            self.notes.choose(entry.last_note);
            while let Some(index) = self.notes.chosen.pop() {
                let note = self.notes.all[index as usize];
                let (own, expanded) = &mut self.notes.words;
                *expanded += note.instruction.operands.len();
                check_limit!(expanded.saturating_sub(*own), "words from groups", MAX_GROUP_WORDS)?;
                if note.instruction.op.section() == Section::Annotation {
                    self.note(Note { target, member, ..note })?;
                }
            }
        }
        Ok(())
    }

    /// The annotations that wait for the result of an instruction. Add that instruction after them.
    #[inline]
    pub(super) fn annotations_for(&mut self, instruction: &Instruction) -> Result<Annotations> {
        match instruction.result.map_or(0, |id| self.ids.get(id).last_note) {
            0 => Ok(Annotations::NONE),
            last => self.add_notes(last, instruction.offset),
        }
    }

    fn add_notes(&mut self, last: u32, origin: usize) -> Result<Annotations> {
        let mut list = Annotations::NONE;
        self.notes.choose(last);
        while let Some(index) = self.notes.chosen.pop() {
            let note = self.notes.all[index as usize];
            let annotation = self.add_note(&note)?;
            list.push(&mut self.module, annotation);
        }
        self.module.set_origin(origin);
        Ok(list)
    }

    fn add_note(&mut self, Note { instruction, member, .. }: &Note<'a>) -> Result<Value> {
        let place = |error| locate(error, instruction.op, instruction.offset);
        self.module.set_origin(instruction.offset);
        self.operands.clear();
        self.operands.extend(member.map(Operand::Literal));
        let op = match (self.read_operands(instruction, 1).map_err(place)?, member) {
            (op, None) => op,
            (Op::Decorate, _) => Op::MemberDecorate,
            (Op::DecorateString, _) => Op::MemberDecorateString,
            (Op::DecorateId, _) => Op::MemberDecorateIdEXT,
            _ => return Err(place(Error::mismatch(ErrorKind::Operands, "a member of a group", "one of a struct"))),
        };
        Ok(self.module.add(op, Type::VOID, self.operands.as_slice()))
    }

    /// As [`annotations_for`](Self::annotations_for), with the line that was given outside a function.
    pub(super) fn annotations_with_line(&mut self, instruction: &Instruction) -> Result<Annotations> {
        let mut list = self.annotations_for(instruction)?;
        if let Some(line) = self.line.take_if(|_| instruction.result.is_some()) {
            self.module.set_origin(line.offset);
            let annotation = self.add(&line, 0).map_err(|error| locate(error, line.op, line.offset))?;
            list.push(&mut self.module, annotation);
            self.module.set_origin(instruction.offset);
        }
        Ok(list)
    }

    /// Checks that everything that was named or decorated has been defined, and that only functions have modes.
    pub(super) fn check_targets(&self) -> Result<()> {
        self.notes.all.iter().try_for_each(|&Note { instruction, target, .. }| {
            let needed = match self.ids.meaning(target) {
                Meaning::Function(_) => return Ok(()),
                _ if instruction.op.section() == Section::ExecutionMode => "a function",
                Meaning::Undefined => "an id that the module defines",
                _ => return Ok(()),
            };
            Err(locate(self.ids.misfit_for(&self.module, target, needed), instruction.op, instruction.offset))
        })
    }
}
