//! Matches an instruction against the rows of `grammar/data/gpu/`. `capabilities.txt` there says what each test means.

use crate::ir::{Module, Operand, Type, TypeKind, Value};
use crate::spirv::{Class, Decoration, Dim, Kind, Op, StorageClass};

/// Operands that are ids of constants of these kinds, though the grammar calls them plain ids.
const HIDDEN_KINDS: &[(Op, usize, Kind)] = &[
    (Op::TraceRayKHR, 1, Kind::RayFlags),
    (Op::TraceRayMotionNV, 1, Kind::RayFlags),
    (Op::RayQueryInitializeKHR, 2, Kind::RayFlags),
    (Op::CooperativeMatrixLoadKHR, 1, Kind::CooperativeMatrixLayout),
    (Op::CooperativeMatrixStoreKHR, 2, Kind::CooperativeMatrixLayout),
];

// The positions of `OpTypeImage`'s literals.
const DEPTH: usize = 2;
const ARRAYED: usize = 3;
const MULTISAMPLED: usize = 4;
const SAMPLED: usize = 5;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "lift"), expect(dead_code, reason = "only the rows about devices use some"))]
pub enum Test {
    Has(Kind, u32),
    Width(u32),
    Lanes(u32),
    Int,
    Float,
    Shader,
    Kernel,
    Image,
    Sampler,
    Tensor,
    Unsized,
    Arrayed,
    Multisampled,
    Depth,
    Storage,
    Buffer,
    Initialized,
    Writable,
}

/// In each inner list, some test must come out as the bool beside it says.
type Conditions = &'static [&'static [(bool, Test)]];

/// One file of rows.
pub struct Rules<T: 'static> {
    /// Each instruction with a row that lists it, sorted.
    pub index: &'static [(Op, u16)],
    pub rows: &'static [(T, Conditions)],
}

impl<T: Copy> Rules<T> {
    fn for_op(&self, op: Op) -> impl Iterator<Item = (T, Conditions)> {
        let first = self.index.partition_point(|entry| entry.0 < op);
        self.index[first..].iter().take_while(move |entry| entry.0 == op).map(|entry| self.rows[usize::from(entry.1)])
    }

    /// The outcome of each row that fits.
    pub fn matches(&self, site: Site) -> impl Iterator<Item = T> {
        let holds = move |clause: &&[(bool, Test)]| clause.iter().any(|&(wanted, test)| site.test(test) == wanted);
        self.for_op(site.op).filter(move |row| row.1.iter().all(holds)).map(|row| row.0)
    }
}

/// An instruction, as the rows see it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    module: &'a Module,
    is_kernel: bool,
    pub value: Value,
    /// Whose rows apply.
    op: Op,
    subject: Type,
    /// The subject, without the pointer, arrays and sampler around it.
    item: Type,
    number: Type,
    pub width: u32,
    /// Enumerants that count as its operands.
    pub facts: [Option<Operand>; 2],
}

impl<'a> Site<'a> {
    pub fn new(module: &'a Module, is_kernel: bool, value: Value, op: Op) -> Self {
        let is_result = op.is_type()
            || op.is_variable()
            || matches!(op, Op::Phi | Op::Select | Op::ConstantNull | Op::UntypedPtrAccessChainKHR);
        let subject = module.type_of(module.argument(value, 0).filter(|_| !is_result).unwrap_or(value));
        let mut site = Self::about(module, is_kernel, value, op, subject);
        if op.signature().is_some_and(|signature| signature.classes.meets(Class::NUMBER))
            && !matches!(op, Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat)
        {
            site.number = module.lead_type(value);
        }
        site.width = match (op, module.operands(value)) {
            (Op::ExecutionMode, &[_, Operand::Literal(width)]) => width,
            _ => module.width(site.number),
        };
        site
    }

    /// `value`, matched against the rows of `op` with a subject of the caller's choice.
    pub fn about(module: &'a Module, is_kernel: bool, value: Value, op: Op, subject: Type) -> Self {
        let item = item(module, value, subject);
        let is_image = module.kind(item) == TypeKind::Other(Op::TypeImage);
        let number = if is_image { module.members(item).next().unwrap_or(item) } else { item };
        Self { module, is_kernel, value, op, subject, item, number, width: module.width(number), facts: [None; 2] }
    }

    fn test(&self, test: Test) -> bool {
        let module = self.module;
        let is = |op| module.kind(self.item) == TypeKind::Other(op);
        let literal = |position: usize| module.type_operands(self.item).get(position).and_then(|word| word.literal());
        let image_has = |position, wanted| is(Op::TypeImage) && literal(position) == Some(wanted);
        match test {
            Test::Has(kind, word) => self.has(kind, word),
            Test::Width(width) => self.width == width,
            Test::Lanes(lanes) => module.lanes(self.number).unwrap_or(1) == lanes,
            Test::Int => module.class(self.number).meets(Class::INT),
            Test::Float => module.class(self.number) == Class::FLOAT,
            Test::Shader => !self.is_kernel,
            Test::Kernel => self.is_kernel,
            Test::Image => is(Op::TypeImage),
            Test::Sampler => is(Op::TypeSampler),
            Test::Tensor => is(Op::TypeTensorARM),
            Test::Unsized => {
                module.pointee(self.subject).is_some_and(|ty| matches!(module.kind(ty), TypeKind::RuntimeArray(_)))
            }
            Test::Arrayed => image_has(ARRAYED, 1),
            Test::Multisampled => image_has(MULTISAMPLED, 1),
            Test::Depth => image_has(DEPTH, 1),
            Test::Storage => image_has(SAMPLED, 2),
            Test::Buffer => matches!(
                module.storage_class(self.subject),
                Some(StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer)
            ),
            Test::Initialized => module.argument(self.value, 1).is_some(),
            Test::Writable => self.is_writable(),
        }
    }

