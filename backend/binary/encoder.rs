//! Writes raw SPIR-V, and takes care of section order, ids, interning and imports.

use alloc::vec::Vec;

use super::{Header, Id, Sections, Words};
use crate::spirv::{Op, Section, Set, StorageClass, Version};
use crate::{Error, Result};

/// Writes a module one instruction at a time, with a typed method for each instruction of the grammar.
///
/// - Call the methods in any order: each instruction goes to its own section.
/// - A method that defines an id returns it. To use an id before its definition, see [`defining`](Self::defining).
/// - Equal types and constants get one id. Structs and specialization constants are always new.
/// - An extended set, such as [`glsl`](Self::glsl), is imported when first used.
/// - A method takes the required operands. Its twin, ending in `_with`, also takes the rest as [`Words`].
/// - Nothing else is checked or inferred. An instruction that cannot be encoded makes [`finish`](Self::finish) fail.
///
/// ```
/// # #[cfg(feature = "encoder")] {
/// use spirvgen::binary::Encoder;
/// use spirvgen::spirv::*;
///
/// let mut e = Encoder::new(Version::V1_3);
/// e.capability(Capability::Shader);
/// e.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let void = e.type_void();
/// let signature = e.type_function(void, &[]);
/// let main = e.function(void, FunctionControl::None, signature);
/// e.label();
/// e.return_();
/// e.function_end();
/// e.entry_point(ExecutionModel::GLCompute, main, "main", &[]);
/// e.execution_mode_with(main, ExecutionMode::LocalSize, [64, 1, 1]);
/// assert_eq!(e.type_void(), void);
/// let words: Vec<u32> = e.finish().unwrap();
/// # }
/// ```
#[derive(Debug)]
pub struct Encoder {
    version: Version,
    sections: Sections,
    bound: u32,
    /// The id that the next definition takes in place of a new one.
    chosen: Option<Id>,
    imports: Vec<(Set, Id)>,
    /// Where the open function starts in the code section, and whether it has a block yet.
    function: Option<(usize, bool)>,
    error: Option<Error>,
}

/// What the encoder must know of an instruction. The generated methods work it out at compile time, since the optimizer
/// cannot see into the tables from a user's crate.
#[derive(Clone, Copy)]
pub(super) struct Form {
    op: Op,
    set: Set,
    number: u32,
    section: Section,
    is_variable: bool,
    is_interned: bool,
}

impl Form {
    pub const fn of(op: Op) -> Self {
        let is_interned = (op.is_type() || op.is_constant()) && !op.is_distinct();
        Self {
            op,
            set: op.set(),
            number: op.number(),
            section: op.section(),
            is_variable: op.is_variable(),
            is_interned,
        }
    }
}

impl Encoder {
    /// An empty module of this version.
    pub fn new(version: Version) -> Self {
        Self {
            version,
            sections: Sections::roomy(),
            bound: 1,
            chosen: None,
            imports: Vec::new(),
            function: None,
            error: None,
        }
    }

    /// A new id, which nothing defines yet.
    #[inline]
    pub fn id(&mut self) -> Id {
        self.bound += 1;
        Id(self.bound - 1)
    }

    /// Makes the next definition define `id`, which came from [`id`](Self::id): `e.defining(exit).label()`.
    ///
    /// Such a definition is never interned, so this also gives a second array type with a stride of its own.
    #[inline]
    pub fn defining(&mut self, id: Id) -> &mut Self {
        self.chosen = Some(id);
        self
    }

    /// The id of an extended set, which is imported once.
    #[inline]
    pub fn import(&mut self, set: Set) -> Id {
        self.imports.iter().find(|import| import.0 == set).map(|import| import.1).unwrap_or_else(|| {
            let id = self.id();
            self.state(Form::of(Op::ExtInstImport), [id.0], set.import());
            self.imports.push((set, id));
            id
        })
    }

