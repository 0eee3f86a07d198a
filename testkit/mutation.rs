//! Small mistakes of the kinds that a front end makes, put into modules at random.

use std::collections::HashMap;

use fastrand::Rng;
use spirvgen::binary::{Decoder, Header, Instruction, Operand};
use spirvgen::spirv::{Kind, Op, Section};

/// What was done to a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mutation {
    /// An operand names something else.
    Operand,
    /// A result has another type.
    ResultType,
    /// An instruction is gone.
    Drop,
    /// An instruction stands somewhere else.
    Move,
    /// An instruction is another one.
    Opcode,
    /// An entry point is of another stage.
    Stage,
    /// A number or an enumerant is another one.
    Literal,
}

const MUTATIONS: &[Mutation] = {
    use Mutation::*;
    &[Operand, Operand, Operand, Operand, ResultType, ResultType, Drop, Drop, Move, Opcode, Opcode, Stage, Literal]
};

/// Numbers at the edges of widths, counts and limits.
const EDGES: &[u32] = &[0, 1, 2, 3, 4, 5, 7, 8, 16, 24, 32, 33, 64, 128, 1024, 4096, 65_535, 1 << 31, u32::MAX];

/// One word of an instruction.
struct Site<'a> {
    op: Op,
    position: usize,
    operand: Operand<'a>,
}

fn pick<T>(items: impl IntoIterator<Item = T>, random: &mut Rng) -> Option<T> {
    random.choice(items.into_iter().collect::<Vec<_>>())
}

fn extent(words: &[u32], instruction: &Instruction) -> std::ops::Range<usize> {
    let start = instruction.offset / size_of::<u32>();
    start..start + (words[start] >> 16) as usize
}

/// A module with one mistake, or perhaps a harmless change. `None` if the mutation drawn finds no place.
pub fn mutate_words(words: &[u32], random: &mut Rng) -> Option<(Mutation, Vec<u32>)> {
    let mut instructions: Vec<Instruction> = Decoder::new(words).ok()?.collect::<Result<_, _>>().ok()?;
    instructions.retain(|instruction| !matches!(instruction.op.section(), Section::Name | Section::Source));
    let sites = sites(words, &instructions)?;
    let (mutation, mut mutant) = (*random.choice(MUTATIONS)?, words.to_vec());
    match mutation {
        Mutation::Operand => {
            let site = pick(sites.iter().filter(|site| matches!(site.operand, Operand::Id(_))), random)?;
            mutant[site.position] = other_id(&instructions, words[site.position], random)?;
        }
        Mutation::ResultType => {
            let position =
                extent(words, pick(instructions.iter().filter(|each| each.op.has_type()), random)?).start + 1;
            mutant[position] = other_id(&instructions, words[position], random)?;
        }
        Mutation::Drop => drop(mutant.drain(extent(words, random.choice(&instructions)?))),
        Mutation::Move => {
            let code = || instructions.iter().filter(|each| each.op.section() == Section::Code);
            let (from, to) = (extent(words, pick(code(), random)?), extent(words, pick(code(), random)?).start);
            match to <= from.start {
                true => mutant[to..from.end].rotate_right(from.len()),
                false => mutant[from.start..to].rotate_left(from.len()),
            }
        }
        Mutation::Opcode => {
            let instruction = pick(instructions.iter().filter(|each| each.op.section() >= Section::Global), random)?;
            let (old, start) = (instruction.op, extent(words, instruction).start);
            match sites.iter().find(|site| site.position == start + 4).map(|site| site.operand) {
                Some(Operand::Op(inner)) if old == Op::ExtInst => mutant[start + 4] = other_op(inner, random)?.number(),
                _ => mutant[start] ^= old.number() ^ other_op(old, random)?.number(),
            }
        }
        Mutation::Stage => {
            let site = pick(sites.iter().filter(|site| is_stage(site)), random)?;
            mutant[site.position] = random.choice(Kind::ExecutionModel.enumerants())?.value;
        }
        Mutation::Literal => {
            let is_literal =
                |site: &&Site| !matches!(site.operand, Operand::Id(_) | Operand::String(_) | Operand::Op(_));
            let site = pick(sites.iter().filter(is_literal).filter(|site| site.op != Op::Capability), random)?;
            mutant[site.position] = match site.operand {
                Operand::Enum(kind, _) => random.choice(kind.enumerants())?.value,
                _ => *random.choice(EDGES)?,
            };
        }
    }
    (mutant != words).then_some((mutation, mutant))
}

fn is_stage(site: &Site) -> bool {
    matches!(site.operand, Operand::Enum(Kind::ExecutionModel, _))
}

fn sites<'a>(words: &[u32], instructions: &[Instruction<'a>]) -> Option<Vec<Site<'a>>> {
    let mut sites = Vec::new();
    for instruction in instructions {
        let mut position = extent(words, instruction).end - instruction.operands.len();
        let each = |operand| {
            sites.push(Site { op: instruction.op, position, operand });
            position += match operand {
                Operand::Number(_, words) => words.len(),
                Operand::String(text) => text.bytes().count() / size_of::<u32>() + 1,
                _ => 1,
            };
        };
        instruction.visit(each).ok()?;
    }
    Some(sites)
}

