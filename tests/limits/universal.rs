//! SPIR-V's own limits. What is just within one is valid, and what is just past it is refused.

use spirvgen::binary::Header;
use spirvgen::limits::*;
use spirvgen::spirv::{Decoration, ExecutionModel, LinkageType, StorageClass};
use spirvgen::{Builder, Compiler, Module, Target, Type};
use spirvgen_testkit::compile_valid;

use crate::assert_past;

const TARGET: Target = Target::SPV_1_3;

fn shader(body: impl FnOnce(&mut Builder)) -> Module {
    let mut module = Module::new();
    let mut main = module.function("", Type::VOID);
    body(&mut main);
    main.ret();
    let main = main.id();
    module.add_entry_point(ExecutionModel::Vertex, main, "main", &[]);
    module
}

#[track_caller]
fn check(most: usize, limit: &str, body: impl Fn(&mut Builder, usize)) {
    compile_valid(&shader(|main| body(main, most)), &TARGET);
    assert_past(shader(|main| body(main, most + 1)).compile(&TARGET), limit);
}

#[test]
fn struct_members() {
    check(MAX_STRUCT_MEMBERS, "MAX_STRUCT_MEMBERS", |main, count| {
        let ty = main.struct_type(&vec![Type::U32; count]);
        main.local(ty);
    });
}

#[test]
fn struct_depth() {
    check(MAX_STRUCT_DEPTH, "MAX_STRUCT_DEPTH", |main, depth| {
        let ty = (0..depth).fold(Type::U32, |inner, _| main.struct_type(&[inner]));
        main.local(ty);
    });
}

#[test]
fn a_type_that_is_never_written_is_past_no_limit() {
    let unused = |main: &mut Builder| {
        main.struct_type(&vec![Type::U32; MAX_STRUCT_MEMBERS + 1]);
        (0..=MAX_STRUCT_DEPTH).fold(Type::U32, |inner, _| main.struct_type(&[inner]));
    };
    compile_valid(&shader(unused), &TARGET);
}

#[test]
fn indices() {
    let nest = |main: &mut Builder, depth| (0..depth).fold(Type::U32, |inner, _| main.array_type(inner, 1));
    check(MAX_INDICES, "MAX_INDICES", |main, count| {
        let (ty, zero) = (nest(main, count), main.u32(0));
        let local = main.local(ty);
        main.access_chain(local, &vec![zero; count]);
    });
    check(MAX_INDICES, "MAX_INDICES", |main, count| {
        let (ty, zero) = (nest(main, count), main.u32(0));
        let whole = main.undef(ty);
        main.composite_insert(zero, whole, &vec![0; count]);
    });
}

#[test]
fn parameters() {
    check(MAX_PARAMETERS, "MAX_PARAMETERS", |main, count| {
        let callee = main.declare_function("", &vec![Type::U32; count], Type::VOID);
        main.define(callee).ret();
        let zero = main.u32(0);
        main.call(callee, &vec![zero; count]);
    });
}

#[test]
fn global_variables() {
    check(MAX_GLOBAL_VARIABLES, "MAX_GLOBAL_VARIABLES", |main, count| {
        for _ in 0..count {
            let global = main.global_variable(StorageClass::Private, Type::U32, None);
            main.load(global);
        }
    });
}

#[test]
fn local_variables() {
    check(MAX_LOCAL_VARIABLES, "MAX_LOCAL_VARIABLES", |main, count| (0..count).for_each(|_| _ = main.local(Type::U32)));
}

/// `spirv-val` would take a minute over this many, so only the header is looked at.
#[test]
fn id_bound() {
    let (mut module, mut compiler) = (Module::new(), Compiler::new());
    let mut function = module.function("", Type::VOID);
    let (id, x) = (function.id(), function.param(Type::U32));
    function.decorate(id, Decoration::LinkageAttributes, ("sums", LinkageType::Export));
    // The function, its type, its parameter, its block and two more types, and the bound is one above the highest id.
    (7..MAX_ID_BOUND).for_each(|_| _ = function.i_add(x, x));
    function.ret();
    assert_eq!(Header::read(compiler.compile(&module, &TARGET).unwrap().words()).unwrap().bound, MAX_ID_BOUND);

    let zero = module.u32(0);
    module.spec_constant(0, zero);
    assert_past(compiler.compile(&module, &TARGET), "MAX_ID_BOUND");
}
