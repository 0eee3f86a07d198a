//! Reads `OpKill` as HLSL's `discard`: the invocation becomes a helper, and goes on after the construct that it is in.

use alloc::vec::Vec;

use crate::hash::HashMap;
use crate::ir::{Block, Cfg, Function, Item, Module, Operand, Tail, Type, Value};
use crate::spirv::{Op, StorageClass};

/// The module must be verified.
pub(super) fn kills_to_demotes(module: &mut Module) {
    let mut homes = vec![None; module.value_count()];
    for function in module.functions() {
        let cfg = Cfg::of(module, function);
        let mut rejoins = false;
        for (&block, onward) in cfg.order().iter().zip(merges_around(module, &cfg)) {
            if let Some(kill) = module.terminator(block).filter(|&last| module.op(last) == Op::Kill) {
                let onward = onward.filter(|&merge| cfg.number(merge).is_some());
                demote(module, function, block, kill, onward);
                rejoins |= onward.is_some();
            }
        }
        if rejoins {
            homes.resize(module.value_count(), None);
            carry_values(module, function, &mut homes);
        }
    }
}

/// For each block in order, the merge block of the innermost construct that holds it.
fn merges_around(module: &Module, cfg: &Cfg) -> Vec<Option<Block>> {
    let mut around = vec![None; cfg.order().len()];
    let mut is_settled = vec![false; around.len()];
    let targets = |number: usize| {
        let operands = module.merge(cfg.order()[number]).map_or(&[][..], |merge| module.operands(merge));
        [0, 1].map(|position| operands.get(position).and_then(|target| target.block()))
    };
    for number in 0..around.len() {
        if number != 0 && !is_settled[number] {
            let above = cfg.immediate_dominator(number as u32) as usize;
            around[number] = targets(above)[0].or(around[above]);
        }
        let [merge, latch] = targets(number);
        for (target, outer) in [(merge, around[number]), (latch, merge)] {
            if let Some(later) = target.and_then(|target| cfg.number(target)).filter(|&later| later as usize > number) {
                (around[later as usize], is_settled[later as usize]) = (outer, true);
            }
        }
    }
    around
}

fn demote(module: &mut Module, function: Function, block: Block, kill: Value, onward: Option<Block>) {
    module.set_origin(module.origin(kill).unwrap_or(usize::MAX));
    module.set_op(kill, Op::DemoteToHelperInvocation);
    let end = match (onward, module.return_type(function)) {
        (Some(merge), _) => {
            for phi in module.phis(merge).collect::<Vec<_>>() {
                let any = module.undef(module.type_of(phi));
                module.set_operands(phi, (Tail(phi, 0), any, block));
            }
            module.add(Op::Branch, Type::VOID, merge)
        }
        (None, Type::VOID) => module.add(Op::Return, Type::VOID, ()),
        (None, returns) => {
            let any = module.undef(returns);
            module.add(Op::ReturnValue, Type::VOID, any)
        }
    };
    module.insert_after(block, kill, end);
}

/// The new edges let a helper reach uses without passing their definitions. Each such value goes through a local that
/// starts as zero, and each pointer or handle is made again where it is used.
fn carry_values(module: &mut Module, function: Function, homes: &mut [Option<Block>]) {
    let cfg = Cfg::of(module, function);
    for &block in cfg.order() {
        module.instructions(block).for_each(|value| homes[value.index()] = Some(block));
    }
    let mut locals = HashMap::default();
    for &block in cfg.order() {
        let mut before = block.declaration(module);
        while let Some(user) = module.next(before) {
            let is_phi = module.op(user) == Op::Phi;
            for position in 0..module.operands(user).len() {
                let from = module.operands(user).get(position + 1).and_then(|next| next.block()).filter(|_| is_phi);
                let site = from.unwrap_or(block);
                let Some(used) = module.argument(user, position) else { continue };
                let Some(home) = homes.get(used.index()).copied().flatten() else { continue };
                if cfg.number(home).zip(cfg.number(site)).is_none_or(|(home, site)| cfg.dominates(home, site)) {
                    continue;
                }
                let stand_in = match is_remade(module, used) && !is_phi {
                    true => module.duplicate(used),
                    false => {
                        let local = *locals.entry(used).or_insert_with(|| spill(module, function, home, used));
                        module.add(Op::Load, module.type_of(used), local)
                    }
                };
                let in_front =
                    |from| module.instructions(from).take_while(|&value| module.next(value).is_some()).last();
                let place = from.map_or(before, |from| in_front(from).unwrap_or(from.declaration(module)));
                module.insert_after(site, place, stand_in);
                module.operands_mut(user)[position] = Operand::Value(stand_in);
            }
            // What was put in front of this instruction is looked at in turn.
            if module.next(before) == Some(user) {
                before = user;
            }
        }
    }
}

/// Whether a value cannot be stored, and computing it again changes nothing.
fn is_remade(module: &Module, value: Value) -> bool {
    let ty = module.type_of(value);
    let is_handle = matches!(module.op(ty.declaration(module)), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage);
    (is_handle || module.storage_class(ty).is_some()) && !matches!(module.op(value), Op::Phi | Op::FunctionCall)
}

fn spill(module: &mut Module, function: Function, home: Block, value: Value) -> Value {
    let ty = module.type_of(value);
    let (pointer, zero) = (module.pointer_type(StorageClass::Function, ty), module.null(ty));
    let local = module.add(Op::Variable, pointer, (StorageClass::Function, zero));
    module.locals_mut(function).push(local);
    let store = module.add(Op::Store, Type::VOID, (local, value));
    let last_phi = module.phis(home).last().filter(|_| module.op(value) == Op::Phi);
    module.insert_after(home, last_phi.unwrap_or(value), store);
    local
}
