//! Expands `debug_function` and `debug_variable` into NonSemantic.Shader.DebugInfo.100.

use alloc::vec::Vec;

use super::info_sources::{Source, Sources};
use super::info_types::Types;
use crate::hash::HashMap;
use crate::ir::{Block, Edit, Function, Item, Module, Operand, Operands, Text, Type, Value};
use crate::lower::{Environment, Work};
use crate::spirv::shader_debug_info_100::{self as debug, kinds::DebugInfoFlags as Flags};
use crate::spirv::{Capability, Class, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub(super) struct Info {
    sources: Sources,
    types: Types,
    /// The description of each variable, by its function or its global, its name and its type.
    variables: HashMap<(Value, Text, Value), Value>,
    expression: Option<Value>,
}

/// The function that is being described.
struct Scope {
    function: Function,
    description: Value,
    /// Where the latest `Line` points.
    source: Source,
    line: u32,
    column: u32,
}

pub(super) fn string(module: &mut Module, text: impl Operands) -> Value {
    module.global(Op::String, Type::VOID, text)
}

/// Adds an instruction of the set outside functions. All its operands are ids, so numbers are constants.
pub(super) fn declare(module: &mut Module, op: Op, operands: impl Operands) -> Value {
    module.global(op, Type::VOID, operands)
}

fn is_description(module: &Module, value: Value) -> bool {
    matches!(module.op(value), Op::debug_function | Op::debug_variable)
}

/// Whether a value reaches the output as one id of its own type. Lowering splits or replaces the others.
fn survives(module: &Module, target: &Environment, value: Value) -> bool {
    let ty = module.type_of(value);
    if module.op(value).is_variable() {
        return module.storage_class(ty) != Some(StorageClass::Generic);
    }
    let is_native = match (module.class(ty), module.width(ty)) {
        (Class::BOOL | Class::MATRIX | Class::OTHER, _) | (_, 32) => true,
        (Class::FLOAT, 64) => !target.forbids(Capability::Float64),
        (_, 64) => !target.forbids(Capability::Int64),
        (Class::FLOAT, 16) => target.grants(Capability::Float16),
        (_, 16) => target.grants(Capability::Int16),
        (_, 8) => target.grants(Capability::Int8),
        _ => false,
    };
    is_native
        && ty != Type::VOID
        && module.op(value) != Op::SampledImage
        && matches!(module.lanes(ty), None | Some(2..=4))
}

/// Turns descriptions into names, which every tool shows, and drops those that can be no more than that. OpenCL's
/// drivers need not take non-semantic instructions, so a kernel keeps only its names and lines.
pub(super) fn prepare(work: &mut Work) -> Result<()> {
    let target = work.target;
    work.module_mut().rewrite(false, is_description, |builder, value| {
        let (name, Some(subject)) = (builder.operands(value)[0], builder.argument(value, 1)) else {
            return Err(Error::mismatch(ErrorKind::Operands, "another operand", "a value"));
        };
        let (owner, stays) = match builder.op(value) {
            Op::debug_function if builder.op(subject) != Op::String => {
                return Err(builder.wrong_value(subject, "a source file"));
            }
            Op::debug_function => (builder.id().declaration(builder), true),
            _ => (subject, survives(builder, target, subject)),
        };
        // A constant is shared by all who use it.
        let is_own = !builder.is_global(owner) || builder.op(owner).is_variable();
        if is_own && builder.name_of(owner).is_none() {
            let annotation = Module::add(builder, Op::Name, Type::VOID, name);
            builder.attach(owner, annotation);
        }
        Ok(if stays && !target.is_kernel { Edit::Keep } else { Edit::Remove })
    })
}

impl Info {
    pub fn run(&mut self, module: &mut Module) -> Result<()> {
        self.sources.clear(module);
        self.types.clear();
        self.variables.clear();
        self.expression = None;
        for function in module.functions() {
            let Some(marker) = module.body(function).find(|&value| module.op(value) == Op::debug_function) else {
                continue;
            };
            let mut scope = self.function(module, function, marker).map_err(|error| module.locate(marker, error))?;
            for position in 0..module.blocks(function).len() {
                self.block(module, &mut scope, module.blocks(function)[position])?;
            }
        }
        module.rewrite(false, is_description, |_, _| Ok(Edit::Remove))
    }

    fn function(&mut self, module: &mut Module, function: Function, marker: Value) -> Result<Scope> {
        let &[name, Operand::Value(file), Operand::Literal(line)] = module.operands(marker) else {
            return Err(Error::mismatch(ErrorKind::Operands, "other operands", "a name, a source file and a line"));
        };
        let source = self.sources.get(module, file);
        let column = self.sources.column(source, line, 1)?;
        let signature: Vec<_> = [module.return_type(function)]
            .into_iter()
            .chain(module.parameters(function).iter().map(|&parameter| module.type_of(parameter)))
            .collect();
        let signature: Vec<Operand> = (signature.into_iter())
            .map(|ty| if ty == Type::VOID { ty.into() } else { self.types.get(module, source, ty).into() })
            .collect();
        let [flags, at_line, at_column] = [Flags::FlagIsPublic.0, line, column].map(|number| module.u32(number));
        let (name, ty) =
            (string(module, name), declare(module, debug::DebugTypeFunction, (flags, signature.as_slice())));
        let operands = [name, ty, source.id, at_line, at_column, source.unit, name, flags, at_line];
        Ok(Scope { function, description: declare(module, debug::DebugFunction, operands), source, line, column })
    }

    /// A scope and a line end with their block, and may start only after its phis.
    fn block(&mut self, module: &mut Module, scope: &mut Scope, block: Block) -> Result<()> {
        let last_phi = module.phis(block).last();
        let head = module.instructions(block).take_while(|&value| last_phi.is_some_and(|last| value != last));
        let mut next = head.filter(|&value| matches!(module.op(value), Op::Line | Op::NoLine)).last();
        let mut cursor = last_phi.unwrap_or(block.declaration(module));
        let add = |module: &mut Module, cursor: &mut Value, op: Op, operands: &[Operand]| {
            let value = module.add(op, Type::VOID, operands);
            module.insert_after(block, core::mem::replace(cursor, value), value);
        };
        add(module, &mut cursor, debug::DebugScope, &[scope.description.into()]);
        if block == module.blocks(scope.function)[0] {
            add(
                module,
                &mut cursor,
                debug::DebugFunctionDefinition,
                &[scope.description.into(), scope.function.into()],
            );
        }
        while let Some(value) = next.take().or_else(|| module.next(cursor).inspect(|&value| cursor = value)) {
            let mut add = |module: &mut Module, op, operands: &[Value]| {
                add(module, &mut cursor, op, &operands.iter().map(|&operand| operand.into()).collect::<Vec<_>>());
            };
            match (module.op(value), module.operands(value)) {
                (Op::NoLine, _) | (Op::Line, [_, Operand::Literal(0), _]) => add(module, debug::DebugNoLine, &[]),
                (Op::Line, &[Operand::Value(file), Operand::Literal(line), Operand::Literal(column)]) => {
                    let source = self.sources.get(module, file);
                    let column =
                        self.sources.column(source, line, column).map_err(|error| module.locate(value, error))?;
                    (scope.source, scope.line, scope.column) = (source, line, column);
                    let [line, column] = [line, column].map(|number| module.u32(number));
                    add(module, debug::DebugLine, &[source.id, line, line, column, column]);
                }
                (Op::debug_variable, &[Operand::Text(name), Operand::Value(subject)]) => {
                    let variable = self.variable(module, scope, name, subject);
                    let is_memory = module.op(subject).is_variable();
                    if !(is_memory && module.is_global(subject)) {
                        let expression =
                            *self.expression.get_or_insert_with(|| declare(module, debug::DebugExpression, ()));
                        add(
                            module,
                            if is_memory { debug::DebugDeclare } else { debug::DebugValue },
                            &[variable, subject, expression],
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn variable(&mut self, module: &mut Module, scope: &Scope, name: Text, subject: Value) -> Value {
        let (is_memory, ty) = (module.op(subject).is_variable(), module.type_of(subject));
        let is_global = is_memory && module.is_global(subject);
        let ty = self.types.get(module, scope.source, module.pointee(ty).filter(|_| is_memory).unwrap_or(ty));
        let owner = if is_memory { subject } else { scope.description };
        *self.variables.entry((owner, name, ty)).or_insert_with(|| {
            let (name, Source { id: source, unit, .. }) = (string(module, name), scope.source);
            let flags = if is_global { Flags::FlagIsDefinition } else { Flags::FlagIsLocal };
            let [line, column, flags] = [scope.line, scope.column, flags.0].map(|number| module.u32(number));
            if is_global {
                return declare(
                    module,
                    debug::DebugGlobalVariable,
                    [name, ty, source, line, column, unit, name, subject, flags],
                );
            }
            let is_parameter = module.op(subject) == Op::FunctionParameter;
            let position = module
                .parameters(scope.function)
                .iter()
                .take_while(|_| is_parameter)
                .position(|&other| other == subject);
            let number = position.map(|position| module.u32(position as u32 + 1));
            declare(
                module,
                debug::DebugLocalVariable,
                ([name, ty, source, line, column, scope.description, flags], number),
            )
        })
    }
}
