//! Decodes what an entry point reaches into flat steps over numbered registers.

use std::ops::Range;

use spirvgen::ir::{Item, Operand, TypeKind};
use spirvgen::spirv::{BuiltIn, Decoration, FunctionParameterAttribute, Op, Set, debug_info, opencl_debug_info};
use spirvgen::{Block, Function, Module, Type, Value};

use super::datum::Datum;
use super::format::Format;
use super::group::Collective;
use super::order::{self, Stretch};
use super::quick::Quick;
use super::{composite, position, print};

/// The register of whatever has no value at run time. It stays undefined.
const NO_VALUE: u32 = 0;
/// The register that takes the results of instructions that have none.
const DISCARDED: u32 = 1;

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub action: Action,
    pub value: Value,
    pub result: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Anything that needs only its operands and memory.
    Evaluate,
    /// As `Evaluate`, with a short cut.
    Quick(Quick),
    /// One lane of a built-in.
    Query(BuiltIn, u32),
    Print,
    Jump(u32),
    /// The edges are this one if true, and the next if false.
    Branch {
        condition: u32,
        edge: u32,
    },
    Switch {
        selector: u32,
        table: u32,
    },
    Call(u32),
    Return(u32),
    Unreachable,
    /// Waits for the other invocations of a group.
    Collective(Collective),
}

pub(super) struct Edge {
    pub target: u32,
    /// What the target's phis take, as a part of [`Code::moves`].
    pub moves: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    from_to: (Block, Block),
    pub source: u32,
    pub target: u32,
}

pub(super) struct SwitchTable {
    /// Sorted by their low bits.
    cases: Vec<(Datum, u32)>,
    default: u32,
}

impl SwitchTable {
    pub fn edge(&self, selector: &Datum) -> u32 {
        let from = &self.cases[self.cases.partition_point(|case| case.0.bits() < selector.bits())..];
        let mut candidates = from.iter().take_while(|case| case.0.bits() == selector.bits());
        candidates.find(|case| case.0 == *selector).map_or(self.default, |case| case.1)
    }
}

pub(super) struct Routine {
    pub function: Function,
    /// Its first step, unless it is only declared.
    pub start: Option<u32>,
    pub registers: Range<usize>,
    /// Its parameters that point to a copy of what the caller's argument points to.
    pub copied: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    pub moves: Vec<Move>,
    pub switches: Vec<SwitchTable>,
    /// The entry point's is the first.
    pub routines: Vec<Routine>,
    /// By value: its register.
    pub slots: Vec<u32>,
    pub register_count: usize,
    /// The constants and variables in use. Each follows what it is made of, but for a variable's first value.
    pub globals: Vec<Value>,
}

struct Decoder<'m> {
    module: &'m Module,
    code: Code,
    /// By function: its routine.
    routines: Vec<Option<u32>>,
    /// By block: the step that starts it, and the step that its back edges go to.
    starts: Vec<(u32, Option<u32>)>,
    /// The blocks at the two ends of each edge of the function at hand, and whether it must regroup if it goes back.
    open_edges: Vec<(Block, Block, bool)>,
}

impl Code {
    /// Decodes `entry`, what it calls, the globals that they use, and those in `roots`.
    pub fn new(module: &Module, entry: Option<Function>, roots: &[Value]) -> Self {
        let code = Decoder::new(module).run(entry, roots, false);
        let needs_order = |step: &Step| matches!(step.action, Action::Collective(group) if !group.is_workgroup);
        if code.steps.iter().any(needs_order) { Decoder::new(module).run(entry, roots, true) } else { code }
    }

    #[inline]
    pub fn slot(&self, value: Value) -> usize {
        self.slots[value.index()] as usize
    }
}

fn has_no_effect(op: Op) -> bool {
    let set = op.set();
    matches!(op, Op::Phi | Op::Nop | Op::Line | Op::NoLine | Op::MemoryBarrier | Op::LifetimeStart | Op::LifetimeStop)
        || matches!(op, Op::fence | Op::debug_function | Op::debug_variable)
        || set == debug_info::SET
        || set == opencl_debug_info::SET
        || Set::is_non_semantic(set.import()) && !print::prints(op)
}

