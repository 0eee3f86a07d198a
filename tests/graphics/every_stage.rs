//! Each stage from the builder, and every row of the table of built-ins, before the validator.

use spirvgen::spirv::StorageClass;
use spirvgen::spirv::{
    BuiltIn, Decoration, Dim, ExecutionMode as Mode, ExecutionModel as Model, ImageFormat, Kind, Op,
};
use spirvgen::{Builder, ErrorKind, Module, Target, Type, Value};
use spirvgen_testkit::{check_each, compile_valid, has_tools, validate};

use crate::{VULKAN, assembly};

const INPUT: StorageClass = StorageClass::Input;
const OUTPUT: StorageClass = StorageClass::Output;

/// Starts an entry point with the modes that its stage must have.
fn start(module: &mut Module, model: Model) -> Builder<'_> {
    let mut builder = module.shader(model, "main");
    let modes: &[(Mode, &[u32])] = match model {
        Model::TessellationControl => &[(Mode::OutputVertices, &[3])],
        Model::TessellationEvaluation => {
            &[(Mode::Triangles, &[]), (Mode::SpacingEqual, &[]), (Mode::VertexOrderCw, &[])]
        }
        Model::Geometry => &[
            (Mode::Triangles, &[]),
            (Mode::OutputTriangleStrip, &[]),
            (Mode::OutputVertices, &[3]),
            (Mode::Invocations, &[1]),
        ],
        Model::GLCompute | Model::TaskEXT => &[(Mode::LocalSize, &[1, 1, 1])],
        Model::MeshEXT => &[
            (Mode::LocalSize, &[1, 1, 1]),
            (Mode::OutputTrianglesEXT, &[]),
            (Mode::OutputVertices, &[3]),
            (Mode::OutputPrimitivesEXT, &[3]),
        ],
        _ => &[],
    };
    modes.iter().for_each(|&(mode, parameters)| builder.mode(mode, parameters));
    builder
}

fn position_of(builder: &mut Builder, class: StorageClass, vertex: Value) -> Value {
    let positions = builder.built_in_array(class, BuiltIn::Position, 3);
    builder.access_chain(positions, &[vertex])
}

#[test]
fn tessellation_and_geometry_shaders_validate() {
    let mut module = Module::new();
    let mut control = start(&mut module, Model::TessellationControl);
    let vertex = control.built_in(BuiltIn::InvocationId);
    let (from, to) = (position_of(&mut control, INPUT, vertex), position_of(&mut control, OUTPUT, vertex));
    control.copy_memory(to, from);
    let (levels, level) = (control.built_in_variable(OUTPUT, BuiltIn::TessLevelOuter), control.f32(4.0));
    let at = control.access_chain(levels, &[vertex]);
    control.store(at, level);
    control.ret();

    let mut evaluation = start(&mut module, Model::TessellationEvaluation);
    let corners = [0, 1, 2].map(|vertex| {
        let vertex = evaluation.u32(vertex);
        let at = position_of(&mut evaluation, INPUT, vertex);
        evaluation.load(at)
    });
    let (corners, weights) = (evaluation.matrix(&corners), evaluation.built_in(BuiltIn::TessCoord));
    let position = evaluation.product(corners, weights);
    evaluation.set_built_in(BuiltIn::Position, position);
    evaluation.ret();

    let mut geometry = start(&mut module, Model::Geometry);
    let (zero, three) = (geometry.u32(0), geometry.u32(3));
    geometry.for_range(zero, three, |geometry, vertex, _| {
        let at = position_of(geometry, INPUT, vertex);
        let (position, primitive) = (geometry.load(at), geometry.built_in(BuiltIn::PrimitiveId));
        geometry.set_built_in(BuiltIn::Position, position);
        geometry.set_built_in(BuiltIn::Layer, primitive);
        geometry.emit_vertex();
    });
    geometry.end_primitive();
    geometry.ret();

    for target in [Target::VULKAN_1_0, VULKAN] {
        assert!(assembly(&module, &target).contains("OpDecorate %gl_TessLevelOuter Patch"));
    }
}

