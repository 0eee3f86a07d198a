//! Removes lines, source text and every instruction that a driver may ignore. Emitting leaves out the names.

use crate::ir::{Edit, Module, Operand, Value};
use crate::lower::Work;
use crate::spirv::{Extension, Op, Set, debug_info, opencl_debug_info};
use crate::{Api, Result};

const DEBUG_OPS: [Op; 8] = [
    Op::Line,
    Op::NoLine,
    Op::Source,
    Op::SourceContinued,
    Op::SourceExtension,
    Op::ModuleProcessed,
    Op::debug_function,
    Op::debug_variable,
];

fn is_debug_set(import: &str) -> bool {
    Set::is_non_semantic(import) || [debug_info::SET, opencl_debug_info::SET].iter().any(|set| set.import() == import)
}

fn is_debug(module: &Module, value: Value) -> bool {
    let text = |value| {
        module.operands(value).first().and_then(|&name| Operand::text(name)).map_or("", |name| module.text(name))
    };
    match module.op(value) {
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
            module.argument(value, 0).is_some_and(|set| is_debug_set(text(set)))
        }
        Op::Extension => matches!(
            Extension::from_name(text(value)),
            Some(Extension::SPV_KHR_non_semantic_info | Extension::SPV_KHR_relaxed_extended_instruction)
        ),
        op => DEBUG_OPS.contains(&op) || op.set().is_extended() && is_debug_set(op.set().import()),
    }
}

pub fn run(work: &mut Work) -> Result<()> {
    let in_sets = Set::extended().filter(|set| is_debug_set(set.import())).flat_map(Set::ops);
    let by_operand = [Op::ExtInst, Op::ExtInstWithForwardRefsKHR];
    if !DEBUG_OPS.into_iter().chain(by_operand).chain(in_sets).any(|op| work.module().uses(op)) {
        return Ok(());
    }
    let module = work.module_mut();
    remove_globals(module, is_debug);
    module.rewrite(false, is_debug, |_, _| Ok(Edit::Remove))
}

/// The LLVM translator, which PoCL reads SPIR-V with, crashes on the text of a source file.
pub fn source_text(work: &mut Work) {
    if !matches!(work.target.api(), Api::OpenCl(_)) || !work.module().uses(Op::Source) {
        return;
    }
    for position in 0..work.module().globals().len() {
        let global = work.module().globals()[position];
        if let (Op::Source, &[language, version, file, _]) = (work.module().op(global), work.module().operands(global))
        {
            work.module_mut().set_operands(global, [language, version, file]);
        }
    }
    if work.module().uses(Op::SourceContinued) {
        remove_globals(work.module_mut(), |module, global| module.op(global) == Op::SourceContinued);
    }
}

fn remove_globals(module: &mut Module, is_unwanted: fn(&Module, Value) -> bool) {
    let mut globals = core::mem::take(module.globals_mut());
    globals.retain(|&global| !is_unwanted(module, global));
    *module.globals_mut() = globals;
}
