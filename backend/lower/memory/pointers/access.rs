//! The instructions that go through pointers, choose between them or compare them.

use alloc::vec::Vec;

use super::address::{Address, Carrier};
use super::lists::List;
use super::places::{Source, places_in};
use super::rewrite::Rewrite;
use super::shapes::{Step, is_followed};
use super::transfer::is_debug_note;
use crate::ir::{Function, Operand, Type, Value};
use crate::lower::memory::layouts::split_accesses;
use crate::spirv::{Decoration, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

impl Rewrite<'_> {
    /// Writes any instruction again. The pointers that it goes through become real ones, and those that it moves are packed.
    pub fn use_pointers(&mut self, source: Value) -> Result<()> {
        let (op, ty) = (self.module.op(source), self.module.type_of(source));
        let operands: Vec<_> = self.module.operands(source).into();
        let is_pointer = |operand: &Operand| {
            operand.value().is_some_and(|value| is_followed(self.module, self.module.type_of(value)))
        };
        let first = operands.first().filter(|first| is_pointer(first)).and_then(|first| first.value());
        let gives_packed = matches!(op, Op::Load | Op::CompositeExtract);
        let result_type = match self.carrier(if is_followed(self.module, ty) { self.analysis.fact(source) } else { 0 })
        {
            Carrier::Real(class) if matches!(op, Op::Bitcast | Op::ConvertUToPtr) => {
                self.require_address(source, class).and_then(|()| self.pointer(ty, class))?
            }
            Carrier::Real(class) if !gives_packed => self.pointer(ty, class)?,
            _ => self.ty(ty)?,
        };
        let result = match (op, first) {
            _ if is_debug_note(op) => return self.debug_note(source, &operands),
            (Op::LifetimeStart | Op::LifetimeStop, _) if !self.target.is_kernel => return Ok(()),
            (Op::CopyMemory, _) => return self.copy(&operands),
            (Op::ConvertPtrToU | Op::Bitcast | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit, Some(pointer)) => {
                let address = self.address(pointer)?;
                if matches!(address, Address::Path { .. } | Address::Flat { .. }) {
                    self.number(pointer, &address, result_type)?
                } else {
                    let real = self.real(&address, self.module.type_of(pointer))?;
                    self.emit(if op == Op::ConvertPtrToU { op } else { Op::Bitcast }, result_type, real)
                }
            }
            (Op::CompositeConstruct | Op::CompositeInsert, _) => self.access(op, result_type, &operands, |_| false)?,
            (Op::Store, _) => self.access(op, result_type, &operands, |position| position == 0)?,
            _ => self.access(op, result_type, &operands, |_| true)?,
        };
        if !self.module.is_global(result) && self.module.op(result) == op {
            self.annotate_like(result, source);
        }
        if is_followed(self.module, ty) {
            let address = if gives_packed { self.unpack(source, result)? } else { Address::Real(result) };
            self.addresses.insert(source, address);
        } else {
            self.values.insert(source, result);
        }
        Ok(())
    }

    /// Keeps a note for a debugger, unless it is about a pointer that is no variable now, or is in a function's copy.
    fn debug_note(&mut self, source: Value, operands: &[Operand]) -> Result<()> {
        let mut mapped = Vec::new();
        for &operand in operands {
            mapped.push(match operand {
                Operand::Function(function)
                    if self.block.and_then(|block| self.module.function_of(block)) != Some(function) =>
                {
                    return Ok(());
                }
                Operand::Value(pointer) if is_followed(self.module, self.module.type_of(pointer)) => {
                    match self.address(pointer)? {
                        Address::Real(variable)
                            if matches!(self.module.op(variable), Op::Variable | Op::FunctionParameter) =>
                        {
                            variable.into()
                        }
                        Address::Path { place, .. }
                            if self.steps(place).0.is_empty()
                                && matches!(
                                    self.analysis.places.root(place).source,
                                    Source::Local(..) | Source::Lent(..)
                                ) =>
                        {
                            self.variable(place)?.0.into()
                        }
                        _ => return Ok(()),
                    }
                }
                other => self.operand(other)?,
            });
        }
        let note = self.emit(self.module.op(source), self.module.type_of(source), mapped.as_slice());
        self.values.insert(source, note);
        Ok(())
    }

    fn copy(&mut self, operands: &[Operand]) -> Result<()> {
        let target = operands[0].value().unwrap_or(Value::NONE);
        let Some(pointee) = self.module.pointee(self.module.type_of(target)) else {
            return self.access(Op::CopyMemory, Type::VOID, operands, |_| true).map(drop);
        };
        let ((for_target, for_source), ty) = (split_accesses(operands), self.ty(pointee)?);
        let loaded = self.access(Op::Load, ty, &[&operands[1..2], &for_source].concat(), |_| true)?;
        self.values.insert(loaded, loaded);
        self.access(Op::Store, Type::VOID, &[&[target.into(), loaded.into()], &for_target[..]].concat(), |position| {
            position == 0
        })
        .map(drop)
    }

    /// Writes an instruction, given which of the source's operands it goes through if they are pointers.
    fn access(&mut self, op: Op, ty: Type, sources: &[Operand], goes_through: fn(usize) -> bool) -> Result<Value> {
        let (mut operands, mut undecided) = (Vec::new(), None);
        for (position, &operand) in sources.iter().enumerate() {
            let Some(pointer) = operand
                .value()
                .filter(|&value| goes_through(position) && is_followed(self.module, self.module.type_of(value)))
            else {
                operands.push(self.operand(operand)?);
                continue;
            };
            if let Some(&(block, chain)) = self.chains.get(&pointer)
                && Some(block) == self.block
            {
                operands.push(chain.into());
                continue;
            }
            let (address, set) = (self.address(pointer)?, self.analysis.fact(pointer));
            operands.push(match self.resolve(address, set)? {
                // To go through no pointer is undefined, so this cannot run.
                Address::Nowhere if !self.target.is_kernel => {
                    return Ok(if ty == Type::VOID { Value::NONE } else { self.module.undef(ty) });
                }
                Address::Flat { tag, index } if undecided.replace((position, set, [tag, index])).is_none() => {
                    Operand::Literal(0)
                }
                Address::Flat { .. } => {
                    return Err(Error::mismatch(
                        ErrorKind::Pointer,
                        "two pointers that may each lead to several variables",
                        "one at most",
                    ));
                }
                address => {
                    let chain = self.chain(&address, self.module.type_of(pointer))?;
                    self.chains.extend(self.block.map(|block| (pointer, (block, chain))));
                    chain.into()
                }
            });
        }
        let Some((position, set, flat)) = undecided else { return Ok(self.converting(op, ty, &mut operands)) };
        let is_passed =
            |operand: &&Operand| operand.value().is_some_and(|value| op == Op::Store || !self.module.is_global(value));
        let arguments: Vec<_> = operands.iter().filter(is_passed).filter_map(|operand| operand.value()).collect();
        let key = match (op, &arguments[..], operands.len()) {
            (Op::Load, [], 1) => Some((op, ty, set)),
            (Op::Store, &[stored], 2) => Some((op, self.module.type_of(stored), set)),
            _ => None,
        };
        let switch = match key.and_then(|key| self.switches.get(&key)) {
            Some(&switch) => switch,
            None => self.switch(op, ty, operands, position, set, &arguments)?,
        };
        self.switches.extend(key.map(|key| (key, switch)));
        Ok(self.emit(Op::FunctionCall, ty, (switch, flat, arguments.as_slice())))
    }

    /// A load or a store of a number, in memory that holds another kind of number, takes a `Bitcast`.
    fn converting(&mut self, op: Op, ty: Type, operands: &mut [Operand]) -> Value {
        if let Some(old) = self.private_atomic(op, operands) {
            return old;
        }
        let held = operands.first().and_then(|pointer| self.module.pointee(self.module.type_of(pointer.value()?)));
        match (op, held, operands.get(1).and_then(|stored| stored.value())) {
            (Op::Load, Some(held), _) if held != ty => {
                let loaded = self.emit(op, held, &*operands);
                return self.emit(Op::Bitcast, ty, loaded);
            }
            (Op::Store, Some(held), Some(stored)) if held != self.module.type_of(stored) => {
                operands[1] = self.emit(Op::Bitcast, held, stored).into()
            }
            _ => {}
        }
        self.emit(op, ty, &*operands)
    }

    /// A function of a tag, an index and `arguments`, which runs an instruction on the place that the tag names.
    fn switch(
        &mut self,
        op: Op,
        ty: Type,
        mut operands: Vec<Operand>,
        position: usize,
        set: List,
        arguments: &[Value],
    ) -> Result<Function> {
        let function = self.module.declare_function("", &[Type::U32, Type::U32], ty);
        let (tag, index) = (self.module.parameters(function)[0], self.module.parameters(function)[1]);
        for operand in operands.iter_mut() {
            if let Some(argument) = operand.value().filter(|value| arguments.contains(value)) {
                *operand = self.module.add_parameter(function, self.module.type_of(argument)).into();
            }
        }
        let places: Vec<_> = places_in(self.analysis.lists.get(set)).into();
        let blocks: Vec<_> = (0..places.len() + 2).map(|_| self.module.add_block()).collect();
        blocks.iter().for_each(|&block| self.module.place_block(function, block));
        let (caller, merge) = (self.block.replace(blocks[0]), blocks[places.len() + 1]);
        let cases: Vec<_> = places.iter().copied().zip(blocks[1..].iter().copied()).collect();
        self.emit(Op::SelectionMerge, Type::VOID, (merge, crate::spirv::SelectionControl::None));
        self.emit(Op::Switch, Type::VOID, (tag, cases[0].1, &cases[1..]));
        let mut results = Vec::new();
        for (place, block) in cases {
            self.block = Some(block);
            let path = self.path(place, index)?;
            operands[position] = self.chain(&path, Type::VOID)?.into();
            results.push((self.converting(op, ty, &mut operands.clone()), block));
            self.emit(Op::Branch, Type::VOID, merge);
        }
        self.block = Some(merge);
        let result = (ty != Type::VOID).then(|| self.emit(Op::Phi, ty, results.as_slice()));
        self.emit(if result.is_some() { Op::ReturnValue } else { Op::Return }, Type::VOID, result);
        self.block = caller;
        Ok(function)
    }

    /// The real pointer, or the access chain from its variable, for an address that has one place.
    fn chain(&mut self, address: &Address, ty: Type) -> Result<Value> {
        let Address::Path { place, indices, is_non_uniform } = address else { return self.real(address, ty) };
        let ((variable, member), (steps, pointee)) = (self.variable(*place)?, self.steps(*place));
        let mut operands = vec![variable];
        operands.extend(member.map(|member| self.module.u32(member)));
        let mut indices = indices.iter().copied();
        operands.extend(steps.into_iter().filter_map(|step| {
            if let Step::Member(member) = step { Some(self.module.u32(member)) } else { indices.next() }
        }));
        if operands.len() == 1 {
            return Ok(variable);
        }
        let (class, pointee) = (
            self.module.storage_class(self.module.type_of(variable)).unwrap_or(StorageClass::Function),
            self.ty(pointee)?,
        );
        let pointer = self.module.pointer_type(class, pointee);
        let chain = self.emit(Op::AccessChain, pointer, operands.as_slice());
        if *is_non_uniform {
            self.module.decorate(chain, Decoration::NonUniform, ());
        }
        Ok(chain)
    }

    pub fn select(&mut self, source: Value) -> Result<()> {
        let [condition, left, right] =
            [0, 1, 2].map(|position| self.module.argument(source, position).unwrap_or(Value::NONE));
        let (condition, left, right) = (self.value(condition)?, self.address(left)?, self.address(right)?);
        let (ty, set) = (self.module.type_of(source), self.analysis.fact(source));
        let choose = |rewrite: &mut Self, left: Value, right: Value| match left == right {
            true => left,
            false => rewrite.emit(Op::Select, rewrite.module.type_of(left), [condition, left, right]),
        };
        let address = match self.carrier(set) {
            Carrier::Nothing => self.uncarry(set, None),
            carrier @ Carrier::Real(_) => match (self.carry(&left, ty, carrier)?, self.carry(&right, ty, carrier)?) {
                (Some(left), Some(right)) => Address::Real(choose(self, left, right)),
                _ => Address::Nowhere,
            },
            Carrier::Index | Carrier::Pair => {
                let (left, right) = (self.flatten(&left)?, self.flatten(&right)?);
                Address::Flat { tag: choose(self, left.0, right.0), index: choose(self, left.1, right.1) }
            }
        };
        self.addresses.insert(source, address);
        Ok(())
    }

    pub fn compare(&mut self, source: Value) -> Result<()> {
        let (op, ty) = (self.module.op(source), self.module.type_of(source));
        let pointers = [0, 1].map(|position| self.module.argument(source, position).unwrap_or(Value::NONE));
        let (pointer, left, right) =
            (self.module.type_of(pointers[0]), self.address(pointers[0])?, self.address(pointers[1])?);
        let class_of = |address: &Address| {
            if let &Address::Real(real) = address { self.module.storage_class(self.module.type_of(real)) } else { None }
        };
        let is_null = |address: &Address| matches!(address, Address::Nowhere);
        let result = match (class_of(&left), class_of(&right)) {
            (None, None) if self.target.is_kernel => self.compare_apart(op, ty, &left, &right)?,
            (None, None) => {
                let (left, right) = (self.flatten(&left)?, self.flatten(&right)?);
                self.compare_flat(op, ty, left, right)
            }
            (Some(class), other) | (other, Some(class))
                if other == Some(class) || is_null(&left) || is_null(&right) =>
            {
                let operands = [
                    self.carry(&left, pointer, Carrier::Real(class))?,
                    self.carry(&right, pointer, Carrier::Real(class))?,
                ];
                self.emit(op, ty, operands)
            }
            _ => self.compare_apart(op, ty, &left, &right)?,
        };
        self.values.insert(source, result);
        Ok(())
    }

    /// Pointers of different classes are equal only if both are null.
    fn compare_apart(&mut self, op: Op, ty: Type, left: &Address, right: &Address) -> Result<Value> {
        if op == Op::PtrDiff {
            return Ok(self.module.null(ty));
        }
        let operands = [self.pack(left)?, self.pack(right)?];
        let (either, zero) = (self.emit(Op::BitwiseOr, self.packed, operands), self.module.null(self.packed));
        let bools = self.module.shaped_like(self.packed, Type::BOOL);
        let lanes = self.emit(if op == Op::PtrEqual { Op::IEqual } else { Op::INotEqual }, bools, [either, zero]);
        Ok(if bools == ty { lanes } else { self.emit(if op == Op::PtrEqual { Op::All } else { Op::Any }, ty, lanes) })
    }

    fn compare_flat(&mut self, op: Op, ty: Type, left: (Value, Value), right: (Value, Value)) -> Value {
        if op == Op::PtrDiff {
            let distance = self.arithmetic(Op::ISub, left.1, right.1);
            return if ty == Type::U32 {
                distance
            } else {
                self.emit(if self.module.width(ty) == u32::BITS { Op::Bitcast } else { Op::SConvert }, ty, distance)
            };
        }
        let (each, both) =
            if op == Op::PtrEqual { (Op::IEqual, Op::LogicalAnd) } else { (Op::INotEqual, Op::LogicalOr) };
        let indices = self.emit(each, ty, [left.1, right.1]);
        if left.0 == right.0 {
            return indices;
        }
        let tags = self.emit(each, ty, [left.0, right.0]);
        self.emit(both, ty, [tags, indices])
    }
}
