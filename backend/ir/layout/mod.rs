//! Where the parts of a type lie in memory.
//!
//! A type's own `Offset`, `ArrayStride`, `MatrixStride`, `RowMajor` and `CPacked` decorations come first. The
//! [`LayoutRules`] settle whatever they leave open.

mod retype;
mod rules;

use alloc::vec::Vec;

pub(crate) use retype::{Form, Pointer, TypeMap, layout_decoration, no_layout};
pub use rules::{Extent, LayoutRules};

use super::{Module, Operand, Type, TypeKind, Value};
use crate::spirv::{Decoration, Op};

/// How the struct member that holds a matrix says to store it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct MatrixForm {
    pub stride: Option<u32>,
    pub is_row_major: bool,
}

/// A value in memory, or a part of one. [`Layouts::part`] steps into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// Its type.
    pub ty: Type,
    /// The bytes from the start of the whole.
    pub offset: u64,
    pub(crate) matrix: MatrixForm,
}

impl Part {
    pub(crate) fn at(ty: Type, offset: u64) -> Self {
        Self { offset, ..ty.into() }
    }

    /// Whether it is, holds or lies in a matrix that is stored row by row.
    pub fn is_row_major(&self) -> bool {
        self.matrix.is_row_major
    }
}

impl From<Type> for Part {
    #[inline]
    fn from(ty: Type) -> Self {
        Self { ty, offset: 0, matrix: MatrixForm::default() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    extent: Option<Extent>,
    /// An array's length, or where a struct's members start in `members`.
    detail: Option<u64>,
    is_entered: bool,
}

/// The layout of every type of a module under one set of rules.
///
/// Each query gives `None` for a type that has no layout, such as an image, and for one whose size overflows.
///
/// ```
/// use spirvgen::ir::{LayoutRules, Layouts};
/// use spirvgen::{Module, Type};
///
/// let mut module = Module::new();
/// let position = module.vector_type(Type::F32, 3);
/// let particle = module.struct_type(&[position, Type::F32]);
/// let mass = |rules| Layouts::new(&module, rules).part(&module, particle, 1).unwrap().offset;
/// assert_eq!((mass(LayoutRules::Std430), mass(LayoutRules::C)), (12, 16));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Layouts {
    rules: LayoutRules,
    entries: Vec<Entry>,
    members: Vec<Part>,
    stack: Vec<Type>,
}

impl Layouts {
    /// Lays out the types that `module` has now. An array whose length can be specialized counts as having no end.
    pub fn new(module: &Module, rules: LayoutRules) -> Self {
        Self::with_lengths(module, rules, |length| module.int_value(length))
    }

    /// As [`new`](Self::new), with a function that gives the value of each array's length.
    pub fn with_lengths(module: &Module, rules: LayoutRules, length: impl Fn(Value) -> Option<u64>) -> Self {
        let mut layouts = Self { rules, ..Self::default() };
        layouts.extend(module, module.types().len(), &length);
        layouts
    }

    /// Takes in the types that the module has gained since.
    pub fn update(&mut self, module: &Module) {
        self.extend(module, module.types().len(), &|length| module.int_value(length));
    }

    /// Forgets every type, and keeps the buffers.
    fn reset(&mut self, rules: LayoutRules) {
        self.rules = rules;
        self.entries.clear();
        self.members.clear();
    }

    /// The size and alignment of a [`Type`] or a [`Part`].
    pub fn extent(&self, module: &Module, of: impl Into<Part>) -> Option<Extent> {
        let Part { mut ty, matrix, .. } = of.into();
        if matrix == MatrixForm::default() {
            return self.entries.get(ty.index())?.extent;
        }
        let mut arrays = Vec::new();
        while let TypeKind::Array(element, _) | TypeKind::RuntimeArray(element) = module.kind(ty) {
            arrays.push(core::mem::replace(&mut ty, element));
        }
        let innermost = self.matrix_extent(module, ty, matrix).or(self.entries.get(ty.index())?.extent)?;
        arrays.iter().rev().try_fold(innermost, |element, &array| self.array_extent(module, array, element))
    }

    /// The bytes from one element of an array to the next, and likewise for a matrix's columns and a vector's lanes.
    /// For a pointer it is the step that `PtrAccessChain` takes.
    pub fn stride(&self, module: &Module, of: impl Into<Part>) -> Option<u64> {
        let part = of.into();
        match module.kind(part.ty) {
            TypeKind::Array(element, _) | TypeKind::RuntimeArray(element) | TypeKind::Pointer(_, element) => {
                given_stride(module, part.ty)
                    .or_else(|| self.rules.stride(self.extent(module, Part { ty: element, ..part })?))
            }
            TypeKind::Matrix(column, _) if part.matrix.is_row_major => {
                Some(self.extent(module, module.scalar(column))?.size)
            }
            TypeKind::Matrix(..) => self.matrix_stride(module, part),
            TypeKind::Vector(..) if part.matrix.is_row_major => part.matrix.stride.map(u64::from),
            TypeKind::Vector(scalar, _) => Some(self.rules.scalar(module, scalar)?.size),
            _ => None,
        }
    }

    /// The `MatrixStride` of a matrix, or of an array of them: the bytes between columns, or between rows if it is
    /// [row-major](Part::is_row_major).
    pub fn matrix_stride(&self, module: &Module, of: impl Into<Part>) -> Option<u64> {
        let part = of.into();
        let (line, _) = self.matrix_lines(module, module.innermost_element(part.ty), part.matrix)?;
        part.matrix.stride.map(u64::from).or(self.rules.stride(line))
    }

