//! What stands for a pointer while a function is written, and the arithmetic on it.
//!
//! A logical pointer's index counts through all the arrays on the way to its place, the innermost fastest.

use alloc::vec::Vec;

use super::bodies::{first_index, is_derivation};
use super::lists::List;
use super::places::{NULL, STEPPED, Source, Tag, has, places_in};
use super::rewrite::{Rewrite, not_constant};
use super::shapes::{Step, is_followed};
use crate::ir::{Operand, Type, TypeKind, Value};
use crate::lower::memory::localize::as_instruction;
use crate::spirv::{Decoration, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug)]
pub(super) enum Address {
    /// Null or undefined.
    Nowhere,
    Real(Value),
    /// A known place, with an index for each array on the way to it.
    Path {
        place: Tag,
        indices: Vec<Value>,
        is_non_uniform: bool,
    },
    /// A place's tag and the one index, both `u32`.
    Flat {
        tag: Value,
        index: Value,
    },
}

/// What must be passed on of a pointer, given all that it may be.
#[derive(Clone, Copy, Debug)]
pub(super) enum Carrier {
    Nothing,
    Real(StorageClass),
    Index,
    Pair,
}

impl Rewrite<'_> {
    pub fn steps(&self, place: Tag) -> (Vec<Step>, Type) {
        self.analysis.places.path(self.module, self.analysis.shapes, place).unwrap_or((Vec::new(), Type::VOID))
    }

    /// The arrays on the way to a place.
    fn arrays(&self, place: Tag) -> Vec<Type> {
        self.steps(place)
            .0
            .into_iter()
            .filter_map(|step| if let Step::Element(array) = step { Some(array) } else { None })
            .collect()
    }

    pub fn carrier(&self, set: List) -> Carrier {
        let set = self.analysis.lists.get(set);
        let Some(root) = places_in(set).first().map(|&place| self.analysis.places.root(place)) else {
            return Carrier::Nothing;
        };
        match places_in(set) {
            _ if self.target.is_kernel || matches!(root.source, Source::Anywhere(_)) => Carrier::Real(root.class),
            &[place] if !has(set, NULL) => {
                if has(set, STEPPED) || !self.arrays(place).is_empty() {
                    Carrier::Index
                } else {
                    Carrier::Nothing
                }
            }
            _ => Carrier::Pair,
        }
    }

    pub fn carry(&mut self, address: &Address, ty: Type, carrier: Carrier) -> Result<Option<Value>> {
        Ok(match (carrier, address) {
            (Carrier::Nothing, _) => None,
            (Carrier::Real(_), &Address::Real(pointer)) => Some(pointer),
            (Carrier::Real(class), _) => Some(self.pointer(ty, class).map(|ty| self.module.null(ty))?),
            (Carrier::Index, _) => Some(self.flatten(address)?.1),
            (Carrier::Pair, _) => Some(self.pack(address)?),
        })
    }

    pub fn uncarry(&mut self, set: List, passed: Option<Value>) -> Address {
        let place = places_in(self.analysis.lists.get(set)).first().copied();
        match (self.carrier(set), passed, place) {
            (Carrier::Real(_), Some(pointer), _) => Address::Real(pointer),
            (Carrier::Index, Some(index), Some(place)) => Address::Flat { tag: self.module.u32(place), index },
            (Carrier::Pair, Some(pair), _) => {
                let [tag, index] = [0, 1].map(|lane| self.emit(Op::CompositeExtract, Type::U32, (pair, lane)));
                Address::Flat { tag, index }
            }
            (_, _, Some(place)) => Address::Path { place, indices: Vec::new(), is_non_uniform: false },
            _ => Address::Nowhere,
        }
    }

    /// A pointer as it is in memory.
    pub fn pack(&mut self, address: &Address) -> Result<Value> {
        Ok(match *address {
            Address::Nowhere => self.module.null(self.packed),
            Address::Real(pointer) if self.target.is_kernel => self.emit(Op::ConvertPtrToU, self.packed, pointer),
            Address::Real(pointer)
                if self.module.storage_class(self.module.type_of(pointer))
                    == Some(StorageClass::PhysicalStorageBuffer) =>
            {
                self.emit(Op::Bitcast, self.packed, pointer)
            }
            Address::Real(pointer) => {
                let found = format_args!(
                    "a `{}` that is stored, or chosen at run time",
                    self.module.display(self.module.type_of(pointer))
                );
                return Err(Error::mismatch(
                    ErrorKind::Pointer,
                    found,
                    "a pointer that comes from a variable by access chains",
                ));
            }
            _ => {
                let (tag, index) = self.flatten(address)?;
                self.construct(self.packed, &[tag, index])
            }
        })
    }

    pub fn unpack(&mut self, source: Value, packed: Value) -> Result<Address> {
        let set = self.analysis.fact(source);
        let passed = match self.carrier(set) {
            Carrier::Nothing => None,
            Carrier::Real(class) => {
                self.require_address(source, class)?;
                let ty = self.pointer(self.module.type_of(source), class)?;
                Some(self.emit(if self.target.is_kernel { Op::ConvertUToPtr } else { Op::Bitcast }, ty, packed))
            }
            Carrier::Index => Some(self.emit(Op::CompositeExtract, Type::U32, (packed, 1))),
            Carrier::Pair => Some(packed),
        };
        Ok(self.uncarry(set, passed))
    }

    /// Only an address can be made from its bits.
    pub fn require_address(&self, pointer: Value, class: StorageClass) -> Result<()> {
        if self.target.is_kernel || class == StorageClass::PhysicalStorageBuffer {
            return Ok(());
        }
        let found = format_args!(
            "`{}`, a pointer to {class:?} memory that comes from a number or from the host",
            self.module.display(pointer)
        );
        Err(Error::mismatch(
            ErrorKind::Pointer,
            found,
            "a pointer to global memory, since no other has an address on this target",
        ))
    }

    /// A pointer that the analysis has made sure is real, or else is null.
    pub fn real(&mut self, address: &Address, ty: Type) -> Result<Value> {
        let class =
            if self.target.is_kernel { StorageClass::CrossWorkgroup } else { StorageClass::PhysicalStorageBuffer };
        Ok(self.carry(address, ty, Carrier::Real(class))?.unwrap_or(Value::NONE))
    }

    /// What stands for a pointer of the current instance. A constant one is worked out on the spot.
    pub fn address(&mut self, pointer: Value) -> Result<Address> {
        if !is_followed(self.module, self.module.type_of(pointer)) {
            return self.value(pointer).map(Address::Real);
        }
        if !self.module.is_global(pointer) {
            return Ok(self.addresses.get(&pointer).cloned().unwrap_or(Address::Nowhere));
        }
        let (mut base, mut derivations) = (pointer, Vec::new());
        while let (op, &[Operand::Value(inner), ..]) = as_instruction(self.module, base)
            && (is_derivation(op) || op == Op::Bitcast && self.module.pointee(self.module.type_of(inner)).is_some())
        {
            derivations.push(core::mem::replace(&mut base, inner));
        }
        let address = match as_instruction(self.module, base) {
            (Op::Variable, _) => self.global_address(base)?,
            (Op::ConstantNull | Op::Undef, _) => Address::Nowhere,
            (op @ (Op::ConvertUToPtr | Op::Bitcast), &[Operand::Value(number)])
                if let Carrier::Real(class) = self.carrier(self.analysis.fact(base)) =>
            {
                let ty = self.pointer(self.module.type_of(base), class)?;
                Address::Real(self.emit(op, ty, number))
            }
            _ => return Err(not_constant(self.module, base)),
        };
        derivations.into_iter().rev().try_fold(address, |base, derivation| self.derive(derivation, base))
    }

    /// Applies an access chain, a cast or a copy.
    pub fn derive(&mut self, source: Value, base: Address) -> Result<Address> {
        let (op, operands) = as_instruction(self.module, source);
        let arguments: Vec<_> = operands.iter().filter_map(|operand| operand.value()).collect();
        let indices = arguments[1..].iter().map(|&index| self.value(index)).collect::<Result<Vec<_>>>()?;
        let set = self.analysis.fact(source);
        let mut address = match (self.carrier(set), base) {
            _ if places_in(self.analysis.lists.get(set)).is_empty() => Address::Nowhere,
            (_, Address::Nowhere) => Address::Nowhere,
            (Carrier::Real(class), Address::Real(pointer)) => {
                let ty = self.pointer(self.module.type_of(source), class)?;
                if first_index(op).is_none() && ty == self.module.type_of(pointer) {
                    return Ok(Address::Real(pointer));
                }
                let derived = self.emit(
                    if first_index(op).is_some() { op } else { Op::Bitcast },
                    ty,
                    (pointer, indices.as_slice()),
                );
                self.annotate_like(derived, source);
                Address::Real(derived)
            }
            (_, base) => match first_index(op) {
                Some(2) => {
                    let stepped = self.step(base, indices[0])?;
                    self.descend(arguments[0], stepped, &indices[1..])?
                }
                Some(_) => self.descend(arguments[0], base, &indices)?,
                None => self.view(source, arguments[0], base)?,
            },
        };
        if let Address::Path { is_non_uniform, .. } = &mut address {
            *is_non_uniform |= self.module.decoration(source, Decoration::NonUniform).is_some();
        }
        Ok(address)
    }

    fn step(&mut self, mut address: Address, count: Value) -> Result<Address> {
        if self.module.int_value(count) == Some(0) {
            return Ok(address);
        }
        // In an array of arrays, a step may run on into the next row.
        if let Address::Path { place, indices, .. } = &mut address
            && let [.., Step::Member(_), Step::Element(_)] | [Step::Element(_)] = self.steps(*place).0[..]
            && let Some(last) = indices.last_mut()
        {
            *last =
                if self.module.int_value(*last) == Some(0) { count } else { self.arithmetic(Op::IAdd, *last, count) };
            return Ok(address);
        }
        let (tag, index) = self.flatten(&address)?;
        Ok(Address::Flat { tag, index: self.arithmetic(Op::IAdd, index, count) })
    }

    fn descend(&mut self, base: Value, mut address: Address, indices: &[Value]) -> Result<Address> {
        let mut ty = self.module.pointee(self.module.type_of(base)).unwrap_or(Type::VOID);
        if !indices.is_empty() {
            address = self.resolve(address, self.analysis.fact(base))?;
        }
        let mut distance = 0;
        for &next in indices {
            let (number, _, part) = self.analysis.shapes.follow(self.module, ty, &[next.into()]);
            match &mut address {
                _ if self.module.kind(ty) == TypeKind::Struct => {}
                Address::Path { indices, .. } => indices.push(next),
                Address::Flat { index, .. } => *index = self.append_index(*index, ty, next)?,
                _ => {}
            }
            (ty, distance) = (part, distance + number);
        }
        Ok(self.shift(address, distance))
    }

    fn shift(&mut self, mut address: Address, distance: u32) -> Address {
        match &mut address {
            Address::Path { place, .. } => *place = place.wrapping_add(distance),
            Address::Flat { tag, .. } => {
                let distance = self.module.u32(distance);
                *tag = self.arithmetic(Op::IAdd, *tag, distance);
            }
            _ => {}
        }
        address
    }

    /// Moves a pointer that is cast in to a first part, or out to the whole that it starts, as the analysis did.
    fn view(&mut self, cast: Value, base: Value, address: Address) -> Result<Address> {
        let wanted = self.module.pointee(self.module.type_of(cast)).unwrap_or(Type::VOID);
        let set = self.analysis.lists.get(self.analysis.fact(base));
        let is_nullable = has(set, NULL);
        let mut moves = places_in(set).iter().map(|&place| {
            let root = self.analysis.places.root(place);
            let moved =
                root.ty.and_then(|whole| self.analysis.shapes.view(self.module, whole, place - root.first, wanted));
            let moved = moved
                .filter(|_| Some(wanted) != self.module.pointee(self.module.type_of(base)))
                .map_or(place, |number| root.first + number);
            (moved.wrapping_sub(place), self.arrays(place.max(moved)).split_off(self.arrays(place.min(moved)).len()))
        });
        let Some((distance, arrays)) = moves.next() else { return Ok(address) };
        if moves.any(|other| other.0 != distance || other.1 != arrays) {
            let found = format_args!("a cast of `{}`, whose memory may have several types", self.module.display(base));
            return Err(Error::mismatch(ErrorKind::Pointer, found, "one type of memory"));
        }
        if distance == 0 {
            return Ok(address);
        }
        let (old_tag, mut index) = self.flatten(&address)?;
        for array in arrays {
            let length = self.length(array)?;
            index = self.arithmetic(if (distance as i32) < 0 { Op::UDiv } else { Op::IMul }, index, length);
        }
        let mut distance = self.module.u32(distance);
        if is_nullable {
            let zero = self.module.u32(NULL);
            let is_null = self.emit(Op::IEqual, Type::BOOL, [old_tag, zero]);
            distance = self.emit(Op::Select, Type::U32, [is_null, zero, distance]);
        }
        Ok(Address::Flat { tag: self.arithmetic(Op::IAdd, old_tag, distance), index })
    }

    pub fn flatten(&mut self, address: &Address) -> Result<(Value, Value)> {
        let zero = self.module.u32(0);
        Ok(match address {
            &Address::Flat { tag, index } => (tag, index),
            Address::Path { place, indices, .. } => {
                let index = self
                    .arrays(*place)
                    .into_iter()
                    .zip(indices)
                    .try_fold(zero, |index, (array, &next)| self.append_index(index, array, next))?;
                (self.module.u32(*place), index)
            }
            _ => (zero, zero),
        })
    }

    /// Makes a flat address a path, if it can have only one place.
    pub fn resolve(&mut self, address: Address, set: List) -> Result<Address> {
        let Address::Flat { tag, index } = address else { return Ok(address) };
        match (places_in(self.analysis.lists.get(set)), self.module.int_value(tag)) {
            (&[place], _) => self.path(place, index),
            (places, Some(known)) if places.binary_search(&(known as Tag)).is_ok() => self.path(known as Tag, index),
            _ => Ok(address),
        }
    }

    pub fn path(&mut self, place: Tag, mut index: Value) -> Result<Address> {
        let (arrays, mut indices) = (self.arrays(place), Vec::new());
        for &array in arrays.iter().skip(1).rev() {
            let length = self.length(array)?;
            indices.push(self.arithmetic(Op::UMod, index, length));
            index = self.arithmetic(Op::UDiv, index, length);
        }
        indices.extend(arrays.first().map(|_| index));
        indices.reverse();
        Ok(Address::Path { place, indices, is_non_uniform: false })
    }

    fn append_index(&mut self, mut index: Value, array: Type, next: Value) -> Result<Value> {
        if self.module.int_value(index) != Some(0) {
            let length = self.length(array)?;
            index = self.arithmetic(Op::IMul, index, length);
        }
        Ok(self.arithmetic(Op::IAdd, index, next))
    }

    fn length(&mut self, array: Type) -> Result<Value> {
        match (self.module.kind(array), self.module.part_count(array)) {
            (TypeKind::Array(_, length), _) => Ok(length),
            (_, Some(count)) => Ok(self.module.u32(count as u32)),
            _ => {
                let found = format_args!(
                    "a pointer that is stored or chosen at run time, into a `{}` inside another array",
                    self.module.display(array)
                );
                Err(Error::mismatch(ErrorKind::Pointer, found, "an array of a known length"))
            }
        }
    }

    /// An index as a `u32`. Access chains read theirs as signed.
    fn narrow(&mut self, index: Value) -> Value {
        let width = self.module.width(self.module.type_of(index));
        let spare = u64::BITS.saturating_sub(width);
        match self.module.int_value(index) {
            _ if self.module.type_of(index) == Type::U32 => index,
            Some(number) => self.module.u32(((number << spare) as i64 >> spare) as u32),
            None => self.emit(if width == u32::BITS { Op::Bitcast } else { Op::SConvert }, Type::U32, index),
        }
    }

    /// Adds, multiplies or divides indices, and folds what is constant.
    pub fn arithmetic(&mut self, op: Op, left: Value, right: Value) -> Value {
        let (left, right) = (self.narrow(left), self.narrow(right));
        let known = |value| self.module.int_value(value).map(|number| number as u32);
        let folded = match (op, known(left), known(right)) {
            (Op::IAdd | Op::ISub, _, Some(0)) | (Op::IMul | Op::UDiv, _, Some(1)) => return left,
            (Op::IAdd, Some(0), _) => return right,
            (Op::IAdd, Some(left), Some(right)) => Some(left.wrapping_add(right)),
            (Op::IMul, Some(left), Some(right)) => Some(left.wrapping_mul(right)),
            (Op::UDiv, Some(left), Some(right)) => left.checked_div(right),
            (Op::UMod, Some(left), Some(right)) => left.checked_rem(right),
            _ => None,
        };
        match folded {
            Some(number) => self.module.u32(number),
            None => self.emit(op, Type::U32, [left, right]),
        }
    }
}
