//! Instructions and instruction sets.

use core::fmt::{self, Debug, Display};

use super::tables::{self, BY_OPCODE, NeedsIndex, OP_COUNT, OPS, OpInfo, SETS, SetInfo};
use super::{Class, Layout, Mapping, Needs, Quantifier, Signature, Slot};

/// An instruction of any set: core (`Op::IAdd`), portable (`Op::min`) or extended ([`glsl::NMin`](super::glsl::NMin)).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(pub(super) u16);

/// A group of instructions that share one numbering.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Set(pub(super) u8);

/// The parts of a module, in their order (specification 2.4, Logical Layout of a Module).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Section {
    /// `OpCapability`.
    Capability,
    /// `OpExtension`.
    Extension,
    /// `OpExtInstImport`.
    Import,
    /// `OpMemoryModel`.
    MemoryModel,
    /// `OpEntryPoint`.
    EntryPoint,
    /// Execution modes.
    ExecutionMode,
    /// Strings and source text.
    Source,
    /// Names of ids and members.
    Name,
    /// `OpModuleProcessed`.
    Processed,
    /// Decorations.
    Annotation,
    /// Types, constants and global variables.
    Global,
    /// Functions.
    Code,
    /// No section of its own: [`Code`](Self::Code) inside a function, and [`Global`](Self::Global) outside.
    Anywhere,
}

impl Op {
    #[inline]
    const fn info(self) -> &'static OpInfo {
        &OPS[self.0 as usize]
    }

    #[inline]
    const fn has(self, traits: u16) -> bool {
        self.info().traits & traits != 0
    }

    /// Every instruction of every set.
    pub fn all() -> impl Iterator<Item = Op> {
        (0..OP_COUNT as u16).map(Op)
    }

    /// The core instruction with this opcode.
    #[inline]
    pub fn from_opcode(opcode: u32) -> Option<Op> {
        BY_OPCODE.get(opcode as usize).filter(|&&index| index != u16::MAX).map(|&index| Op(index))
    }

    /// The instruction that prints as `name`, or has it as an alias: `IAdd`, `min` or `glsl.NMin`.
    pub fn from_name(name: &str) -> Option<Op> {
        match name.split_once('.') {
            Some((prefix, name)) => Set::extended().find(|set| set.name() == prefix)?.op_named(name),
            None => Set::CORE.op_named(name).or_else(|| Set::PORTABLE.op_named(name)),
        }
    }

    /// Its position in [`Op::all`], for dense tables. It changes with the grammar.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Its name in its set, without a core instruction's `Op`.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// Its other names.
    pub const fn aliases(self) -> &'static [&'static str] {
        self.info().aliases
    }

    /// The set that it belongs to.
    #[inline]
    pub const fn set(self) -> Set {
        self.info().set
    }

    /// Its opcode, or its number in an extended set.
    #[inline]
    pub const fn number(self) -> u32 {
        self.info().number
    }

    /// Where it stands in a module.
    #[inline]
    pub const fn section(self) -> Section {
        self.info().section
    }

    /// Its operands, after the result type and the result.
    #[inline]
    pub const fn slots(self) -> &'static [Slot] {
        self.info().layout
    }

    /// A walk through [`slots`](Self::slots) that also follows enumerants' parameters.
    #[inline]
    pub const fn layout(self) -> Layout {
        Layout::new(self.slots())
    }

    /// Whether `count` ids and nothing else fill its slots. Most instructions are read this way, without a walk.
    #[inline]
    pub(crate) const fn takes_ids(self, count: usize) -> bool {
        let (fewest, most) = self.info().id_counts;
        fewest as usize <= count && count <= most as usize
    }

    /// Whether it can have `count` operands, leaving enumerants' parameters aside.
    pub const fn takes(self, count: usize) -> bool {
        let is_endless = matches!(self.slots(), [.., Slot { quantifier: Quantifier::Many | Quantifier::PairEnd, .. }]);
        self.info().id_counts.0 as usize <= count && (is_endless || count <= self.slots().len())
    }

    /// Whether the `T` of its signature can be of one of these classes.
    pub const fn takes_class(self, classes: Class) -> bool {
        matches!(self.signature(), Some(signature) if signature.classes.meets(classes))
    }

    /// Whether it declares a type that a module may hold only once: any but an aggregate or a pointer.
    #[inline]
    pub(crate) fn is_unique_type(self) -> bool {
        let is_aggregate =
            matches!(self, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX);
        self.is_type() && !is_aggregate && !matches!(self, Op::TypePointer | Op::TypeUntypedPointerKHR)
    }

    /// The version, capabilities and extensions that the grammar asks for.
    pub fn needs(self) -> &'static Needs {
        self.needs_index().get()
    }

    #[inline]
    pub(crate) const fn needs_index(self) -> NeedsIndex {
        self.info().needs
    }

    /// The types that it takes and gives, if spirvgen's data has a row for it.
    #[inline]
    pub const fn signature(self) -> Option<&'static Signature> {
        self.info().signature
    }

    /// Whether its signature holds when the result and all operands have one type, of this class.
    #[inline]
    pub(crate) const fn is_uniform_over(self, class: Class) -> bool {
        self.info().uniform_classes.meets(class)
    }

    /// The instructions that a portable operation becomes.
    #[inline]
    pub const fn mappings(self) -> &'static [Mapping] {
        self.info().mappings
    }

    /// What a portable operation becomes when its `T` has this class and width, in a `Kernel` module or a `Shader` one.
    pub fn mapped(self, kernel: bool, class: Class, width: u32) -> Option<Op> {
        let takes_width = |row: &Mapping| row.widths.is_empty() || row.widths.contains(&width);
        self.mappings()
            .iter()
            .find(|row| row.kernel == kernel && row.classes.meets(class) && takes_width(row))
            .map(|row| row.op)
    }
}

