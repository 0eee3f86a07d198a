// vulkan1.0
#version 460

layout(vertices = 3) out;
layout(location = 0) in vec3 normal[];
layout(location = 0) out vec3 bent[];
layout(location = 1) patch out float bulge;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    bent[gl_InvocationID] = normal[gl_InvocationID];
    barrier();
    if (gl_InvocationID != 0) return;
    bulge = length(bent[1] - bent[2]);
    gl_TessLevelOuter = float[](bulge, 2, 2, 2);
    gl_TessLevelInner[0] = 3;
}
