//! Encodes every instruction through its typed methods, and has rspirv and `spirv-dis` read the operands back.

use std::collections::HashSet;

use rspirv::binary::{Assemble, Consumer, ParseAction, parse_words};
use rspirv::dr;
use spirvgen::binary::{Encoder, Id};
use spirvgen::spirv::*;
use spirvgen_testkit::{has_tools, spirv_dis};

const TYPE: Id = Id(1);
const SELECTOR: Id = Id(2);
const UNKNOWN_SET: Id = Id(3);

static CASES: &[Case] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// One call of one method, and what the JSON says that it encodes.
struct Case {
    name: &'static str,
    /// Empty for a core instruction.
    import: &'static str,
    number: u32,
    has_type: bool,
    operands: &'static [Expected],
    call: fn(&mut Encoder) -> Option<Id>,
}

#[derive(Clone, Copy, Debug)]
enum Expected {
    Id(u32),
    Integer(u32),
    Text(&'static str),
    /// A kind, and the name and value of one of its enumerants.
    Named(&'static str, &'static str, u32),
}

/// An encoder that has the ids which the cases refer to.
fn prelude() -> Encoder {
    let mut encoder = Encoder::new(Version::V1_6);
    let ty = encoder.type_int(32, 0);
    assert_eq!([ty, encoder.undef(ty), encoder.ext_inst_import("NonSemantic.Unknown")], [TYPE, SELECTOR, UNKNOWN_SET]);
    encoder
}

struct Collector(Vec<dr::Instruction>);

impl Consumer for Collector {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: dr::Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}

impl Expected {
    fn is(self, found: &dr::Operand) -> bool {
        let class = format!("{found:?}");
        match self {
            Self::Id(id) => found.id_ref_any() == Some(id),
            Self::Integer(word) => class.starts_with("Literal") && found.assemble() == [word],
            Self::Text(text) => *found == dr::Operand::LiteralString(text.into()),
            Self::Named(kind, _, word) => class.starts_with(&format!("{kind}(")) && found.assemble() == [word],
        }
    }

    fn text(self) -> String {
        match self {
            Self::Id(id) => format!(" %{id}"),
            Self::Integer(word) => format!(" {word}"),
            Self::Text(text) => format!(" {text:?}"),
            Self::Named(_, name, _) => format!(" {name}"),
        }
    }
}

impl Case {
    fn is_known_to_rspirv(&self) -> bool {
        self.import.is_empty() && rspirv::grammar::INSTRUCTION_TABLE.lookup_opcode(self.number).is_some()
    }
}

#[test]
fn every_instruction_has_a_case() {
    let covered: HashSet<(&str, u32)> = CASES.iter().map(|case| (case.import, case.number)).collect();
    let ops: HashSet<Op> = Op::all().filter(|op| op.set() != Set::PORTABLE).collect();
    assert_eq!(covered, ops.iter().map(|op| (op.set().import(), op.number())).collect());
}

#[test]
fn rspirv_reads_the_same_operands() {
    let mut wrong = Vec::new();
    for case in CASES.iter().filter(|case| case.is_known_to_rspirv()) {
        let mut encoder = prelude();
        let result = (case.call)(&mut encoder).map(|id| id.0);
        let mut collector = Collector(Vec::new());
        let parsed = parse_words(encoder.finish().unwrap(), &mut collector);
        let is_expected = |found: &dr::Instruction| {
            (found.class.opcode as u32, found.result_type, found.result_id)
                == (case.number, case.has_type.then_some(TYPE.0), result)
                && found.operands.len() == case.operands.len()
                && case.operands.iter().zip(&found.operands).all(|(expected, found)| expected.is(found))
        };
        if parsed.is_err() || !collector.0.iter().any(is_expected) {
            wrong.push(format!("{} {:?}: {parsed:?}", case.name, case.operands));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn spirv_dis_reads_the_same_operands() {
    if !has_tools("spirv-dis") {
        return;
    }
    let mut encoder = prelude();
    let mut lines = Vec::new();
    for case in CASES.iter().filter(|case| !(case.is_known_to_rspirv() && is_newer_in_spirv_dis(case))) {
        let result = (case.call)(&mut encoder).map_or_else(String::new, |id| format!("{id} = "));
        let operands: String = case.operands.iter().map(|operand| operand.text()).collect();
        let line = match Set::from_import(case.import) {
            None if case.has_type => format!("{result}{} {TYPE}{operands}", case.name),
            None => format!("{result}{}{operands}", case.name),
            Some(set) => {
                let has_no_name = matches!(case.name, "DebugPrintf" | "DebugBreak");
                let name = if has_no_name { &case.number.to_string() } else { case.name };
                lines.push(format!("{} = OpExtInstImport {:?}", encoder.import(set), case.import));
                format!("{result}OpExtInst {TYPE} {} {name}{operands}", encoder.import(set))
            }
        };
        lines.push(line);
    }
    let text = spirv_dis(&encoder.finish().unwrap(), &["--raw-id", "--no-indent"]).unwrap();
    let printed: HashSet<&str> = text.lines().collect();
    lines.retain(|line| !printed.contains(line.as_str()));
    assert!(lines.is_empty(), "spirv-dis did not print:\n{}", lines.join("\n"));
}

/// SPIRV-Tools 2026.2 was built on a later grammar than ours, which renames these or takes their results away.
fn is_newer_in_spirv_dis(case: &Case) -> bool {
    ["PipeBlocking", "CompositeConstructContinued", "ControlBarrierArrive", "ControlBarrierWait"]
        .iter()
        .any(|part| case.name.contains(part))
}
