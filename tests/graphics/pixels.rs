//! Draws on lavapipe, and compares every pixel.

use spirvgen::spirv::{BuiltIn, Decoration, Dim, ExecutionMode as Mode, ExecutionModel, StorageClass};
use spirvgen::{Builder, Module, Type, Value};
use spirvgen_runner::vulkan::{Bound, Device, Draw, Filter, GraphicsPipeline, Interface, Slot, SlotKind, Stages};

use crate::{TIMEOUT, bytes, entry, on_lavapipe};

const SIZE: [u32; 2] = [8, 8];
const CLEAR: [u8; 4] = [0; 4];
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const YELLOW: [u8; 4] = [255, 255, 0, 255];

#[track_caller]
fn assert_pixels(drawn: &[u8], expected: impl Fn(usize, usize) -> [u8; 4]) {
    assert_eq!(drawn.as_chunks::<4>().0, (0..64).map(|index| expected(index % 8, index / 8)).collect::<Vec<_>>());
}

fn pipeline(device: &Device, words: &[u32], attributes: &[u32], interface: Interface) -> GraphicsPipeline {
    let stages = Stages::Vertex { vertex: entry(words, "vertex"), attributes };
    // SAFETY: the validation layer is on, and the shaders stay inside their arrays.
    unsafe { device.graphics_pipeline(&stages, &entry(words, "fragment"), &interface) }.unwrap()
}

/// A vertex shader whose every three vertices cover the screen, and pass on their triangle's number.
fn cover_screen(module: &mut Module) {
    let mut v = module.vertex("vertex");
    let (index, three) = (v.built_in(BuiltIn::VertexIndex), v.u32(3));
    let (triangle, corner) = (v.div(index, three), v.rem(index, three));
    let corners = [[-1.0, -1.0, 0.5, 1.0], [3.0, -1.0, 0.5, 1.0], [-1.0, 3.0, 0.5, 1.0]].map(|at| v.f32_vector(at));
    let position = pick(&mut v, &corners, corner);
    v.set_built_in(BuiltIn::Position, position);
    v.output(0, triangle);
    v.ret();
}

fn pick(builder: &mut Builder, choices: &[Value], index: Value) -> Value {
    (0..).zip(choices).fold(choices[0], |so_far, (number, &choice)| {
        let number = builder.u32(number);
        let is_it = builder.eq(index, number);
        builder.select(is_it, choice, so_far)
    })
}

fn color(builder: &mut Builder, bytes: [u8; 4]) -> Value {
    builder.f32_vector(bytes.map(|byte| f32::from(byte) / 255.0))
}

/// The pixel's column or row.
fn coordinate(builder: &mut Builder, axis: &str) -> Value {
    let centre = builder.built_in(BuiltIn::FragCoord);
    let along = builder.swizzle(centre, axis);
    builder.convert(Type::U32, along)
}

