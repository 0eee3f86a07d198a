// vulkan1.2
#version 460
#pragma use_vulkan_memory_model
#extension GL_EXT_buffer_reference2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_null_initializer : require

layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Owner { Node first; uint count; };
layout(buffer_reference, buffer_reference_align = 8) coherent buffer Node { Node next; Owner owner; float value; };
layout(push_constant) uniform Push { Owner list; };
shared uint seen = {};

void main() {
    for (Node node = list.first; uint64_t(node) != 0; node = node.next) {
        node.value += (node + 1).value;
        atomicAdd(node.owner.count, ++seen, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    }
}
