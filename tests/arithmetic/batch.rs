//! Many cases in one kernel. Each invocation has a record in one buffer, with every case's operands and results.

use num_bigint::BigUint;
use spirvgen::binary::FloatFormat;
use spirvgen::ir::{LayoutRules, Layouts, Part, TypeKind};
use spirvgen::spirv::{Class, Op};
use spirvgen::{Api, Module, Target, Type};
use spirvgen_runner::{Arguments, Buffer, Device, Program};
use spirvgen_testkit::assert_valid;

use crate::operands::{Sample, is_exact, ones};
use crate::oracle;
use crate::table::Case;

const GROUP: usize = 8;

/// One scalar in a record.
#[derive(Clone)]
struct Cell {
    bytes: std::ops::Range<usize>,
    width: u32,
    float: Option<FloatFormat>,
}

struct Cells {
    operands: Vec<Cell>,
    results: Vec<Cell>,
}

pub struct Batch {
    cases: Vec<Case>,
    module: Module,
    cells: Vec<Cells>,
    stride: usize,
    /// By record, then by case.
    samples: Vec<Vec<Sample>>,
    input: Vec<u8>,
    /// What the interpreter leaves, and the bits of it that are undefined.
    expected: (Vec<u8>, Vec<u8>),
}

fn cells(module: &Module, layouts: &Layouts, part: Part) -> Vec<Cell> {
    if let Some(count) = module.part_count(part.ty) {
        return (0..count)
            .flat_map(|index| cells(module, layouts, layouts.part(module, part, index).unwrap()))
            .collect();
    }
    let (start, size) = (part.offset as usize, layouts.extent(module, part).unwrap().size as usize);
    let float = if let TypeKind::Float { width, encoding } = module.kind(part.ty) {
        FloatFormat::new(width, encoding)
    } else {
        None
    };
    vec![Cell { bytes: start..start + size, width: module.width(part.ty).max(1), float }]
}

/// The types of a case's operands and result.
fn types_of(module: &mut Module, case: &Case) -> (Vec<Type>, Type) {
    let operands: Vec<_> = case.operands.iter().map(|number| number.in_module(module)).collect();
    let given = case.result.map(|number| number.in_module(module));
    // The builder infers the result, in a function that nothing calls.
    let mut scratch = module.function("", Type::VOID);
    let arguments: Vec<_> = operands.iter().map(|&ty| scratch.undef(ty)).collect();
    let result = scratch.inst(case.op, given, &arguments[..]);
    scratch.ret();
    (operands, module.type_of(result))
}

/// The kernel, and the type of its records.
pub fn kernel(cases: &[Case]) -> (Module, Type) {
    let mut module = Module::new();
    let types: Vec<_> = cases.iter().map(|case| types_of(&mut module, case)).collect();
    let members: Vec<_> =
        types.iter().flat_map(|(operands, result)| operands.iter().chain([result])).copied().collect();
    let record = module.struct_type(&members);

    let mut k = module.kernel("cases", [GROUP as u32, 1, 1]);
    let (records, index) = (k.buffer(record), k.global_id(0));
    let own = k.element(records, index);
    let mut members = 0..;
    for (case, (operands, result)) in cases.iter().zip(types) {
        let addresses: Vec<_> = members.by_ref().take(operands.len() + 1).map(|member| k.member(own, member)).collect();
        let arguments: Vec<_> = addresses[..operands.len()].iter().map(|&address| k.load(address)).collect();
        let value = k.inst(case.op, Some(result), &arguments[..]);
        k.store(addresses[operands.len()], value);
    }
    k.ret();
    module.verify().unwrap();
    (module, record)
}

