//! Reflection, against figures that were worked out from each source.

use spirvgen::lift::lift;
use spirvgen::reflect::{Count, Descriptor, Reflection, Shape, TypeIndex, Variable, reflect, reflect_compiled};
use spirvgen::spirv::{BuiltIn, Decoration, ExecutionMode};
use spirvgen::{Placement, Target};
use spirvgen_testkit::{has_tools, parse};

use crate::producers::glslang;

fn of_shader(shader: &str, environment: &str) -> Option<Reflection> {
    has_tools("glslang").then(|| reflect(&lift(&glslang(shader, environment, &[])).unwrap()))
}

fn members(found: &Reflection, ty: TypeIndex) -> &[Variable] {
    let Shape::Struct(members) = &found[ty].shape else { panic!("{:?}", found[ty]) };
    members
}

#[test]
fn every_kind_of_descriptor_is_told_apart() {
    let Some(found) = of_shader("resources.frag", "vulkan1.0") else { return };
    let one = Some(Count::Fixed(1));
    let rows =
        found.bindings.iter().map(|each| (each.set, each.binding, each.descriptor, each.count, each.is_writable));
    let expected = [
        (0, 0, Descriptor::UniformBuffer, one, false),
        (0, 1, Descriptor::StorageBuffer, one, false),
        (1, 0, Descriptor::CombinedImageSampler, Some(Count::Specialized { id: 3, default: 2 }), false),
        (1, 1, Descriptor::SampledImage, None, false),
        (1, 2, Descriptor::Sampler, one, false),
        (1, 3, Descriptor::StorageImage, one, true),
        (1, 4, Descriptor::UniformTexelBuffer, one, false),
        (1, 5, Descriptor::StorageTexelBuffer, one, true),
        (2, 0, Descriptor::InputAttachment, one, false),
        (3, 7, Descriptor::SampledImage, one, false),
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
    assert!(!found.bindings[5].is_readable && found.bindings[7].is_readable);
    assert_eq!(found.bindings[8].input_attachment_index, Some(4));
    assert_eq!(found.entry_points[0].bindings, Vec::from_iter(0..9));
}

#[test]
fn layouts_follow_the_decorations() {
    let Some(found) = of_shader("resources.frag", "vulkan1.0") else { return };
    let scene = found.bindings[0].variable.ty;
    let [view, lights] = members(&found, scene) else { panic!() };
    assert_eq!((view.matrix_stride, &view.flags[..], lights.offset), (Some(16), &[Decoration::RowMajor][..], Some(48)));
    let Shape::Array { element, length, stride } = found[lights.ty].shape else { panic!() };
    assert_eq!((length, stride), (Some(Count::Computed(Some(3))), Some(64)));
    assert_eq!((&*found[element].name, found[element].size, found[scene].size), ("Light", Some(64), Some(240)));
    assert_eq!(found[found.bindings[1].variable.ty].size, Some(4));
    // Three rows of two floats, from offset 24.
    assert_eq!(found[found.entry_points[0].push_constants.as_ref().unwrap().ty].size, Some(48));
}

#[test]
fn inputs_outputs_modes_and_constants_are_listed_in_order() {
    let Some(found) = of_shader("resources.frag", "vulkan1.0") else { return };
    let entry = &found.entry_points[0];
    let names = |list: &[Variable]| list.iter().map(|each| each.name.clone()).collect::<Vec<_>>();
    assert_eq!(names(&entry.inputs), ["uv", "depth", "material", "gl_FragCoord"]);
    assert_eq!(names(&entry.outputs), ["color", "blend", "gl_FragDepth"]);
    assert_eq!((entry.inputs[1].component, entry.outputs[1].index), (Some(2), Some(1)));
    assert_eq!(
        (&entry.inputs[2].flags[..], entry.inputs[3].built_in),
        (&[Decoration::Flat][..], Some(BuiltIn::FragCoord))
    );
    assert!(entry.modes.contains(&(ExecutionMode::DepthGreater, vec![])) && entry.workgroup_size.is_none());
    let constants: Vec<_> =
        found.specialization_constants.iter().map(|each| (each.id, &*each.name, each.default)).collect();
    assert_eq!(constants, [(1, "GAIN", 1.5f32.to_bits().into()), (2, "FOG", 1), (3, "LIGHTS", 2)]);
}

#[test]
fn a_workgroup_size_is_the_same_by_built_in_and_by_id() {
    for found in ["vulkan1.1", "vulkan1.3"].into_iter().filter_map(|environment| of_shader("reduce.comp", environment))
    {
        let size = [Count::Specialized { id: 0, default: 32 }, Count::Fixed(2), Count::Fixed(1)];
        assert_eq!(found.entry_points[0].workgroup_size, Some(size));
    }
}

#[test]
fn types_that_point_to_themselves_end() {
    let found = reflect(&parse(include_str!("sample.ir")));
    let node = found.bindings[0].variable.ty;
    std::assert_matches!(found[members(&found, node)[1].ty].shape, Shape::Pointer(_, pointee) if pointee == Some(node));
    assert_eq!(found[node].size, Some(16));
}

#[test]
fn deep_and_shared_types_stay_small_and_have_distinct_names() {
    let level = |n: u64| format!("type $T#{} = {{$T#{n} [Offset 0], $T#{n} [Offset 4]}}\n", n + 1);
    let text = format!("type $T#0 = u32\n{}", (0..5000).map(level).collect::<String>());
    let found = reflect(&parse(&format!("{text}%all = Variable StorageBuffer $T#5000 [Binding 0]")));
    assert_eq!(found[found.bindings[0].variable.ty].size, Some(4 * 5001));
    assert_eq!(found.types.iter().map(|ty| &ty.name).collect::<std::collections::HashSet<_>>().len(), 5001);
}

#[test]
fn each_entry_point_lists_what_its_own_calls_use() {
    let found = reflect(&parse(
        "type $Cell [Block] = {u32 [Offset 0]}
        %late = Variable StorageBuffer $Cell [Binding 5]
        %early = Variable StorageBuffer $Cell [Binding 2]
        entry GLCompute @direct
        entry GLCompute @indirect
        fn @direct() { Store %late $Cell(1); Return }
        fn @indirect() { FunctionCall @helper; Return }
        fn @helper() { Store %early $Cell(1); Return }",
    ));
    assert_eq!(found.entry_points.iter().map(|entry| &entry.bindings[..]).collect::<Vec<_>>(), [[1], [0]]);
}

#[test]
fn compiling_places_the_parameters() {
    let module = parse(
        "kernel @scale(%data: ptr<CrossWorkgroup, f32>, %factor: f32) [LocalSize 8 1 1] { Store %data %factor; Return }",
    );
    let placed = |found: Reflection| -> Vec<_> {
        found.entry_points[0].parameters.iter().map(|each| (each.variable.name.clone(), each.placement)).collect()
    };
    let on = |target| placed(reflect_compiled(&module, &module.compile(&target).unwrap()).unwrap());
    let named = |data, factor| [("data".into(), data), ("factor".into(), factor)];
    assert_eq!(placed(reflect(&module)), named(None, None));
    assert_eq!(on(Target::OPENCL_3_0), named(Some(Placement::Argument(0)), Some(Placement::Argument(1))));
    let (buffer, pushed) = (Placement::Binding { set: 0, binding: 0 }, Placement::PushConstant { offset: 0 });
    assert_eq!(on(Target::VULKAN_1_3), named(Some(buffer), Some(pushed)));
}