impl<'m> Decoder<'m> {
    fn new(module: &'m Module) -> Self {
        let slots = vec![NO_VALUE; module.value_count()];
        let code = Code { slots, register_count: DISCARDED as usize + 1, ..Code::default() };
        let (routines, starts) = (vec![None; module.functions().len()], vec![(0, None); module.block_count()]);
        Self { module, code, routines, starts, open_edges: Vec::new() }
    }

    fn run(mut self, entry: Option<Function>, roots: &[Value], is_ordered: bool) -> Code {
        let module = self.module;
        let length = |ty| if let TypeKind::Array(_, length) = module.kind(ty) { Some(length) } else { None };
        let lengths = module.types().filter_map(length).filter(|&length| module.op(length).is_specialized());
        lengths.chain(roots.iter().copied()).for_each(|root| self.use_global(root));
        entry.map(|entry| self.routine(entry));
        let mut next = 0;
        while let Some(function) = self.code.routines.get(next).map(|routine| routine.function) {
            let blocks = module.blocks(function);
            let registers = self.assign_registers(function);
            let start = (!blocks.is_empty()).then_some(self.code.steps.len() as u32);
            match is_ordered && start.is_some() {
                true => self.decode(order::converging(module, function).into_iter()),
                false => self.decode(blocks.iter().map(|&block| Stretch::Block(block))),
            }
            (self.code.routines[next].start, self.code.routines[next].registers) = (start, registers);
            next += 1;
        }
        // A first value may bring in more variables.
        let mut next = 0;
        while let Some(&global) = self.code.globals.get(next) {
            self.use_operands(global);
            next += 1;
        }
        self.code
    }

    fn routine(&mut self, function: Function) -> u32 {
        let module = self.module;
        *self.routines[function.index()].get_or_insert_with(|| {
            let by_value = [Decoration::FuncParamAttr.into(), FunctionParameterAttribute::ByVal.into()];
            let is_copied =
                |&parameter: &Value| module.annotations(parameter).any(|note| module.operands(note) == by_value);
            let copied = module.parameters(function).iter().copied().filter(is_copied).collect();
            self.code.routines.push(Routine { function, start: None, registers: 0..0, copied });
            self.code.routines.len() as u32 - 1
        })
    }

    fn new_register(&mut self, value: Value) {
        self.code.slots[value.index()] = self.code.register_count as u32;
        self.code.register_count += 1;
    }

    fn assign_registers(&mut self, function: Function) -> Range<usize> {
        let module = self.module;
        let body = module.blocks(function).iter().flat_map(|&block| module.instructions(block));
        let values = module.parameters(function).iter().chain(module.locals(function)).copied().chain(body);
        let first = self.code.register_count;
        for value in values.clone() {
            match module.type_of(value) {
                Type::VOID => self.code.slots[value.index()] = DISCARDED,
                _ => self.new_register(value),
            }
        }
        let registers = first..self.code.register_count;
        values.for_each(|value| self.use_operands(value));
        registers
    }

    fn use_operands(&mut self, value: Value) {
        let module = self.module;
        module.operands(value).iter().filter_map(|operand| operand.value()).for_each(|used| self.use_global(used));
    }

    /// Gives a register to a global that has none, after those that it is made of.
    #[inline]
    fn use_global(&mut self, root: Value) {
        let module = self.module;
        let is_new = |code: &Code, value: Value| {
            code.slots[value.index()] == NO_VALUE && module.is_global(value) && module.type_of(value) != Type::VOID
        };
        let (mut current, mut waiting) = (is_new(&self.code, root).then_some((root, 0)), Vec::new());
        while let Some((value, position)) = current {
            current = match module.operands(value).get(position).filter(|_| !module.op(value).is_variable()) {
                Some(&Operand::Value(part)) if is_new(&self.code, part) => {
                    waiting.push((value, position + 1));
                    Some((part, 0))
                }
                Some(_) => Some((value, position + 1)),
                None => {
                    self.new_register(value);
                    self.code.globals.push(value);
                    waiting.pop()
                }
            };
        }
    }