impl Batch {
    /// Runs at least `count` samples of each case in the interpreter.
    pub fn new(cases: Vec<Case>, count: usize, mut sample: impl FnMut(&Case, usize) -> Sample) -> Self {
        let (module, record) = kernel(&cases);
        let layouts = Layouts::new(&module, LayoutRules::C);
        let mut members = (0..).map(|index| cells(&module, &layouts, layouts.part(&module, record, index).unwrap()));
        let of_case = |case: &Case| {
            let operands = members.by_ref().take(case.operands.len()).flatten().collect();
            Cells { operands, results: members.next().unwrap() }
        };
        let cells: Vec<_> = cases.iter().map(of_case).collect();
        let (stride, count) = (layouts.extent(&module, record).unwrap().size as usize, count.next_multiple_of(GROUP));

        let samples: Vec<Vec<_>> =
            (0..count).map(|index| cases.iter().map(|case| sample(case, index)).collect()).collect();
        let mut input = vec![0; count * stride];
        for (record, samples) in input.chunks_mut(stride).zip(&samples) {
            let lanes = samples.iter().flatten().flatten();
            for (cell, bits) in cells.iter().flat_map(|cells| &cells.operands).zip(lanes) {
                // The spare bits of an integer are not zeros, since a load must not rely on them.
                let spare =
                    if cell.width > 1 { ones(8 * cell.bytes.len() as u32) - ones(cell.width) } else { BigUint::ZERO };
                let bytes = (bits | spare).to_bytes_le();
                record[cell.bytes.clone()][..bytes.len()].copy_from_slice(&bytes);
            }
        }
        let mut batch = Self { cases, module, cells, stride, samples, input, expected: Default::default() };
        batch.expected = batch.run(&Device::interpreter().compile(&batch.module).unwrap()).unwrap();
        batch
    }

    fn halves(&self) -> Vec<Self> {
        let (count, middle) = (self.cases.len(), self.cases.len() / 2);
        let half = |range: std::ops::Range<usize>| {
            let mut samples = self.samples.iter().flat_map(|record| &record[range.clone()]).cloned();
            Self::new(self.cases[range.clone()].into(), self.samples.len(), |_, _| samples.next().unwrap())
        };
        if middle == 0 { Vec::new() } else { vec![half(0..middle), half(middle..count)] }
    }

    fn run(&self, program: &Program) -> Result<(Vec<u8>, Vec<u8>), spirvgen_runner::RunError> {
        let (buffer, groups) = (Buffer::new(&self.input), (self.samples.len() / GROUP) as u32);
        program.kernel("cases")?.dispatch([groups, 1, 1], Arguments::new().buffer(&buffer))?;
        Ok((buffer.read()?, buffer.undefined_bits()))
    }

    fn read(&self, bytes: &[u8], record: usize, cell: &Cell) -> BigUint {
        let bytes = bytes.get(record * self.stride..).and_then(|record| record.get(cell.bytes.clone()));
        BigUint::from_bytes_le(bytes.unwrap_or_default())
    }

    /// The first failure of each case. `check` is given its position and a record's.
    fn failures(&self, check: impl Fn(usize, usize) -> Option<String>) -> Vec<String> {
        let first_failure = |(index, case)| {
            let describe = |record: usize| {
                Some(format!("{case} of {:x?}: {}", self.samples[record][index], check(index, record)?))
            };
            (0..self.samples.len()).find_map(|record| check(index, record).and_then(|_| describe(record)))
        };
        self.cases.iter().enumerate().filter_map(first_failure).collect()
    }

    /// Where the interpreter differs from the oracle, on scalar integers.
    pub fn against_oracle(&self) -> Vec<String> {
        self.failures(|index, record| {
            let (case, cells) = (&self.cases[index], &self.cells[index].results);
            let has_floats = case.operands.iter().chain(&case.result).any(|number| number.class == Class::FLOAT);
            if has_floats || case.operands.iter().any(|number| number.lanes > 1) || case.op == Op::unpack_half {
                return None;
            }
            let read = |bytes, cell: &Cell| self.read(bytes, record, cell) & ones(cell.width);
            let is_defined =
                |cell: &Cell| (read(&self.expected.1, cell) == BigUint::ZERO).then(|| read(&self.expected.0, cell));
            let found: Option<Vec<_>> = cells.iter().map(is_defined).collect();
            let needed = oracle::results(case, &self.samples[record][index]);
            (found != needed).then(|| format!("the interpreter gave {found:x?}, needed {needed:x?}"))
        })
    }

