//! The locations that inputs and outputs take, and the check that no two variables of an entry point claim one thing.

use alloc::vec::Vec;
use core::ops::Range;

use super::variables::{arrayed_stages, element};
use super::{Survey, entry_name};
use crate::ir::{Module, Operand, Type, TypeKind, Value};
use crate::limits::check_limit;
use crate::sort::Heapsort;
use crate::spirv::stages::StageSet;
use crate::spirv::{BuiltIn, Class, Decoration, ExecutionModel as Model, StorageClass};
use crate::{Error, ErrorKind, Result};

/// A location holds this many 32-bit components.
const COMPONENTS: u64 = 4;

/// What a claim's numbers count. Storage classes and built-ins are here as their words, which can be sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Space {
    Class(u32),
    BuiltIn(u32, u32),
    Components { class: u32, is_patch: bool, index: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    space: Space,
    start: u64,
    end: u64,
    variable: Value,
}

#[derive(Debug, Default)]
pub(super) struct Claims {
    all: Vec<Claim>,
    /// Those that overlap another, which is a fault only if one entry point has both. Sorted by variable.
    contested: Vec<Claim>,
    /// The contested variables of each entry point, with its index.
    variables: Vec<(usize, Value)>,
    /// Types that are still to be placed, each so many times.
    stack: Vec<(Type, u64)>,
}

impl Claims {
    pub fn clear(&mut self) {
        self.all.clear();
        self.contested.clear();
    }

    pub fn add(&mut self, space: Space, Range { start, end }: Range<u64>, variable: Value) {
        self.all.push(Claim { space, start, end, variable });
    }

    /// Claims components for a value of type `ty` at `location`, and gives the next free location.
    fn place(&mut self, module: &Module, claim: Claim, ty: Type, mut location: u64, parts: &mut usize) -> Result<u64> {
        self.stack.clear();
        self.stack.push((ty, 1));
        while let Some((ty, times)) = self.stack.pop() {
            *parts += 1;
            check_limit!(*parts, "parts in an input or output", MAX_INTERFACE_PARTS)?;
            if times > 1 {
                self.stack.push((ty, times - 1));
            }
            let words = match module.kind(ty) {
                TypeKind::Array(part, _) | TypeKind::Matrix(part, _) => {
                    self.stack.push((part, module.part_count(ty).unwrap_or(1)));
                    continue;
                }
                TypeKind::Struct => {
                    self.stack.extend(module.members(ty).rev().map(|member| (member, 1)));
                    continue;
                }
                TypeKind::Pointer(StorageClass::PhysicalStorageBuffer, _) => 2,
                _ if module.class(ty).meets(Class::NUMBER) => {
                    module.lanes(ty).unwrap_or(1) * module.width(ty).div_ceil(32)
                }
                _ => return Err(module.wrong_type(ty, "numbers, in an input or output")),
            };
            if claim.start != 0 && claim.start + u64::from(words) > COMPONENTS {
                return Err(module
                    .wrong_type(ty, format_args!("a type that fits its location from component {} on", claim.start)));
            }
            let start = location * COMPONENTS + claim.start;
            self.add(claim.space, start..start + u64::from(words), claim.variable);
            location += u64::from(words).div_ceil(COMPONENTS);
        }
        Ok(location)
    }

    fn place_variable(&mut self, module: &Module, variable: Value, space: Space, ty: Type) -> Result<()> {
        let number = |parameters: Option<&[Operand]>| parameters?.first()?.literal().map(u64::from);
        let claim = |component| Claim { space, start: number(component).unwrap_or(0), end: 0, variable };
        let missing = |what| Error::mismatch(ErrorKind::Definition, what, "a Location or a BuiltIn");
        let (mut next, mut parts) = (number(module.decoration(variable, Decoration::Location)), 0);
        if module.kind(ty) != TypeKind::Struct {
            let location = next.ok_or_else(|| missing("an input or output with no place"))?;
            let claim = claim(module.decoration(variable, Decoration::Component));
            return self.place(module, claim, ty, location, &mut parts).map(drop);
        }
        for (index, member) in (0..).zip(module.members(ty)) {
            let own = |decoration| module.member_decoration(ty, index, decoration);
            let location =
                number(own(Decoration::Location)).or(next).ok_or_else(|| missing("a member with no place"))?;
            next = Some(self.place(module, claim(own(Decoration::Component)), member, location, &mut parts)?);
        }
        Ok(())
    }
}

