//! The grammars after normalising: one list of instructions and one of operand kinds, for all sets.

use std::collections::HashMap;

/// The core grammar, every extended set, and spirvgen's portable operations.
#[derive(Default)]
pub struct Grammar {
    /// The core set first, then the portable one, then the extended sets by file name.
    pub sets: Vec<Set>,
    /// Every instruction, grouped by set and sorted by number.
    pub instructions: Vec<Instruction>,
    /// Every operand kind, the core ones first.
    pub kinds: Vec<Kind>,
    /// What was passed over, such as a file with no known import string.
    pub warnings: Vec<String>,
    pub(crate) instructions_by_name: HashMap<String, usize>,
    /// The file of each extended set that our data knows, whether or not it was there.
    pub(crate) files_by_set: HashMap<String, String>,
}

/// A group of instructions that share one numbering.
pub struct Set {
    /// The set's Rust module, which is also its prefix in data rows and `.ir` text.
    pub name: String,
    /// The file that it was read from.
    pub file: String,
    /// The operand of `OpExtInstImport`.
    pub import: String,
    /// Whether the import string ends in a version number, and so matches by prefix.
    pub versioned: bool,
    /// How its instructions reach a module.
    pub role: SetRole,
}

/// How the instructions of a set reach a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetRole {
    /// By opcode.
    Core,
    /// Never: lowering replaces them.
    Portable,
    /// Through `OpExtInst`.
    Extended,
}

/// A core, portable or extended instruction.
pub struct Instruction {
    /// The name, without a core instruction's `Op`.
    pub name: String,
    /// Its other names.
    pub aliases: Vec<String>,
    /// An index into [`Grammar::sets`].
    pub set: usize,
    /// The opcode, or the number within its set.
    pub number: u32,
    /// The heading that the specification prints it under.
    pub class: String,
    /// What a portable operation means.
    pub meaning: String,
    /// Whether it starts with a result type.
    pub has_type: bool,
    /// Whether it defines an id.
    pub has_result: bool,
    /// The operands after the result type and result.
    pub operands: Vec<Operand>,
    /// What a module needs to use it.
    pub needs: Needs,
}

/// An operand of an instruction, or a parameter of an enumerant.
#[derive(Clone, PartialEq, Eq)]
pub struct Operand {
    /// An index into [`Grammar::kinds`].
    pub kind: usize,
    /// How often it appears.
    pub quantifier: Quantifier,
    /// Its name in the specification: prose, and often empty.
    pub name: String,
}

/// How often an operand appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times.
    Many,
}

/// A kind of operand.
pub struct Kind {
    /// Its name, which is unique only within its set.
    pub name: String,
    /// An index into [`Grammar::sets`].
    pub set: usize,
    /// How it is encoded.
    pub category: Category,
    /// The enumerants, sorted by value.
    pub enumerants: Vec<Enumerant>,
    /// The two halves of a pair, as indices into [`Grammar::kinds`].
    pub halves: Vec<usize>,
}

/// How a kind of operand is encoded. The library's generated tables use the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// An id.
    Id,
    /// A one-word integer.
    Integer,
    /// A 32-bit float.
    Float,
    /// A number as wide as its type.
    Number,
    /// UTF-8 text.
    String,
    /// The number of an extended instruction, whose operands follow.
    ExtInst,
    /// The opcode inside `OpSpecConstantOp`, whose operands follow.
    SpecOp,
    /// One enumerant.
    Enum,
    /// Any set of enumerants.
    Mask,
    /// Two operands that repeat together.
    Pair,
}

/// A named value of an enum, or bit of a mask.
pub struct Enumerant {
    /// Its name.
    pub name: String,
    /// Its other names.
    pub aliases: Vec<String>,
    /// Its value.
    pub value: u32,
    /// The operands that follow it.
    pub parameters: Vec<Operand>,
    /// What a module needs to use it.
    pub needs: Needs,
}

/// What a module needs to use an instruction or an enumerant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Needs {
    /// The first SPIR-V version that has it in core, if any has.
    pub version: Option<(u8, u8)>,
    /// The last version that has it.
    pub last_version: Option<(u8, u8)>,
    /// Any one of these enables it. On a capability: the ones that it implies.
    pub capabilities: Vec<String>,
    /// Below `version`, any one of these enables it.
    pub extensions: Vec<String>,
    /// Whether it may still change or vanish.
    pub provisional: bool,
}

impl Default for Needs {
    fn default() -> Self {
        Self { version: Some((1, 0)), last_version: None, capabilities: vec![], extensions: vec![], provisional: false }
    }
}

impl Instruction {
    /// The primary name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.aliases)
    }
}

impl Enumerant {
    /// The primary name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.aliases)
    }
}

impl Kind {
    /// The enumerant with this name or alias.
    pub fn enumerant(&self, name: &str) -> Option<&Enumerant> {
        self.enumerants.iter().find(|enumerant| enumerant.names().any(|known| known == name))
    }

    /// Whether any of its enumerants is followed by operands of its own.
    pub fn has_parameters(&self) -> bool {
        self.enumerants.iter().any(|enumerant| !enumerant.parameters.is_empty())
    }
}

impl Grammar {
    /// The index of the instruction that data rows write as `IAdd`, `min` or `glsl.NMin`. Aliases resolve too.
    pub fn find(&self, qualified_name: &str) -> Option<usize> {
        self.instructions_by_name.get(qualified_name).copied()
    }

    /// The core operand kind with this name.
    pub fn core_kind(&self, name: &str) -> Option<&Kind> {
        self.kinds.iter().find(|kind| kind.set == 0 && kind.name == name)
    }

    /// How an instruction reaches a module.
    pub fn role(&self, instruction: &Instruction) -> SetRole {
        self.sets[instruction.set].role
    }

    /// One of an instruction's names, as [`Grammar::find`] takes it.
    pub fn qualify(&self, instruction: &Instruction, name: &str) -> String {
        match self.role(instruction) {
            SetRole::Extended => format!("{}.{name}", self.sets[instruction.set].name),
            SetRole::Core | SetRole::Portable => name.to_owned(),
        }
    }
}
