// vulkan1.2
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_ray_query : require

layout(local_size_x = 32) in;
layout(constant_id = 0) const uint SIDE = 16;
layout(binding = 0) buffer Halves { float16_t halves[]; };
layout(binding = 1) buffer Sums { float sums[]; };
layout(binding = 2) uniform accelerationStructureEXT scene;

float nearest(rayQueryEXT query) {
    while (rayQueryProceedEXT(query)) rayQueryConfirmIntersectionEXT(query);
    return rayQueryGetIntersectionTEXT(query, true);
}

void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsNoneEXT, 0xFF, vec3(0), 0, vec3(0, 0, 1), 9);
    coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA> left;
    coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB> right;
    coopMatLoad(left, halves, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(right, halves, 256, SIDE, gl_CooperativeMatrixLayoutColumnMajor);
    coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>(0);
    sum = coopMatMulAdd(left, right, sum) * 2.0;
    for (int part = 0; part < sum.length(); part++) sum[part] += nearest(query);
    coopMatStore(sum, sums, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
}
