//! A tensor JIT: it fuses element-wise expressions and reductions into one kernel at run time, and has a tiled matrix
//! multiply.
//!
//! `cargo run --example tensor -- vulkan`

mod fuse;
mod matmul;
mod tensor;

use std::error::Error;

use fuse::{Job, fuse};
use matmul::{TILE, matmul};
use spirvgen_runner::{Arguments, Buffer, Device, DeviceKind, Options, RunError};
use tensor::{Node, Tensor};

struct Jit(Device);

impl Jit {
    fn open(kind: DeviceKind) -> Result<Self, RunError> {
        // SAFETY: the kernels stay inside the buffers that they were compiled for.
        unsafe { Device::open(kind, Options::default()) }.map(Self)
    }

    fn launch(&self, job: &Job, elements: u32) -> Result<Buffer, RunError> {
        let output = Buffer::new(&vec![0f32; elements as usize]);
        let arguments = job.inputs.iter().chain([&output]).fold(Arguments::new(), Arguments::buffer);
        self.0.run(&job.module, "main", job.groups, arguments)?;
        Ok(output)
    }

    fn realize(&self, tensor: &Tensor) -> Result<Buffer, RunError> {
        match &*tensor.node {
            Node::Data(buffer) => Ok(buffer.clone()),
            _ => self.launch(&fuse(tensor), tensor.rows * tensor.columns),
        }
    }

    fn multiply(&self, left: &Tensor, right: &Tensor) -> Result<Tensor, RunError> {
        assert_eq!(left.columns, right.rows);
        let (rows, columns) = (left.rows, right.columns);
        let (module, inputs) = (matmul(rows, left.columns, columns), vec![self.realize(left)?, self.realize(right)?]);
        let job = Job { module, inputs, groups: [columns.div_ceil(TILE), rows.div_ceil(TILE), 1] };
        Ok(Tensor { rows, columns, node: Node::Data(self.launch(&job, rows * columns)?).into() })
    }
}

const ROWS: u32 = 4;
const INNER: u32 = 21;
const CLASSES: u32 = 5;

fn feature(row: u32, column: u32) -> f32 {
    ((row * 7 + column * 3) % 11) as f32 / 5.0 - 1.0
}

fn weight(row: u32, column: u32) -> f32 {
    ((row * 5 + column * 2) % 7) as f32 / 6.0 - 0.5
}

/// `softmax(relu(2 * features + features²) · weights)`, in three kernels.
fn classify(jit: &Jit) -> Result<Vec<f32>, RunError> {
    let (x, weights) = (Tensor::new(ROWS, INNER, feature), Tensor::new(INNER, CLASSES, weight));
    let scores = jit.multiply(&(&(&x * &x.filled(2.0)) + &(&x * &x)).relu(), &weights)?;
    let powers = (&scores - &scores.row_max()).exp();
    jit.realize(&(&powers / &powers.row_sum()))?.read()
}

fn main() -> Result<(), Box<dyn Error>> {
    let jit = Jit::open(std::env::args().nth(1).as_deref().unwrap_or("interp").parse()?)?;
    classify(&jit)?.chunks(CLASSES as usize).for_each(|row| println!("{row:.4?}"));
    Ok(())
}

#[test]
fn every_device_agrees_with_the_host() {
    let hidden = |row, step| (feature(row, step) * (2.0 + feature(row, step))).max(0.0);
    let power = |row, class| (0..INNER).map(|step| hidden(row, step) * weight(step, class)).sum::<f32>().exp();
    let check = |kind| {
        let results = classify(&Jit::open(kind).unwrap()).unwrap();
        assert_eq!(results.len() as u32, ROWS * CLASSES);
        for (index, result) in (0..).zip(results) {
            let (row, class) = (index / CLASSES, index % CLASSES);
            let expected = power(row, class) / (0..CLASSES).map(|class| power(row, class)).sum::<f32>();
            assert!((result - expected).abs() < 1e-5, "{result} for {expected} at {index}");
        }
    };
    check(DeviceKind::Interpreter);
    spirvgen_testkit::with_driver("lavapipe", || check(DeviceKind::Vulkan));
    spirvgen_testkit::with_driver("PoCL", || check(DeviceKind::OpenCl));
}
