//! Invocation globals on OpenCL, which has no `Private` memory. They become locals of each entry point that reaches
//! them, and are passed to just those functions that do.

use alloc::vec::Vec;

use super::calls::{Calls, empty_out};
use super::localize::Localizer;
use super::prologue::Prologue;
use crate::hash::HashMap;
use crate::ir::layout::{Form, Pointer, TypeMap};
use crate::ir::{Function, Item, Module, Tail, Value};
use crate::limits::MAX_PARAMETERS;
use crate::sort::Heapsort;
use crate::spirv::{Op, StorageClass};
use crate::{Error, ErrorKind, Result};

/// No entry point's function may be called.
pub(super) fn lower(module: &mut Module) -> Result<()> {
    let calls = Calls::of(module)?;
    let mut is_reached = vec![false; module.functions().len()];
    calls.order.iter().for_each(|function| is_reached[function.index()] = true);
    module
        .functions()
        .filter(|function| !is_reached[function.index()])
        .for_each(|function| empty_out(module, function));
    let mut is_entry = vec![false; module.functions().len()];
    module.entry_points().iter().for_each(|entry| is_entry[entry.function.index()] = true);

    let (mut localizer, reached) = match Reach::of(module, &calls, &is_entry) {
        Some(found) => found,
        None => {
            merge(module);
            let full = || {
                Error::mismatch(
                    ErrorKind::Limit,
                    "a function with no room for one more parameter",
                    "room for the invocation globals",
                )
            };
            Reach::of(module, &calls, &is_entry).ok_or_else(full)?
        }
    };
    check_owners(module, &calls, &localizer, &reached)?;
    retype(module, &calls)?;
    for &function in calls.order.iter().filter(|function| !reached[function.index()].is_empty()) {
        let mut prologue = Prologue::of(module, function);
        for &global in &reached[function.index()] {
            let (ty, names) = (module.type_of(global), module.copy_annotations(global, |op, _| op == Op::Name));
            let local = match is_entry[function.index()] {
                true => module.add(Op::Variable, ty, StorageClass::Function),
                false => module.add_parameter(function, ty),
            };
            module.set_annotations(local, names);
            localizer.locals.insert(global, local);
        }
        for &global in reached[function.index()].iter().filter(|_| is_entry[function.index()]) {
            let local = localizer.locals[&global];
            module.locals_mut(function).push(local);
            if let Some(initializer) = module.argument(global, 1) {
                localizer.store(module, &mut prologue, local, initializer);
            }
        }
        let sites: Vec<_> = module.body(function).filter_map(|call| Some((call, module.callee(call)?))).collect();
        for (call, callee) in sites {
            module.set_operands(call, (Tail(call, 0), reached[callee.index()].as_slice()));
        }
        localizer.function(module, function, &mut prologue);
    }
    localizer.retire(module);
    Ok(())
}

fn is_private(module: &Module, value: Value) -> bool {
    module.op(value) == Op::Variable && module.operands(value)[0] == StorageClass::Private.into()
}

/// Collects the invocation globals that each function needs.
struct Reach<'a> {
    module: &'a Module,
    localizer: &'a Localizer,
    /// The last function that met each global.
    seen: HashMap<Value, Function>,
    stack: Vec<Value>,
}

