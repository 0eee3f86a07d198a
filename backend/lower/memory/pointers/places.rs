//! The memory that pointers may lead to. A root is a whole variable or buffer, and each of its parts has a tag.

use alloc::vec::Vec;

use super::shapes::{Shapes, Step};
use crate::hash::HashMap;
use crate::ir::{Function, Module, Type, Value};
use crate::spirv::StorageClass;
use crate::{Error, ErrorKind, Result};

/// A place, or one of the marks below, which sort before the places of a set.
pub(super) type Tag = u32;
pub(super) const NULL: Tag = 0;
/// The pointer may be one past something that is no element of an array.
pub(super) const STEPPED: Tag = 1;
/// The pointer may have been cast to another pointee.
pub(super) const CAST: Tag = 2;
const FIRST_PLACE: Tag = 3;

/// What a root is. It stays the same from one round of the analysis to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// Whatever a real pointer of this class leads to.
    Anywhere(StorageClass),
    Global(Value),
    /// A local. One that holds pointers is a different root in each instance of its function.
    Local(Value, Function, Option<usize>),
    /// A caller's local of this type, lent through a parameter.
    Lent(Value, Type),
    /// A kernel's buffer, by its number and its pointer's type. Kernels share it, unless the parameter is decorated.
    Buffer(u32, Type, Option<Value>),
    /// The workgroup memory that a kernel's parameter stands for.
    Scratch(Value),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Root {
    pub source: Source,
    pub class: StorageClass,
    /// Its type, unless its parts are not told apart.
    pub ty: Option<Type>,
    pub first: Tag,
    pub is_written: bool,
    pub was_lent: bool,
}

#[derive(Debug)]
pub(super) struct Places {
    roots: Vec<Root>,
    by_source: HashMap<Source, Tag>,
    next: Tag,
}

/// The places of a set, without its marks.
pub(super) fn places_in(set: &[Tag]) -> &[Tag] {
    &set[set.partition_point(|&tag| tag < FIRST_PLACE)..]
}

/// Whether a set has a mark.
pub(super) fn has(set: &[Tag], mark: Tag) -> bool {
    set.iter().take(FIRST_PLACE as usize).any(|&tag| tag == mark)
}

/// One class for all those between which a pointer can choose.
pub(super) fn family(class: StorageClass) -> StorageClass {
    match class {
        StorageClass::Private => StorageClass::Function,
        StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => StorageClass::CrossWorkgroup,
        other => other,
    }
}

impl Places {
    pub fn new() -> Self {
        Self { roots: Vec::new(), by_source: HashMap::default(), next: FIRST_PLACE }
    }

    /// The tag of a whole root.
    pub fn enter(
        &mut self,
        module: &Module,
        shapes: &mut Shapes,
        source: Source,
        class: StorageClass,
        ty: Option<Type>,
    ) -> Result<Tag> {
        if let Some(&first) = self.by_source.get(&source) {
            return Ok(first);
        }
        let (first, parts) =
            (self.next, ty.map_or(Ok(1), |ty| shapes.measure(module, ty, 0).map(|shape| shape.parts))?);
        let too_many = || Error::mismatch(ErrorKind::Limit, "variables with over 4 billion members in all", "fewer");
        self.next = first.checked_add(parts).ok_or_else(too_many)?;
        self.roots.push(Root { source, class, ty, first, is_written: false, was_lent: false });
        self.by_source.insert(source, first);
        Ok(first)
    }

    fn position(&self, place: Tag) -> usize {
        self.roots.partition_point(|root| root.first <= place) - 1
    }

    pub fn root(&self, place: Tag) -> Root {
        self.roots[self.position(place)]
    }

    pub fn root_mut(&mut self, place: Tag) -> &mut Root {
        let position = self.position(place);
        &mut self.roots[position]
    }

    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// The steps from its root to a place, and its type, unless the root's parts are not told apart.
    pub fn path(&self, module: &Module, shapes: &Shapes, place: Tag) -> Option<(Vec<Step>, Type)> {
        let root = self.root(place);
        Some(shapes.path(module, root.ty?, place - root.first))
    }
}
