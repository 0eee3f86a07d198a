//! Writes programs as `.ir` text.
//!
//! Every program ends: each function has fuel for so many random choices, and then takes the shortest way to a return.
//! An edge to where no return can be reached is there, but is never taken. A hash of the path taken, and of the values
//! observed on it, makes the choices and is the result.

use std::fmt::Write;

use super::graph::{Node, distances, dominators};
use super::program::{Action, Function, Program, Step};

/// How many invocations run each program, each with a seed of its own.
pub const INVOCATIONS: usize = 8;
/// The words that one invocation has for one program: four to load and store, and the result.
pub const WORDS: usize = 5;

/// Where a pointer may lead. Only those of one family meet in a phi or a choice, since Vulkan has no address for all.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Own,
    Shared,
    Given,
}

/// What a block defines.
#[derive(Clone, Default)]
struct Defined {
    values: Vec<String>,
    pointers: Vec<(String, Family)>,
}

macro_rules! line {
    ($text:expr, $($arguments:tt)*) => { writeln!($text, $($arguments)*).expect("a string takes any text") };
}

/// A module whose kernel `main` runs each program. It takes the buffer, and a zero that no compiler can see.
pub fn module(programs: &[Program]) -> String {
    let mut text = String::new();
    let mut main = format!(
        "kernel @main(%out: ptr<CrossWorkgroup, u32>, %zero: u32) [LocalSize {INVOCATIONS} 1 1] {{\n\
         %id = global_id 0\n%own = IMul %id {WORDS}\n"
    );
    for (index, program) in programs.iter().enumerate() {
        let name = format!("p{index}");
        let first = index * INVOCATIONS * WORDS;
        line!(main, "%{name}_at = IAdd %own {first}\n%{name}_memory = InBoundsPtrAccessChain %out %{name}_at");
        let mut arguments = "%id %zero".to_owned();
        if program.is_generic {
            line!(text, "%{name}_private = Variable Private [u32; 4] null");
            line!(text, "%{name}_global = Variable Generic [u32; {}] null", 4 * INVOCATIONS);
            line!(main, "%{name}_given: ptr<Generic, u32> = PtrCastToGeneric %{name}_memory");
            arguments += &format!(" %{name}_given %{name}_given");
        }
        line!(main, "%{name} = FunctionCall @{name}_0 {arguments}");
        line!(
            main,
            "%{name}_last = IAdd %{name}_at 4\n%{name}_result = InBoundsPtrAccessChain %out %{name}_last\nStore %{name}_result %{name}"
        );
        for (position, function) in program.functions.iter().enumerate() {
            Writer::new(program, &name, position, function).write(&mut text);
        }
    }
    text + &main + "Return\n}\n"
}

struct Writer<'a> {
    program: &'a Program,
    name: &'a str,
    position: usize,
    function: &'a Function,
    dominators: Vec<Vec<usize>>,
    distances: Vec<Option<usize>>,
    defined: Vec<Defined>,
}

impl<'a> Writer<'a> {
    fn new(program: &'a Program, name: &'a str, position: usize, function: &'a Function) -> Self {
        let (dominators, distances) = (dominators(&function.nodes), distances(&function.nodes));
        let defined = vec![Defined::default(); function.nodes.len()];
        Self { program, name, position, function, dominators, distances, defined }
    }

    fn write(mut self, text: &mut String) {
        let Self { name, position, .. } = self;
        let (class, pointers) = match self.program.is_generic {
            true => ("Generic", ", %memory: ptr<Generic, u32>, %given: ptr<Generic, u32>"),
            false => ("Function", ""),
        };
        line!(text, "fn @{name}_{position}(%seed: u32, %zero: u32{pointers}) -> u32 {{\n^start:");
        line!(
            text,
            "%hash = Variable Function u32 0\n%fuel = Variable Function u32 {}",
            if position == 0 { 48 } else { 5 }
        );
        line!(text, "%cells = Variable {class} [u32; 4] null\n%cell = AccessChain %cells 0");
        line!(text, "%first = IAdd %seed {}\nStore %hash %first\nBranch ^skip", self.program.seed as u16);
        // If the graph has no way to a return, it is compiled but not entered.
        line!(text, "^skip:\n%enters = IEqual %zero {}", u8::from(self.distances[0].is_none()));
        line!(
            text,
            "SelectionMerge ^skipped None\nBranchConditional %enters ^b0 ^skipped\n^skipped:\nReturnValue %seed"
        );

        // Dominators are made first, and the blocks are listed in any order.
        let mut order: Vec<_> = (0..self.function.nodes.len()).collect();
        order.sort_by_key(|&block| self.dominators[block].len());
        let mut bodies: Vec<_> = order.into_iter().map(|block| (block, self.body(block))).collect();
        if self.program.seed.is_multiple_of(2) {
            fastrand::Rng::with_seed(self.program.seed).shuffle(&mut bodies);
        }
        for (block, body) in bodies {
            line!(text, "^b{block}:\n{}{body}", self.phis(block));
        }
        line!(text, "}}");
    }

