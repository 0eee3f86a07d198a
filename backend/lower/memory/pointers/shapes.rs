//! Numbers the parts of a type in preorder. All the elements of an array count as one part.

use alloc::vec::Vec;

use crate::Result;
use crate::hash::HashMap;
use crate::ir::{Module, Operand, Type, TypeKind};
use crate::limits::check_limit;
use crate::spirv::{Class, StorageClass};

#[derive(Debug, Default)]
pub(super) struct Shape {
    /// How many parts it has, itself among them.
    pub parts: u32,
    /// The pointers in it: the number and the type of each.
    pub pointers: Vec<(u32, Type)>,
    /// For each member of a struct, or for an array's element: its number, and how many pointers come before it.
    children: Vec<(u32, usize)>,
}

/// One step from a whole to a part.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Member(u32),
    /// To any element of this array, matrix or vector.
    Element(Type),
}

#[derive(Debug)]
pub(super) struct Shapes {
    known: HashMap<Type, Shape>,
}

/// Whether the analysis follows pointers of this type. A physical pointer is right as it is.
pub(super) fn is_followed(module: &Module, ty: Type) -> bool {
    matches!(module.kind(ty), TypeKind::Pointer(class, _) if class != StorageClass::PhysicalStorageBuffer)
}

/// Whether memory that holds one type can be read and written as the other, by a `Bitcast` at most.
pub(super) fn is_alike(module: &Module, left: Type, right: Type) -> bool {
    let is_number = |ty| module.class(ty).meets(Class::NUMBER) && module.scalar(ty) == ty;
    left == right || is_number(left) && is_number(right) && module.width(left) == module.width(right)
}

impl Shapes {
    pub fn new() -> Self {
        Self { known: HashMap::default() }
    }

    /// The shape of a type that has been [measured](Self::measure), or of a part of one.
    pub fn of(&self, ty: Type) -> &Shape {
        &self.known[&ty]
    }

    /// How many pointers a value of this type holds.
    pub fn count(&mut self, module: &Module, ty: Type) -> Result<usize> {
        match module.kind(ty) {
            TypeKind::Struct | TypeKind::Array(..) | TypeKind::RuntimeArray(_) | TypeKind::Pointer(..) => {
                Ok(self.measure(module, ty, 0)?.pointers.len())
            }
            _ => Ok(0),
        }
    }

    pub fn measure(&mut self, module: &Module, ty: Type, depth: usize) -> Result<&Shape> {
        if !self.known.contains_key(&ty) {
            check_limit!(depth + 1, "levels of types", MAX_TYPE_DEPTH)?;
            let mut shape = Shape { parts: 1, ..Shape::default() };
            shape.pointers.extend(is_followed(module, ty).then_some((0, ty)));
            let count = if module.kind(ty) == TypeKind::Struct { module.type_operands(ty).len() } else { 1 };
            for child in (0..count as u64).filter_map(|index| module.part_type(ty, index)) {
                let (child, first) = (self.measure(module, child, depth + 1)?, shape.parts);
                shape.children.push((first, shape.pointers.len()));
                shape.pointers.extend(child.pointers.iter().map(|&(part, ty)| (first.saturating_add(part), ty)));
                shape.parts = first.saturating_add(child.parts);
                check_limit!(shape.pointers.len(), "pointers in one type", MAX_STRUCT_MEMBERS)?;
            }
            self.known.insert(ty, shape);
        }
        Ok(self.of(ty))
    }

    /// The part that indices reach: its number, how many pointers come before it, and its type.
    pub fn follow(&self, module: &Module, whole: Type, indices: &[Operand]) -> (u32, usize, Type) {
        indices.iter().fold((0, 0, whole), |(number, pointers, ty), index| {
            let known = index.literal().map(u64::from).or_else(|| module.int_value(index.value()?));
            let index = known.filter(|_| module.kind(ty) == TypeKind::Struct).unwrap_or(0);
            let child = self.of(ty).children.get(index as usize).copied().unwrap_or_default();
            (number.saturating_add(child.0), pointers + child.1, module.part_type(ty, index).unwrap_or(ty))
        })
    }

    /// The steps to the part with this number, and its type.
    pub fn path(&self, module: &Module, mut ty: Type, mut number: u32) -> (Vec<Step>, Type) {
        let mut steps = Vec::new();
        while number != 0 {
            let children = &self.of(ty).children;
            let index = children.partition_point(|child| child.0 <= number) - 1;
            number -= children[index].0;
            steps.push(if module.kind(ty) == TypeKind::Struct {
                Step::Member(index as u32)
            } else {
                Step::Element(ty)
            });
            ty = module.part_type(ty, index as u64).unwrap_or(ty);
        }
        (steps, ty)
    }

    /// The number of the part that starts where part `number` does and is like `wanted`, if there is one. A first
    /// member or element always has the number after that of its whole.
    pub fn view(&self, module: &Module, whole: Type, number: u32, wanted: Type) -> Option<u32> {
        let (steps, ty) = self.path(module, whole, number);
        let mut inward = core::iter::successors(Some(ty), |&ty| module.part_type(ty, 0));
        if let Some(depth) = inward.position(|part| is_alike(module, part, wanted)) {
            return Some(number + depth as u32);
        }
        let outward = steps.iter().rev().take_while(|step| matches!(step, Step::Member(0) | Step::Element(_)));
        (0..number).rev().zip(outward).map(|pair| pair.0).find(|&outer| self.path(module, whole, outer).1 == wanted)
    }
}