    fn has(&self, kind: Kind, word: u32) -> bool {
        let module = self.module;
        let fits = |operand: &Operand| match *operand {
            Operand::Enum(other, bits) if other == kind => bits == word || kind.is_mask() && bits & word != 0,
            _ => false,
        };
        let of_type = |ty: Type| module.kind(ty) != TypeKind::Struct && module.type_operands(ty).iter().any(fits);
        match kind {
            Kind::Scope => constants(module, self.value, self.op).any(|found| found == (kind, word)),
            Kind::StorageClass => module.storage_class(self.subject) == Some(StorageClass(word)),
            Kind::Decoration if module.decoration(self.item, Decoration(word)).is_some() => true,
            _ => {
                self.facts.iter().flatten().chain(module.operands(self.value)).any(fits)
                    || [self.subject, self.item, module.scalar(self.number)].into_iter().any(of_type)
            }
        }
    }

    fn is_writable(&self) -> bool {
        let module = self.module;
        let is_resource = module.storage_class(self.subject) == Some(StorageClass::StorageBuffer)
            || self.has(Kind::Decoration, Decoration::BufferBlock.0)
            || self.test(Test::Storage) && !self.has(Kind::Dim, Dim::SubpassData.0);
        let is_sealed =
            |&annotation: &Value| module.operands(annotation).get(1) == Some(&Decoration::NonWritable.into());
        let sealed_members = module.annotations(self.item).filter(is_sealed).count();
        is_resource
            && module.decoration(self.value, Decoration::NonWritable).is_none()
            && (module.kind(self.item) != TypeKind::Struct || sealed_members < module.members(self.item).count())
    }
}

/// What is left of `subject` without a pointer, the arrays of a resource or a stage's vertices, and a sampler.
pub fn item(module: &Module, value: Value, subject: Type) -> Type {
    /// Only descriptors and vertices matter, and a limit keeps the time linear.
    const MOST_ARRAYS: usize = 4;
    let untyped = || module.operands(value).get(1)?.ty().filter(|_| module.op(value) == Op::UntypedVariableKHR);
    let inner = |&ty: &Type| match module.kind(ty) {
        TypeKind::Array(..) | TypeKind::RuntimeArray(_) | TypeKind::Other(Op::TypeSampledImage) => {
            module.members(ty).next()
        }
        _ => None,
    };
    let first = module.pointee(subject).or_else(untyped).unwrap_or(subject);
    core::iter::successors(Some(first), inner).take(MOST_ARRAYS + 2).last().unwrap_or(first)
}

/// Whether some operand of `op`, leaving a mask's parameters aside, is the id of an enumerant.
pub const fn has_constants(op: Op) -> bool {
    let (slots, mut index) = (op.slots(), 0);
    while index < slots.len() && !matches!(slots[index].kind, Kind::IdScope | Kind::IdMemorySemantics) {
        index += 1;
    }
    let mut row = 0;
    while row < HIDDEN_KINDS.len() && HIDDEN_KINDS[row].0.index() != op.index() {
        row += 1;
    }
    index < slots.len() || row < HIDDEN_KINDS.len()
}

/// The position and kind of each operand that is the id of an enumerant, such as a scope.
pub fn constant_operands(module: &Module, value: Value, op: Op) -> impl Iterator<Item = (usize, Kind)> {
    let mut layout = op.layout();
    let operands = if op.is_annotation() { &[] } else { module.operands(value) };
    let slots = operands.iter().map_while(move |operand| {
        let slot = layout.next()?;
        if let Operand::Enum(_, word) = *operand {
            layout.follow(slot, word).ok()?;
        }
        Some(slot)
    });
    let named = slots.enumerate().filter_map(|(position, slot)| match slot.kind {
        Kind::IdScope => Some((position, Kind::Scope)),
        Kind::IdMemorySemantics => Some((position, Kind::MemorySemantics)),
        _ => None,
    });
    named.chain(HIDDEN_KINDS.iter().filter(move |row| row.0 == op).map(|row| (row.1, row.2)))
}

/// The enumerants that an instruction takes as ids of constants.
pub fn constants(module: &Module, value: Value, op: Op) -> impl Iterator<Item = (Kind, u32)> {
    constant_operands(module, value, op)
        .filter_map(move |(position, kind)| Some((kind, module.int_value(module.argument(value, position)?)? as u32)))
}
