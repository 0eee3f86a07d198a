//! Addresses that are only compared with each other, or subtracted. Any numbers with the right differences will do
//! for those, so they can be had of memory that has no address.

use alloc::vec::Vec;

use super::address::Address;
use super::places::{Source, Tag, places_in};
use super::rewrite::Rewrite;
use super::shapes::Step;
use crate::Result;
use crate::hash::HashMap;
use crate::ir::layout::no_layout;
use crate::ir::{Function, LayoutRules, Module, Part, Type, Value};
use crate::spirv::Op;

/// Such addresses in a function, each with the pointers whose addresses it meets.
pub(super) fn relative_addresses(module: &Module, function: Function) -> HashMap<Value, Vec<Value>> {
    let is_address = |value: Value| {
        module.op(value) == Op::ConvertPtrToU
            && module.width(module.type_of(value)) == u64::BITS
            && !module.is_global(value)
    };
    let mut partners: HashMap<_, _> =
        module.body(function).filter(|&value| is_address(value)).map(|address| (address, Vec::new())).collect();
    let mut absolute = Vec::new();
    for user in module.body(function).take_while(|_| module.uses(Op::ConvertPtrToU)) {
        let op = module.op(user);
        let is_equality = matches!(op, Op::IEqual | Op::INotEqual);
        let relates = is_equality
            || matches!(op, Op::ISub | Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual);
        for (position, operand) in module.operands(user).iter().enumerate() {
            let Some(address) = operand.value().filter(|&value| is_address(value)) else { continue };
            match module.argument(user, position ^ 1).filter(|_| relates) {
                Some(other) if is_address(other) => partners.entry(address).or_default().push(other),
                Some(other) if is_equality && module.int_value(other) == Some(0) => {}
                _ => absolute.push(address),
            }
        }
    }
    while let Some(address) = absolute.pop() {
        absolute.extend(partners.remove(&address).unwrap_or_default());
    }
    partners.values_mut().flatten().for_each(|other| *other = module.argument(*other, 0).unwrap_or(*other));
    partners
}

impl Rewrite<'_> {
    /// A number for a logical pointer: its root's tag in the high half, and its offset in bytes in the low one.
    pub fn number(&mut self, pointer: Value, address: &Address, ty: Type) -> Result<Value> {
        let (tag, index) = self.flatten(address)?;
        let mut number = self.module.int(ty, 0);
        for place in places_in(self.analysis.lists.get(self.analysis.fact(pointer))).to_vec() {
            let (offset, first) = (self.offset(place, index)?, self.analysis.places.root(place).first);
            let operands = [self.module.int(ty, i128::from(first) << u32::BITS), self.emit(Op::SConvert, ty, offset)];
            let (here, place) = (self.emit(Op::IAdd, ty, operands), self.module.u32(place));
            number = if tag == place {
                here
            } else {
                let is_here = self.emit(Op::IEqual, Type::BOOL, [tag, place]);
                self.emit(Op::Select, ty, [is_here, here, number])
            };
        }
        Ok(number)
    }

    fn offset(&mut self, place: Tag, index: Value) -> Result<Value> {
        let (root, (steps, ty)) = (self.analysis.places.root(place), self.steps(place));
        let declared = if let Source::Global(global) = root.source {
            self.module.storage_class(self.module.type_of(global))
        } else {
            None
        };
        let layouts = self.types.layouts(self.module, declared.map_or(LayoutRules::C, LayoutRules::of));
        let (mut part, mut strides) = (Part::from(root.ty.unwrap_or(ty)), Vec::new());
        for step in steps {
            let member = if let Step::Member(member) = step { member } else { 0 };
            strides.extend(matches!(step, Step::Element(_)).then(|| layouts.stride(self.module, part)).flatten());
            part = layouts.part(self.module, part, member.into()).ok_or_else(|| no_layout(self.module, part.ty))?;
        }
        // Outside any array, the index says whether the pointer is one past its place.
        let size = layouts.extent(self.module, part).map_or(0, |extent| extent.size);
        let terms = match self.path(place, index)? {
            Address::Path { indices, .. } if !indices.is_empty() => indices.into_iter().zip(strides).collect(),
            _ => vec![(index, size)],
        };
        let start = self.module.u32(part.offset as u32);
        Ok(terms.into_iter().fold(start, |sum, (index, stride)| {
            let stride = self.module.u32(stride as u32);
            let bytes = self.arithmetic(Op::IMul, index, stride);
            self.arithmetic(Op::IAdd, sum, bytes)
        }))
    }
}
