// vulkan1.0
#version 460
#extension GL_EXT_multiview : require
#extension GL_EXT_control_flow_attributes : require

layout(binding = 0) uniform Bones { mat4 bones[64]; dvec2 origin; };
layout(location = 0) in vec4 position;
layout(location = 1) in uvec4 joints;
layout(location = 2) in mat2 weights;
layout(location = 9) in float never_read;
layout(location = 0) out Varyings { noperspective vec3 normal; flat int instance; } varyings;
invariant gl_Position;
out float gl_ClipDistance[2];

void split(in float whole, out int exponent, inout float part) { part += frexp(whole, exponent) + modf(whole, part); }

void main() {
    precise vec4 sum = vec4(vec2(origin), 0, 0);
    [[unroll]] for (int joint = 0; joint < 4; joint++) sum += bones[joints[joint]] * position * weights[joint / 2][joint % 2];
    split(sum.w, varyings.instance, sum.z);
    varyings.normal = normalize(inverse(mat3(bones[gl_ViewIndex])) * sum.xyz);
    varyings.instance += gl_InstanceIndex - gl_BaseInstance + gl_DrawID;
    gl_ClipDistance[1] = sum.y;
    gl_Position = sum;
}
