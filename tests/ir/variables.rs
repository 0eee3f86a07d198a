//! Mutable variables and block parameters become the phis that they need, and no others.

use spirvgen::spirv::Op;
use spirvgen::{Builder, Module, Type, Value};

fn phis(body: impl FnOnce(&mut Builder, Value) -> Value) -> usize {
    let mut module = Module::new();
    let mut f = module.function("f", Type::U32);
    let x = f.param(Type::U32);
    let result = body(&mut f, x);
    f.ret_value(result);
    let function = f.id();
    module.verify().unwrap_or_else(|error| panic!("{error}\n{module}"));
    let instructions = module.blocks(function).iter().flat_map(|&block| module.instructions(block));
    instructions.filter(|&value| module.op(value) == Op::Phi).count()
}

#[test]
fn a_variable_that_loops_do_not_change_needs_no_phi() {
    let count = phis(|f, x| {
        let unchanged = f.variable(x);
        f.for_range(x, x, |f, _, _| f.for_range(x, x, |f, _, _| _ = f.get(unchanged)));
        f.get(unchanged)
    });
    assert_eq!(count, 2, "one for each counter");
}

#[test]
fn a_variable_that_is_not_read_again_needs_no_phi() {
    let count = phis(|f, x| {
        let (dead, condition, other) = (f.variable(x), f.lt(x, x), f.u32(1));
        f.if_then(condition, |f| f.set(dead, other));
        x
    });
    assert_eq!(count, 0);
}

#[test]
fn two_edges_to_one_block_keep_their_own_arguments() {
    let count = phis(|f, x| {
        let (join, condition, other) = (f.block(), f.lt(x, x), f.u32(1));
        let chosen = f.block_param(join, Type::U32);
        f.branch(condition, join.with(&[x]), join.with(&[other]));
        f.switch_to(join);
        chosen
    });
    assert_eq!(count, 1);
}

#[test]
fn a_read_far_from_its_write_takes_no_stack() {
    let count = phis(|f, x| {
        let (far, condition) = (f.variable(x), f.lt(x, x));
        (0..30_000).for_each(|_| f.if_then(condition, |_| {}));
        f.get(far)
    });
    assert_eq!(count, 0);
}
