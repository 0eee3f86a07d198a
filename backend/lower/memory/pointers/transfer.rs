//! What each instruction does with the pointers that it takes, and what follows from where those lead.

use alloc::vec::Vec;

use super::analysis::Analysis;
use super::bodies::first_index;
use super::demands::{EXPOSED, describe};
use super::lists::{EMPTY, List};
use super::places::{CAST, NULL, Root, STEPPED, Source, Tag, family, has, places_in};
use super::shapes::{Step, is_alike, is_followed};
use crate::Result;
use crate::ir::{Module, Operand, Type, TypeKind, Value};
use crate::lower::memory::localize::as_instruction;
use crate::lower::memory::survey::{is_laid_out, is_opaque, writes};
use crate::spirv::{Decoration, Op, StorageClass};

impl Analysis<'_> {
    /// The fact about an instruction or a constant, given those about its operands.
    pub fn transfer(&mut self, module: &Module, value: Value) -> Result<List> {
        let (op, operands) = as_instruction(module, value);
        let argument =
            |position: usize| operands.get(position).and_then(|operand| operand.value()).unwrap_or(Value::NONE);
        let (ty, first) = (module.type_of(value), argument(0));
        let count = self.shapes.count(module, ty)?;
        let is_pointer = |value| module.pointee(module.type_of(value)).is_some();
        Ok(match op {
            Op::Variable => self.variable(module, value)?,
            Op::Undef => EMPTY,
            Op::ConstantNull => {
                let null = self.lists.intern(&[NULL]);
                self.lists.fact_of(&vec![null; count])
            }
            Op::Phi | Op::Select | Op::CopyObject | Op::CopyLogical | Op::FreezeKHR => {
                let choices = operands.iter().filter_map(|operand| operand.value());
                choices.fold(EMPTY, |fact, choice| self.lists.join(fact, self.fact(choice), count))
            }
            Op::CompositeConstruct | Op::CompositeInsert | Op::CompositeExtract => {
                self.composite(module, op, ty, operands)?
            }
            _ if let Some(skipped) = first_index(op) => self.chain(module, value, operands, skipped)?,
            Op::Bitcast | Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit
                if is_pointer(value) && is_pointer(first) =>
            {
                self.cast(module, value, first)?
            }
            Op::ConvertPtrToU
                if !self.is_kernel
                    && let Some(partners) = self.bodies.relative.get(&value) =>
            {
                let mut all = self.set_of(module, first)?;
                for &partner in partners {
                    let set = self.set_of(module, partner)?;
                    all = self.lists.union(all, set);
                }
                self.unify_addressing(module, value, all);
                EMPTY
            }
            Op::Bitcast | Op::ConvertPtrToU if is_pointer(first) => {
                self.expose(module, value, self.fact(first));
                EMPTY
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                let both = self.lists.union(self.fact(first), self.fact(argument(1)));
                self.unify_addressing(module, value, both);
                EMPTY
            }
            Op::Load => self.load(module, value, first, ty)?,
            Op::Store => {
                let set = self.access(module, value, first, true)?;
                self.store(module, value, set, module.type_of(argument(1)), self.fact(argument(1)))?
            }
            Op::CopyMemory if let Some(pointee) = module.pointee(module.type_of(first)) => {
                let (fact, set) =
                    (self.load(module, value, argument(1), pointee)?, self.access(module, value, first, true)?);
                self.store(module, value, set, pointee, fact)?
            }
            Op::ReturnValue => {
                let count = self.shapes.count(module, module.type_of(first))?;
                self.note_return(self.fact(first), count);
                EMPTY
            }
            Op::LifetimeStart | Op::LifetimeStop => EMPTY,
            _ if is_debug_note(op) => EMPTY,
            _ => {
                for (position, used) in
                    operands.iter().enumerate().filter_map(|(position, operand)| Some((position, operand.value()?)))
                {
                    if is_pointer(used) {
                        self.access(module, value, used, writes(op, position))?;
                    }
                }
                self.outside(module, ty)?
            }
        })
    }

    fn variable(&mut self, module: &Module, variable: Value) -> Result<List> {
        let TypeKind::Pointer(declared, ty) = module.kind(module.type_of(variable)) else { return Ok(EMPTY) };
        let holds_pointers = self.shapes.count(module, ty)? != 0;
        let is_movable = matches!(declared, StorageClass::Generic | StorageClass::CrossWorkgroup);
        let (source, class) = match self.current {
            Some(instance) => (
                Source::Local(variable, self.instances[instance].function, holds_pointers.then_some(instance)),
                StorageClass::Function,
            ),
            None if is_movable && self.is_kernel => (Source::Global(variable), StorageClass::UniformConstant),
            None if is_movable => (Source::Global(variable), StorageClass::StorageBuffer),
            None => (Source::Global(variable), declared),
        };
        let is_movable = is_movable && self.current.is_none();
        let set = match self.is_kernel {
            true if !holds_pointers && !is_movable => self.anywhere(module, class)?,
            false if is_movable && self.is_addressed(source) => self.anywhere(module, StorageClass::CrossWorkgroup)?,
            _ => {
                let first = self.places.enter(
                    module,
                    self.shapes,
                    source,
                    class,
                    (holds_pointers || !self.is_kernel).then_some(ty),
                )?;
                self.lists.intern(&[first])
            }
        };
        if self.current.is_some() {
            self.initialize(module, variable, set)?;
        }
        Ok(set)
    }

    pub fn initialize(&mut self, module: &Module, variable: Value, set: List) -> Result<()> {
        let Some(ty) = module.pointee(module.type_of(variable)) else { return Ok(()) };
        let fact = match module.argument(variable, 1) {
            Some(initializer) => self.fact(initializer),
            None if self.current.is_none() => {
                let (null, count) = (self.lists.intern(&[NULL]), self.shapes.count(module, ty)?);
                self.lists.fact_of(&vec![null; count])
            }
            None => EMPTY,
        };
        self.store(module, variable, set, ty, fact).map(drop)
    }

    /// A pointer of which only the class is known.
    pub fn anywhere(&mut self, module: &Module, class: StorageClass) -> Result<List> {
        let class = match class {
            StorageClass::Generic | StorageClass::CrossWorkgroup if self.is_kernel => StorageClass::CrossWorkgroup,
            StorageClass::Generic | StorageClass::CrossWorkgroup => StorageClass::PhysicalStorageBuffer,
            other => other,
        };
        let first = self.places.enter(module, self.shapes, Source::Anywhere(class), class, None)?;
        Ok(self.lists.intern(&[first]))
    }

    /// The fact about a value that comes from the host, from a number, or from memory that the analysis cannot follow.
    pub fn outside(&mut self, module: &Module, ty: Type) -> Result<List> {
        if self.shapes.count(module, ty)? == 0 {
            return Ok(EMPTY);
        }
        let mut sets = Vec::new();
        for (_, pointer) in self.shapes.of(ty).pointers.clone() {
            let TypeKind::Pointer(mut class, pointee) = module.kind(pointer) else { continue };
            if class == StorageClass::UniformConstant && !self.is_kernel && !is_opaque(module, pointee) {
                class = StorageClass::CrossWorkgroup;
            }
            let (unknown, exposed) = (self.anywhere(module, class)?, self.read_cell(EXPOSED));
            let fits = |&&place: &&Tag| class == StorageClass::Generic || self.places.root(place).class == class;
            let mut places: Vec<_> = places_in(self.lists.get(exposed)).iter().filter(fits).copied().collect();
            places.extend(self.lists.get(unknown));
            sets.push(self.lists.set(places));
        }
        Ok(self.lists.fact_of(&sets))
    }

    fn set_of(&mut self, module: &Module, pointer: Value) -> Result<List> {
        let ty = module.type_of(pointer);
        match module.storage_class(ty) {
            Some(class) if !is_followed(module, ty) => self.anywhere(module, class),
            _ => Ok(self.fact(pointer)),
        }
    }

    pub fn places_of(&mut self, set: List) -> Vec<Tag> {
        self.lists.steps += self.lists.get(set).len();
        places_in(self.lists.get(set)).into()
    }

    fn composite(&mut self, module: &Module, op: Op, ty: Type, operands: &[Operand]) -> Result<List> {
        let values: Vec<_> = operands.iter().filter_map(|operand| operand.value()).collect();
        let mut parts = Vec::new();
        for &value in &values {
            let count = self.shapes.count(module, module.type_of(value))?;
            parts.push(self.lists.sets_of(self.fact(value), count));
        }
        let sets = match (op, &mut parts[..]) {
            (Op::CompositeExtract, [whole]) => {
                let (_, before, part) = self.shapes.follow(module, module.type_of(values[0]), &operands[1..]);
                whole[before..][..self.shapes.of(part).pointers.len()].into()
            }
            (Op::CompositeInsert, [part, whole]) => {
                let (number, before, _) = self.shapes.follow(module, ty, &operands[2..]);
                // The other elements of an array keep their pointers.
                let is_shared =
                    self.shapes.path(module, ty, number).0.iter().any(|step| matches!(step, Step::Element(_)));
                for (old, &new) in whole[before..].iter_mut().zip(&*part) {
                    *old = if is_shared { self.lists.union(*old, new) } else { new };
                }
                core::mem::take(whole)
            }
            _ if module.kind(ty) == TypeKind::Struct => parts.concat(),
            _ => {
                let all_at = |index: usize| {
                    parts.iter().flat_map(|part| self.lists.get(part[index])).copied().collect::<Vec<_>>()
                };
                let merged: Vec<_> = (0..parts.first().map_or(0, Vec::len)).map(all_at).collect();
                merged.into_iter().map(|places| self.lists.set(places)).collect()
            }
        };
        Ok(self.lists.fact_of(&sets))
    }

    fn chain(&mut self, module: &Module, chain: Value, operands: &[Operand], skipped: usize) -> Result<List> {
        let base = operands[0].value().unwrap_or(Value::NONE);
        let (set, indices) = (self.fact(base), operands.get(skipped..).unwrap_or_default());
        let Some(pointee) = module.pointee(module.type_of(base)) else { return Ok(EMPTY) };
        let is_stepped = skipped == 2 && operands[1].value().and_then(|count| module.int_value(count)) != Some(0);
        let mut tags: Vec<_> = self.lists.get(set).into();
        tags.truncate(tags.len() - places_in(&tags).len());
        // A part of what it points to is in bounds, and has its true type.
        tags.retain(|&mark| mark == NULL || indices.is_empty());
        for place in self.places_of(set) {
            let Some((steps, ty)) = self.places.path(module, self.shapes, place) else {
                tags.push(place);
                continue;
            };
            let is_element = matches!(steps.last(), Some(Step::Element(_)));
            let stride = |ty| module.decoration(ty, Decoration::ArrayStride);
            let is_off_stride = stride(module.type_of(base)).is_some_and(|own| !matches!(steps.last(), Some(&Step::Element(array)) if stride(array).is_none_or(|stride| stride == own)));
            if !is_alike(module, ty, pointee)
                || is_stepped && is_off_stride
                || is_stepped && !is_element && !steps.is_empty() && has(self.lists.get(set), CAST)
            {
                self.reinterpret(module, chain, base, place);
                continue;
            }
            tags.extend((is_stepped && !is_element && indices.is_empty()).then_some(STEPPED));
            tags.push(place + self.shapes.follow(module, ty, indices).0);
        }
        Ok(self.lists.set(tags))
    }

    /// A cast to a pointee that starts at the same address moves to it. Any other leaves the pointer where it is, of no
    /// use until it is cast back.
    fn cast(&mut self, module: &Module, cast: Value, source: Value) -> Result<List> {
        let (set, TypeKind::Pointer(class, pointee)) =
            (self.set_of(module, source)?, module.kind(module.type_of(cast)))
        else {
            return Ok(EMPTY);
        };
        if class == StorageClass::PhysicalStorageBuffer {
            self.expose(module, cast, set);
            return Ok(EMPTY);
        }
        let is_retyped = module.pointee(module.type_of(source)).is_some_and(|old| !is_alike(module, old, pointee));
        let narrows = module.storage_class(module.type_of(source)) == Some(StorageClass::Generic)
            && class != StorageClass::Generic;
        let mut tags: Vec<_> = self.lists.get(set).into();
        tags.truncate(tags.len() - places_in(&tags).len());
        for place in self.places_of(set) {
            let root = self.places.root(place);
            let is_global = matches!(root.source, Source::Global(_))
                && root.class == StorageClass::UniformConstant
                && class == StorageClass::CrossWorkgroup;
            match root.ty.filter(|_| is_retyped) {
                _ if narrows && family(root.class) != family(class) && !is_global => {
                    if module.op(cast) != Op::GenericCastToPtrExplicit {
                        let found = format_args!("`{}` pointing to {}", module.display(source), describe(module, root));
                        self.refuse(module, cast, found, &format!("{class:?} memory"));
                    }
                    tags.push(NULL);
                }
                Some(_) if self.give_address(module, root) => {}
                Some(whole) => tags.extend([
                    CAST,
                    self.shapes
                        .view(module, whole, place - root.first, pointee)
                        .map_or(place, |number| root.first + number),
                ]),
                None => tags.push(place),
            }
        }
        Ok(self.lists.set(tags))
    }

    /// Checks that a pointer's memory holds what it says, and gives the places where it does.
    fn access(&mut self, module: &Module, user: Value, pointer: Value, is_write: bool) -> Result<List> {
        let set = self.set_of(module, pointer)?;
        let Some(pointee) = module.pointee(module.type_of(pointer)) else { return Ok(set) };
        let converts = self.is_kernel || matches!(module.op(user), Op::Load | Op::Store | Op::CopyMemory);
        let mut places = self.places_of(set);
        places.retain(|&place| {
            self.places.root_mut(place).is_written |= is_write;
            let root = self.places.root(place);
            if is_write
                && root.class == StorageClass::UniformConstant
                && matches!(root.source, Source::Global(_))
                && self.is_kernel
                && !is_printing(module.op(user))
            {
                self.refuse(
                    module,
                    user,
                    format_args!("a write to {}", describe(module, root)),
                    "no writable globals on a target without generic pointers",
                );
            }
            let fits = self
                .places
                .path(module, self.shapes, place)
                .is_none_or(|(_, ty)| ty == pointee || converts && is_alike(module, ty, pointee));
            if !fits {
                self.reinterpret(module, user, pointer, place);
            }
            fits
        });
        Ok(self.lists.set(places))
    }

    /// Whether the host, or code that the analysis does not see, may read and write the pointers in a root.
    fn is_shared(&self, module: &Module, root: Root) -> bool {
        match root.source {
            Source::Anywhere(_) | Source::Buffer(..) => true,
            Source::Global(variable) => {
                module.storage_class(module.type_of(variable)).is_some_and(is_laid_out) || root.ty.is_none()
            }
            _ => false,
        }
    }

    fn load(&mut self, module: &Module, user: Value, pointer: Value, ty: Type) -> Result<List> {
        let (set, count) = (self.access(module, user, pointer, false)?, self.shapes.count(module, ty)?);
        let mut fact = EMPTY;
        for place in self.places_of(set).into_iter().filter(|_| count != 0) {
            let found = match self.is_shared(module, self.places.root(place)) {
                true => self.outside(module, ty)?,
                false => {
                    let sets: Vec<_> =
                        (0..count).map(|index| self.read_cell(place + self.shapes.of(ty).pointers[index].0)).collect();
                    self.lists.fact_of(&sets)
                }
            };
            fact = self.lists.join(fact, found, count);
        }
        Ok(fact)
    }

    fn store(&mut self, module: &Module, user: Value, set: List, ty: Type, fact: List) -> Result<List> {
        let count = self.shapes.count(module, ty)?;
        for (index, stored) in self.lists.sets_of(fact, count).into_iter().enumerate() {
            for place in self.places_of(set) {
                match self.is_shared(module, self.places.root(place)) {
                    true => self.expose(module, user, stored),
                    false => self.write_cell(place + self.shapes.of(ty).pointers[index].0, stored),
                }
            }
        }
        Ok(EMPTY)
    }
}

/// Whether it only tells a debugger about its operands.
pub(super) fn is_debug_note(op: Op) -> bool {
    op.set().is_extended() && op.name().contains("Debug") && !is_printing(op)
}

fn is_printing(op: Op) -> bool {
    op.name().ends_with("rintf")
}