#[test]
fn the_six_ray_stages_validate() {
    let mut module = Module::new();
    let (vec2, vec4) = (module.vector_type(Type::F32, 2), module.vector_type(Type::F32, 4));
    let (scene, image) = (
        module.any_type(Op::TypeAccelerationStructureKHR, ()),
        module.storage_image_type(Dim::Dim2D, Type::F32, ImageFormat::Rgba8),
    );
    let (scene, image) = (module.resource(0, 0, scene), module.resource(0, 1, image));
    let payload = module.global_variable(StorageClass::RayPayloadKHR, vec4, None);
    let incoming = module.global_variable(StorageClass::IncomingRayPayloadKHR, vec4, None);
    let attribute = module.global_variable(StorageClass::HitAttributeKHR, vec2, None);
    let argument = module.global_variable(StorageClass::CallableDataKHR, Type::F32, None);
    let parameter = module.global_variable(StorageClass::IncomingCallableDataKHR, Type::F32, None);
    let (zero, near, far, white) = (module.u32(0), module.f32(0.0), module.f32(9.0), module.f32_vector([1.0; 4]));

    let mut b = start(&mut module, Model::RayGenerationKHR);
    let (scene, id, up) = (b.load(scene), b.built_in(BuiltIn::LaunchIdKHR), b.f32_vector([0.0, 1.0, 0.0]));
    b.trace_ray_khr(scene, zero, zero, zero, zero, zero, up, near, up, far, payload);
    let (pixel, light) = (b.swizzle(id, "xy"), b.load(payload));
    let old = b.load_texel(image, pixel);
    let new = b.add(old, light);
    b.store_texel(image, pixel, new);
    b.ret();

    let mut b = start(&mut module, Model::IntersectionKHR);
    let origin = b.built_in(BuiltIn::ObjectRayOriginKHR);
    let place = b.swizzle(origin, "xz");
    b.store(attribute, place);
    b.report_intersection_khr(far, zero);
    b.ret();

    start(&mut module, Model::AnyHitKHR).ignore_intersection_khr();

    let mut b = start(&mut module, Model::ClosestHitKHR);
    b.execute_callable_khr(zero, argument);
    let to_world = b.built_in(BuiltIn::ObjectToWorldKHR);
    let (point, alpha) = (b.product(to_world, white), b.load(argument));
    let light = b.vector(&[point, alpha]);
    b.store(incoming, light);
    b.ret();

    for (model, variable, value) in [(Model::MissKHR, incoming, white), (Model::CallableKHR, parameter, far)] {
        let mut b = start(&mut module, model);
        b.store(variable, value);
        b.ret();
    }
    for target in [Target::VULKAN_1_2, VULKAN] {
        assert_eq!(assembly(&module, &target).matches("OpEntryPoint").count(), 6);
    }
}

#[test]
fn shadow_maps_and_combined_descriptors_validate() {
    let mut module = Module::new();
    let texture = module.texture_type(Dim::Dim2D, Type::F32);
    let combined = module.sampled_image_type(texture);
    let shadows = module.resource(0, 0, combined);
    let mut f = module.fragment("main");
    let vec3 = f.vector_type(Type::F32, 3);
    let point = f.interpolated_input(0, vec3, &[Decoration::Centroid]);
    let (uv, depth) = (f.swizzle(point, "xy"), f.swizzle(point, "z"));
    let light = f.sample_compare(shadows, uv, depth);
    f.output(0, light);
    f.ret();
    compile_valid(&module, &Target::VULKAN_1_0);
}

fn stages() -> impl Iterator<Item = Model> {
    let models = Kind::ExecutionModel.enumerants().iter().map(|model| Model(model.value));
    models.filter(|model| !matches!(*model, Model::Kernel | Model::TaskNV | Model::MeshNV))
}

#[test]
fn a_mode_is_refused_or_valid_in_each_stage() {
    let mut accepted = Vec::new();
    for (mode, model) in
        Kind::ExecutionMode.enumerants().iter().flat_map(|mode| stages().map(move |model| (mode, model)))
    {
        let mut module = Module::new();
        let mut b = start(&mut module, model);
        if b.execution_mode(b.id(), Mode(mode.value)).is_none() {
            let is_width = mode.parameters.len() == 1;
            b.mode(Mode(mode.value), &vec![if is_width { 32 } else { 2 }; mode.parameters.len()][..]);
        }
        b.ret();
        let words = module.compile(&VULKAN).map(|compiled| compiled.words().to_vec());
        accepted.extend(words.map(|words| Case(format!("{} on {model:?}", mode.name), words)));
    }
    assert!(accepted.len() > 100, "{} accepted", accepted.len());
    if has_tools("spirv-val") {
        check_each(&accepted, |case| validate(&case.1, "vulkan1.3"));
    }
}

#[test]
fn a_built_in_is_refused_or_valid_in_each_stage_and_direction() {
    let (mut accepted, mut refused) = (Vec::new(), 0);
    for built_in in Kind::BuiltIn.enumerants().iter().map(|built_in| BuiltIn(built_in.value)) {
        for (model, class) in stages().flat_map(|model| [(model, INPUT), (model, OUTPUT)]) {
            let mut module = Module::new();
            let mut b = start(&mut module, model);
            let is_per_vertex = matches!(built_in, BuiltIn::Position | BuiltIn::PointSize)
                && (model == Model::TessellationControl || class == INPUT);
            let variable = match is_per_vertex || model == Model::MeshEXT && class == OUTPUT {
                true => b.built_in_array(class, built_in, 3),
                false => b.built_in_variable(class, built_in),
            };
            if let Some(ty) = b.pointee(b.type_of(variable)) {
                let value = b.null(ty);
                if class == OUTPUT { b.store(variable, value) } else { _ = b.load(variable) }
            }
            b.ret();
            match module.compile(&VULKAN) {
                Ok(compiled) => {
                    accepted.push(Case(format!("{class:?} {built_in:?} in {model:?}"), compiled.words().to_vec()))
                }
                Err(error) => refused += usize::from(error.kind() == ErrorKind::Misplaced),
            }
        }
    }
    assert!(accepted.len() > 250 && refused > 1000, "{} accepted, {refused} refused", accepted.len());
    if has_tools("spirv-val") {
        check_each(&accepted, |case| validate(&case.1, "vulkan1.3"));
    }
}

struct Case(String, Vec<u32>);

impl std::fmt::Display for Case {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
