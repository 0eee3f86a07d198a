//! A matrix multiply that stages square tiles in workgroup memory, with the sizes compiled in.

use spirvgen::spirv::StorageClass;
use spirvgen::{Builder, Module, Type, Value};

pub const TILE: u32 = 16;

/// `a * b + c`, on indices.
fn mul_add(k: &mut Builder, a: Value, b: u32, c: Value) -> Value {
    let b = k.u32(b);
    let product = k.mul(a, b);
    k.add(product, c)
}

/// Runs `body` with the index of `[row, column]`, if that is inside a matrix of this shape.
fn inside(k: &mut Builder, [row, column]: [Value; 2], shape: [u32; 2], body: impl FnOnce(&mut Builder, Value)) {
    let index = mul_add(k, row, shape[1], column);
    if shape.iter().all(|side| side.is_multiple_of(TILE)) {
        return body(k, index);
    }
    let [rows, columns] = shape.map(|side| k.u32(side));
    let (has_row, has_column) = (k.lt(row, rows), k.lt(column, columns));
    let is_inside = k.and(has_row, has_column);
    k.if_then(is_inside, |k| body(k, index));
}

/// A kernel `main(left, right, product)`, for a workgroup on each tile of the product.
pub fn matmul(rows: u32, inner: u32, columns: u32) -> Module {
    let mut module = Module::new();
    let line = module.array_type(Type::F32, TILE);
    let tile = module.array_type(line, TILE);
    let [left_tile, right_tile] = [(); 2].map(|()| module.global_variable(StorageClass::Workgroup, tile, None));

    let mut k = module.kernel("main", [TILE, TILE, 1]);
    let [left, right, product] = [(); 3].map(|()| k.buffer(Type::F32));
    let (column, row, x, y) = (k.global_id(0), k.global_id(1), k.local_id(0), k.local_id(1));
    let (zero, first, side, end) = (k.f32(0.0), k.u32(0), k.u32(TILE), k.u32(inner));
    let sum = k.variable(zero);
    k.for_step(first, end, side, |k, start, _| {
        let (left_at, right_at) = ([row, k.add(start, x)], [k.add(start, y), column]);
        for (tile, matrix, at, shape) in
            [(left_tile, left, left_at, [rows, inner]), (right_tile, right, right_at, [inner, columns])]
        {
            let staged = k.variable(zero);
            inside(k, at, shape, |k, index| {
                let element = k.load_element(matrix, index);
                k.set(staged, element);
            });
            let (slot, staged) = (k.access_chain(tile, &[y, x]), k.get(staged));
            k.store(slot, staged);
        }
        k.workgroup_barrier();
        k.for_range(first, side, |k, step, _| {
            let (a, b) = (k.access_chain(left_tile, &[y, step]), k.access_chain(right_tile, &[step, x]));
            let (a, b, before) = (k.load(a), k.load(b), k.get(sum));
            let term = k.mul(a, b);
            let after = k.add(before, term);
            k.set(sum, after);
        });
        k.workgroup_barrier();
    });
    let sum = k.get(sum);
    inside(&mut k, [row, column], [rows, columns], |k, index| k.store_element(product, index, sum));
    k.ret();
    module
}
