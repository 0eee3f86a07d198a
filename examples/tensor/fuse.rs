//! Turns a whole expression, reductions and all, into one kernel.

use std::collections::HashMap;
use std::rc::Rc;

use spirvgen::{Builder, Module, Type, Value};
use spirvgen_runner::Buffer;

use crate::tensor::{Binary, Node, Tensor};

const WORKGROUP: u32 = 256;

/// A kernel named `main`, whose parameters are the inputs and then the output.
pub struct Job {
    pub module: Module,
    pub inputs: Vec<Buffer>,
    pub groups: [u32; 3],
}

/// What each node has become: a buffer's parameter, or a value.
type Known = HashMap<*const Node, Value>;

/// Every node once, each after those that it uses.
fn collect<'t>(tensor: &'t Tensor, nodes: &mut Vec<&'t Node>) {
    if nodes.iter().any(|&seen| std::ptr::eq(seen, &*tensor.node)) {
        return;
    }
    match &*tensor.node {
        Node::Data(_) | Node::Constant(_) => {}
        Node::Map(_, only) | Node::Reduce(_, _, only) => collect(only, nodes),
        Node::Zip(_, left, right) => [left, right].into_iter().for_each(|side| collect(side, nodes)),
    }
    nodes.push(&tensor.node);
}

pub fn fuse(tensor: &Tensor) -> Job {
    let mut nodes = Vec::new();
    collect(tensor, &mut nodes);
    let count = tensor.rows * tensor.columns;
    let reduces = nodes.iter().any(|node| matches!(node, Node::Reduce(..)));
    // Wide loads are what it takes to keep a GPU's memory busy.
    let lanes = if !reduces && count.is_multiple_of(4) { 4 } else { 1 };

    let mut module = Module::new();
    let mut k = module.kernel("main", [WORKGROUP, 1, 1]);
    let ty = if lanes == 1 { Type::F32 } else { k.vector_type(Type::F32, lanes) };
    let (mut inputs, mut known) = (Vec::new(), Known::new());
    for &node in &nodes {
        if let Node::Data(buffer) = node {
            inputs.push(buffer.clone());
            known.insert(node, k.buffer(ty));
        }
    }
    let output = k.buffer(ty);
    let write = |k: &mut Builder, known: &Known, index| {
        let value = evaluate(k, tensor, ty, index, known, &mut Known::new());
        k.store_element(output, index, value);
    };

    let groups = if reduces {
        // A workgroup takes a row, and goes over it once for each reduction and once more to write.
        for &node in &nodes {
            if let Node::Reduce(operation, first, source) = node {
                let first = k.f32(*first);
                let partial = k.variable(first);
                over_row(&mut k, tensor.columns, |k, index| {
                    let (so_far, next) = (k.get(partial), evaluate(k, source, ty, index, &known, &mut Known::new()));
                    let folded = operation(k, so_far, next);
                    k.set(partial, folded);
                });
                let partial = k.get(partial);
                known.insert(node, across_workgroup(&mut k, *operation, partial));
            }
        }
        over_row(&mut k, tensor.columns, |k, index| write(k, &known, index));
        tensor.rows
    } else {
        let (index, end) = (k.global_id(0), k.u32(count / lanes));
        let is_inside = k.lt(index, end);
        k.if_then(is_inside, |k| write(k, &known, index));
        (count / lanes).div_ceil(WORKGROUP)
    };
    k.ret();
    Job { module, inputs, groups: [groups, 1, 1] }
}

/// One element of a tensor. `here` holds those already worked out at this index.
fn evaluate(k: &mut Builder, tensor: &Tensor, ty: Type, index: Value, known: &Known, here: &mut Known) -> Value {
    let key = Rc::as_ptr(&tensor.node);
    if let Some(&value) = here.get(&key) {
        return value;
    }
    let value = match &*tensor.node {
        Node::Data(_) => k.load_element(known[&key], index),
        Node::Constant(constant) => k.float(ty, (*constant).into()),
        Node::Reduce(..) => known[&key],
        Node::Map(operation, only) => {
            let only = evaluate(k, only, ty, index, known, here);
            operation(k, only)
        }
        Node::Zip(operation, left, right) => {
            let [left, right] = [left, right].map(|side| evaluate(k, side, ty, index, known, here));
            operation(k, left, right)
        }
    };
    here.insert(key, value);
    value
}

/// Shares the indices of the workgroup's row among its invocations.
fn over_row(k: &mut Builder, columns: u32, body: impl FnOnce(&mut Builder, Value)) {
    let (row, own, columns, step) = (k.workgroup_id(0), k.local_id(0), k.u32(columns), k.u32(WORKGROUP));
    let row_start = k.mul(row, columns);
    let (start, end) = (k.add(row_start, own), k.add(row_start, columns));
    k.for_step(start, end, step, |k, index, _| body(k, index));
}

/// Folds every invocation's value in a tree, and gives all of them the result.
fn across_workgroup(k: &mut Builder, operation: Binary, value: Value) -> Value {
    let (length, own) = (k.u32(WORKGROUP), k.local_id(0));
    let slots = k.workgroup_memory(Type::F32, length);
    k.store_element(slots, own, value);
    k.workgroup_barrier();
    for half in (0..WORKGROUP.ilog2()).rev().map(|power| 1 << power) {
        let half = k.u32(half);
        let is_working = k.lt(own, half);
        k.if_then(is_working, |k| {
            let other = k.add(own, half);
            let [mine, theirs] = [own, other].map(|index| k.load_element(slots, index));
            let folded = operation(k, mine, theirs);
            k.store_element(slots, own, folded);
        });
        k.workgroup_barrier();
    }
    k.load(slots)
}
