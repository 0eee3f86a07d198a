//! The table of types. It is flat, so that types which share parts or point to themselves stay small.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::defaults::number;
use super::{Count, Reflector, Shape, TypeDescription, TypeIndex, Variable};
use crate::hash::HashMap;
use crate::ir::{Item, Operand, Type, TypeKind};
use crate::spirv::{Decoration, Dim, Op, StorageClass};

/// A name is made from those of its parts, and is cut here so that deep types stay linear.
const LONGEST_PART_NAME: usize = 120;

#[derive(Default)]
pub(super) struct Table {
    types: Vec<TypeDescription>,
    /// All but the structs, which are told apart by name too.
    by_shape: HashMap<(Shape, Option<u64>), TypeIndex>,
    /// How many types have asked for each name.
    names: HashMap<String, usize>,
}

impl Table {
    pub fn shape(&self, index: TypeIndex) -> &Shape {
        &self.types[index.0].shape
    }

    fn add(&mut self, mut name: String, shape: Shape, size: Option<u64>) -> TypeIndex {
        // A user's name may look like a numbered one.
        while let count @ 2.. = *self.names.entry_ref(&name).and_modify(|count| *count += 1).or_insert(1) {
            name = format!("{name}#{count}");
        }
        self.types.push(TypeDescription { name, size, shape });
        TypeIndex(self.types.len() - 1)
    }

    /// With no `size`, the type gets the one that its decorations give.
    pub fn intern(&mut self, shape: Shape, size: Option<u64>) -> TypeIndex {
        let key = (shape.clone(), size.or_else(|| self.size(&shape)));
        self.by_shape.get(&key).copied().unwrap_or_else(|| {
            let index = self.add(self.name(&shape), shape, key.1);
            self.by_shape.insert(key, index);
            index
        })
    }

    fn name(&self, shape: &Shape) -> String {
        let part = |index: TypeIndex| Some(&*self.types[index.0].name).filter(|name| name.len() <= LONGEST_PART_NAME);
        let part = |index| part(index).unwrap_or("…");
        match *shape {
            Shape::Bool => "bool".into(),
            Shape::Int { width, signed } => format!("{}{width}", if signed { 'i' } else { 'u' }),
            Shape::Float { width, encoding } => encoding.map_or(format!("f{width}"), |name| format!("{name:?}")),
            Shape::Vector(scalar, lanes) => format!("vec{lanes}<{}>", part(scalar)),
            Shape::Matrix(column, columns) => format!("mat{columns}<{}>", part(column)),
            Shape::Array { element, length: None, .. } => format!("[{}]", part(element)),
            Shape::Array { element, length: Some(Count::Fixed(length)), .. } => {
                format!("[{}; {length}]", part(element))
            }
            Shape::Array { element, .. } => format!("[{}; _]", part(element)),
            Shape::Struct(_) => "struct".into(),
            Shape::Pointer(class, pointee) => format!("ptr<{class:?}, {}>", pointee.map_or("_", part)),
            Shape::Image { component, dim, .. } => format!("Image<{}, {dim:?}>", part(component)),
            Shape::SampledImage(image) => format!("SampledImage<{}>", part(image)),
            Shape::Other(op) => op.name().trim_start_matches("Type").to_lowercase(),
        }
    }

    /// The size of all but a struct, which waits for its members.
    fn size(&self, shape: &Shape) -> Option<u64> {
        match *shape {
            Shape::Int { width, .. } | Shape::Float { width, .. } => Some(width.div_ceil(u8::BITS).into()),
            Shape::Vector(scalar, lanes) => Some(self.types[scalar.0].size? * u64::from(lanes)),
            Shape::Array { length, stride, .. } => {
                length.map_or(Some(0), Count::default_value)?.checked_mul(stride?.into())
            }
            Shape::Pointer(StorageClass::PhysicalStorageBuffer, _) => Some(size_of::<u64>() as u64),
            _ => None,
        }
    }

    fn last_member(&self, index: TypeIndex) -> Option<&Variable> {
        let Shape::Struct(members) = self.shape(index) else { return None };
        members.iter().max_by_key(|member| member.offset).filter(|_| members.iter().all(|each| each.offset.is_some()))
    }

    fn end_of(&self, member: &Variable) -> Option<u64> {
        let size = match (self.shape(member.ty), member.matrix_stride) {
            (&Shape::Matrix(column, columns), Some(stride)) => match *self.shape(column) {
                Shape::Vector(_, rows) if member.flags.contains(&Decoration::RowMajor) => {
                    u64::from(rows) * u64::from(stride)
                }
                _ => u64::from(columns) * u64::from(stride),
            },
            _ => self.types[member.ty.0].size?,
        };
        size.checked_add(member.offset?.into())
    }

    /// The types, now that every struct has its members.
    pub fn finish(mut self) -> Vec<TypeDescription> {
        let (mut is_met, mut chain) = (vec![false; self.types.len()], Vec::new());
        for first in (0..self.types.len()).map(TypeIndex) {
            let last_members = core::iter::successors(Some(first), |&outer| Some(self.last_member(outer)?.ty));
            for index in last_members {
                if core::mem::replace(&mut is_met[index.0], true) {
                    break;
                }
                chain.push(index);
            }
            while let Some(index) = chain.pop() {
                if let (Some(last), None) = (self.last_member(index), self.types[index.0].size) {
                    self.types[index.0].size = self.end_of(last);
                }
            }
        }
        self.types
    }
}

impl Variable {
    pub(super) fn plain(ty: TypeIndex) -> Self {
        let (name, flags) = (String::new(), Vec::new());
        let (offset, matrix_stride, location, component, index, built_in) = Default::default();
        Self { name, ty, offset, matrix_stride, location, component, index, built_in, flags }
    }
}