    /// Where a device differs from the interpreter. On the interpreter itself, that runs the lowered module.
    pub fn against(&self, device: &Device, target: &Target, validates: bool) -> Vec<String> {
        let place = format!("{} for {target} without {:?}", device.name(), target.forbidden());
        let outcome = self.module.compile(target).map_err(Into::into).and_then(|compiled| {
            validates.then(|| assert_valid(compiled.words(), target));
            self.run(&device.compile_for(&self.module, target)?)
        });
        let (found, undefined) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => {
                // One half is enough to lead to a case that fails alone.
                let halves = self.halves().into_iter().map(|half| half.against(device, target, validates));
                let alone = { halves }.find(|failures| !failures.is_empty());
                return alone.unwrap_or(vec![format!(
                    "{} and {} more: {place}: {error}",
                    self.cases[0],
                    self.cases.len() - 1
                )]);
            }
        };
        self.failures(|index, record| {
            self.cells[index].results.iter().find_map(|cell| {
                let range = record * self.stride + cell.bytes.start..record * self.stride + cell.bytes.end;
                let is_undefined =
                    |mask: &[u8]| mask.get(range.clone()).is_some_and(|bytes| bytes.iter().any(|&byte| byte != 0));
                if is_undefined(&self.expected.1)
                    || found[range.clone()] == self.expected.0[range.clone()] && !is_undefined(&undefined)
                {
                    return None;
                }
                let (found, needed) = (self.read(&found, record, cell), self.read(&self.expected.0, record, cell));
                let is_allowed =
                    !is_undefined(&undefined) && is_near(&self.cases[index], target, cell, &found, &needed);
                (!is_allowed).then(|| format!("{place} gave {found:x}, needed {needed:x}"))
            })
        })
    }
}

/// Whether a float is one of the results that an instruction may give. The bounds tell one function from another, and
/// are far looser than a conformance test's.
fn is_near(case: &Case, target: &Target, cell: &Cell, found: &BigUint, needed: &BigUint) -> bool {
    let is_vulkan = matches!(target.api(), Api::Vulkan(_));
    let [found, needed] = [found, needed].map(|bits| bits.iter_u64_digits().next().unwrap_or(0));
    let Some(format) = cell.float else {
        let is_neighbour = |half: u32| ((found >> half) as u16).abs_diff((needed >> half) as u16) <= 1;
        return case.op == Op::pack_half && is_vulkan && is_neighbour(0) && is_neighbour(16);
    };
    let (is_neighbour, found, needed) = (found.abs_diff(needed) <= 1, format.decode(found), format.decode(needed));
    let narrowest = case.operands[0].width.min(cell.width);
    let tolerance = match (case.op, narrowest) {
        // A device may flush a subnormal, and need not keep a zero's sign unless that is what is asked for.
        (Op::copysign | Op::abs | Op::Select | Op::CopyObject, _) => return found.is_nan() && needed.is_nan(),
        // Vulkan leaves the rounding to halves to the device.
        (_, 16) if is_vulkan && is_neighbour => return true,
        (op, _) if is_exact(op) => 0.0,
        (_, ..=16) => 0.05,
        (Op::QuantizeToF16, _) => 1e-3,
        (Op::asin | Op::acos | Op::atan | Op::atan2 | Op::sin | Op::cos | Op::tan, _) if is_vulkan => 1e-3,
        (_, 32) => 1e-5,
        _ if is_vulkan => 1e-6,
        _ => 1e-13,
    };
    found == needed
        || found.is_nan() && needed.is_nan()
        || (found - needed).abs() <= tolerance * needed.abs().max(1.0) && needed.is_finite()
}
