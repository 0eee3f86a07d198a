//! Every name of the grammar, aliases included, through both assemblers and both disassemblers.

use std::collections::HashSet;

use spirvgen::spirv::{Category, Kind, Op, Quantifier, Set, Slot, debug_break, debug_printf};
use spirvgen_testkit::has_tools;

use crate::{PLAIN_STYLES, assemble_alike, disassemble_alike, text_of, words_of};

const PRELUDE: &str = "%type = OpTypeInt 32 0\n%id = OpUndef %type\n";

/// SPIRV-Tools 2026.2 was built on a later grammar than ours, in which these have no result.
const CORRECTED_LATER: [Op; 3] =
    [Op::ReadPipeBlockingALTERA, Op::WritePipeBlockingALTERA, Op::CompositeConstructContinuedINTEL];

/// spirv-dis 2026.2 fails on the first, drops the float of the second, and has the later grammar's names for the rest.
const PRINTED_OTHERWISE: &[&str] = &[
    "InitMode",
    "FPMaxErrorDecoration",
    "RayTracingOpacityMicromapEXT",
    "SplitBarrier",
    "ControlBarrierArrive",
    "ControlBarrierWait",
];

#[derive(Default)]
struct Text {
    lines: String,
    count: usize,
    /// The kinds whose enumerants have each had a line.
    covered: HashSet<Kind>,
}

impl Text {
    /// A line for each name of the instruction, and one for each enumerant of a kind that is new.
    fn add(&mut self, op: Op) {
        for name in [op.name()].iter().chain(op.aliases()) {
            self.line(op, name, &operands(op.slots()));
        }
        for (index, slot) in op.slots().iter().enumerate() {
            let (before, after) = (operands(&op.slots()[..index]), operands(&op.slots()[index + 1..]));
            for choice in self.choices(slot.kind) {
                self.line(op, op.name(), &format!("{before} {choice} {after}"));
            }
        }
    }

    /// Each way to fill a slot of a kind that is not covered yet.
    fn choices(&mut self, kind: Kind) -> Vec<String> {
        let mut choices = Vec::new();
        if !self.covered.insert(kind) || kind == Kind::FPEncoding {
            return choices;
        }
        for enumerant in kind.enumerants() {
            let names = [enumerant.name].into_iter().chain(enumerant.aliases.iter().copied());
            choices.extend(names.map(|name| format!("{name} {}", operands(enumerant.parameters))));
            for (index, parameter) in enumerant.parameters.iter().enumerate() {
                let (before, after) = (&enumerant.parameters[..index], &enumerant.parameters[index + 1..]);
                let (name, before, after) = (enumerant.name, operands(before), operands(after));
                choices.extend(
                    self.choices(parameter.kind).iter().map(|inner| format!("{name} {before} {inner} {after}")),
                );
            }
        }
        if kind.is_mask() {
            let names: Vec<&str> = kind.enumerants().iter().rev().map(|bit| bit.name).collect();
            let parameters: String = kind.enumerants().iter().map(|bit| operands(bit.parameters)).collect();
            choices.push(format!("{} {parameters}", names.join("|")));
        }
        choices
    }

    fn line(&mut self, op: Op, name: &str, operands: &str) {
        self.count += 1;
        // Each decoration gets an id of its own, so that each built-in can lend it a name.
        let fresh = format!("%id{}", self.count);
        self.lines += &match op {
            _ if op.set().is_extended() => {
                format!("{fresh} = OpExtInst %type %{} {name} {operands}\n", op.set().name())
            }
            Op::Decorate => format!("Op{name} {}\n", operands.replacen("%id", &fresh, 1)),
            Op::TypeFloat => format!("{fresh} = Op{name} 32\n"),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => format!("{fresh} = Op{name} %type %unknown 7 %id %id\n"),
            _ if op.has_type() => format!("{fresh} = Op{name} %type {operands}\n"),
            _ if op.has_result() => format!("{fresh} = Op{name} {operands}\n"),
            _ => format!("Op{name} {operands}\n"),
        };
    }
}

fn operands(slots: &[Slot]) -> String {
    let operand = |slot: &Slot| match slot.category {
        Category::Id => " %id".into(),
        Category::Integer | Category::Number | Category::ExtInst => " 7".into(),
        Category::Float => " 0.1".into(),
        Category::String => " \"NonSemantic.Text\"".into(),
        Category::SpecOp => " CompositeInsert %id %id 1 2".into(),
        Category::Enum | Category::Mask => {
            let first = &slot.kind.enumerants()[0];
            format!(" {} {}", first.name, operands(first.parameters))
        }
    };
    slots.iter().map(|slot| operand(slot).repeat(if slot.quantifier == Quantifier::Many { 2 } else { 1 })).collect()
}

#[test]
fn every_instruction_and_enumerant_reads_and_prints_alike() {
    if !has_tools("SPIRV-Tools") {
        return;
    }
    let mut text =
        Text { lines: format!("{PRELUDE}%unknown = OpExtInstImport \"NonSemantic.Unknown\"\n"), ..Text::default() };
    Set::CORE.ops().filter(|op| !CORRECTED_LATER.contains(op)).for_each(|op| text.add(op));
    // spirv-as has no names for these two.
    let by_number = [debug_printf::DebugPrintf.set(), debug_break::DebugBreak.set()];
    for set in Set::extended().filter(|set| !by_number.contains(set)) {
        text.lines += &format!("%{} = OpExtInstImport \"{}\"\n", set.name(), set.import());
        set.ops().for_each(|op| text.add(op));
    }
    assert!(text.count > 2500, "{}", text.count);
    let words = assemble_alike("grammar", &text.lines, false);
    assert!(assemble_alike("printed", &text_of(&words, &[]), false) == words);

    let is_comparable = |line: &&str| !PRINTED_OTHERWISE.iter().any(|name| line.contains(name));
    let words = words_of(&text.lines.split_inclusive('\n').filter(is_comparable).collect::<String>());
    PLAIN_STYLES.iter().for_each(|flags| disassemble_alike("grammar", &words, flags));
}
