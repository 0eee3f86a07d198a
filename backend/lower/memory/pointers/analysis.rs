//! Works out where each pointer may lead.
//!
//! A function has an instance for each combination of facts about its arguments. A fact is a set of places for each
//! pointer that a value holds. Memory has one set for each place that holds a pointer, whatever the order of the stores.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use super::bodies::Bodies;
use super::lists::{EMPTY, List, Lists};
use super::places::{NULL, Places, Source, Tag, has, places_in};
use super::shapes::Shapes;
use crate::hash::HashMap;
use crate::ir::{Function, Item, Module, Type, TypeKind, Value};
use crate::limits::check_limit;
use crate::lower::memory::parameters::is_buffer;
use crate::spirv::{Op, StorageClass};
use crate::{Error, ErrorKind, Result};

pub(super) type Set<T> = hashbrown::HashSet<T, foldhash::fast::FixedState>;

/// What earlier rounds have settled. Each changes the facts, so the analysis starts again when one is added.
#[derive(Debug, Default)]
pub(super) struct Decisions {
    /// The buffers and globals that are reached by their device addresses.
    pub addressed: Set<Source>,
    pub addresses_all: bool,
    /// The locals that become invocation globals, since other functions, or a choice among variables, must name them.
    pub promoted: Set<Value>,
    pub is_stale: bool,
}

#[derive(Debug)]
pub(super) struct Instance {
    pub function: Function,
    /// Where the facts about its steps start.
    start: usize,
    pub returns: List,
    callers: Vec<usize>,
    is_waiting: bool,
}

#[derive(Debug, Default)]
struct Cell {
    set: List,
    readers: Vec<usize>,
}

pub(super) struct Analysis<'a> {
    pub bodies: &'a Bodies,
    pub shapes: &'a mut Shapes,
    pub decisions: &'a mut Decisions,
    /// Whether every pointer is an address, and lacks only its class.
    pub is_kernel: bool,
    pub lists: Lists,
    pub places: Places,
    pub instances: Vec<Instance>,
    /// The instance that is being worked on, unless it is the globals.
    pub current: Option<usize>,
    /// The first mistake. It counts only if no decision makes this round stale.
    pub fault: Option<Error>,
    by_arguments: HashMap<(Function, List), usize>,
    /// For each step of each instance: the fact, and for a call the instance called.
    facts: Vec<(List, usize)>,
    constants: HashMap<Value, List>,
    cells: HashMap<Tag, Cell>,
    reads: Set<(Tag, usize)>,
    waiting: VecDeque<usize>,
    has_instance: Set<Function>,
    copied_instructions: usize,
}

/// An instance that is part of the way through its steps.
struct Frame {
    instance: usize,
    position: usize,
    has_changed: bool,
}

impl<'a> Analysis<'a> {
    pub fn new(bodies: &'a Bodies, shapes: &'a mut Shapes, decisions: &'a mut Decisions, is_kernel: bool) -> Self {
        decisions.is_stale = false;
        Self {
            bodies,
            shapes,
            decisions,
            is_kernel,
            lists: Lists::new(),
            places: Places::new(),
            instances: Vec::new(),
            current: None,
            fault: None,
            by_arguments: HashMap::default(),
            facts: Vec::new(),
            constants: HashMap::default(),
            cells: HashMap::default(),
            reads: Set::default(),
            waiting: VecDeque::new(),
            has_instance: Set::default(),
            copied_instructions: 0,
        }
    }

    /// Gives the instance of each root. Each comes with whether its pointer parameters are to be bound.
    pub fn run(&mut self, module: &mut Module, roots: &[(Function, bool)]) -> Result<Vec<usize>> {
        self.globals(module)?;
        let mut instances = Vec::new();
        for &(function, binds_buffers) in roots {
            let arguments = self
                .outside_arguments(module, function, binds_buffers)
                .map_err(|error| module.locate(function.declaration(module), error))?;
            let (instance, is_new) = self.instance(module, function, &arguments)?;
            instances.push(instance);
            if is_new {
                self.sweep(module, instance)?;
            }
        }
        while let Some(instance) = self.waiting.pop_front() {
            self.instances[instance].is_waiting = false;
            self.sweep(module, instance)?;
        }
        Ok(instances)
    }

    fn globals(&mut self, module: &Module) -> Result<()> {
        let mut each = |visit: fn(&mut Self, &Module, Value) -> Result<()>| {
            module
                .globals()
                .iter()
                .try_for_each(|&global| visit(self, module, global).map_err(|error| module.locate(global, error)))
        };
        each(|analysis, module, global| {
            if analysis.shapes.count(module, module.type_of(global))? != 0 {
                let fact = analysis.transfer(module, global)?;
                analysis.constants.insert(global, fact);
            }
            Ok(())
        })?;
        each(|analysis, module, global| {
            if module.op(global) == Op::Variable {
                analysis.initialize(module, global, analysis.fact(global))
            } else {
                Ok(())
            }
        })
    }