#[test]
fn a_textured_triangle_gives_the_right_pixels() {
    let mut module = Module::new();
    let (vec2, mat2, vec4) =
        (module.vector_type(Type::F32, 2), module.matrix_type(Type::F32, 2, 2), module.vector_type(Type::F32, 4));
    let (texture, sampler) = (module.texture_type(Dim::Dim2D, Type::F32), module.sampler_type());
    let (texture, sampler) = (module.resource(0, 0, texture), module.resource(0, 1, sampler));
    let (uniforms, pushed) = (module.struct_type(&[vec4]), module.struct_type(&[mat2]));
    let (uniforms, pushed) = (module.uniform_buffer(1, 0, uniforms), module.push_constants(pushed));

    let mut v = module.vertex("vertex");
    let (corner, uv, transform) = (v.input(0, vec2), v.input(1, vec2), v.load_member(pushed, 0));
    let (corner, rest) = (v.product(transform, corner), v.f32_vector([0.0, 1.0]));
    let position = v.vector(&[corner, rest]);
    v.set_built_in(BuiltIn::Position, position);
    v.output(0, uv);
    v.ret();

    let mut f = module.fragment("fragment");
    let (uv, combined) = (f.interpolated_input(0, vec2, &[Decoration::NoPerspective]), f.combine(texture, sampler));
    let (texel, tint) = (f.sample(combined, uv), f.load_member(uniforms, 0));
    let tinted = f.product(texel, tint);
    f.output(0, tinted);
    f.ret();

    on_lavapipe(&module, (&[], &[]), |device, words| {
        let slots = &[Slot::new(0, 0, SlotKind::Texture), Slot::new(0, 1, SlotKind::Sampler), Slot::uniform(1, 0)];
        let pipeline = pipeline(device, words, &[2, 2], Interface { slots, push_constant_bytes: 16 });
        let texels = [RED, GREEN, BLUE, YELLOW];
        let (texture, sampler) =
            (device.texture([2, 2], texels.as_flattened()).unwrap(), device.sampler(Filter::Nearest).unwrap());
        let tint = device.buffer(&bytes(&[1.0, 1.0, 1.0, 0.2])).unwrap();
        let resources = [
            Bound { set: 0, binding: 0, resource: &texture },
            Bound { set: 0, binding: 1, resource: &sampler },
            Bound { set: 1, binding: 0, resource: &tint },
        ];
        // The matrix turns (x, y) into (-2y, 2x), which puts these at the top left, and 11.5 pixels right and down.
        let vertices = [[-0.5, 0.5, 0.0, 0.0], [-0.5, -0.9375, 1.4375, 0.0], [0.9375, 0.5, 0.0, 1.4375]];
        let (vertices, matrix) =
            (device.buffer(&bytes(vertices.as_flattened())).unwrap(), bytes(&[0.0, 2.0, -2.0, 0.0]));
        let draw = |what, resources: &[Bound]| pipeline.draw(what, resources, &matrix, SIZE, TIMEOUT);
        assert_pixels(&draw(Draw::Vertices(3, Some(&vertices)), &resources).unwrap(), |x, y| {
            let [red, green, blue, _] = texels[y / 4 * 2 + x / 4];
            if x + y <= 10 { [red, green, blue, 51] } else { CLEAR }
        });

        let refusal = |what, resources| draw(what, resources).unwrap_err().to_string();
        assert_eq!(
            refusal(Draw::Vertices(4, Some(&vertices)), &resources),
            "got 48 bytes of vertices, and 4 of them take 64"
        );
        assert_eq!(refusal(Draw::Meshes([1; 3]), &resources), "a vertex pipeline draws no meshes");
        let swapped = [Bound { resource: &sampler, ..resources[0] }, resources[1], resources[2]];
        assert_eq!(
            refusal(Draw::Vertices(3, Some(&vertices)), &swapped),
            "set 0, binding 0 takes a Texture, and got none"
        );
        assert!(device.texture([2, 2], &RED).is_err() && device.texture([0, 0], &[]).is_err());
        assert!(device.acceleration_structure(&[]).is_err());
    });
}

#[test]
fn each_pixel_samples_the_texture_that_its_own_index_picks() {
    let mut module = Module::new();
    let (texture, sampler) = (module.texture_type(Dim::Dim2D, Type::F32), module.sampler_type());
    let textures = module.array_type(texture, 8);
    let (textures, sampler) = (module.resource(0, 0, textures), module.resource(0, 1, sampler));
    cover_screen(&mut module);

    let mut f = module.fragment("fragment");
    let (x, y, four) = (coordinate(&mut f, "x"), coordinate(&mut f, "y"), f.u32(4));
    let index = f.non_uniform(x);
    let texture = f.access_chain(textures, &[index]);
    let (combined, is_above) = (f.combine(texture, sampler), f.lt(y, four));
    let (middle, level, zero) = (f.f32_vector([0.5, 0.5]), f.f32(0.0), f.u32(0));
    f.if_else(
        is_above,
        |f| {
            let texel = f.sample_level(combined, middle, level);
            f.output(0, texel);
        },
        |f| {
            let origin = f.splat(zero, 2);
            let texel = f.fetch(combined, origin, zero);
            let swapped = f.swizzle(texel, "grba");
            f.output(0, swapped);
        },
    );
    f.ret();

    on_lavapipe(&module, (&[], &[]), |device, words| {
        let slots = &[Slot { count: 8, ..Slot::new(0, 0, SlotKind::Texture) }, Slot::new(0, 1, SlotKind::Sampler)];
        let textures: Vec<_> = (0..8).map(|index| device.texture([1, 1], &[30 * index, 7, 0, 255]).unwrap()).collect();
        let sampler = device.sampler(Filter::Linear).unwrap();
        let mut resources: Vec<_> = textures.iter().map(|resource| Bound { set: 0, binding: 0, resource }).collect();
        resources.push(Bound { set: 0, binding: 1, resource: &sampler });
        let pipeline = pipeline(device, words, &[], Interface { slots, push_constant_bytes: 0 });
        let drawn = pipeline.draw(Draw::Vertices(3, None), &resources, &[], SIZE, TIMEOUT).unwrap();
        assert_pixels(&drawn, |x, y| if y < 4 { [30 * x as u8, 7, 0, 255] } else { [7, 30 * x as u8, 0, 255] });
    });
}

