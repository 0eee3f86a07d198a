//! The instructions that mix the lanes of vectors or matrices: products, geometry, packing and shuffles.

use num_bigint::BigInt;
use spirvgen::binary::FloatFormat;
use spirvgen::spirv::{FPRoundingMode, Op, glsl, opencl};

use crate::interpreter::composite::bitcast;
use crate::interpreter::datum::Datum;
use crate::interpreter::format::{Format, mask, sign_extend};
use crate::interpreter::inst::Inst;

/// A list of columns.
type Matrix = Vec<Vec<f64>>;

#[inline]
pub(super) fn whole(inst: &Inst) -> Option<Datum> {
    let vector = |position| inst.floats(position);
    Some(match inst.op {
        Op::dot if inst.result().float.is_none() => {
            let lanes = |position| inst.lanes(position).map(|lane| inst.result().read_int(lane));
            inst.result().int(lanes(0).zip(lanes(1)).map(|(a, b)| a * b).sum::<BigInt>())
        }
        Op::normalize if !length(&vector(0)).is_normal() => Datum::UNKNOWN,
        Op::dot | Op::Dot => inst.float_vector([dot(&vector(0), &vector(1))]),
        Op::length | glsl::Length | opencl::length | opencl::fast_length => inst.float_vector([length(&vector(0))]),
        Op::distance | glsl::Distance | opencl::distance | opencl::fast_distance => {
            inst.float_vector([length(&combine(1.0, &vector(0), -1.0, &vector(1)))])
        }
        opencl::normalize | opencl::fast_normalize if length(&vector(0)) == 0.0 => inst.datum(0).clone(),
        Op::normalize | glsl::Normalize | opencl::normalize | opencl::fast_normalize => {
            let length = length(&vector(0));
            inst.float_vector(vector(0).iter().map(|lane| lane / length))
        }
        Op::cross | glsl::Cross | opencl::cross => {
            let (a, b) = (vector(0), vector(1));
            let (&[ax, ay, az], &[bx, by, bz]) = (a.first_chunk()?, b.first_chunk()?);
            inst.float_vector([ay * bz - by * az, az * bx - bz * ax, ax * by - bx * ay, 0.0].into_iter().take(a.len()))
        }
        glsl::FaceForward if dot(&vector(2), &vector(1)) < 0.0 => inst.datum(0).clone(),
        glsl::FaceForward => inst.float_vector(vector(0).iter().map(|lane| -lane)),
        Op::reflect | glsl::Reflect => {
            inst.float_vector(combine(1.0, &vector(0), -2.0 * dot(&vector(1), &vector(0)), &vector(1)))
        }
        glsl::Refract => {
            let (ratio, cosine) = (*vector(2).first()?, dot(&vector(1), &vector(0)));
            match 1.0 - ratio * ratio * (1.0 - cosine * cosine) {
                ..0.0 => Datum::ZERO,
                square => inst.float_vector(combine(ratio, &vector(0), -ratio * cosine - square.sqrt(), &vector(1))),
            }
        }

        Op::Transpose => matrix_result(inst, transpose(&matrix(inst, 0))),
        Op::MatrixTimesScalar => matrix_result(inst, scale(matrix(inst, 0), *vector(1).first()?)),
        Op::MatrixTimesMatrix => matrix_result(inst, multiply(&matrix(inst, 0), &matrix(inst, 1))),
        Op::MatrixTimesVector => inst.float_vector(multiply(&matrix(inst, 0), &vec![vector(1)]).concat()),
        Op::VectorTimesMatrix => inst.float_vector(matrix(inst, 1).iter().map(|column| dot(&vector(0), column))),
        Op::OuterProduct => matrix_result(inst, multiply(&vec![vector(0)], &transpose(&vec![vector(1)]))),
        glsl::Determinant => inst.float_vector([determinant(&square(inst)?)]),
        glsl::MatrixInverse => {
            let matrix = square(inst)?;
            let column = |column| (0..matrix.len()).map(|row| cofactor(&matrix, row, column)).collect();
            matrix_result(inst, scale((0..matrix.len()).map(column).collect(), determinant(&matrix).recip()))
        }

        glsl::PackUnorm4x8 => pack(inst, 8, |lane| (lane.clamp(0.0, 1.0) * 255.0).round_ties_even() as u64),
        glsl::PackUnorm2x16 => pack(inst, 16, |lane| (lane.clamp(0.0, 1.0) * 65535.0).round_ties_even() as u64),
        glsl::PackSnorm4x8 => pack(inst, 8, |lane| (lane.clamp(-1.0, 1.0) * 127.0).round_ties_even() as i64 as u64),
        glsl::PackSnorm2x16 => pack(inst, 16, |lane| (lane.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i64 as u64),
        Op::pack_half | glsl::PackHalf2x16 => {
            pack(inst, 16, |lane| FloatFormat::HALF.encode(lane, FPRoundingMode::RTE))
        }
        glsl::UnpackUnorm4x8 => unpack(inst, 8, |bits| bits as f64 / 255.0),
        glsl::UnpackUnorm2x16 => unpack(inst, 16, |bits| bits as f64 / 65535.0),
        glsl::UnpackSnorm4x8 => unpack(inst, 8, |bits| (sign_extend(bits, 8) as f64 / 127.0).max(-1.0)),
        glsl::UnpackSnorm2x16 => unpack(inst, 16, |bits| (sign_extend(bits, 16) as f64 / 32767.0).max(-1.0)),
        Op::unpack_half | glsl::UnpackHalf2x16 => unpack(inst, 16, |bits| FloatFormat::HALF.decode(bits)),
        glsl::PackDouble2x32 | glsl::UnpackDouble2x32 => bitcast(inst, inst.ty),

        opencl::shuffle | opencl::shuffle2 => {
            let picks = inst.count().checked_sub(1).filter(|&last| last > 0)?;
            let lanes: Vec<_> = (0..picks).flat_map(|position| inst.lanes(position)).collect();
            inst.vector(inst.lanes(picks).map(|pick| lanes[pick.bits() as usize % lanes.len()].clone()))
        }
        Op::SDot | Op::SDotAccSat => integer_dot(inst, [true, true]),
        Op::SUDot | Op::SUDotAccSat => integer_dot(inst, [true, false]),
        Op::UDot | Op::UDotAccSat => integer_dot(inst, [false, false]),
        _ => return None,
    })
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn length(vector: &[f64]) -> f64 {
    vector.iter().fold(0.0, |length, &lane| libm::hypot(length, lane))
}

/// `a_factor * a + b_factor * b`.
fn combine(a_factor: f64, a: &[f64], b_factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a_factor * a + b_factor * b).collect()
}

fn matrix(inst: &Inst, position: usize) -> Matrix {
    let (module, ty, format) = (inst.module, inst.type_at(position), inst.format(position));
    let rows = module.part_type(ty, 0).and_then(|column| module.lanes(column)).unwrap_or(0) as usize;
    let columns = if rows == 0 { 0 } else { module.part_count(ty).unwrap_or(0) as usize };
    let column = |column| (0..rows).map(|row| format.read_float(inst.datum(position).part(column).part(row))).collect();
    (0..columns).map(column).collect()
}

/// The first operand, if it is a square matrix.
fn square(inst: &Inst) -> Option<Matrix> {
    Some(matrix(inst, 0)).filter(|matrix| matrix.first().is_some_and(|column| column.len() == matrix.len()))
}

fn matrix_result(inst: &Inst, matrix: Matrix) -> Datum {
    matrix.into_iter().map(|column| column.into_iter().map(|entry| inst.result().float(entry)).collect()).collect()
}

fn transpose(matrix: &Matrix) -> Matrix {
    (0..matrix.first().map_or(0, Vec::len)).map(|row| matrix.iter().map(|column| column[row]).collect()).collect()
}

fn scale(mut matrix: Matrix, factor: f64) -> Matrix {
    matrix.iter_mut().flatten().for_each(|entry| *entry *= factor);
    matrix
}

fn multiply(left: &Matrix, right: &Matrix) -> Matrix {
    let rows = transpose(left);
    right.iter().map(|column| rows.iter().map(|row| dot(row, column)).collect()).collect()
}

fn determinant(matrix: &Matrix) -> f64 {
    let expand = |first: &Vec<f64>| (0..first.len()).map(|row| first[row] * cofactor(matrix, 0, row)).sum();
    matrix.first().map_or(1.0, expand)
}

fn cofactor(matrix: &Matrix, column: usize, row: usize) -> f64 {
    let mut minor = matrix.clone();
    minor.remove(column);
    minor.iter_mut().for_each(|column| _ = column.remove(row));
    if (column + row).is_multiple_of(2) { determinant(&minor) } else { -determinant(&minor) }
}

fn pack(inst: &Inst, width: u32, encode: impl Fn(f64) -> u64) -> Datum {
    inst.result().int(inst.floats(0).into_iter().rfold(0, |high, lane| high << width | encode(lane) & mask(width)))
}

fn unpack(inst: &Inst, width: u32, decode: impl Fn(u64) -> f64) -> Datum {
    inst.float_vector((0..u32::BITS / width).map(|lane| decode(inst.datum(0).bits() >> (lane * width) & mask(width))))
}

/// The dot product of two vectors, or of two words of four bytes, and perhaps its saturating sum with a third operand.
fn integer_dot(inst: &Inst, signs: [bool; 2]) -> Datum {
    let lanes = |position: usize| -> Vec<BigInt> {
        let (format, datum) = (inst.format(position).with_sign(signs[position]), inst.datum(position));
        let byte =
            |lane: u32| Format { width: 8, ..format }.read_int(&Datum::known(datum.bits() >> (8 * lane) & mask(8)));
        match inst.module.lanes(inst.type_at(position)) {
            Some(_) => inst.lanes(position).map(|lane| format.read_int(lane)).collect(),
            None => (0..4).map(byte).collect(),
        }
    };
    let sum: BigInt = lanes(0).into_iter().zip(lanes(1)).map(|(a, b)| a * b).sum();
    let result = inst.result().with_sign(signs[0]);
    match inst.op {
        Op::SDot | Op::SUDot | Op::UDot => result.int(sum),
        _ => result.saturated(sum + result.read_int(inst.datum(2))),
    }
}