    fn in_reach(&self, block: usize) -> impl Iterator<Item = &Defined> {
        self.dominators[block].iter().map(|&above| &self.defined[above])
    }

    fn value(&self, block: usize, pick: usize) -> String {
        let values: Vec<_> = self.in_reach(block).flat_map(|defined| &defined.values).collect();
        values.get(pick % (values.len() + 1)).map_or("%seed", |value| value).to_owned()
    }

    fn pointer(&self, block: usize, pick: usize, family: Option<Family>) -> (String, Family) {
        let always = [("%cell", Family::Own), ("%memory", Family::Shared), ("%given", Family::Given)];
        let always = always.into_iter().take(if self.program.is_generic { 3 } else { 1 });
        let defined =
            self.in_reach(block).flat_map(|defined| &defined.pointers).map(|(name, own)| (name.as_str(), *own));
        let all: Vec<_> =
            always.chain(defined).filter(|pointer| family.is_none_or(|family| family == pointer.1)).collect();
        (all[pick % all.len()].0.to_owned(), all[pick % all.len()].1)
    }

    fn steps(&self, block: usize) -> impl Iterator<Item = (String, Step)> + use<'a> {
        let is_generic = self.program.is_generic;
        let steps = self.function.steps[block].iter().enumerate();
        steps
            .filter(move |(_, step)| is_generic || !matches!(step.0, Action::PointerPhi | Action::Choose))
            .map(move |(index, &step)| (format!("%v{block}_{index}"), step))
    }

    fn phis(&self, block: usize) -> String {
        let mut text = String::new();
        let sources = (0..self.function.nodes.len()).filter(|&from| self.function.nodes[from].targets.contains(&block));
        for (result, Step(action, [pick, stride, family])) in self.steps(block) {
            let operand = |from: usize, pick: usize| match action {
                Action::Phi => self.value(from, pick),
                _ => self.pointer(from, pick, Some(phi_family(family))).0,
            };
            if matches!(action, Action::Phi | Action::PointerPhi) && !self.dominators[block].is_empty() {
                let first = match (action, phi_family(family)) {
                    (Action::Phi, _) => "%first ^skip",
                    (_, Family::Own) => "%cell ^skip",
                    _ => "%memory ^skip",
                };
                let pairs = sources.clone().map(|from| format!("{} ^b{from}", operand(from, pick + from * stride)));
                let pairs: Vec<_> = (block == 0).then(|| first.to_owned()).into_iter().chain(pairs).collect();
                let ty = if action == Action::Phi { "u32" } else { "ptr<Generic, u32>" };
                line!(text, "{result}: {ty} = Phi {}", pairs.join(", "));
            }
        }
        text
    }

    fn body(&mut self, block: usize) -> String {
        for (result, Step(action, [.., family])) in self.steps(block) {
            match action {
                Action::Phi => self.defined[block].values.push(result),
                Action::PointerPhi => self.defined[block].pointers.push((result, phi_family(family))),
                _ => {}
            }
        }
        let mut text = String::new();
        self.steps(block).for_each(|(result, step)| self.step(&mut text, block, result, step));
        let hash = format!("%h{block}");
        observe(&mut text, &hash, &block.to_string());
        self.terminator(&mut text, block, &hash);
        text
    }

    fn step(&mut self, text: &mut String, block: usize, result: String, Step(action, [a, b, c]): Step) {
        let (value, (pointer, family)) = (self.value(block, a), self.pointer(block, b, None));
        match action {
            Action::Phi | Action::PointerPhi => return,
            Action::Observe => return observe(text, &result, &value),
            Action::Store => return line!(text, "Store {pointer} {value}"),
            Action::Load => line!(text, "{result}: u32 = Load {pointer}"),
            // What is loaded differs from one visit to the next, so a stale value shows.
            Action::Compute => {
                let op = ["IAdd", "ISub", "BitwiseXor", "IMul"][b % 4];
                line!(text, "{result}_now = Load %hash\n{result}: u32 = {op} {value} {result}_now");
            }
            Action::Call if self.position + 1 == self.program.functions.len() => return,
            Action::Call => {
                let callee = self.position + 1 + c % (self.program.functions.len() - self.position - 1);
                let pointers = if self.program.is_generic { format!(" %memory {pointer}") } else { String::new() };
                line!(text, "{result}: u32 = FunctionCall @{}_{callee} {value} %zero{pointers}", self.name);
            }
            Action::Address => {
                line!(text, "{result}_index: u32 = BitwiseAnd {value} 3u32");
                let family = self.address(text, &result, if self.program.is_generic { b % 4 } else { 0 });
                return self.defined[block].pointers.push((result, family));
            }
            Action::Choose => {
                let other = self.pointer(block, c, Some(family)).0;
                line!(
                    text,
                    "{result}_low: bool = ULessThan {value} 0x80000000u32\n{result}: ptr<Generic, u32> = Select {result}_low {pointer} {other}"
                );
                return self.defined[block].pointers.push((result, family));
            }
        }
        self.defined[block].values.push(result);
    }

    fn address(&self, text: &mut String, result: &str, memory: usize) -> Family {
        let name = self.name;
        match memory {
            0 => line!(text, "{result} = AccessChain %cells {result}_index"),
            1 => {
                line!(text, "{result}_at = AccessChain %{name}_private {result}_index");
                line!(text, "{result}: ptr<Generic, u32> = PtrCastToGeneric {result}_at");
            }
            2 => line!(text, "{result} = InBoundsPtrAccessChain %memory {result}_index"),
            _ => {
                line!(text, "{result}_id = global_id 0\n{result}_own = IMul {result}_id 4");
                line!(
                    text,
                    "{result}_at = IAdd {result}_own {result}_index\n{result} = AccessChain %{name}_global {result}_at"
                );
            }
        }
        if memory < 2 { Family::Own } else { Family::Shared }
    }

    fn terminator(&self, text: &mut String, block: usize, hash: &str) {
        let node @ Node { targets, .. } = &self.function.nodes[block];
        let way = format!("%way{block}");
        let is_wide = (self.program.seed as usize + block).is_multiple_of(4);
        if targets.len() > 1 || node.is_switch {
            self.pick_way(text, targets, &way, hash);
            match (node.is_switch, is_wide) {
                (false, _) => line!(text, "{way}_first = IEqual {way} 0"),
                (true, false) => {}
                (true, true) => line!(text, "{way}_low: u64 = UConvert {way}\n{way}_wide = IMul {way}_low 0x100000000"),
            }
        } else if targets.is_empty() && !node.is_trap {
            line!(text, "{way}_cell = Load %cell\n{way} = IAdd {way}_cell {hash}");
        }
        // The verifier refuses the merges that are left out here.
        match node.merge.filter(|&(exit, next)| exit != block && Some(exit) != next) {
            Some((exit, Some(next))) => line!(text, "LoopMerge ^b{exit} ^b{next} None"),
            Some((exit, None)) => line!(text, "SelectionMerge ^b{exit} None"),
            None => {}
        }
        match targets[..] {
            [] if node.is_trap => *text += "Unreachable",
            [] => *text += &format!("ReturnValue {way}"),
            [default, ref cases @ ..] if node.is_switch => {
                let case = |(literal, to)| format!(", {} ^b{to}", (literal as u64 + 1) << if is_wide { 32 } else { 0 });
                let cases: String = cases.iter().enumerate().map(case).collect();
                *text += &format!("Switch {way}{} ^b{default}{cases}", if is_wide { "_wide" } else { "" });
            }
            [only] => *text += &format!("Branch ^b{only}"),
            [if_true, if_false, ..] => *text += &format!("BranchConditional {way}_first ^b{if_true} ^b{if_false}"),
        }
    }

    /// Defines `way` as the position of the target to take.
    fn pick_way(&self, text: &mut String, targets: &[usize], way: &str, hash: &str) {
        let distance = |&position: &usize| self.distances[targets[position]];
        let live: Vec<_> = (0..targets.len()).filter(|position| distance(position).is_some()).collect();
        let shortest = live.iter().copied().min_by_key(distance).unwrap_or(0);
        // Eight digits, each the position of a target from which a return can be reached.
        let table = live.iter().cycle().take(8).fold(0, |table, position| table << 4 | position);
        line!(text, "{way}_fuel = Load %fuel\n{way}_less = ISub {way}_fuel 1\nStore %fuel {way}_less");
        line!(text, "{way}_high = ShiftRightLogical {hash} 27u32\n{way}_shift = BitwiseAnd {way}_high 28");
        line!(text, "{way}_table = IAdd %zero {table}\n{way}_digits = ShiftRightLogical {way}_table {way}_shift");
        line!(text, "{way}_free = BitwiseAnd {way}_digits 15\n{way}_has_fuel = SGreaterThan {way}_fuel 0");
        line!(text, "{way} = Select {way}_has_fuel {way}_free {shortest}");
    }
}

fn phi_family(pick: usize) -> Family {
    [Family::Own, Family::Shared][pick % 2]
}

/// Mixes a value into the hash, and defines `result` as the new hash.
fn observe(text: &mut String, result: &str, value: &str) {
    line!(text, "{result}_old = Load %hash\n{result}_sum: u32 = IAdd {result}_old {value}");
    line!(text, "{result}_product = IMul {result}_sum 0x9E3779B1\n{result} = IAdd {result}_product 0x7F4A7C15");
    line!(text, "Store %hash {result}");
}
