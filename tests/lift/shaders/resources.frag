// vulkan1.0
#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require

layout(constant_id = 3) const int LIGHTS = 2;
layout(constant_id = 1) const float GAIN = 1.5;
layout(constant_id = 2) const bool FOG = true;

struct Light { vec3 direction; float power; mat3x2 warp; };

layout(set = 0, binding = 0) uniform Scene { layout(row_major) mat4x3 view; Light lights[LIGHTS + 1]; } scene;
layout(set = 0, binding = 1) readonly buffer Weights { uint count; float weights[]; };
layout(set = 1, binding = 0) uniform sampler2DArrayShadow shadows[LIGHTS];
layout(set = 1, binding = 1) uniform texture2D textures[];
layout(set = 1, binding = 2) uniform sampler linear;
layout(set = 1, binding = 3, rgba8) uniform writeonly image2D copy;
layout(set = 1, binding = 4) uniform samplerBuffer table;
layout(set = 1, binding = 5, r32ui) uniform uimageBuffer counters;
layout(set = 2, binding = 0, input_attachment_index = 4) uniform subpassInput below;
layout(set = 3, binding = 7) uniform texture3D unused;
layout(push_constant) uniform Push { layout(offset = 16) vec2 shift; layout(row_major) mat2x3 tilt; } push;

layout(location = 0) in vec2 uv;
layout(location = 0, component = 2) in float depth;
layout(location = 1) flat in int material;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out mediump vec4 blend;
layout(depth_greater) out float gl_FragDepth;

void main() {
    vec4 sum = texture(nonuniformEXT(sampler2D(textures[material], linear)), uv + push.shift) + subpassLoad(below);
    for (int light = 0; light < LIGHTS; light++) {
        if (scene.lights[light].power == 0) continue;
        sum.xyz += texture(shadows[light], vec4(uv, 0, depth)) * scene.lights[light].direction * weights[light];
    }
    sum.xyz = FOG ? scene.view * sum : push.tilt * sum.xy;
    imageStore(copy, ivec2(gl_FragCoord.xy), sum);
    imageAtomicAdd(counters, material, uint(weights.length()));
    color = sum * GAIN + textureGatherOffset(sampler2D(textures[0], linear), uv, ivec2(1, -1), 2);
    blend = texelFetch(table, material) + fwidth(depth) + interpolateAtCentroid(depth);
    gl_FragDepth = depth;
}