impl Reach<'_> {
    /// By function, the globals in order. `None` if some function cannot take that many parameters.
    fn of(module: &Module, calls: &Calls, is_entry: &[bool]) -> Option<(Localizer, Vec<Vec<Value>>)> {
        let localizer = Localizer::new(module, |global| is_private(module, global));
        let mut reach = Reach { module, localizer: &localizer, seen: HashMap::default(), stack: Vec::new() };
        let mut reached = vec![Vec::new(); module.functions().len()];
        for &function in &calls.order {
            let globals = reach.function(function, is_entry[function.index()], &reached);
            if !is_entry[function.index()]
                && !globals.is_empty()
                && globals.len() + module.parameters(function).len() > MAX_PARAMETERS
            {
                return None;
            }
            reached[function.index()] = globals;
        }
        Some((localizer, reached))
    }

    /// An entry point sets the globals, so it also needs those that their initializers point to.
    fn function(&mut self, function: Function, is_entry: bool, reached: &[Vec<Value>]) -> Vec<Value> {
        let (module, mut globals) = (self.module, Vec::new());
        let operands = |user| module.operands(user).iter().filter_map(|operand| operand.value());
        for user in module.locals(function).iter().copied().chain(module.body(function)) {
            self.stack.extend(operands(user));
            self.stack.extend(module.callee(user).map_or(&[][..], |callee| &reached[callee.index()]));
            while let Some(global) = self.stack.pop() {
                if self.localizer.moves(global) && self.seen.insert(global, function) != Some(function) {
                    let is_variable = is_private(module, global);
                    globals.extend(is_variable.then_some(global));
                    self.stack.extend(operands(global).filter(|_| is_entry || !is_variable));
                }
            }
        }
        globals.heapsort();
        globals
    }
}

/// Makes all the invocation globals members of one.
fn merge(module: &mut Module) {
    let globals: Vec<_> = module.globals().iter().copied().filter(|&global| is_private(module, global)).collect();
    let members: Vec<_> = globals.iter().filter_map(|&global| module.pointee(module.type_of(global))).collect();
    let first_values: Vec<_> = globals
        .iter()
        .zip(&members)
        .map(|(&global, &ty)| module.argument(global, 1).unwrap_or_else(|| module.undef(ty)))
        .collect();
    let ty = module.struct_type(&members);
    let whole = module.global_variable(StorageClass::Private, ty, None);
    for (index, &global) in (0..).zip(&globals) {
        let index = module.u32(index);
        module.set_op(global, Op::SpecConstantOp);
        module.set_operands(global, (Op::InBoundsAccessChain, whole, index));
    }
    let first_value = module.composite(ty, &first_values);
    module.set_initializer(whole, first_value);
    // The localizer expects each constant after the variable that it points into.
    module.globals_mut().retain(|&global| global != whole);
    module.globals_mut().insert(0, whole);
}

/// Only an entry point can provide invocation globals, and only they can hold each other's addresses from the start.
fn check_owners(module: &Module, calls: &Calls, localizer: &Localizer, reached: &[Vec<Value>]) -> Result<()> {
    let shared =
        module.globals().iter().filter(|&&global| module.op(global) == Op::Variable && !is_private(module, global));
    let holders = shared.filter_map(|&global| Some((global, localizer.first_moved(module, global)?)));
    let exposed = calls
        .exposed
        .iter()
        .filter_map(|&function| Some((function.declaration(module), *reached[function.index()].first()?)));
    holders.chain(exposed).next().map_or(Ok(()), |(user, global)| {
        let found = format_args!("the address of the invocation global `{}`", module.display(global));
        Err(module
            .locate(user, Error::mismatch(ErrorKind::Pointer, found, "it only in entry points and what they call")))
    })
}

/// Turns every `Private` pointer into a `Function` one.
fn retype(module: &mut Module, calls: &Calls) -> Result<()> {
    let mut values: Vec<Value> = module.globals().into();
    for function in module.functions() {
        values.push(function.declaration(module));
        values.extend(module.parameters(function).iter().chain(module.locals(function)));
    }
    values.extend(calls.order.iter().flat_map(|&function| module.body(function)));
    let mut types = TypeMap::default();
    for value in values {
        let mapped = types.map(module, module.type_of(value), Form::Kept, &|_, _, class, _| {
            Pointer::To(if class == StorageClass::Private { StorageClass::Function } else { class }, Form::Kept)
        });
        module.set_type(value, mapped.map_err(|error| module.locate(value, error))?);
    }
    Ok(())
}
