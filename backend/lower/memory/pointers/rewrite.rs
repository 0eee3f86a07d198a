//! Writes each instance that the roots reach as a function of its own.

use alloc::vec::Vec;

use super::address::Address;
use super::analysis::{Analysis, Set};
use super::bodies::is_derivation;
use super::lists::List;
use super::places::Tag;
use super::shapes::is_followed;
use super::variables::GlobalsBlock;
use crate::hash::HashMap;
use crate::ir::layout::{Form, Pointer, TypeMap};
use crate::ir::{Block, Function, Item, Module, Operand, Operands, Type, Value};
use crate::lower::memory::calls::empty_out;
use crate::lower::memory::localize::as_instruction;
use crate::lower::memory::parameters::Parameters;
use crate::lower::{Compiled, Environment};
use crate::spirv::{Decoration, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

pub(super) struct Rewrite<'a> {
    pub module: &'a mut Module,
    pub target: &'a Environment,
    pub analysis: Analysis<'a>,
    pub parameters: &'a mut Parameters,
    pub output: &'a mut Compiled,
    pub types: TypeMap,
    /// What a pointer is in memory and in aggregates.
    pub packed: Type,
    /// Where instructions go. With none, they become constants.
    pub block: Option<Block>,
    /// The function of each instance, and those instances in the order to write them.
    functions: HashMap<usize, Function>,
    queue: Vec<usize>,
    /// The instances that are entry points.
    pub kernels: Set<usize>,
    /// By source function: whether an instance has taken it over.
    is_taken: Vec<bool>,
    /// What the current instance's values, pointers and blocks have become.
    pub values: HashMap<Value, Value>,
    pub addresses: HashMap<Value, Address>,
    pub blocks: HashMap<Block, Block>,
    /// The access chain for a pointer, and the block in which it was built.
    pub chains: HashMap<Value, (Block, Value)>,
    /// The variable of each root, by its tag.
    pub variables: HashMap<Tag, Value>,
    /// What the source's constants and global variables have become.
    pub globals: HashMap<Value, Value>,
    /// Global variables, new and old, whose initializers are still to be written.
    pub uninitialized: Vec<(Value, Value)>,
    pub buffer: GlobalsBlock,
    /// The function that loads or stores a type through a pointer that has several places.
    pub switches: HashMap<(Op, Type, List), Function>,
}

impl<'a> Rewrite<'a> {
    pub fn new(
        module: &'a mut Module,
        target: &'a Environment,
        analysis: Analysis<'a>,
        parameters: &'a mut Parameters,
        output: &'a mut Compiled,
    ) -> Self {
        let packed = if target.is_kernel {
            module.int_type(target.address_width(), false)
        } else {
            module.vector_type(Type::U32, 2)
        };
        Self {
            is_taken: vec![false; module.functions().len()],
            module,
            target,
            analysis,
            parameters,
            output,
            types: TypeMap::default(),
            packed,
            block: None,
            functions: HashMap::default(),
            queue: Vec::new(),
            kernels: Set::default(),
            values: HashMap::default(),
            addresses: HashMap::default(),
            blocks: HashMap::default(),
            chains: HashMap::default(),
            variables: HashMap::default(),
            globals: HashMap::default(),
            uninitialized: Vec::new(),
            buffer: GlobalsBlock::default(),
            switches: HashMap::default(),
        }
    }

    /// `roots` has the instances of the entry points, and then those of the other roots.
    pub fn run(mut self, roots: &[usize]) -> Result<()> {
        let (sources, globals) = (self.module.functions(), self.module.globals().len());
        for &instance in roots {
            self.function_of(instance);
        }
        for (entry_point, &instance) in roots.iter().enumerate().take(self.module.entry_points().len()) {
            self.bind(entry_point, instance)?;
        }
        let mut written = 0;
        while let Some(&instance) = self.queue.get(written) {
            self.instance(instance)?;
            self.module.mistake()?;
            written += 1;
        }
        (self.block, self.analysis.current) = (None, None);
        self.module.set_origin(usize::MAX);
        self.finish_globals(globals)?;
        sources
            .filter(|function| !self.is_taken[function.index()])
            .for_each(|function| empty_out(self.module, function));
        self.module.mistake()
    }

    /// A type with each pointer in it packed.
    pub fn ty(&mut self, ty: Type) -> Result<Type> {
        let packed = self.packed;
        self.types.map(self.module, ty, Form::Kept, &|module, pointer, class, _| match is_followed(module, pointer) {
            true => Pointer::Is(packed),
            false => Pointer::To(class, Form::Kept),
        })
    }

    /// A real pointer that is like `source` but for its class.
    pub fn pointer(&mut self, source: Type, class: StorageClass) -> Result<Type> {
        let pointee = self.module.pointee(source).filter(|&pointee| pointee != Type::VOID || self.target.is_kernel);
        let pointee = self.ty(pointee.unwrap_or(Type::U32))?;
        Ok(self.types.pointer_like(self.module, source, class, pointee, Form::Kept))
    }