macro_rules! traits {
    ($($(#[$doc:meta])* $method:ident = $bit:ident;)*) => {
        impl Op {
            $($(#[$doc])*
            #[inline]
            pub const fn $method(self) -> bool {
                self.has(tables::$bit)
            })*
        }
    };
}

traits! {
    /// Whether it starts with a result type.
    has_type = HAS_TYPE;
    /// Whether it defines an id.
    has_result = HAS_RESULT;
    /// Whether it declares a type.
    is_type = TYPE;
    /// Whether it declares a constant, specialization constants included.
    is_constant = CONSTANT;
    /// Whether it declares a specialization constant.
    is_specialized = SPECIALIZED;
    /// Whether it ends a block.
    is_terminator = TERMINATOR;
    /// Whether two of it with equal operands are still two things, as structs are.
    is_distinct = DISTINCT;
    /// Whether it says something about its first operand: a name, a decoration or an execution mode.
    is_annotation = ANNOTATION;
    /// Whether it declares memory, in the storage class that is its first operand.
    is_variable = VARIABLE;
    /// Whether its result depends on which invocations run it together, as a barrier's or a derivative's does.
    is_convergent = CONVERGENT;
}

impl Set {
    /// The instructions that have an opcode.
    pub const CORE: Set = Set(0);
    /// spirvgen's own operations, which mean the same on every target and which lowering replaces.
    pub const PORTABLE: Set = Set(1);

    const fn info(self) -> &'static SetInfo {
        &SETS[self.0 as usize]
    }

    /// The sets that a module imports.
    pub fn extended() -> impl Iterator<Item = Set> {
        (Self::PORTABLE.0 + 1..SETS.len() as u8).map(Set)
    }

    /// Whether its instructions are encoded with `OpExtInst`.
    #[inline]
    pub const fn is_extended(self) -> bool {
        self.0 > Self::PORTABLE.0
    }

    /// The set that an `OpExtInstImport` string names. A versioned set matches with any version.
    pub fn from_import(import: &str) -> Option<Set> {
        fn stem(import: &str) -> &str {
            import.trim_end_matches(|digit: char| digit.is_ascii_digit())
        }
        let by_version = || Self::extended().find(|set| set.info().versioned && stem(set.import()) == stem(import));
        Self::extended().find(|set| set.import() == import).or_else(by_version)
    }

    /// Whether a set with this import string may be ignored, and so takes only ids.
    pub fn is_non_semantic(import: &str) -> bool {
        import.starts_with("NonSemantic.")
    }

    /// Its module in [`spirv`](super), which is also its prefix in `.ir` text.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// Its `OpExtInstImport` string.
    pub const fn import(self) -> &'static str {
        self.info().import
    }

    /// Its instructions, by number.
    pub fn ops(self) -> impl Iterator<Item = Op> {
        self.info().ops.clone().map(Op)
    }

    /// Its instruction with this number.
    pub fn op(self, number: u32) -> Option<Op> {
        let range = &self.info().ops;
        let ops = &OPS[range.start.into()..range.end.into()];
        ops.binary_search_by_key(&number, |op| op.number).ok().map(|index| Op(range.start + index as u16))
    }

    /// Its instruction with this name or alias.
    pub fn op_named(self, name: &str) -> Option<Op> {
        let by_name = self.info().by_name;
        by_name.binary_search_by_key(&name, |entry| entry.0).ok().map(|index| Op(by_name[index].1))
    }
}

impl Display for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.set().is_extended() {
            write!(formatter, "{}.", self.set().name())?;
        }
        formatter.write_str(self.name())
    }
}

impl Debug for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl Debug for Set {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