    fn decode(&mut self, stretches: impl Iterator<Item = Stretch>) {
        let (module, first_move) = (self.module, self.code.moves.len());
        for stretch in stretches {
            let here = self.code.steps.len() as u32;
            match stretch {
                Stretch::Block(block) => {
                    self.starts[block.index()].0 = here;
                    module.phis(block).for_each(|phi| self.decode_phi(block, phi));
                    for value in module.instructions(block).filter(|&value| !has_no_effect(module.op(value))) {
                        let action = self.action(block, value);
                        self.code.steps.push(Step { action, value, result: self.code.slots[value.index()] });
                    }
                }
                Stretch::LoopEnd(header) => {
                    self.starts[header.index()].1 = Some(here);
                    let again = Action::Jump(self.edge(header, header, false));
                    let step = |action| Step { action, value: header.declaration(module), result: DISCARDED };
                    self.code.steps.extend([Action::Collective(Collective::REGROUP), again].map(step));
                }
            }
        }
        self.close_edges(first_move);
    }

    fn decode_phi(&mut self, block: Block, phi: Value) {
        for pair in self.module.operands(phi).chunks(2) {
            if let &[Operand::Value(value), Operand::Block(from)] = pair {
                let (source, target) = (self.code.slots[value.index()], self.code.slots[phi.index()]);
                self.code.moves.push(Move { from_to: (from, block), source, target });
            }
        }
    }

    fn edge(&mut self, from: Block, to: Block, is_written: bool) -> u32 {
        self.open_edges.push((from, to, is_written));
        (self.code.edges.len() + self.open_edges.len() - 1) as u32
    }

    fn close_edges(&mut self, first_move: usize) {
        let moves = &mut self.code.moves[first_move..];
        moves.sort_unstable_by_key(|each| each.from_to);
        for (from, to, is_written) in self.open_edges.drain(..) {
            let (start, loop_end) = self.starts[to.index()];
            let goes_back = start <= self.starts[from.index()].0;
            let first = first_move + moves.partition_point(|each| each.from_to < (from, to));
            let end = first_move + moves.partition_point(|each| each.from_to <= (from, to));
            self.code.edges.push(match is_written {
                true => Edge { target: loop_end.filter(|_| goes_back).unwrap_or(start), moves: first..end },
                false => Edge { target: start, moves: 0..0 },
            });
        }
    }

    fn action(&mut self, block: Block, value: Value) -> Action {
        let (module, op) = (self.module, self.module.op(value));
        let first = module.argument(value, 0);
        let register = first.map_or(NO_VALUE, |first| self.code.slots[first.index()]);
        let edge = self.code.edges.len() as u32 + self.open_edges.len() as u32;
        if op.is_terminator() {
            module.successors(block).for_each(|to| _ = self.edge(block, to, true));
        }
        match (op, module.operands(value)) {
            (Op::Branch, _) => Action::Jump(edge),
            (Op::BranchConditional, _) => Action::Branch { condition: register, edge },
            (Op::Switch, _) => {
                let format = Format::of(module, first.map_or(Type::U32, |selector| module.type_of(selector)));
                let literals = module.switch_cases(value).map(|(words, _)| composite::number(format, words));
                let mut cases: Vec<_> = literals.zip(edge + 1..).collect();
                cases.sort_by_key(|case| case.0.bits());
                self.code.switches.push(SwitchTable { cases, default: edge });
                Action::Switch { selector: register, table: self.code.switches.len() as u32 - 1 }
            }
            (Op::Return | Op::ReturnValue, _) => Action::Return(register),
            (Op::Unreachable, _) => Action::Unreachable,
            _ if print::prints(op) => Action::Print,
            (Op::FunctionCall, &[Operand::Function(callee), ..]) => Action::Call(self.routine(callee)),
            (_, operands) => match position::asked_by(op) {
                Some(built_in) => {
                    Action::Query(built_in, operands.first().and_then(|axis| axis.literal()).unwrap_or(0))
                }
                None => Collective::of(module, value).map_or(Action::Evaluate, Action::Collective),
            },
        }
    }
}
