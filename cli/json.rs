//! A reflection as JSON. `docs/reflection.md` lists the keys. A key with nothing to say is left out, but for lists.

use std::fmt::Debug;

use serde_json::{Value, json};
use spirvgen::Placement;
use spirvgen::needs::{OpenClNeeds, VulkanNeeds};
use spirvgen::reflect::{
    Binding, Count, EntryPoint, Reflection, Shape, SpecializationConstant, TypeDescription, TypeIndex, Variable,
};

/// The keys of all the objects, without those that are null.
fn merged(objects: impl IntoIterator<Item = Value>) -> Value {
    let entries =
        objects.into_iter().filter_map(|object| if let Value::Object(map) = object { Some(map) } else { None });
    entries.flatten().filter(|entry| !entry.1.is_null()).collect()
}

fn name(enumerant: impl Debug) -> String {
    format!("{enumerant:?}")
}

fn list<T>(items: &[T], each: impl Fn(&T) -> Value) -> Value {
    items.iter().map(each).collect()
}

fn count(count: Count) -> Value {
    match count {
        Count::Fixed(number) => json!(number),
        Count::Specialized { id, default } => json!({"default": default, "specialization_id": id}),
        Count::Computed(default) => json!({"default": default}),
    }
}

fn placement(placement: Placement) -> Value {
    match placement {
        Placement::Argument(index) => json!({"kind": "argument", "index": index}),
        Placement::Binding { set, binding } => json!({"kind": "binding", "set": set, "binding": binding}),
        Placement::PushConstant { offset } => json!({"kind": "push_constant", "offset": offset}),
        Placement::Address { offset } => json!({"kind": "address", "offset": offset}),
        Placement::Spilled { set, binding, offset } => {
            json!({"kind": "spilled", "set": set, "binding": binding, "offset": offset})
        }
        Placement::SpilledAddress { set, binding, offset } => {
            json!({"kind": "spilled_address", "set": set, "binding": binding, "offset": offset})
        }
        Placement::WorkgroupLength { spec_id, stride } => {
            json!({"kind": "workgroup_length", "specialization_id": spec_id, "stride": stride})
        }
        other => json!({"kind": name(other)}),
    }
}

pub fn vulkan_needs(needs: &VulkanNeeds) -> Value {
    json!({
        "api": "vulkan",
        "version": needs.version.to_string(),
        "extensions": needs.extensions,
        "features": list(&needs.features, |each| json!({"structure": each.structure, "member": each.member})),
        "properties": list(&needs.properties, |each| {
            json!({"structure": each.structure, "member": each.member, "value": each.value})
        }),
    })
}

pub fn opencl_needs(needs: &OpenClNeeds) -> Value {
    json!({"api": "opencl", "extensions": needs.extensions})
}

pub fn reflection(reflection: &Reflection, needs: Option<Value>) -> Value {
    let writer = Writer(reflection);
    merged([json!({
        "memory_model": reflection.memory_model.map(name),
        "needs": needs,
        "entry_points": list(&reflection.entry_points, |entry| writer.entry_point(entry)),
        "bindings": list(&reflection.bindings, |binding| writer.binding(binding)),
        "specialization_constants": list(&reflection.specialization_constants, |constant| writer.constant(constant)),
        "globals": reflection.globals.as_ref().map(|buffer| json!({
            "set": buffer.set,
            "binding": buffer.binding,
            "contents": buffer.contents.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
            "relocations": buffer.relocations,
        })),
        "types": reflection.types.iter().map(|ty| (&*ty.name, writer.ty(ty))).collect::<Value>(),
    })])
}

struct Writer<'a>(&'a Reflection);

