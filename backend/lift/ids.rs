//! What each id stands for, and what may stand in each place.

use core::fmt::Display;

use crate::binary::{Id, IdMap};
use crate::ir::{Block, Function, Module, Text, Type, Value};
use crate::spirv::{Class, Op, Set, Term};
use crate::{Error, ErrorKind, Result};

/// The one kind of an id.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Meaning {
    #[default]
    Undefined,
    Value(Value),
    Type(Type),
    Block(Block),
    Function(Function),
    String(Value),
    /// An extended set's import string, and the set if the grammar has that very version.
    Import(Text, Option<Set>),
    /// An index into the function types.
    FunctionType(u32),
    /// A pointer type from `OpTypeForwardPointer`, whose definition is still to come.
    EarlyPointer(Type),
    /// What an early pointer points to, whose definition is still to come.
    EarlyStruct(Type),
    Group,
}

/// What an instruction takes in the place of an id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Value,
    Constant,
    Pointer,
    Type,
    FunctionType,
    Block,
    Function,
    String,
    Import,
    Group,
    /// The grammar and the signatures do not say.
    Any,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub meaning: Meaning,
    /// Its latest note, counted from 1.
    pub last_note: u32,
}

pub(super) struct Ids {
    entries: IdMap<Entry>,
    bound: u32,
}

impl Meaning {
    fn description(self, module: &Module) -> &'static str {
        match self {
            Self::Undefined | Self::EarlyStruct(_) => "not defined",
            Self::Value(value) if module.op(value).is_constant() => "a constant",
            Self::Value(value) if module.class(module.type_of(value)) == Class::POINTER => "a pointer",
            Self::Value(_) => "a value",
            Self::Type(_) | Self::EarlyPointer(_) => "a type",
            Self::Block(_) => "a block",
            Self::Function(_) => "a function",
            Self::String(_) => "a string",
            Self::Import(..) => "an instruction set",
            Self::FunctionType(_) => "a function type",
            Self::Group => "a decoration group",
        }
    }
}

impl Role {
    /// The role of the operand at `position`, which is an id.
    #[inline(always)]
    pub fn of(op: Op, position: usize) -> Self {
        let term = op.signature().and_then(|signature| {
            signature.operands.get(position).or(signature.operands.last().filter(|_| signature.repeats))
        });
        match term {
            Some(Term::Pointer | Term::PointerTo) => Self::Pointer,
            Some(Term::Type) => Self::Type,
            Some(Term::Block) => Self::Block,
            Some(Term::Function) => Self::Function,
            Some(Term::Unchecked) | None => Self::without_term(op, position),
            Some(_) => Self::Value,
        }
    }

    fn without_term(op: Op, position: usize) -> Self {
        match (op, position) {
            (Op::Phi, _) if position.is_multiple_of(2) => Self::Value,
            (Op::Phi | Op::Switch, _) => Self::Block,
            (Op::TypeArray, 1) => Self::Constant,
            (Op::TypeStruct | Op::TypePointer | Op::TypeFunction, _) => Self::Type,
            (Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray, 0) => Self::Type,
            (Op::TypeImage | Op::TypeSampledImage, 0) => Self::Type,
            (Op::Line | Op::Source, _) => Self::String,
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, 0) => Self::Import,
            (Op::EntryPoint, 1) => Self::Function,
            (Op::EntryPoint, _) => Self::Pointer,
            (Op::ConstantComposite | Op::SpecConstantComposite | Op::ReturnValue, _) => Self::Value,
            // What follows the terms of a signature are the parameters of masks.
            _ if op.signature().is_some() && op.set() == Set::CORE => Self::Value,
            _ => Self::Any,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::Constant => "a constant",
            Self::Pointer => "a pointer",
            Self::Type => "a type",
            Self::FunctionType => "a function type",
            Self::Block => "a block",
            Self::Function => "a function",
            Self::String => "a string",
            Self::Import => "an instruction set",
            Self::Group => "a decoration group",
            Self::Any => "a value, a type or a function",
        }
    }
}

impl Ids {
    pub fn new(bound: u32, words: usize) -> Self {
        Self { entries: IdMap::new(bound, words), bound }
    }

    #[inline]
    pub fn get(&self, id: Id) -> Entry {
        self.entries.get(id)
    }

    #[inline]
    pub fn meaning(&self, id: Id) -> Meaning {
        self.get(id).meaning
    }

    /// The entry of an id that is within the bound.
    #[inline]
    pub fn entry(&mut self, id: Id) -> Result<&mut Entry> {
        self.check_bound(id)?;
        Ok(self.entries.entry(id))
    }

    #[inline]
    pub fn check_bound(&self, id: Id) -> Result<()> {
        #[cold]
        fn outside(id: Id, bound: u32) -> Error {
            Error::mismatch(ErrorKind::Definition, id, format_args!("an id above 0 and below the bound, {bound}"))
        }
        if (1..self.bound).contains(&id.0) { Ok(()) } else { Err(outside(id, self.bound)) }
    }

    /// Gives an id its meaning, which must be its first.
    #[inline]
    pub fn define(&mut self, id: Id, meaning: Meaning) -> Result<()> {
        match core::mem::replace(&mut self.entry(id)?.meaning, meaning) {
            Meaning::Undefined => Ok(()),
            earlier => Err(second_definition(id, earlier)),
        }
    }

    /// The error for an id that cannot fill a role.
    #[cold]
    pub fn misfit(&self, module: &Module, id: Id, role: Role) -> Error {
        self.misfit_for(module, id, role.description())
    }

    #[cold]
    pub fn misfit_for(&self, module: &Module, id: Id, needed: impl Display) -> Error {
        let meaning = self.meaning(id);
        let is_undefined = matches!(meaning, Meaning::Undefined | Meaning::EarlyStruct(_));
        let kind = if is_undefined { ErrorKind::Definition } else { ErrorKind::Operands };
        let found = format_args!("{id}, which is {}", meaning.description(module));
        self.check_bound(id).err().unwrap_or_else(|| Error::mismatch(kind, found, needed))
    }
}

#[cold]
fn second_definition(id: Id, earlier: Meaning) -> Error {
    match earlier {
        Meaning::EarlyStruct(_) => {
            Error::mismatch(ErrorKind::Type, format_args!("a forward pointer to {id}"), "one to a struct")
        }
        _ => Error::mismatch(ErrorKind::Definition, format_args!("a second definition of {id}"), "one"),
    }
}