    /// Writes any core or extended instruction, and returns its result if it has one.
    ///
    /// `operands` start after the result, and `result_type` is ignored where the instruction has none.
    pub fn instruction(&mut self, op: Op, result_type: Id, operands: &[u32]) -> Option<Id> {
        let form = Form::of(op);
        match (op.has_type(), op.has_result()) {
            _ if op.set() == Set::PORTABLE => {
                let needed = "a core or extended instruction";
                self.fail(op, Error::mismatch(crate::ErrorKind::Operands, "a portable operation", needed));
                None
            }
            _ if op.set().is_extended() => Some(self.extended(form, result_type, [], operands)),
            (true, _) => Some(match *operands {
                [first, ref rest @ ..] => self.define(form, [result_type.0], [first], rest),
                [] => self.define(form, [result_type.0], [], ()),
            }),
            (false, true) => Some(self.define(form, [], [], operands)),
            (false, false) => {
                self.state(form, [], operands);
                None
            }
        }
    }

    /// The module's words, or the first instruction that could not be encoded. The encoder is left empty, so that
    /// it can write another module.
    pub fn finish(&mut self) -> Result<Vec<u32>> {
        let words = self.sections.join(Header::new(self.version, self.bound));
        self.sections.clear();
        self.imports.clear();
        (self.bound, self.chosen, self.function) = (1, None, None);
        self.error.take().map_or(Ok(words), Err)
    }

    // The generated methods call the next three with a constant `form`. Inlined, all that depends on it folds away.

    #[inline(always)]
    pub(super) fn extended<const N: usize>(&mut self, form: Form, ty: Id, head: [u32; N], tail: impl Words) -> Id {
        let set = self.import(form.set);
        self.define(const { Form::of(Op::ExtInst) }, [ty.0], [set.0, form.number], (head, tail))
    }

    #[inline(always)]
    pub(super) fn define<const T: usize, const N: usize>(
        &mut self,
        form: Form,
        ty: [u32; T],
        head: [u32; N],
        tail: impl Words,
    ) -> Id {
        let chosen = self.chosen.take();
        let id = chosen.unwrap_or_else(|| self.id());
        let start = match ty.first() {
            Some(&ty) => self.write(form, [0, ty, id.0], head, tail),
            None => self.write(form, [0, id.0], head, tail),
        };
        match (form.op, &mut self.function) {
            (Op::Function, function) => *function = Some((start, false)),
            (Op::Label, Some((_, has_body))) => *has_body = true,
            _ if form.is_interned && chosen.is_none() => {
                return Id(self.sections.intern(start, 1 + T, &mut self.bound));
            }
            _ => {}
        }
        id
    }

    #[inline(always)]
    pub(super) fn state<const N: usize>(&mut self, form: Form, head: [u32; N], tail: impl Words) {
        self.write(form, [0], head, tail);
        if form.op == Op::FunctionEnd
            && let Some((start, false)) = self.function.take()
        {
            self.sections.declare_function(start);
        }
    }

    /// Writes an instruction whose first word `lead` leaves open, and returns where it starts in its section.
    #[inline(always)]
    fn write<const L: usize, const N: usize>(
        &mut self,
        form: Form,
        mut lead: [u32; L],
        head: [u32; N],
        tail: impl Words,
    ) -> usize {
        let section = match form.section {
            _ if form.is_variable && head.first() != Some(&StorageClass::Function.0) => Section::Global,
            Section::Anywhere if self.function.is_some() => Section::Code,
            Section::Anywhere => Section::Global,
            section => section,
        };
        let out = &mut self.sections[section];
        let start = out.len();
        lead[0] = ((L + N) as u32) << 16 | form.number;
        // Joined on the stack, a usual instruction takes one check for room.
        if let Some(joined) = [0; 8].get_mut(..L + N) {
            joined[..L].copy_from_slice(&lead);
            joined[L..].copy_from_slice(&head);
            out.extend_from_slice(joined);
        } else {
            out.extend(lead.into_iter().chain(head));
        }
        if size_of_val(&tail) != 0 {
            let op = form.op;
            self.sections.extend_last(section, start, op, tail).unwrap_or_else(|error| self.fail(op, error));
        }
        start
    }

    #[cold]
    fn fail(&mut self, op: Op, error: Error) {
        self.error.get_or_insert(error.in_instruction(op));
    }
}
