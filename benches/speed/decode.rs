//! Decoding with a visit to every operand, beside rspirv's streaming parser.

use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr;
use spirvgen::binary::{Decoder, Operand};

use crate::program::SIZES;
use crate::report::{compare, count_instructions, heading};

const GOAL: f64 = 10.0;

/// The work that both do with the operands: the sum of all ids that are used.
struct IdSum(u64);

impl Consumer for IdSum {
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
        self.0 += instruction.operands.iter().filter_map(dr::Operand::id_ref_any).map(u64::from).sum::<u64>();
        ParseAction::Continue
    }
}

fn rspirv(words: &[u32]) -> Option<u64> {
    let mut sum = IdSum(0);
    parse_words(words, &mut sum).ok().map(|()| sum.0)
}

fn spirvgen(words: &[u32]) -> Option<u64> {
    let mut sum = 0;
    for instruction in Decoder::new(words).ok()? {
        let add = |operand| {
            if let Operand::Id(id) = operand {
                sum += u64::from(id.0);
            }
        };
        instruction.ok()?.visit(add).ok()?;
    }
    Some(sum)
}

pub fn run() {
    heading("Decode", "rspirv", GOAL);
    let mut corpus: Vec<_> = spirvgen_testkit::corpus_files().into_iter().map(|file| file.words).collect();
    // rspirv does not know the latest instructions, and takes every operand of an extended one for an id.
    corpus.retain(|words| rspirv(words) == spirvgen(words));
    let made = SIZES.map(|(size, rounds)| (size, vec![crate::encode::words(rounds)]));
    for (name, modules) in made.into_iter().chain([("corpus", corpus)]).filter(|(_, modules)| !modules.is_empty()) {
        let sum = |read: fn(&[u32]) -> Option<u64>| modules.iter().map(|words| read(words).unwrap()).sum::<u64>();
        assert_eq!(sum(spirvgen), sum(rspirv));
        let instructions = modules.iter().map(|words| count_instructions(words)).sum();
        compare(GOAL, name, instructions, || sum(spirvgen), || sum(rspirv));
    }
}
