// vulkan1.0
#version 460

layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0, xfb_buffer = 0, xfb_offset = 0, xfb_stride = 16) out vec4 captured;

void main() {
    int corner = 0;
    do {
        gl_Layer = gl_InvocationID;
        captured = gl_Position = gl_in[corner].gl_Position;
        EmitVertex();
    } while (++corner < 3);
    EndPrimitive();
}