#[test]
fn depth_discard_demote_and_derivatives_decide_the_pixels() {
    let mut module = Module::new();
    cover_screen(&mut module);
    let mut f = module.fragment("fragment");
    let (triangle, x, y) = (f.input(0, Type::U32), coordinate(&mut f, "x"), coordinate(&mut f, "y"));
    let [zero, two, four, six] = [0, 2, 4, 6].map(|number| f.u32(number));
    let (is_first_column, is_low) = (f.eq(x, zero), f.ge(y, six));
    f.demote_if(is_first_column);
    // The second column's neighbour has been demoted, and still counts.
    let column = f.convert(Type::F32, x);
    let slope = f.d_pdx(column);
    f.discard_if(is_low);

    // The first triangle is in front in the left half, and the second in the right.
    let (half, depths) = (f.div(x, four), [f.f32(0.25), f.f32(0.75)]);
    let sum = f.add(half, triangle);
    let parity = f.rem(sum, two);
    let depth = pick(&mut f, &depths, parity);
    f.set_built_in(BuiltIn::FragDepth, depth);
    let colors = [RED, GREEN].map(|bytes| color(&mut f, bytes));
    let picked = pick(&mut f, &colors, triangle);
    let scaled = f.product(slope, picked);
    f.output(0, scaled);
    f.ret();

    on_lavapipe(&module, (&[], &[]), |device, words| {
        let drawn =
            pipeline(device, words, &[], Interface::default()).draw(Draw::Vertices(6, None), &[], &[], SIZE, TIMEOUT);
        assert_pixels(&drawn.unwrap(), |x, y| if x == 0 || y >= 6 { CLEAR } else { [RED, GREEN][x / 4] });
    });
}

#[test]
fn a_task_and_a_mesh_shader_give_the_right_pixels() {
    let mut module = Module::new();
    let vec4 = module.vector_type(Type::F32, 4);
    let payload = module.global_variable(StorageClass::TaskPayloadWorkgroupEXT, vec4, None);

    let mut t = module.shader(ExecutionModel::TaskEXT, "task");
    t.mode(Mode::LocalSize, [1, 1, 1]);
    let (yellow, one, two) = (color(&mut t, YELLOW), t.u32(1), t.u32(2));
    t.store(payload, yellow);
    t.emit_mesh_tasks_ext_with(two, one, one, payload);

    // Each workgroup fills a square on the diagonal with two triangles, and each invocation places one corner.
    let mut m = module.shader(ExecutionModel::MeshEXT, "mesh");
    m.mode(Mode::LocalSize, [4, 1, 1]);
    m.mode(Mode::OutputTrianglesEXT, ());
    m.mode(Mode::OutputVertices, 4);
    m.mode(Mode::OutputPrimitivesEXT, 2);
    let (four, corner, square) = (m.u32(4), m.local_id(0), m.workgroup_id(0));
    m.set_mesh_outputs_ext(four, two);
    let cell = [m.rem(corner, two), m.div(corner, two)].map(|offset| {
        let (sum, shift) = (m.add(offset, square), m.f32(1.0));
        let sum = m.convert(Type::F32, sum);
        m.sub(sum, shift)
    });
    let (rest, positions) = (m.f32_vector([0.0, 1.0]), m.built_in_array(StorageClass::Output, BuiltIn::Position, 4));
    let (position, at) = (m.vector(&[cell[0], cell[1], rest]), m.access_chain(positions, &[corner]));
    m.store(at, position);
    let is_triangle = m.lt(corner, two);
    m.if_then(is_triangle, |m| {
        let indices = m.built_in_array(StorageClass::Output, BuiltIn::PrimitiveTriangleIndicesEXT, 2);
        let (second, third) = (m.add(corner, one), m.add(corner, two));
        let (triangle, at) = (m.vector(&[corner, second, third]), m.access_chain(indices, &[corner]));
        m.store(at, triangle);
        let colors = m.array_type(vec4, 2);
        let colors = m.stage_variable(StorageClass::Output, 0, colors);
        m.decorate(colors, Decoration::PerPrimitiveEXT, ());
        let choices = [m.load(payload), color(m, BLUE)];
        let (picked, at) = (pick(m, &choices, square), m.access_chain(colors, &[corner]));
        m.store(at, picked);
    });
    m.ret();

    let mut f = module.fragment("fragment");
    let given = f.interpolated_input(0, vec4, &[Decoration::PerPrimitiveEXT]);
    f.output(0, given);
    f.ret();

    on_lavapipe(&module, (&[], &[]), |device, words| {
        let stages = Stages::Mesh { task: Some(entry(words, "task")), mesh: entry(words, "mesh") };
        // SAFETY: the validation layer is on, and the shaders stay inside their arrays.
        let pipeline =
            unsafe { device.graphics_pipeline(&stages, &entry(words, "fragment"), &Interface::default()) }.unwrap();
        let drawn = pipeline.draw(Draw::Meshes([1; 3]), &[], &[], SIZE, TIMEOUT).unwrap();
        assert_pixels(&drawn, |x, y| if x / 4 == y / 4 { [YELLOW, BLUE][x / 4] } else { CLEAR });
        assert!(pipeline.draw(Draw::Meshes([u32::MAX; 3]), &[], &[], SIZE, TIMEOUT).is_err());
    });
}
