//! Draws a torus knot with shaders from the builder, and saves it: `cargo run --example render [FILE.png] [WIDTH]`.

use std::error::Error;
use std::f32::consts::TAU;
use std::fs::File;
use std::time::Duration;

use spirvgen::spirv::BuiltIn;
use spirvgen::{Builder, Module, Target, Type, Value};
use spirvgen_runner::vulkan::{Adapter, Draw, Interface, Options, Shader, Stages};

/// Each pixel is the average of this many samples along each side.
const SAMPLES: u32 = 3;

/// The vertex shader turns the knot, and puts it in perspective.
fn vertex_shader(module: &mut Module) {
    let (vec3, mat3) = (module.vector_type(Type::F32, 3), module.matrix_type(Type::F32, 3, 3));
    let pushed = module.struct_type(&[mat3]);
    let pushed = module.push_constants(pushed);

    let mut v = module.vertex("vertex");
    let (point, normal, along) = (v.input(0, vec3), v.input(1, vec3), v.input(2, Type::F32));
    let (turn, away) = (v.load_member(pushed, 0), v.f32_vector([0.0, 0.0, 12.0]));
    let (point, normal) = (v.product(turn, point), v.product(turn, normal));
    let point = v.add(point, away);
    let columns = [[3.3, 0.0, 0.0, 0.0], [0.0, 3.3, 0.0, 0.0], [0.0, 0.0, 1.5, 1.0], [0.0, 0.0, -9.0, 0.0]];
    let (columns, one) = (columns.map(|column| v.f32_vector(column)), v.f32(1.0));
    let (projection, homogeneous) = (v.matrix(&columns), v.vector(&[point, one]));
    let position = v.product(projection, homogeneous);
    v.set_built_in(BuiltIn::Position, position);
    v.output(0, point);
    v.output(1, normal);
    v.output(2, along);
    v.ret();
}

/// `max(dot(a, b), 0) ^ exponent`.
fn lobe(f: &mut Builder, a: Value, b: Value, exponent: f32) -> Value {
    let (cosine, zero, exponent) = (f.dot(a, b), f.f32(0.0), f.f32(exponent));
    let cosine = f.max(cosine, zero);
    f.glsl().pow(cosine, exponent)
}

/// `sum + color * amount`.
fn add_light(f: &mut Builder, sum: Value, color: [f32; 3], amount: Value) -> Value {
    let color = f.f32_vector(color);
    let light = f.product(color, amount);
    f.add(sum, light)
}

/// The fragment shader lights a glossy surface whose hue goes round the knot, and shifts towards its edges.
fn fragment_shader(module: &mut Module) {
    let mut f = module.fragment("fragment");
    let vec3 = f.vector_type(Type::F32, 3);
    let (point, normal, along) = (f.input(0, vec3), f.input(1, vec3), f.input(2, Type::F32));
    let (view, normal, one) = (f.glsl().normalize(point), f.glsl().normalize(normal), f.f32(1.0));
    let mirrored = f.glsl().reflect(view, normal);
    let facing = f.dot(view, normal);
    let edge = f.add(one, facing);

    let (hue, phases) = (f.add(along, edge), f.f32_vector([0.0, 1.5, 3.0]));
    let hue = f.splat(hue, 3);
    let angles = f.add(hue, phases);
    let (waves, middle, swing) = (f.glsl().cos(angles), f.f32_vector([0.55, 0.45, 0.6]), f.f32(0.42));
    let waves = f.product(waves, swing);
    let paint = f.add(middle, waves);
    let paint = f.product(paint, paint);

    let (mut diffuse, mut gloss) = (f.f32_vector([0.05, 0.05, 0.08]), f.f32_vector([0.0; 3]));
    for (towards, color) in [([-0.48, -0.64, -0.6], [1.1, 1.0, 0.9]), ([0.8, 0.48, -0.36], [0.12, 0.18, 0.35])] {
        let towards = f.f32_vector(towards);
        let (lit, glint) = (lobe(&mut f, normal, towards, 1.3), lobe(&mut f, mirrored, towards, 50.0));
        (diffuse, gloss) = (add_light(&mut f, diffuse, color, lit), add_light(&mut f, gloss, color, glint));
    }
    let (matte, square) = (f.product(paint, diffuse), f.product(edge, edge));
    let (light, rim) = (f.add(matte, gloss), f.product(square, square));
    let light = add_light(&mut f, light, [0.15, 0.2, 0.3], rim);
    let gamma = f.f32_vector([1.0 / 2.2; 3]);
    let shown = f.glsl().pow(light, gamma);
    let color = f.vector(&[shown, one]);
    f.output(0, color);
    f.ret();
}

type Vector = [f32; 3];