impl Writer<'_> {
    fn type_name(&self, ty: TypeIndex) -> &str {
        &self.0[ty].name
    }

    fn entry_point(&self, entry: &EntryPoint) -> Value {
        let block = |block: &Variable| merged([self.variable(block), json!({"size": self.0[block.ty].size})]);
        merged([json!({
            "name": entry.name,
            "model": name(entry.model),
            "test": entry.is_test.then_some(true),
            "workgroup_size": entry.workgroup_size.map(|size| size.map(count)),
            "modes": list(&entry.modes, |(mode, parameters)| json!({"mode": name(mode), "parameters": parameters})),
            "parameters": list(&entry.parameters, |parameter| {
                merged([self.variable(&parameter.variable), json!({"placement": parameter.placement.map(placement)})])
            }),
            "inputs": list(&entry.inputs, |input| self.variable(input)),
            "outputs": list(&entry.outputs, |output| self.variable(output)),
            "bindings": entry.bindings,
            "push_constants": entry.push_constants.as_ref().map(block),
            "shader_record": entry.shader_record.as_ref().map(block),
        })])
    }

    fn variable(&self, variable: &Variable) -> Value {
        merged([json!({
            "name": Some(&variable.name).filter(|name| !name.is_empty()),
            "type": self.type_name(variable.ty),
            "offset": variable.offset,
            "matrix_stride": variable.matrix_stride,
            "location": variable.location,
            "component": variable.component,
            "index": variable.index,
            "built_in": variable.built_in.map(name),
            "flags": (!variable.flags.is_empty()).then(|| list(&variable.flags, |flag| name(flag).into())),
        })])
    }

    fn binding(&self, binding: &Binding) -> Value {
        let own = json!({
            "set": binding.set,
            "binding": binding.binding,
            "descriptor": name(binding.descriptor),
            "count": binding.count.map(count),
            "readable": binding.is_readable,
            "writable": binding.is_writable,
            "input_attachment_index": binding.input_attachment_index,
        });
        merged([own, self.variable(&binding.variable)])
    }

    fn constant(&self, constant: &SpecializationConstant) -> Value {
        let bits = constant.default;
        let default = match self.0[constant.ty].shape {
            Shape::Bool => json!(bits != 0),
            Shape::Int { signed: false, .. } => json!(bits),
            Shape::Int { width, .. } => {
                let spare = u64::BITS.saturating_sub(width);
                json!((bits << spare) as i64 >> spare)
            }
            Shape::Float { width: 32, encoding: None } => json!(f32::from_bits(bits as u32)),
            Shape::Float { width: 64, encoding: None } => json!(f64::from_bits(bits)),
            _ => Value::Null,
        };
        let name = Some(&constant.name).filter(|name| !name.is_empty());
        let ty = self.type_name(constant.ty);
        merged([json!({"id": constant.id, "name": name, "type": ty, "default": default, "default_bits": bits})])
    }

    fn ty(&self, ty: &TypeDescription) -> Value {
        let part = |part: TypeIndex| self.type_name(part);
        let shape = match ty.shape {
            Shape::Bool => json!({"kind": "bool"}),
            Shape::Int { width, signed } => json!({"kind": "int", "width": width, "signed": signed}),
            Shape::Float { width, encoding } => {
                json!({"kind": "float", "width": width, "encoding": encoding.map(name)})
            }
            Shape::Vector(scalar, lanes) => json!({"kind": "vector", "component": part(scalar), "length": lanes}),
            Shape::Matrix(column, columns) => json!({"kind": "matrix", "column": part(column), "length": columns}),
            Shape::Array { element, length, stride } => {
                json!({"kind": "array", "element": part(element), "length": length.map(count), "stride": stride})
            }
            Shape::Struct(ref members) => {
                json!({"kind": "struct", "members": list(members, |member| self.variable(member))})
            }
            Shape::Pointer(class, pointee) => {
                json!({"kind": "pointer", "storage_class": name(class), "pointee": pointee.map(part)})
            }
            Shape::Image { component, dim, is_depth, is_arrayed, is_multisampled, is_storage, format } => json!({
                "kind": "image",
                "component": part(component),
                "dim": name(dim),
                "depth": is_depth,
                "arrayed": is_arrayed,
                "multisampled": is_multisampled,
                "storage": is_storage,
                "format": name(format),
            }),
            Shape::SampledImage(image) => json!({"kind": "sampled_image", "image": part(image)}),
            Shape::Other(op) => json!({"kind": "other", "instruction": op.name()}),
            _ => json!({"kind": "other"}),
        };
        merged([shape, json!({"size": ty.size})])
    }
}