impl Reflector<'_> {
    /// Describes `item`, which holds a `ty`.
    pub(super) fn variable(&mut self, item: impl Item, ty: Type) -> Variable {
        let mut variable = Variable::plain(self.ty(ty));
        self.module.annotations(item).for_each(|note| self.annotate(&mut variable, self.module.operands(note)));
        variable
    }

    /// Takes in a name or a decoration, given its operands after the target.
    fn annotate(&self, variable: &mut Variable, operands: &[Operand]) {
        let Some((first, parameters)) = operands.split_first() else { return };
        let number = parameters.first().and_then(|parameter| parameter.literal());
        match (first.text(), first.enumerant()) {
            (Some(name), _) if variable.name.is_empty() => variable.name = self.module.text(name).into(),
            (_, Some(Decoration::Offset)) => variable.offset = number,
            (_, Some(Decoration::MatrixStride)) => variable.matrix_stride = number,
            (_, Some(Decoration::Location)) => variable.location = number,
            (_, Some(Decoration::Component)) => variable.component = number,
            (_, Some(Decoration::Index)) => variable.index = number,
            (_, Some(Decoration::BuiltIn)) => variable.built_in = parameters.first().and_then(|name| name.enumerant()),
            (_, Some(flag)) if parameters.is_empty() => {
                if let Err(position) = variable.flags.binary_search_by_key(&flag.0, |known| known.0) {
                    variable.flags.insert(position, flag);
                }
            }
            _ => {}
        }
    }

    /// Puts a type in the table. The members of its structs wait for [`fill_structs`](Self::fill_structs).
    pub(super) fn ty(&mut self, ty: Type) -> TypeIndex {
        let module = self.module;
        // Any type but a struct has one part at most.
        let part = |&outer: &Type| module.members(outer).next().filter(|_| module.kind(outer) != TypeKind::Struct);
        let chain = core::iter::successors(Some(ty), part).take_while(|inner| self.described[inner.index()].is_none());
        for inner in chain.collect::<Vec<_>>().into_iter().rev() {
            let part = part(&inner).and_then(|part| self.described[part.index()]);
            let size = self.layouts.as_ref().and_then(|layouts| Some(layouts.extent(module, inner)?.size));
            self.described[inner.index()] = Some(match module.kind(inner) {
                TypeKind::Struct => {
                    self.open_structs.push(inner);
                    let name = module.name_of(inner).filter(|name| !name.is_empty()).unwrap_or("struct");
                    self.table.add(name.to_string(), Shape::Struct(Vec::new()), size)
                }
                // From SPIR-V 1.6 on, a texel buffer is written without the sampler that it never used.
                TypeKind::Other(Op::TypeSampledImage)
                    if let Some(image) = part
                        && let Shape::Image { dim: Dim::Buffer, .. } = self.table.shape(image) =>
                {
                    image
                }
                _ => {
                    let shape = self.shape(inner, part).unwrap_or(Shape::Other(module.op(inner.declaration(module))));
                    self.table.intern(shape, size)
                }
            });
        }
        self.described[ty.index()].unwrap_or(TypeIndex(0))
    }

    fn shape(&self, ty: Type, part: Option<TypeIndex>) -> Option<Shape> {
        let (module, operands) = (self.module, self.module.type_operands(ty));
        let implied = || self.layouts.as_ref()?.stride(module, ty)?.try_into().ok();
        let stride = number(module, ty, Decoration::ArrayStride).or_else(implied);
        let is = |position: usize, word: u32| operands.get(position) == Some(&Operand::Literal(word));
        Some(match module.kind(ty) {
            TypeKind::Bool => Shape::Bool,
            TypeKind::Int { width, signed } => Shape::Int { width, signed },
            TypeKind::Float { width, encoding } => Shape::Float { width, encoding },
            TypeKind::Vector(_, lanes) => Shape::Vector(part?, lanes),
            TypeKind::Matrix(_, columns) => Shape::Matrix(part?, columns),
            TypeKind::Array(_, length) => {
                Shape::Array { element: part?, length: Some(self.defaults.count(length)), stride }
            }
            TypeKind::RuntimeArray(_) => Shape::Array { element: part?, length: None, stride },
            TypeKind::Other(Op::TypeImage) => Shape::Image {
                component: part?,
                dim: operands.get(1)?.enumerant()?,
                is_depth: is(2, 1),
                is_arrayed: is(3, 1),
                is_multisampled: is(4, 1),
                is_storage: is(5, 2),
                format: operands.get(6)?.enumerant()?,
            },
            TypeKind::Other(Op::TypeSampledImage) => Shape::SampledImage(part?),
            _ => Shape::Pointer(module.storage_class(ty)?, part),
        })
    }

    /// Gives every struct in the table its members, and those of the structs that they bring.
    pub(super) fn fill_structs(&mut self) {
        let module = self.module;
        while let Some(ty) = self.open_structs.pop() {
            let mut members: Vec<_> = module.members(ty).map(|member| Variable::plain(self.ty(member))).collect();
            for (layouts, (index, member)) in self.layouts.iter().cycle().zip((0..).zip(&mut members)) {
                let part = layouts.part(module, ty, index);
                member.offset = part.and_then(|part| part.offset.try_into().ok());
                member.matrix_stride = part.and_then(|part| layouts.matrix_stride(module, part)?.try_into().ok());
            }
            for note in module.annotations(ty) {
                if let &[Operand::Literal(index), ref rest @ ..] = module.operands(note)
                    && let Some(member) = members.get_mut(index as usize)
                {
                    self.annotate(member, rest);
                }
            }
            let index = self.ty(ty);
            self.table.types[index.0].shape = Shape::Struct(members);
        }
    }
}
