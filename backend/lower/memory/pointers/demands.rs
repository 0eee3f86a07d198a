//! What a use of a pointer demands of the memory that it leads to: one class, a device address, or a global name.

use alloc::string::String;
use alloc::vec::Vec;

use super::analysis::Analysis;
use super::lists::List;
use super::places::{NULL, Root, Source, Tag, family};
use crate::ir::{Module, Value};
use crate::lower::memory::survey::is_laid_out;
use crate::spirv::StorageClass;

/// The cell for the pointers that have become numbers, or have been stored where the analysis cannot follow.
pub(super) const EXPOSED: Tag = NULL;

impl Analysis<'_> {
    /// Decides to reach a root by its device address from the next round on, if it has one.
    pub fn give_address(&mut self, module: &Module, root: Root) -> bool {
        let has_address = match root.source {
            Source::Buffer(..) => true,
            Source::Global(variable) => {
                root.class == StorageClass::StorageBuffer
                    && !module.storage_class(module.type_of(variable)).is_some_and(is_laid_out)
            }
            _ => false,
        };
        if has_address {
            self.decisions.is_stale |= self.decisions.addressed.insert(root.source);
        }
        has_address
    }

    /// Sees to it that pointers can be numbers.
    pub fn expose(&mut self, module: &Module, user: Value, set: List) {
        if self.is_kernel {
            return self.write_cell(EXPOSED, set);
        }
        for place in self.places_of(set) {
            let root = self.places.root(place);
            if root.class != StorageClass::PhysicalStorageBuffer && !self.give_address(module, root) {
                let found = format_args!(
                    "a pointer to {} as a number, or in memory that the host can see",
                    describe(module, root)
                );
                self.refuse(
                    module,
                    user,
                    found,
                    "a pointer to global memory, since no other has an address on this target",
                );
            }
        }
    }

    pub fn reinterpret(&mut self, module: &Module, user: Value, pointer: Value, place: Tag) {
        let root = self.places.root(place);
        if !self.give_address(module, root) {
            let found = format_args!(
                "`{}` of type `{}` pointing to {}",
                module.display(pointer),
                module.display(module.type_of(pointer)),
                describe(module, root)
            );
            self.refuse(module, user, found, "a pointer to one of the parts that this memory was declared with");
        }
    }

    /// If one of the places is known only by its device address, all must be.
    pub fn unify_addressing(&mut self, module: &Module, user: Value, set: List) {
        let roots: Vec<_> = self.places_of(set).into_iter().map(|place| self.places.root(place)).collect();
        let Some(&physical) = roots.iter().find(|root| root.class == StorageClass::PhysicalStorageBuffer) else {
            return;
        };
        for root in roots
            .into_iter()
            .filter(|root| family(root.class) == family(physical.class) && root.class != physical.class)
        {
            if !self.give_address(module, root) {
                self.classes_meet(module, user, physical, root);
            }
        }
    }

    /// Checks that a pointer has one class, and promotes the locals that it cannot name where they are.
    pub fn settle(&mut self, module: &Module, pointer: Value, set: List) {
        self.unify_addressing(module, pointer, set);
        let places = self.places_of(set);
        for &place in &places {
            let (root, first) = (self.places.root(place), self.places.root(places[0]));
            if family(root.class) != family(first.class)
                || !self.is_kernel && root.ty.is_some() != first.ty.is_some() && !self.decisions.is_stale
            {
                self.classes_meet(module, pointer, first, root);
            }
            if let (Source::Local(local, owner, instance), Some(current)) = (root.source, self.current)
                && (places.len() > 1
                    || owner != self.instances[current].function
                    || instance.is_some_and(|instance| instance != current))
                && !self.is_kernel
            {
                self.decisions.promoted.insert(local);
            }
        }
    }

    fn classes_meet(&mut self, module: &Module, pointer: Value, one: Root, other: Root) {
        let found = format_args!(
            "`{}` pointing to {} or to {}",
            module.display(pointer),
            describe(module, one),
            describe(module, other)
        );
        self.refuse(module, pointer, found, "one storage class, since the target has no generic pointers");
    }
}

pub(super) fn describe(module: &Module, root: Root) -> String {
    match root.source {
        Source::Global(value)
        | Source::Local(value, ..)
        | Source::Lent(value, _)
        | Source::Scratch(value)
        | Source::Buffer(_, _, Some(value)) => {
            format!("{:?} memory (`{}`)", root.class, module.display(value))
        }
        Source::Buffer(number, ..) => format!("{:?} memory (the kernel's buffer {number})", root.class),
        Source::Anywhere(class) => format!("{class:?} memory"),
    }
}
