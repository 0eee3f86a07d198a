//! Shows what each row makes of the first instruction that it is found to match.

extern crate std;

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use super::{FALLBACKS, by_target, lacks};
use crate::Target;
use crate::ir::{Edit, Module, Type, Value};
use crate::lower::Environment;
use crate::lower::rules::helpers::Helpers;
use crate::lower::rules::{Site, Subject, Table};
use crate::spirv::{Capability, Op, Term};

const TYPES: &str = "u32|i32|f32|f64|f16|u8|u16|u64|vec2<f32>|vec4<f32>|vec8<f32>|u96|i96|u24|u12|{u32, f32}|{{u32}}";

fn types() -> (Module, Vec<Type>) {
    let parameters: Vec<_> = TYPES.split('|').enumerate().map(|(index, ty)| format!("%p{index}: {ty}")).collect();
    let module: Module = format!("fn @types({}) {{\nReturn\n}}", parameters.join(", ")).parse().unwrap();
    let function = module.functions().next().unwrap();
    let types = module.parameters(function).iter().map(|&parameter| module.type_of(parameter)).collect();
    (module, types)
}

/// A function that returns `op` of its parameters, if that is well typed. `other` is each type that is not `T`.
fn probe(mut module: Module, op: Op, lead: Type, other: Type) -> Option<(Module, Value)> {
    let signature = op.signature()?;
    let is_lead = |term: &Term| op == Op::Select || matches!(term, Term::Same | Term::Alike);
    let mut function = module.function("", Type::VOID);
    let mut parameter = |(name, term): (&str, &Term)| {
        let ty = if is_lead(term) { lead } else { other };
        let parameter = function.param(if op == Op::Select && name == "a" { Type::BOOL } else { ty });
        function.set_name(parameter, name);
        parameter
    };
    let operands: Vec<_> = ["a", "b", "c", "d"].into_iter().zip(signature.operands).map(&mut parameter).collect();
    let value =
        function.inst(op, matches!(signature.result, Term::Ints | Term::Floats).then_some(other), &operands[..]);
    function.set_name(value, "result");
    function.ret();
    module.verify().is_ok().then_some((module, value))
}

/// Whether lowering would ask this table about the instruction.
fn is_asked(table: &Table, it: &Subject) -> bool {
    let used = || by_target(it.target).into_iter().filter(|table| table.1).map(|table| table.0);
    let is_emulated = [it.width(), it.result_width()].iter().any(|&width| width == 96 || width == 24 || width == 12);
    match FALLBACKS.iter().any(|fallbacks| fallbacks.heads == table.heads) {
        true => is_emulated || lacks(it) && used().all(|table| table.expansion(it).is_none()),
        false => used().any(|other| other.heads == table.heads),
    }
}

fn show(mut module: Module, target: &Environment, table: &Table, value: Value) -> String {
    let subject = Subject::new(&module, target, value);
    let (expand, function) = (table.expansion(&subject).unwrap(), module.functions().last().unwrap());
    let types =
        module.parameters(function).iter().map(|&parameter| format!("{}", module.display(module.type_of(parameter))));
    let mut shown =
        format!("({}) -> {}\n", types.collect::<Vec<_>>().join(", "), module.display(module.type_of(value)));
    let outcome = module.rewrite(
        false,
        |_, other| other == value,
        |builder, value| {
            let edit = Site::new(builder, target, &mut Helpers::default(), value).replace_by(expand)?;
            if let Edit::Replace(result) = edit
                && builder.op(result) == Op::FunctionParameter
            {
                writeln!(shown, "    {}", builder.display(result)).unwrap();
            }
            Ok(edit)
        },
    );
    match outcome.and_then(|()| module.verify()) {
        Ok(()) => (module.instructions(module.blocks(function)[0]).filter(|&value| module.op(value) != Op::Return))
            .for_each(|value| writeln!(shown, "    {}", module.display_instruction(value)).unwrap()),
        Err(error) => writeln!(shown, "    error: {}", error.message()).unwrap(),
    }
    shown
}

#[test]
fn each_row_gives_its_snapshot() {
    let (module, types) = types();
    let targets =
        [Target::VULKAN_1_0, Target::OPENCL_1_2, Target::OPENCL_3_0, Target::VULKAN_1_3.with(Capability::FMAKHR)];
    let targets = targets.map(|target| Environment::new(&module, &target));
    let mut shown = String::new();
    for table in by_target(&targets[0]).map(|table| table.0).into_iter().chain(FALLBACKS) {
        for (row, head) in table.heads.iter().enumerate() {
            let op = Op::from_name(head.split(':').next().unwrap()).unwrap();
            let pairs = types.iter().flat_map(|&lead| types.iter().map(move |&other| (lead, other)));
            let example =
                pairs.filter_map(|(lead, other)| probe(module.clone(), op, lead, other)).find_map(|(module, value)| {
                    let matches = |target: &&Environment| {
                        let it = Subject::new(&module, target, value);
                        is_asked(table, &it) && (table.find)(&it).is_some_and(|found| found.0 == row)
                    };
                    let target = targets.iter().find(matches)?;
                    Some(format!("{} {}", **target, show(module, target, table, value)))
                });
            writeln!(shown, "{head} | {}", example.unwrap_or_else(|| panic!("no probe matches a row for `{head}`")))
                .unwrap();
        }
    }
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots/arithmetic");
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("rules", shown);
    });
}