/// Mostly an id of the same sort, since one of another sort never gets past the lifter.
fn other_id(instructions: &[Instruction], id: u32, random: &mut Rng) -> Option<u32> {
    let sort = |op: Op| (op.is_type(), op.has_type(), op == Op::Label, op == Op::Function);
    let old = instructions.iter().find(|each| each.result.is_some_and(|result| result.0 == id));
    let wanted = old.filter(|_| random.u8(..8) != 0).map(|old| sort(old.op));
    let fitting = instructions.iter().filter(|each| wanted.is_none_or(|wanted| wanted == sort(each.op)));
    pick(fitting.filter_map(|each| Some(each.result?.0)), random)
}

/// An instruction with the same kinds of operand: mostly one that some version of SPIR-V has in its core.
fn other_op(old: Op, random: &mut Rng) -> Option<Op> {
    let form = |op: Op| (op.has_type(), op.has_result(), op.section(), op.slots());
    let takes_any = random.u8(..8) == 0;
    pick(old.set().ops().filter(|&op| form(op) == form(old) && (takes_any || op.needs().version.is_some())), random)
}

/// A module with up to three words changed or removed, without regard to its structure.
pub fn damage_words(words: &[u32], random: &mut Rng) -> Vec<u32> {
    let mut mutant = words.to_vec();
    for _ in 0..random.usize(1..4) {
        let place = random.usize(1..mutant.len());
        match random.u8(..6) {
            0 => mutant[place] ^= 1 << random.u32(..32),
            1 => mutant[place] = random.u32(..40),
            2 => mutant[place] = EDGES[random.usize(..EDGES.len())],
            3 => mutant[place] = mutant[place] & !0xFFFF | random.u32(..400),
            4 => mutant[place] = words[random.usize(Header::WORDS..words.len())],
            _ => _ = mutant.remove(place),
        }
    }
    mutant
}

/// As [`mutate_words`], for `.ir` or assembly text. A word gives way to another of its sort.
pub fn mutate_text(text: &str, random: &mut Rng) -> Option<(Mutation, String)> {
    let mut lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with(['/', ';'])).collect();
    let mutation = *random.choice(MUTATIONS)?;
    if let Mutation::Drop | Mutation::Move = mutation {
        let line = lines.remove(random.choice(0..lines.len())?);
        if mutation == Mutation::Move {
            lines.insert(random.usize(..=lines.len()), line);
        }
        return Some((mutation, lines.join("\n")));
    }

    let mut text = lines.join("\n");
    let mut by_sort: HashMap<bool, Vec<&str>> = HashMap::new();
    for word in text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"%^@$_.".contains(letter)) {
        if mutation_of(word) == Some(mutation) {
            by_sort.entry(word.starts_with('^')).or_default().push(word);
        }
    }
    let words = by_sort.get(&(mutation == Mutation::Operand && random.u8(..8) == 0))?;
    let old = *random.choice(words)?;
    let new = match mutation {
        Mutation::ResultType if random.bool() => {
            let types = "bool u8 i16 u32 i32 u64 u24 i128 u1 f16 f32 f64 vec2<u32> vec3<f32> vec5<bool> void {u32}";
            pick(types.split(' '), random)?.to_owned()
        }
        Mutation::Opcode => {
            let prefix = if Op::from_name(old).is_some() { "" } else { "Op" };
            format!("{prefix}{}", other_op(op_named(old)?, random)?)
        }
        Mutation::Stage => random.choice(Kind::ExecutionModel.enumerants())?.name.to_owned(),
        Mutation::Literal if Kind::StorageClass.enumerant_named(old).is_some() => {
            random.choice(Kind::StorageClass.enumerants())?.name.to_owned()
        }
        Mutation::Literal => random.choice(EDGES)?.to_string(),
        _ => (*random.choice(words)?).to_owned(),
    };
    let range = text.substr_range(old).filter(|_| new != old)?;
    text.replace_range(range, &new);
    Some((mutation, text))
}

fn op_named(word: &str) -> Option<Op> {
    Op::from_name(word).or_else(|| Op::from_name(word.strip_prefix("Op")?))
}

/// The mutation that changes a word of this sort.
fn mutation_of(word: &str) -> Option<Mutation> {
    let is_scalar = word.strip_prefix(['u', 'i', 'f']).is_some_and(|width| width.parse::<u32>().is_ok());
    Some(match word.chars().next()? {
        '%' | '^' | '@' => Mutation::Operand,
        '0'..='9' => Mutation::Literal,
        _ if is_scalar || word == "bool" || word.starts_with('$') => Mutation::ResultType,
        _ if Kind::ExecutionModel.enumerant_named(word).is_some() => Mutation::Stage,
        _ if Kind::StorageClass.enumerant_named(word).is_some() => Mutation::Literal,
        _ => op_named(word).map(|_| Mutation::Opcode)?,
    })
}