    /// A member, element, column or lane. Only a struct's index is checked against its end.
    pub fn part(&self, module: &Module, of: impl Into<Part>, index: u64) -> Option<Part> {
        let whole = of.into();
        let ty = module.part_type(whole.ty, index)?;
        let (offset, matrix) = if module.kind(whole.ty) == TypeKind::Struct {
            let member = self.members[(self.entries.get(whole.ty.index())?.detail? + index) as usize];
            (member.offset, member.matrix)
        } else {
            (self.stride(module, whole)?.checked_mul(index)?, whole.matrix)
        };
        Some(Part { ty, offset: whole.offset.checked_add(offset)?, matrix })
    }

    fn extend(&mut self, module: &Module, end: usize, length: &dyn Fn(Value) -> Option<u64>) {
        let known = self.entries.len();
        self.entries.resize(end.max(known), Entry::default());
        // Only a recursive struct comes before its members, so the stack is nearly always one deep.
        for root in module.types().take(end).skip(known) {
            self.stack.push(root);
            while let Some(&ty) = self.stack.last() {
                let depth = self.stack.len();
                if !core::mem::replace(&mut self.entries[ty.index()].is_entered, true) && module.pointee(ty).is_none() {
                    self.stack.extend(module.members(ty).filter(|part| !self.entries[part.index()].is_entered));
                }
                if self.stack.len() == depth {
                    self.stack.pop();
                    if self.entries[ty.index()].extent.is_none() {
                        self.entries[ty.index()].extent = self.measure(module, ty, length);
                    }
                }
            }
        }
    }

    fn measure(&mut self, module: &Module, ty: Type, length: &dyn Fn(Value) -> Option<u64>) -> Option<Extent> {
        match module.kind(ty) {
            TypeKind::Matrix(..) => self.matrix_extent(module, ty, MatrixForm::default()),
            TypeKind::Array(element, count) => {
                self.entries[ty.index()].detail = length(count);
                self.array_extent(module, ty, self.extent(module, element)?)
            }
            TypeKind::RuntimeArray(element) => self.array_extent(module, ty, self.extent(module, element)?),
            TypeKind::Struct => self.measure_struct(module, ty),
            _ => self.rules.plain(module, ty),
        }
    }

    fn array_extent(&self, module: &Module, array: Type, element: Extent) -> Option<Extent> {
        let stride = given_stride(module, array).or(self.rules.stride(element))?;
        self.rules.array(element, stride, self.entries.get(array.index())?.detail)
    }

    /// The vector that a matrix is stored as, and how many of them there are.
    fn matrix_lines(&self, module: &Module, ty: Type, form: MatrixForm) -> Option<(Extent, u32)> {
        let TypeKind::Matrix(column, columns) = module.kind(ty) else { return None };
        let rows = module.lanes(column)?;
        let (lanes, count) = if form.is_row_major { (columns, rows) } else { (rows, columns) };
        Some((self.rules.vector(module, module.scalar(column), lanes)?, count))
    }

    fn matrix_extent(&self, module: &Module, ty: Type, form: MatrixForm) -> Option<Extent> {
        let (line, count) = self.matrix_lines(module, ty, form)?;
        self.rules.array(line, form.stride.map(u64::from).or(self.rules.stride(line))?, Some(count.into()))
    }

    fn measure_struct(&mut self, module: &Module, ty: Type) -> Option<Extent> {
        const UNSET: u64 = u64::MAX;
        let start = self.members.len();
        self.members.extend(module.members(ty).map(|member| Part { offset: UNSET, ..member.into() }));
        for annotation in module.annotations(ty).filter(|&annotation| module.op(annotation) == Op::MemberDecorate) {
            let &[Operand::Literal(index), decoration, ref parameters @ ..] = module.operands(annotation) else {
                continue;
            };
            let (member, number) =
                (self.members.get_mut(start + index as usize)?, parameters.first().and_then(|word| word.literal()));
            match decoration.enumerant()? {
                Decoration::Offset => member.offset = number?.into(),
                Decoration::MatrixStride => member.matrix.stride = number,
                Decoration::RowMajor => member.matrix.is_row_major = true,
                _ => {}
            }
        }
        let is_packed = module.decoration(ty, Decoration::CPacked).is_some();
        let (mut whole, mut next) = (Extent { size: 0, align: 1, is_sized: true }, Some(0u64));
        for index in start..self.members.len() {
            let mut member = self.members[index];
            if member.matrix != MatrixForm::default() {
                let stride = self.matrix_stride(module, member).and_then(|stride| u32::try_from(stride).ok());
                member.matrix = MatrixForm { stride, is_row_major: member.matrix.is_row_major && stride.is_some() };
            }
            let extent = self.extent(module, member)?;
            let align = if is_packed { 1 } else { extent.align };
            if member.offset == UNSET {
                member.offset = next?.checked_next_multiple_of(align)?;
            }
            let end = member.offset.checked_add(extent.size)?;
            next = extent.is_sized.then_some(end);
            whole = Extent {
                size: whole.size.max(end),
                align: whole.align.max(align),
                is_sized: whole.is_sized && extent.is_sized,
            };
            self.members[index] = member;
        }
        self.entries[ty.index()].detail = Some(start as u64);
        self.rules.aggregate(whole)
    }
}

fn given_stride(module: &Module, ty: Type) -> Option<u64> {
    module.decoration(ty, Decoration::ArrayStride)?.first()?.literal().map(u64::from)
}

impl Module {
    /// What is left of a type when all the arrays around it are taken off.
    pub(crate) fn innermost_element(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) | TypeKind::RuntimeArray(element) = self.kind(ty) {
            ty = element;
        }
        ty
    }
}
