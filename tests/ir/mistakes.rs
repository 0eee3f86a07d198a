//! A mistake gets an error that names its place, what was found and what was needed.

use spirvgen::binary::MAX_INSTRUCTION_WORDS;
use spirvgen::{Builder, Error, ErrorKind, Module, Target, Type};

fn built(body: impl FnOnce(&mut Builder)) -> Error {
    let mut module = Module::new();
    body(&mut module.kernel("main", [1, 1, 1]));
    module.compile(&Target::OPENCL_3_0).unwrap_err()
}

#[track_caller]
fn check(error: &Error, kind: ErrorKind, parts: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    parts.iter().for_each(|part| assert!(error.to_string().contains(part), "no `{part}` in: {error}"));
}

#[test]
fn an_ill_typed_operation() {
    let error = built(|k| {
        let (count, scale) = (k.param(Type::U32), k.param(Type::F32));
        k.set_name(count, "count");
        k.mul(scale, count);
        k.ret();
    });
    check(&error, ErrorKind::Type, &["in function `main`", "FMul", "found `%count` of type `u32`, needed `f32`"]);
}

#[test]
fn only_the_first_mistake_in_building_is_kept() {
    let error = built(|k| {
        let flag = k.param(Type::BOOL);
        k.set_origin(40);
        let broken = k.neg(flag);
        k.set_origin(50);
        let worse = k.load(broken);
        k.store(worse, broken);
        k.ret();
    });
    check(&error, ErrorKind::Type, &["`neg`", "`bool`"]);
    assert_eq!((error.place().offset, error.all().count()), (Some(40), 1));
}

#[test]
fn a_block_with_no_terminator_or_with_two() {
    check(&built(|_| {}), ErrorKind::ControlFlow, &["in function `main`", "with no terminator"]);
    let error = built(|k| {
        let never_filled = k.block();
        k.jump(never_filled);
    });
    check(&error, ErrorKind::ControlFlow, &["with no instructions"]);
    let error = built(|k| {
        k.ret();
        k.ret();
    });
    check(&error, ErrorKind::ControlFlow, &["`Return` after `Return`"]);
}

#[test]
fn a_value_from_one_arm_of_a_branch() {
    let error = built(|k| {
        let (x, mut inside) = (k.param(Type::F32), None);
        let condition = k.lt(x, x);
        k.if_then(condition, |k| inside = Some(k.neg(x)));
        k.neg(inside.unwrap());
        k.ret();
    });
    check(&error, ErrorKind::Definition, &["FNegate", "defined on every path"]);
}

#[test]
fn block_arguments_that_do_not_fit() {
    for (count, kind, part) in [(0, ErrorKind::Operands, "0 arguments"), (1, ErrorKind::Type, "needed `u32`")] {
        let error = built(|k| {
            let (join, one) = (k.block(), k.f32(1.0));
            k.block_param(join, Type::U32);
            k.jump(join.with(&[one][..count]));
        });
        check(&error, kind, &[part]);
    }
}

#[test]
fn an_instruction_over_the_word_limit() {
    let construct = |length: usize| {
        let mut module = Module::new();
        let mut k = module.kernel("main", [1, 1, 1]);
        let (x, ty) = (k.param(Type::F32), k.array_type(Type::F32, length as u32));
        k.composite_construct(ty, &vec![x; length]);
        k.ret();
        module.compile(&Target::OPENCL_3_0)
    };
    construct(MAX_INSTRUCTION_WORDS - 3).unwrap();
    for length in [MAX_INSTRUCTION_WORDS - 2, 70_000] {
        check(&construct(length).unwrap_err(), ErrorKind::Limit, &["CompositeConstruct", "at most 65535"]);
    }
}

#[test]
fn the_verifier_gives_each_mistake_its_line() {
    let text = "fn @f(%x: u32, %p: ptr<Input, u32>) -> f32 {
        Store %p %x
        %y: u32 = FNegate %x
        ReturnValue %x
    }";
    let error = text.parse::<Module>().and_then(|module| module.verify()).unwrap_err().in_text(text);
    let lines: Vec<_> = error.all().map(|error| error.place().line_column.unwrap().0).collect();
    assert_eq!(lines, [2, 3, 4], "{error}");
}

#[test]
fn a_variable_of_another_function() {
    let error = built(|k| {
        let mut other = k.function("other", Type::VOID);
        let zero = other.u32(0);
        let variable = other.variable(zero);
        other.ret();
        k.get(variable);
        k.ret();
    });
    check(&error, ErrorKind::Misplaced, &["in function `main`", "a variable of another function"]);
}
