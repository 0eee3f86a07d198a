//! A module's storage: fixed-size instruction records over one pool of operands, so nothing allocates per instruction.

use alloc::vec::Vec;

use super::functions::{BlockData, FunctionData};
use super::interning::{Interned, Texts};
use super::types::TypeData;
use super::{EntryPoint, Operand, Operands, Type, Value};
use crate::spirv::{Category, Layout, Op};
use crate::{Error, ErrorKind, Result};

/// A program in the IR: types, constants, global variables, functions and entry points.
///
/// Building never returns a `Result`. The first mistake is kept, with its place, and is what
/// [`verify`](Self::verify) and `compile` return. A handle means something only in the module that made it.
#[derive(Clone, Debug)]
pub struct Module {
    pub(super) insts: Vec<Inst>,
    pub(super) pool: Vec<Operand>,
    pub(super) types: Vec<TypeData>,
    pub(super) blocks: Vec<BlockData>,
    pub(super) functions: Vec<FunctionData>,
    pub(super) globals: Vec<Value>,
    pub(super) entry_points: Vec<EntryPoint>,
    pub(super) interned: Interned,
    pub(super) texts: Texts,
    /// A bit for each [`Op`] that some instruction has or had.
    used: [u64; crate::spirv::OP_COUNT.div_ceil(64)],
    /// The offset in the input that new instructions are stamped with.
    pub(super) origin: u32,
    pub(super) error: Option<Error>,
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Inst {
    pub op: Op,
    pub operand_count: u16,
    /// The result type; `void` without one. The declaration of a type holds that type.
    pub ty: Type,
    /// Where its operands start in the pool.
    pub start: u32,
    /// The next in its block or list of annotations, or one of the marks below.
    pub next: Value,
    /// Its first annotation. Here a first annotation holds the last, and a replaced value its replacement.
    pub annotations: Value,
    /// Its offset in the input, or [`NO_ORIGIN`].
    pub origin: u32,
}

pub(super) const GLOBAL: Value = Value(u32::MAX);
pub(super) const REPLACED: Value = Value(u32::MAX - 1);
pub(super) const NO_ORIGIN: u32 = u32::MAX;

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        let mut module = Self::hollow();
        module.insts.reserve(256);
        module.pool.reserve(512);
        module.interned = Interned::with_capacity(48);
        module.add(Op::Nop, Type::VOID, ());
        module.add_scalar_types();
        module
    }

    /// A module that lacks even the scalar types, and allocates nothing. It is only good for `copy_from`.
    pub(crate) fn hollow() -> Self {
        Self {
            insts: Vec::new(),
            pool: Vec::new(),
            types: Vec::new(),
            blocks: Vec::new(),
            functions: Vec::new(),
            globals: Vec::new(),
            entry_points: Vec::new(),
            interned: Interned::default(),
            texts: Texts::default(),
            used: [0; _],
            origin: NO_ORIGIN,
            error: None,
        }
    }

    /// Becomes a copy of `other`, in the buffers that it already has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        // With some room to spare, since a pass's first addition would otherwise double a large buffer.
        fn refill<T: Copy>(buffer: &mut Vec<T>, items: &[T]) {
            buffer.clear();
            buffer.reserve_exact(items.len() + items.len() / 16 + items.len().min(48));
            buffer.extend_from_slice(items);
        }
        refill(&mut self.insts, &other.insts);
        refill(&mut self.pool, &other.pool);
        refill(&mut self.types, &other.types);
        refill(&mut self.blocks, &other.blocks);
        self.functions.clone_from(&other.functions);
        self.globals.clone_from(&other.globals);
        self.entry_points.clone_from(&other.entry_points);
        self.interned.copy_from(&other.interned);
        self.texts.copy_from(&other.texts);
        (self.used, self.origin) = (other.used, NO_ORIGIN);
        self.error.clone_from(&other.error);
    }

    /// The instruction behind a value.
    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value.index()].op
    }

    /// The type of a value; `void` for an instruction with no result.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.insts[value.index()].ty
    }

    /// The operands of an instruction. Those of an annotation leave out its target.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Operand] {
        let inst = &self.insts[value.index()];
        &self.pool[inst.start as usize..][..inst.operand_count.into()]
    }

    /// The operand at `position`, if it is a value.
    #[inline]
    pub fn argument(&self, value: Value, position: usize) -> Option<Value> {
        self.operands(value).get(position)?.value()
    }

    /// Whether a value stands outside every function.
    #[inline]
    pub fn is_global(&self, value: Value) -> bool {
        self.insts[value.index()].next == GLOBAL
    }

    /// Every instruction outside a function, in the order added, other than types, annotations and entry points.
    pub fn globals(&self) -> &[Value] {
        &self.globals
    }

    /// One more than the highest [`Value::index`].
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// A little more than the words that it takes to write, as a rule.
    pub(crate) fn likely_words(&self) -> usize {
        self.insts.len() * 5 / 2 + self.pool.len()
    }

    /// Whether any instruction may be an `op`. It never says no wrongly, so a pass can skip itself by it.
    #[inline]
    pub(crate) fn uses(&self, op: Op) -> bool {
        self.used[op.index() / 64] >> (op.index() % 64) & 1 != 0
    }

    /// The instruction behind each value, by index.
    #[inline]
    pub(crate) fn ops(&self) -> impl Iterator<Item = Op> {
        self.insts.iter().map(|inst| inst.op)
    }

    /// As [`uses`](Self::uses), for a set that has a bit for each [`Op`].
    #[inline]
    pub(crate) fn uses_any(&self, ops: &[u64; crate::spirv::OP_COUNT.div_ceil(64)]) -> bool {
        self.used.iter().zip(ops).fold(0, |common, (used, ops)| common | used & ops) != 0
    }

    /// Stamps the instructions that are added from now on with an offset in your source, which errors then carry.
    #[inline]
    pub fn set_origin(&mut self, offset: usize) {
        self.origin = u32::try_from(offset).unwrap_or(NO_ORIGIN);
    }

    /// The offset in the input that an instruction came from.
    pub fn origin(&self, value: Value) -> Option<usize> {
        let origin = self.insts[value.index()].origin;
        (origin != NO_ORIGIN).then_some(origin as usize)
    }

    /// Adds any instruction that stands outside a function, other than a type, an annotation or an entry point: a
    /// constant, a variable, a capability, source text. Equal constants, undefs and strings give one value.
    ///
    /// `ty` is `void` for an instruction with no result type.
    pub fn global(&mut self, op: Op, ty: Type, operands: impl Operands) -> Value {
        let value = self.add_checked(op, ty, operands);
        self.keep_global(value)
    }

    /// Makes the latest instruction a global one, or takes it back in favour of an equal one.
    pub(crate) fn keep_global(&mut self, value: Value) -> Value {
        let op = self.op(value);
        let is_shared =
            op.is_constant() && !op.is_distinct() || matches!(op, Op::Undef | Op::String | Op::ExtInstImport);
        if value == Value::NONE {
            return value;
        } else if is_shared && let Some(earlier) = self.intern(value) {
            return earlier;
        }
        self.insts[value.index()].next = GLOBAL;
        self.globals.push(value);
        value
    }

    /// Adds an instruction that belongs nowhere yet. The caller vouches that its operands fit the grammar.
    #[inline]
    pub(crate) fn add(&mut self, op: Op, ty: Type, operands: impl Operands) -> Value {
        let start = self.pool.len();
        operands.push(self);
        self.add_pushed(op, ty, start)
    }

    #[inline]
    fn add_pushed(&mut self, op: Op, ty: Type, start: usize) -> Value {
        let operand_count = self.count_pushed(op, start);
        let (start, origin) = (start as u32, self.origin);
        self.insts.push(Inst { op, operand_count, ty, start, next: Value::NONE, annotations: Value::NONE, origin });
        self.mark_used(op);
        Value(self.insts.len() as u32 - 1)
    }

    #[inline]
    pub(super) fn count_pushed(&mut self, op: Op, start: usize) -> u16 {
        let count = self.pool.len() - start;
        u16::try_from(count).unwrap_or_else(|_| {
            let needed = format_args!("at most {} words in one instruction", crate::binary::MAX_INSTRUCTION_WORDS);
            self.fail(Error::mismatch(ErrorKind::Limit, format_args!("{count} operands"), needed).in_instruction(op));
            0
        })
    }

    #[inline]
    pub(super) fn mark_used(&mut self, op: Op) {
        self.used[op.index() / 64] |= 1 << (op.index() % 64);
    }

    /// As [`add`](Self::add), for operands that a user gave. On a mistake it gives [`Value::NONE`].
    #[inline]
    pub(super) fn add_checked(&mut self, op: Op, ty: Type, operands: impl Operands) -> Value {
        let value = self.add(op, ty, operands);
        let checked = self.check_handles(value).and_then(|()| self.check_layout(value));
        self.or_none(checked.map(|()| value).map_err(|error| error.in_instruction(op)))
    }

    /// The value, or [`Value::NONE`] with the mistake kept.
    #[inline]
    pub(super) fn or_none(&mut self, result: Result<Value>) -> Value {
        result.unwrap_or_else(|error| {
            self.fail(error);
            Value::NONE
        })
    }

    /// Keeps `error` if it is the first mistake.
    #[cold]
    pub(crate) fn fail(&mut self, error: Error) {
        let origin = (self.origin != NO_ORIGIN).then_some(self.origin as usize);
        self.error.get_or_insert_with(|| error.map_places(|place| place.offset = place.offset.or(origin)));
    }

    /// The first mistake in building, if there was one.
    pub(crate) fn mistake(&self) -> Result<()> {
        self.error.clone().map_or(Ok(()), Err)
    }

    #[inline]
    pub(super) fn check_handles(&self, value: Value) -> Result<()> {
        let is_known = |operand: &Operand| match *operand {
            Operand::Value(other) => other < value,
            Operand::Type(ty) => ty.index() < self.types.len(),
            Operand::Block(block) => block.index() < self.blocks.len(),
            Operand::Function(function) => function.index() < self.functions.len(),
            Operand::Text(text) => text.index() < self.texts.len(),
            Operand::Literal(_) | Operand::Enum(..) | Operand::Op(_) => true,
        };
        match self.operands(value).iter().all(is_known) && is_known(&Operand::Type(self.type_of(value))) {
            true => Ok(()),
            false => {
                Err(Error::mismatch(ErrorKind::Definition, "a handle from another module", "one from this module"))
            }
        }
    }

    /// Checks that the operands are of the number and kinds that the grammar gives.
    pub(crate) fn check_layout(&self, value: Value) -> Result<()> {
        let op = self.op(value);
        let mut layout = Layout::new(&op.slots()[usize::from(op.is_annotation())..]);
        let mut operands = self.operands(value).iter().peekable();
        while let Some(&operand) = operands.next() {
            let misfit =
                |needed| Error::mismatch(ErrorKind::Operands, format_args!("`{}`", self.display(operand)), needed);
            let slot = layout.next().ok_or_else(|| misfit("no more operands"))?;
            match (slot.category, operand) {
                (Category::Id, Operand::Value(_) | Operand::Type(_) | Operand::Block(_) | Operand::Function(_)) => {}
                (Category::Integer | Category::Float | Category::ExtInst, Operand::Literal(_)) if op != Op::Switch => {}
                (Category::Integer | Category::Number, Operand::Literal(_)) => {
                    while operands.next_if(|next| next.literal().is_some()).is_some() {}
                }
                (Category::String, Operand::Text(_)) => {}
                (Category::Enum | Category::Mask, Operand::Enum(kind, word)) if kind == slot.kind => {
                    layout.follow(slot, word)?
                }
                (Category::SpecOp, Operand::Op(inner)) => layout = inner.layout(),
                _ => return Err(misfit(slot.kind.name())),
            }
        }
        layout.finish()
    }

    /// The instructions of a list, from `first` on.
    #[inline]
    pub(super) fn list(&self, first: Value) -> impl Iterator<Item = Value> + Clone + '_ {
        core::iter::successors(first.some(), |value| self.insts[value.index()].next.some())
    }
}