    /// The facts about the arguments of a function that the host, or another module, calls.
    fn outside_arguments(&mut self, module: &mut Module, function: Function, binds_buffers: bool) -> Result<Vec<List>> {
        let (mut facts, mut buffers) = (Vec::new(), 0);
        for &parameter in &self.bodies.get(function).parameters {
            let ty = module.type_of(parameter);
            facts.push(match module.kind(ty) {
                TypeKind::Pointer(class, pointee)
                    if binds_buffers && (is_buffer(module, parameter) || class == StorageClass::Workgroup) =>
                {
                    let is_decorated =
                        module.annotations(parameter).any(|annotation| module.op(annotation) == Op::Decorate);
                    let source = match class {
                        StorageClass::Workgroup => Source::Scratch(parameter),
                        _ => Source::Buffer(buffers, ty, is_decorated.then_some(parameter)),
                    };
                    buffers += u32::from(class != StorageClass::Workgroup);
                    self.elements(module, source, pointee)?
                }
                _ => self.outside(module, ty)?,
            });
        }
        Ok(facts)
    }

    /// A pointer to the first of the elements that a kernel's parameter stands for.
    fn elements(&mut self, module: &mut Module, source: Source, element: Type) -> Result<List> {
        let class =
            if matches!(source, Source::Scratch(_)) { StorageClass::Workgroup } else { StorageClass::StorageBuffer };
        if class == StorageClass::StorageBuffer && (self.is_addressed(source) || element == Type::VOID) {
            return self.anywhere(module, StorageClass::CrossWorkgroup);
        }
        let is_many = !module.ends_open(element);
        let ty = if is_many { module.runtime_array_type(element) } else { element };
        let first = self.places.enter(module, self.shapes, source, class, Some(ty))?;
        Ok(self.lists.intern(&[first + u32::from(is_many)]))
    }

    pub fn is_addressed(&self, source: Source) -> bool {
        self.decisions.addresses_all || self.decisions.addressed.contains(&source)
    }

    /// The instance for these arguments, and whether it is new.
    fn instance(&mut self, module: &Module, function: Function, arguments: &[List]) -> Result<(usize, bool)> {
        let key = (function, self.lists.intern(arguments));
        if let Some(&instance) = self.by_arguments.get(&key) {
            return Ok((instance, false));
        }
        let (body, instance, start) = (self.bodies.get(function), self.instances.len(), self.facts.len());
        if !self.has_instance.insert(function) {
            self.copied_instructions += body.size + body.parameters.len() + body.locals.len();
            check_limit!(
                self.copied_instructions,
                "instructions in copies of functions for different pointer arguments",
                MAX_SPECIALIZED_INSTRUCTIONS
            )
            .map_err(|error| module.locate(function.declaration(module), error))?;
        }
        self.instances.push(Instance { function, start, returns: EMPTY, callers: Vec::new(), is_waiting: false });
        self.by_arguments.insert(key, instance);
        self.facts.extend(arguments.iter().map(|&fact| (fact, 0)));
        self.facts.resize(start + body.steps.len(), (EMPTY, usize::MAX));
        Ok((instance, true))
    }

    /// Goes through an instance until its phis settle, and through each new instance that it calls on the way.
    fn sweep(&mut self, module: &Module, instance: usize) -> Result<()> {
        let mut stack = vec![Frame { instance, position: 0, has_changed: false }];
        while let Some(frame) = stack.last_mut() {
            self.current = Some(frame.instance);
            let body = self.bodies.get(self.instances[frame.instance].function);
            let Some(&step) = body.steps.get(frame.position) else {
                frame.position = 0;
                if !(core::mem::take(&mut frame.has_changed) && body.has_pointer_phi) {
                    stack.pop();
                }
                continue;
            };
            let slot = self.instances[frame.instance].start + frame.position;
            match self.step(module, step, slot).map_err(|error| module.locate(step, error))? {
                Err(instance) => stack.push(Frame { instance, position: 0, has_changed: false }),
                Ok(has_changed) => {
                    frame.has_changed |= has_changed;
                    frame.position += 1;
                }
            }
        }
        Ok(())
    }