fn difference(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

/// The unit vector at right angles to both.
fn across(a: Vector, b: Vector) -> Vector {
    let cross = [1, 2, 0].map(|next| a[next] * b[(next + 1) % 3] - a[(next + 1) % 3] * b[next]);
    cross.map(|part| part / cross[0].hypot(cross[1]).hypot(cross[2]))
}

/// A point on a fluted tube around the knot, for an angle along it and one around it.
fn surface(along: f32, around: f32) -> Vector {
    let curve = |t: f32| {
        let radius = 2.2 + 0.7 * (5.0 * t).cos();
        [radius * (2.0 * t).cos(), radius * (2.0 * t).sin(), 0.7 * (5.0 * t).sin()]
    };
    let (centre, tangent) = (curve(along), difference(curve(along + 0.01), curve(along - 0.01)));
    let side = across(tangent, difference(centre, [2.2 * (2.0 * along).cos(), 2.2 * (2.0 * along).sin(), 0.0]));
    let (up, thickness) = (across(tangent, side), 0.38 + 0.03 * (6.0 * around + 25.0 * along).cos());
    [0, 1, 2].map(|axis| centre[axis] + thickness * (side[axis] * around.cos() + up[axis] * around.sin()))
}

/// For each corner of each triangle: its point, its normal, and its angle along the knot.
fn knot() -> Vec<f32> {
    let (rings, sides) = (900, 72);
    let corner = |ring: u32, side: u32| {
        let (along, around) = (TAU * ring as f32 / rings as f32, TAU * side as f32 / sides as f32);
        let lengthwise = difference(surface(along + 0.002, around), surface(along - 0.002, around));
        let sideways = difference(surface(along, around + 0.02), surface(along, around - 0.02));
        surface(along, around).into_iter().chain(across(sideways, lengthwise)).chain([along])
    };
    let quad = |index: u32| {
        [(0, 0), (1, 0), (0, 1), (0, 1), (1, 0), (1, 1)].map(|(i, j)| (index / sides + i, index % sides + j))
    };
    (0..rings * sides).flat_map(quad).flat_map(|(ring, side)| corner(ring, side)).collect()
}

/// Averages each square of samples. The background is transparent, so it adds nothing to the colour.
fn shrink(samples: &[[u8; 4]], width: u32) -> Vec<u8> {
    let pixel = |index: u32| {
        let corner = (index / width * width * SAMPLES + index % width) * SAMPLES;
        let square =
            (0..SAMPLES * SAMPLES).map(|at| samples[(corner + at / SAMPLES * width * SAMPLES + at % SAMPLES) as usize]);
        let [red, green, blue, alpha] =
            [0, 1, 2, 3].map(|part| square.clone().map(|sample| u32::from(sample[part])).sum::<u32>());
        let covered = (alpha / 255).max(1);
        [red / covered, green / covered, blue / covered, alpha / (SAMPLES * SAMPLES)].map(|part| part as u8)
    };
    (0..width * width).flat_map(pixel).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().unwrap_or_else(|| "render.png".into());
    let width = u32::from(arguments.next().map_or(Ok(800), |width| width.parse::<u16>())?);

    let mut module = Module::new();
    vertex_shader(&mut module);
    fragment_shader(&mut module);
    let compiled = module.compile(&Target::VULKAN_1_1)?;

    let device = Adapter::find(Options::default())?.open(&[], &[])?;
    let [vertex, fragment] =
        ["vertex", "fragment"].map(|entry| Shader { words: compiled.words(), entry, specialization: &[] });
    let (stages, interface) =
        (Stages::Vertex { vertex, attributes: &[3, 3, 1] }, Interface { slots: &[], push_constant_bytes: 48 });
    // SAFETY: the module is valid, needs no feature, and touches no buffer.
    let pipeline = unsafe { device.graphics_pipeline(&stages, &fragment, &interface) }?;

    let bytes = |floats: &[f32]| floats.iter().flat_map(|float| float.to_ne_bytes()).collect::<Vec<_>>();
    let (knot, (sin, cos)) = (knot(), 0.35_f32.sin_cos());
    let turn = [[0.0, -cos, sin, 0.0], [1.0, 0.0, 0.0, 0.0], [0.0, sin, cos, 0.0]];
    let vertices = device.buffer(&bytes(&knot))?;
    let draw = Draw::Vertices(knot.len() as u32 / 7, Some(&vertices));
    let samples =
        pipeline.draw(draw, &[], &bytes(turn.as_flattened()), [width * SAMPLES; 2], Duration::from_secs(60))?;

    let mut png = png::Encoder::new(File::create(&path)?, width, width);
    png.set_color(png::ColorType::Rgba);
    png.set_compression(png::Compression::High);
    let mut png = png.write_header()?;
    png.write_image_data(&shrink(samples.as_chunks().0, width))?;
    png.finish()?;
    println!("wrote {path}");
    Ok(())
}
