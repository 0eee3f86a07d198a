//! Parameters, calls, returns and phis, where a pointer travels as only what is not known of it.

use alloc::vec::Vec;

use super::address::Carrier;
use super::lists::List;
use super::places::{Source, Tag, places_in};
use super::rewrite::Rewrite;
use super::shapes::is_followed;
use crate::Result;
use crate::ir::{Function, Type, Value};
use crate::spirv::{Decoration, Op, StorageClass};

impl Rewrite<'_> {
    /// The type in which a value is passed, returned or joined, unless nothing need be.
    pub fn passed_type(&mut self, ty: Type, fact: List) -> Result<Option<Type>> {
        if !is_followed(self.module, ty) {
            return self.ty(ty).map(Some);
        }
        Ok(match self.carrier(fact) {
            Carrier::Nothing => None,
            Carrier::Real(class) => Some(self.pointer(ty, class)?),
            Carrier::Index => Some(Type::U32),
            Carrier::Pair => Some(self.packed),
        })
    }

    /// A value in the form that `fact`, which covers its own, calls for.
    pub fn pass(&mut self, source: Value, fact: List) -> Result<Option<Value>> {
        let ty = self.module.type_of(source);
        if !is_followed(self.module, ty) {
            return self.value(source).map(Some);
        }
        let address = self.address(source)?;
        self.carry(&address, ty, self.carrier(fact))
    }

    /// The other end of [`pass`](Self::pass).
    pub fn receive(&mut self, source: Value, fact: List, passed: Option<Value>) -> Result<()> {
        if let Some(passed) = passed {
            self.annotate_like(passed, source);
        }
        if is_followed(self.module, self.module.type_of(source)) {
            let address = self.uncarry(fact, passed);
            self.addresses.insert(source, address);
        } else {
            self.values.extend(passed.map(|passed| (source, passed)));
        }
        Ok(())
    }

    /// The root that a parameter with this fact is lent, and its type.
    fn lent(&self, parameter: Value, fact: List) -> Option<(Tag, Type)> {
        self.module.pointee(self.module.type_of(parameter))?;
        let root = self.analysis.places.root(*places_in(self.analysis.lists.get(fact)).first()?);
        if let Source::Lent(_, ty) = root.source { Some((root.first, ty)) } else { None }
    }

    pub fn parameter(&mut self, function: Function, source: Value) -> Result<()> {
        let fact = self.analysis.fact(source);
        if let Some(address) = self.bound_parameter(source, fact) {
            self.addresses.insert(source, address);
            return Ok(());
        }
        if let Some((root, ty)) = self.lent(source, fact) {
            let pointee = self.ty(ty)?;
            let pointer = self.module.pointer_type(StorageClass::Function, pointee);
            let variable = self.module.add_parameter(function, pointer);
            self.annotate_like(variable, source);
            self.variables.insert(root, variable);
        }
        let passed =
            self.passed_type(self.module.type_of(source), fact)?.map(|ty| self.module.add_parameter(function, ty));
        self.receive(source, fact, passed)
    }

    /// One local may be lent through two parameters.
    pub fn allow_aliasing(&mut self, function: Function) {
        let module = &mut *self.module;
        let is_lent =
            |&parameter: &Value| module.storage_class(module.type_of(parameter)) == Some(StorageClass::Function);
        let lent: Vec<_> = module.parameters(function).iter().copied().filter(is_lent).collect();
        for &parameter in lent.iter().filter(|_| lent.len() > 1 && !self.target.is_kernel) {
            if [Decoration::Aliased, Decoration::Restrict]
                .iter()
                .all(|&said| module.decoration(parameter, said).is_none())
            {
                module.decorate(parameter, Decoration::Aliased, ());
            }
        }
    }

    pub fn phi(&mut self, source: Value) -> Result<Option<Value>> {
        let ty = self.passed_type(self.module.type_of(source), self.analysis.fact(source))?;
        Ok(ty.map(|ty| self.emit(Op::Phi, ty, ())))
    }

    pub fn fill_phi(&mut self, source: Value, phi: Option<Value>) -> Result<()> {
        let Some(phi) = phi else { return Ok(()) };
        let mut operands = Vec::new();
        for position in (0..self.module.operands(source).len()).step_by(2) {
            let from =
                self.module.operands(source)[position + 1].block().and_then(|from| self.blocks.get(&from).copied());
            if let (Some(incoming), Some(from)) = (self.module.argument(source, position), from) {
                self.block = Some(from);
                operands.extend(self.pass(incoming, self.analysis.fact(source))?.map(|passed| (passed, from)));
            }
        }
        self.module.set_operands(phi, operands.as_slice());
        Ok(())
    }

    pub fn call(&mut self, call: Value, instance: usize) -> Result<()> {
        let mut arguments = Vec::new();
        for position in 1..self.module.operands(call).len() {
            let Some(argument) = self.module.argument(call, position) else { continue };
            let fact = self.analysis.argument_fact(instance, position - 1);
            if self.lent(argument, fact).is_some()
                && let &[place] = places_in(self.analysis.lists.get(self.analysis.fact(argument)))
            {
                arguments.push(self.variable(place)?.0);
            }
            arguments.extend(self.pass(argument, fact)?);
        }
        let (callee, returns) = (self.function_of(instance), self.analysis.instances[instance].returns);
        let ty = self.passed_type(self.module.type_of(call), returns)?;
        let result = self.emit(Op::FunctionCall, ty.unwrap_or(Type::VOID), (callee, arguments.as_slice()));
        self.receive(call, returns, ty.map(|_| result))
    }
}