/// The claims among sorted ones that overlap an earlier one, each with that one.
fn overlapping(claims: &[Claim]) -> impl Iterator<Item = [Claim; 2]> + '_ {
    let mut furthest: Option<Claim> = None;
    claims.iter().filter_map(move |&claim| {
        let earlier = furthest.filter(|earlier| earlier.space == claim.space && earlier.end > claim.start);
        furthest = earlier.filter(|earlier| earlier.end > claim.end).or(Some(claim));
        Some([earlier?, claim])
    })
}

fn of_variable(claims: &[Claim], variable: Value) -> &[Claim] {
    let rest = &claims[claims.partition_point(|claim| claim.variable < variable)..];
    &rest[..rest.partition_point(|claim| claim.variable == variable)]
}

impl Survey<'_> {
    /// Claims the locations of an input or output that is no built-in.
    pub(super) fn locations(&mut self, variable: Value, class: StorageClass, mut ty: Type) -> Result<()> {
        let module = self.module;
        let has = |decoration| module.decoration(variable, decoration).is_some();
        // NVIDIA's mesh pipeline passes blocks by offset.
        if has(Decoration::PerTaskNV) || self.present.meets(StageSet::of(&[Model::TaskNV, Model::MeshNV])) {
            return Ok(());
        }
        let block = element(module, ty).unwrap_or(ty);
        let is_patch = has(Decoration::Patch) || module.member_decoration(block, 0, Decoration::Patch).is_some();
        let arrayed = arrayed_stages(class);
        if has(Decoration::PerVertexKHR)
            || !is_patch && self.present.meets(arrayed) && self.stages_of(variable).meets(arrayed)
        {
            let Some(element) = element(module, ty) else {
                return self.fail_if_used(
                    variable,
                    module.wrong_type(ty, "an array, with an element for each vertex or primitive"),
                );
            };
            ty = element;
        }
        let index = module.decoration(variable, Decoration::Index).and_then(|index| index.first()?.literal());
        let space = Space::Components { class: class.0, is_patch, index: index.unwrap_or(0) };
        self.state
            .claims
            .place_variable(module, variable, space, ty)
            .or_else(|error| self.fail_if_used(variable, error))
    }

    pub(super) fn overlaps(&mut self) -> Result<()> {
        let (module, Claims { all, contested, variables, .. }) = (self.module, &mut self.state.claims);
        all.heapsort();
        contested.extend(overlapping(all).flatten());
        if contested.is_empty() {
            return Ok(());
        }
        contested.heapsort_by_key(|&claim| (claim.variable, claim));
        contested.dedup();

        variables.clear();
        let is_contested = |variable: &Value| !of_variable(contested, *variable).is_empty();
        self.state.reach.of(module).variables_by_entry(module, is_contested, variables);
        variables.heapsort();
        variables.dedup();
        for of_entry in variables.chunk_by(|one, other| one.0 == other.0) {
            all.clear();
            all.extend(of_entry.iter().flat_map(|&(_, variable)| of_variable(contested, variable)));
            all.heapsort();
            if let Some(claims) = overlapping(all).next() {
                return Err(overlap(module, of_entry[0].0, claims));
            }
        }
        Ok(())
    }
}

#[cold]
fn overlap(module: &Module, entry: usize, [first, second]: [Claim; 2]) -> Error {
    let shared = match second.space {
        Space::Class(class) => format!("in the storage class {:?}", StorageClass(class)),
        Space::BuiltIn(_, built_in) => format!("as {:?}", BuiltIn(built_in)),
        Space::Components { .. } => format!("at location {}", second.start / COMPONENTS),
    };
    let [one, other] = [first, second].map(|claim| module.display(claim.variable));
    let found = format_args!("both `{one}` and `{other}` {shared} in {}", entry_name(module, entry));
    module.locate(second.variable, Error::mismatch(ErrorKind::Definition, found, "one variable"))
}