    /// Says whether the fact about a step grew, or else which new instance must be gone through first.
    fn step(&mut self, module: &Module, step: Value, slot: usize) -> Result<Result<bool, usize>> {
        self.lists.steps += 1;
        check_limit!(self.lists.steps, "steps in following pointers", MAX_POINTER_STEPS)?;
        let count = self.shapes.count(module, module.type_of(step))?;
        let callee = module.operands(step).first().and_then(|callee| callee.function());
        let fact = match (module.op(step), callee) {
            (Op::FunctionParameter, _) => self.facts[slot].0,
            (Op::FunctionCall, Some(callee)) if !self.bodies.get(callee).blocks.is_empty() => {
                let arguments = self.arguments(module, step, callee)?;
                let (instance, is_new) = self.instance(module, callee, &arguments)?;
                if is_new {
                    return Ok(Err(instance));
                }
                if core::mem::replace(&mut self.facts[slot].1, instance) != instance {
                    self.instances[instance].callers.extend(self.current);
                }
                self.instances[instance].returns
            }
            _ => self.transfer(module, step)?,
        };
        let old = self.facts[slot].0;
        self.facts[slot].0 = self.lists.join(old, fact, count);
        let has_changed = self.facts[slot].0 != old;
        if (has_changed || module.op(step) == Op::FunctionParameter) && module.pointee(module.type_of(step)).is_some() {
            self.settle(module, step, self.facts[slot].0);
        }
        Ok(Ok(has_changed))
    }

    /// A local that is lent is known to the callee only by its type, so that all such calls share one instance.
    fn arguments(&mut self, module: &Module, call: Value, callee: Function) -> Result<Vec<List>> {
        let (body, mut facts) = (self.bodies.get(callee), Vec::new());
        for (index, &parameter) in body.parameters.iter().enumerate() {
            let mut fact = module.argument(call, index + 1).map_or(EMPTY, |argument| self.fact(argument));
            if body.borrows[index]
                && !self.is_kernel
                && !has(self.lists.get(fact), NULL)
                && let &[place] = places_in(self.lists.get(fact))
                && let root = self.places.root(place)
                && let Some(ty) = root.ty
                && (matches!(root.source, Source::Lent(..))
                    || matches!(root.source, Source::Local(local, ..) if !self.decisions.promoted.contains(&local)))
            {
                self.places.root_mut(place).was_lent = true;
                let first =
                    self.places.enter(module, self.shapes, Source::Lent(parameter, ty), root.class, Some(ty))?;
                let moved = self
                    .lists
                    .get(fact)
                    .iter()
                    .map(|&tag| if tag == place { first + (place - root.first) } else { tag });
                fact = self.lists.set(moved.collect());
            }
            facts.push(fact);
        }
        Ok(facts)
    }

    /// The fact about a value of the current instance, or about a global.
    pub fn fact(&self, value: Value) -> List {
        match (self.bodies.slot(value), self.current) {
            (Some(slot), Some(instance)) => self.facts[self.instances[instance].start + slot].0,
            _ => self.constants.get(&value).copied().unwrap_or(EMPTY),
        }
    }

    /// The fact about a parameter of any instance, by its position.
    pub fn argument_fact(&self, instance: usize, position: usize) -> List {
        self.facts[self.instances[instance].start + position].0
    }

    /// The instance that a call in the current one goes to, unless the callee has no body.
    pub fn callee(&self, call: Value) -> Option<usize> {
        Some(self.facts[self.instances[self.current?].start + self.bodies.slot(call)?].1)
            .filter(|&callee| callee != usize::MAX)
    }

    pub fn note_return(&mut self, fact: List, count: usize) {
        let Some(current) = self.current else { return };
        let joined = self.lists.join(self.instances[current].returns, fact, count);
        if core::mem::replace(&mut self.instances[current].returns, joined) != joined {
            self.instances[current].callers.clone().into_iter().for_each(|caller| self.wake(caller));
        }
    }

    pub fn read_cell(&mut self, place: Tag) -> List {
        self.lists.steps += 1;
        let cell = self.cells.entry(place).or_default();
        cell.readers.extend(self.current.filter(|&reader| self.reads.insert((place, reader))));
        cell.set
    }

    pub fn write_cell(&mut self, place: Tag, set: List) {
        self.lists.steps += 1;
        let cell = self.cells.entry(place).or_default();
        let joined = self.lists.union(cell.set, set);
        if core::mem::replace(&mut cell.set, joined) != joined {
            cell.readers.clone().into_iter().for_each(|reader| self.wake(reader));
        }
    }

    fn wake(&mut self, instance: usize) {
        self.lists.steps += 1;
        if !core::mem::replace(&mut self.instances[instance].is_waiting, true) {
            self.waiting.push_back(instance);
        }
    }

    #[cold]
    pub fn refuse(&mut self, module: &Module, user: Value, found: impl core::fmt::Display, needed: &str) {
        if self.fault.is_none() {
            self.fault = Some(module.locate(user, Error::mismatch(ErrorKind::Pointer, found, needed)));
        }
    }
}