    pub fn emit(&mut self, op: Op, ty: Type, operands: impl Operands) -> Value {
        let Some(block) = self.block else { return self.module.global(Op::SpecConstantOp, ty, (op, operands)) };
        let value = self.module.add(op, ty, operands);
        self.module.append(block, value).unwrap_or_else(|error| self.module.fail(error));
        value
    }

    /// The first instance of a function takes it over, so that entry points, exports and debug information need no change.
    pub fn function_of(&mut self, instance: usize) -> Function {
        *self.functions.entry(instance).or_insert_with(|| {
            self.queue.push(instance);
            let source = self.analysis.instances[instance].function;
            if !core::mem::replace(&mut self.is_taken[source.index()], true) {
                return source;
            }
            // Some OpenCL drivers take functions of one name to be one function.
            let name = self.module.name_of(source).map(|name| format!("{name}.{}", self.module.functions().len()));
            let copy = self.module.declare_function("", &[], Type::VOID);
            let linkage = Operand::from(Decoration::LinkageAttributes);
            let annotations = self
                .module
                .copy_annotations(source, |op, operands| op != Op::Name && operands.first() != Some(&linkage));
            self.module.set_annotations(copy.declaration(self.module), annotations);
            name.inspect(|name| self.module.set_name(copy, name));
            self.module.set_control(copy, self.module.control(source));
            copy
        })
    }

    fn instance(&mut self, instance: usize) -> Result<()> {
        let (function, body) =
            (self.functions[&instance], self.analysis.bodies.get(self.analysis.instances[instance].function));
        self.analysis.current = Some(instance);
        (self.values, self.addresses, self.blocks, self.chains) = Default::default();
        self.module.parameters_mut(function).clear();
        self.module.locals_mut(function).clear();
        self.module.blocks_mut(function).clear();
        let returns =
            self.passed_type(body.returns.unwrap_or(Type::VOID), self.analysis.instances[instance].returns)?;
        self.module.set_type(function.declaration(self.module), returns.unwrap_or(Type::VOID));
        for &source in &body.blocks {
            let block = self.module.add_block();
            self.module.place_block(function, block);
            self.annotate_like(block.declaration(self.module), source.declaration(self.module));
            self.blocks.insert(source, block);
        }
        self.block = Some(self.blocks[&body.blocks[0]]);
        body.parameters
            .iter()
            .try_for_each(|&parameter| self.located(parameter, |rewrite| rewrite.parameter(function, parameter)))?;
        self.allow_aliasing(function);
        body.locals.iter().try_for_each(|&local| self.located(local, |rewrite| rewrite.local(local)))?;

        // What a phi takes is worked out at the end of its predecessor, so the terminators come last.
        let mut phis = Vec::new();
        for &source in &body.blocks {
            self.block = Some(self.blocks[&source]);
            let values: Vec<_> =
                self.module.instructions(source).filter(|&value| !self.module.op(value).is_terminator()).collect();
            let is_head = |&&value: &&Value| matches!(self.module.op(value), Op::Phi | Op::Line | Op::NoLine);
            let (head, rest) = values.split_at(values.iter().take_while(is_head).count());
            let first_phi = phis.len();
            for &value in head {
                self.located(value, |rewrite| {
                    if rewrite.module.op(value) == Op::Phi {
                        rewrite.phi(value).map(|phi| phis.push((value, phi)))
                    } else {
                        rewrite.instruction(value)
                    }
                })?;
            }
            phis[first_phi..]
                .iter()
                .try_for_each(|&(source, phi)| self.receive(source, self.analysis.fact(source), phi))?;
            rest.iter().try_for_each(|&value| self.located(value, |rewrite| rewrite.instruction(value)))?;
        }
        phis.into_iter().try_for_each(|(source, phi)| self.located(source, |rewrite| rewrite.fill_phi(source, phi)))?;
        for &source in &body.blocks {
            self.block = Some(self.blocks[&source]);
            for value in self.module.merge(source).into_iter().chain(self.module.terminator(source)) {
                self.located(value, |rewrite| rewrite.instruction(value))?;
            }
        }
        Ok(())
    }

    fn located(&mut self, source: Value, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.module.set_origin(self.module.origin(source).unwrap_or(usize::MAX));
        write(self).and_then(|()| self.module.check_size()).map_err(|error| {
            let function = self.analysis.current.map(|instance| self.analysis.instances[instance].function);
            let error = self.module.locate(source, error);
            function.map_or(error.clone(), |function| self.module.locate(function.declaration(self.module), error))
        })
    }

