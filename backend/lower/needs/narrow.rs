//! Tells 8- and 16-bit numbers that are only kept in memory from those that are computed with.
//!
//! A shader's storage capabilities allow loads, stores and changes of width (SPIR-V 2.16.3). A kernel's `Float16Buffer`
//! allows only pointers. Anything more needs `Int8`, `Int16` or `Float16`.

use alloc::vec::Vec;

use super::Requests;
use crate::ir::{Module, Type, TypeKind, Value};
use crate::needs::site::Site;
use crate::spirv::{Capability, Op, StorageClass};

/// Each kind of narrow number: its width, and what computing with it needs. The last two are the floats with an
/// encoding, whose own capability covers that.
const KINDS: [(u32, &[Capability]); 5] =
    [(8, &[Capability::Int8]), (16, &[Capability::Int16]), (16, &[Capability::Float16]), (8, &[]), (16, &[])];

/// A bit for each of [`KINDS`].
type Kinds = u8;

#[derive(Debug, Default)]
pub struct Narrow {
    /// By type: the kinds inside it, not counting those behind pointers. Empty until one is declared.
    held: Vec<Kinds>,
    /// By type: the kinds behind the pointers in it. `spirv-val` counts those as kept in a variable of that type,
    /// and more devices can compute with them than can keep them there.
    pointed: Vec<Kinds>,
    /// The declaration of each kind that has no capability yet.
    unmet: [Option<Value>; KINDS.len()],
}

fn each(kinds: Kinds) -> impl Iterator<Item = usize> {
    (0..KINDS.len()).filter(move |kind| kinds >> kind & 1 != 0)
}

impl Narrow {
    pub fn clear(&mut self) {
        self.held.clear();
        self.pointed.clear();
        self.unmet = [None; _];
    }

    #[inline]
    pub fn is_present(&self) -> bool {
        !self.held.is_empty()
    }

    /// Takes note of a number type, and says whether its needs depend on its uses.
    pub fn declare(&mut self, module: &Module, is_kernel: bool, declaration: Value) -> bool {
        let ty = module.type_of(declaration);
        let kind = match (module.kind(ty), is_kernel) {
            (TypeKind::Int { width: 8, .. }, false) => 0,
            (TypeKind::Int { width: 16, .. }, false) => 1,
            (TypeKind::Float { width: 16, encoding: None }, _) => 2,
            (TypeKind::Float { width: 8, .. }, false) => 3,
            (TypeKind::Float { width: 16, .. }, false) => 4,
            _ => return false,
        };
        self.held.resize(module.types().len(), 0);
        self.pointed.resize(module.types().len(), 0);
        self.held[ty.index()] = 1 << kind;
        self.unmet[kind] = Some(declaration);
        true
    }

    pub fn inspect(&mut self, module: &Module, is_kernel: bool, value: Value, op: Op, requests: &mut Requests) {
        let ty = module.type_of(value);
        if op.is_type() {
            let is_followed = |part| op == Op::TypePointer && !module.is_recursive(part);
            let through =
                |part: Type| self.pointed[part.index()] | if is_followed(part) { self.held[part.index()] } else { 0 };
            self.pointed[ty.index()] = module.members(ty).fold(0, |all, part| all | through(part));
        }
        let held = |ty: Type| self.held[ty.index()];
        let behind = |pointer: Type| module.pointee(pointer).map_or(0, held);
        let operands = module.operands(value).iter().filter_map(|operand| Some(module.type_of(operand.value()?)));
        let is_plain = |ty| {
            matches!(
                module.kind(ty),
                TypeKind::Int { .. } | TypeKind::Float { .. } | TypeKind::Vector(..) | TypeKind::Matrix(..)
            )
        };
        let all = operands.clone().fold(held(ty), |all, ty| all | held(ty));
        let first = operands.clone().next().unwrap_or(Type::VOID);

        // What is kept in memory and where, and what is computed with.
        let (kept, pointer, computed) = match op {
            Op::TypePointer if is_kernel || module.storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer) => {
                (behind(ty), ty, 0)
            }
            Op::TypePointer | Op::TypeForwardPointer => return,
            _ if op.is_type() => {
                self.held[ty.index()] |= module.members(ty).fold(0, |all, part| all | self.held[part.index()]);
                return;
            }
            Op::Variable if !is_kernel => {
                // A physical pointer has asked for what a storage buffer needs.
                let is_covered = module.storage_class(ty) == Some(StorageClass::StorageBuffer);
                let aggregate = module.pointee(ty).filter(|&pointee| !is_covered && module.pointee(pointee).is_none());
                (behind(ty), ty, aggregate.map_or(0, |aggregate| self.pointed[aggregate.index()]))
            }
            Op::UntypedVariableKHR => (module.operands(value).get(1).and_then(|data| data.ty()).map_or(0, held), ty, 0),
            // `spirv-val` looks behind the pointers that a shader casts.
            Op::Bitcast if !is_kernel => (0, ty, all | self.pointed[ty.index()] | self.pointed[first.index()]),
            Op::CopyMemory => (0, ty, behind(first)),
            _ if is_kernel || !(is_plain(ty) || held(ty) == 0) => (0, ty, all),
            Op::Load | Op::Store if module.pointee(first).is_none() => (all, first, 0),
            Op::Load | Op::Store | Op::CopyObject | Op::FConvert | Op::UConvert | Op::SConvert => return,
            _ => (0, ty, all),
        };
        for kind in each(kept) {
            let mut site = Site::about(module, is_kernel, value, Op::TypePointer, pointer);
            site.width = KINDS[kind].0;
            if !requests.add_matches(site, value) {
                requests.add(KINDS[kind].1, value);
            }
        }
        each(computed).for_each(|kind| requests.add(KINDS[kind].1, value));
        each(kept | computed).for_each(|kind| self.unmet[kind] = None);
    }

    /// What computing with a type needs, for each kind inside it.
    pub fn to_compute(&self, ty: Type) -> impl Iterator<Item = &'static [Capability]> {
        each(self.held[ty.index()]).map(|kind| KINDS[kind].1)
    }

    /// Even a type that nothing uses needs some capability.
    pub fn close(&self, requests: &mut Requests) {
        for (declaration, kind) in self.unmet.iter().zip(KINDS) {
            declaration.iter().for_each(|&declaration| requests.add(kind.1, declaration));
        }
    }
}
