//! Puts the scopes and memory semantics of barriers and atomics in the target's terms.

use super::{all_values, uses_any};
use crate::ir::{Edit, Module, Value};
use crate::lower::{Environment, Work};
use crate::needs::site::constant_operands;
use crate::spirv::{Kind, MemorySemantics as Memory, Op, OpSet, Scope, Version, op_set};
use crate::{Api, Error, ErrorKind, Result};

pub const ACQUIRES: u32 = Memory::Acquire.0 | Memory::AcquireRelease.0;
pub const RELEASES: u32 = Memory::Release.0 | Memory::AcquireRelease.0;
const ORDERS: u32 = ACQUIRES | RELEASES | Memory::SequentiallyConsistent.0;
const VULKAN_CLASSES: u32 =
    Memory::UniformMemory.0 | Memory::WorkgroupMemory.0 | Memory::ImageMemory.0 | Memory::OutputMemory.0;
pub const VULKAN_MODEL: u32 =
    Memory::OutputMemory.0 | Memory::MakeAvailable.0 | Memory::MakeVisible.0 | Memory::Volatile.0;

const fn has_semantics(op: Op) -> bool {
    let mut index = 0;
    while index < op.slots().len() && !matches!(op.slots()[index].kind, Kind::IdMemorySemantics) {
        index += 1;
    }
    index < op.slots().len()
}

/// The barriers and the atomics.
pub const ORDERING: OpSet = op_set!(|op| has_semantics(op));

#[inline]
pub fn is_present(module: &Module) -> bool {
    uses_any(module, const { ORDERING.to_array::<{ ORDERING.len() }>() })
}

#[inline]
pub fn legalize(work: &mut Work) -> Result<()> {
    let target = work.target;
    if !is_present(work.module()) {
        return Ok(());
    }
    let module = work.module();
    for value in all_values(module).filter(|&value| !target.is_kernel && ORDERING.contains(module.op(value))) {
        check_in_shader(module, target, value).map_err(|error| module.locate(value, error))?;
    }
    change_constants(work, &|op, position, kind, word| match (kind, target.is_kernel) {
        (Kind::Scope, _) => scope(target, op, position, Scope(word)).0,
        (_, true) => kernel_semantics(target, op, word),
        (_, false) => shader_semantics(target, op, position, word),
    })
}

fn check_in_shader(module: &Module, target: &Environment, value: Value) -> Result<()> {
    let op = module.op(value);
    for (position, _) in constant_operands(module, value, op) {
        let Some(id) = module.argument(value, position) else { continue };
        // With cooperative matrices, a shader may specialize these.
        let has_matrices = module.uses(Op::TypeCooperativeMatrixKHR) || module.uses(Op::TypeCooperativeMatrixNV);
        let needed = match module.int_value(id).map(|word| Scope(word as u32)) {
            None if !(has_matrices && module.op(id).is_constant()) => "a plain constant, in a shader",
            Some(Scope::Workgroup | Scope::Subgroup) => continue,
            Some(_) if op == Op::ControlBarrier && position == 0 && target.is_vulkan() => {
                "the scope Workgroup or Subgroup"
            }
            _ => continue,
        };
        return Err(Error::mismatch(ErrorKind::Unsupported, format_args!("`{}`", module.display(id)), needed));
    }
    Ok(())
}

/// Passes each constant scope and semantics of every barrier and atomic through `change`, with its position.
pub fn change_constants(work: &mut Work, change: &dyn Fn(Op, usize, Kind, u32) -> u32) -> Result<()> {
    let changes = |module: &Module, value: Value| {
        let (op, mut changes) = (module.op(value), [None; 4]);
        for ((position, kind), slot) in constant_operands(module, value, op).zip(&mut changes) {
            let word = module.argument(value, position).and_then(|id| module.int_value(id)).map(|word| word as u32);
            *slot = word
                .map(|old| (old, change(op, position, kind, old)))
                .filter(|(old, new)| old != new)
                .map(|words| (position, words.1));
        }
        changes.into_iter().flatten()
    };
    let wanted =
        |module: &Module, value| ORDERING.contains(module.op(value)) && changes(module, value).next().is_some();
    if !all_values(work.module()).any(|value| wanted(work.module(), value)) {
        return Ok(());
    }
    work.module_mut().rewrite(false, wanted, |builder, value| {
        for (position, word) in changes(builder, value) {
            let constant = builder.u32(word);
            builder.operands_mut(value)[position] = constant.into();
        }
        Ok(Edit::Keep)
    })
}

fn is_barrier(op: Op) -> bool {
    matches!(op, Op::ControlBarrier | Op::MemoryBarrier)
}

fn is_opencl_1_2(target: &Environment) -> bool {
    target.api() == Api::OpenCl(Version::V1_2)
}

fn scope(target: &Environment, op: Op, position: usize, scope: Scope) -> Scope {
    match scope {
        _ if op == Op::ControlBarrier && position == 0 => scope,
        // OpenCL 1.2 has one scope for each (OpenCL SPIR-V Environment, Validation Rules).
        _ if is_opencl_1_2(target) && is_barrier(op) => Scope::Workgroup,
        _ if is_opencl_1_2(target) => Scope::Device,
        Scope::QueueFamily if target.is_kernel => Scope::Device,
        Scope::CrossDevice if target.is_vulkan() => Scope::Device,
        _ => scope,
    }
}

fn moved(word: u32, from: u32, to: Memory) -> u32 {
    if word & from == 0 { word } else { word & !from | to.0 }
}

fn kernel_semantics(target: &Environment, op: Op, word: u32) -> u32 {
    let word = moved(word, Memory::UniformMemory.0, Memory::CrossWorkgroupMemory)
        & !(VULKAN_MODEL | Memory::AtomicCounterMemory.0);
    if is_opencl_1_2(target) && is_barrier(op) { moved(word, ORDERS, Memory::SequentiallyConsistent) } else { word }
}

/// Vulkan has no sequential consistency, and wants an order and the memory that it is for together or not at all.
fn shader_semantics(target: &Environment, op: Op, position: usize, word: u32) -> u32 {
    if !target.is_vulkan() {
        return word;
    }
    let strongest = match (op, position) {
        (Op::AtomicLoad, _) | (Op::AtomicCompareExchange, 3) => Memory::Acquire,
        (Op::AtomicStore, _) => Memory::Release,
        _ => Memory::AcquireRelease,
    };
    let word = moved(word, Memory::CrossWorkgroupMemory.0, Memory::UniformMemory);
    let word = moved(word, Memory::SequentiallyConsistent.0, strongest);
    match (word & ORDERS != 0, word & VULKAN_CLASSES != 0) {
        (true, false) => word | Memory::UniformMemory.0 | Memory::WorkgroupMemory.0,
        (false, true) if is_barrier(op) => word | strongest.0,
        (false, true) => word & !VULKAN_CLASSES,
        // Vulkan has no fence that orders nothing (VUID-StandaloneSpirv-MemorySemantics-10869).
        (false, false) if op == Op::MemoryBarrier => word | strongest.0 | Memory::UniformMemory.0,
        _ => word,
    }
}