    pub fn annotate_like(&mut self, value: Value, source: Value) {
        if self.module.annotations(source).next().is_some() {
            // What describes a pointer does not describe the number that stands for it, nor any pointer of a shader's.
            let keeps_all = !is_followed(self.module, self.module.type_of(source)) || self.target.is_kernel;
            let is_about_addresses = |operands: &[Operand]| {
                use Decoration as D;
                let decoration = operands.first().and_then(|operand| operand.enumerant());
                matches!(
                    decoration,
                    Some(
                        D::Alignment
                            | D::AlignmentId
                            | D::MaxByteOffset
                            | D::MaxByteOffsetId
                            | D::FuncParamAttr
                            | D::Constant
                    )
                )
            };
            let is_pointer = self.module.pointee(self.module.type_of(value)).is_some();
            let annotations = self.module.copy_annotations(source, |op, operands| {
                keeps_all || op == Op::Name || is_pointer && !is_about_addresses(operands)
            });
            self.module.set_annotations(value, annotations);
        }
    }

    fn instruction(&mut self, source: Value) -> Result<()> {
        let (op, ty) = (self.module.op(source), self.module.type_of(source));
        let first = self.module.argument(source, 0).unwrap_or(Value::NONE);
        let takes_pointer = self.module.pointee(self.module.type_of(first)).is_some();
        match op {
            Op::FunctionCall if let Some(instance) = self.analysis.callee(source) => self.call(source, instance)?,
            Op::ReturnValue => {
                let returns = self.analysis.current.map(|instance| self.analysis.instances[instance].returns);
                let passed = self.pass(first, returns.unwrap_or_default())?;
                self.emit(if passed.is_some() { Op::ReturnValue } else { Op::Return }, Type::VOID, passed);
            }
            _ if is_followed(self.module, ty) && takes_pointer && (is_derivation(op) || op == Op::Bitcast) => {
                let base = self.address(first)?;
                let address = self.derive(source, base)?;
                self.addresses.insert(source, address);
            }
            Op::Select if is_followed(self.module, ty) => self.select(source)?,
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff if is_followed(self.module, self.module.type_of(first)) => {
                self.compare(source)?
            }
            _ => self.use_pointers(source)?,
        }
        Ok(())
    }

    /// An operand that is no pointer to go through.
    pub fn operand(&mut self, operand: Operand) -> Result<Operand> {
        Ok(match operand {
            Operand::Value(value) => self.value(value)?.into(),
            Operand::Type(ty) => self.ty(ty)?.into(),
            Operand::Block(block) => self.blocks.get(&block).copied().unwrap_or(block).into(),
            other => other,
        })
    }

    /// What a value has become. A pointer is packed.
    pub fn value(&mut self, source: Value) -> Result<Value> {
        let ty = self.module.type_of(source);
        if is_followed(self.module, ty) {
            let address = self.address(source)?;
            return self.pack(&address);
        }
        if let Some(&value) = self.values.get(&source).or_else(|| self.globals.get(&source)) {
            return Ok(value);
        }
        let mapped = self.ty(ty)?;
        let value = match as_instruction(self.module, source) {
            // Only a block that never runs can use a value that has not been met.
            _ if !self.module.is_global(source) => self.module.undef(mapped),
            (Op::ConvertPtrToU | Op::Bitcast, &[Operand::Value(pointer)])
                if is_followed(self.module, self.module.type_of(pointer)) =>
            {
                let (op, address) = (as_instruction(self.module, source).0, self.address(pointer)?);
                let real = self.real(&address, self.module.type_of(pointer))?;
                self.emit(op, mapped, real)
            }
            _ if self.analysis.shapes.count(self.module, ty)? == 0 && mapped == ty => return Ok(source),
            (op @ (Op::Undef | Op::ConstantNull), _) => self.module.global(op, mapped, ()),
            (Op::CompositeConstruct, parts) => {
                let parts: Vec<_> = parts.iter().filter_map(|part| part.value()).collect();
                let parts = parts.into_iter().map(|part| self.value(part)).collect::<Result<Vec<_>>>()?;
                self.construct(mapped, &parts)
            }
            _ => return Err(not_constant(self.module, source)),
        };
        if self.module.is_global(value) && self.module.is_global(source) {
            self.globals.insert(source, value);
        }
        Ok(value)
    }

    /// A composite, which is a constant if its parts are.
    pub fn construct(&mut self, ty: Type, parts: &[Value]) -> Value {
        match parts.iter().all(|&part| self.module.is_global(part)) {
            true => self.module.composite(ty, parts),
            false => self.emit(Op::CompositeConstruct, ty, parts),
        }
    }
}

#[cold]
pub(super) fn not_constant(module: &Module, constant: Value) -> Error {
    let found = format_args!("the constant `{}`", module.display_instruction(constant));
    Error::mismatch(
        ErrorKind::Unsupported,
        found,
        "an address made of a variable, access chains and casts, or a composite of those",
    )
}
