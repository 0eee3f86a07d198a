// vulkan1.1
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_debug_printf : require

layout(local_size_x_id = 0, local_size_x = 32, local_size_y = 2) in;
struct Pair { uint low; uint high[2]; };
layout(binding = 0) buffer Data { uint total; f16vec2 halves; int8_t tiny; Pair pair; int64_t wide[]; };
shared uint partial[gl_WorkGroupSize.x * 2];

uint classify(uint value) {
    switch (value & 7u) {
        case 0: value += 2;
        case 1: return value;
        case 5: if (value > 20) break; value *= 3;
        default: value ^= 9;
    }
    while (true) { if (value < 4) return value; value >>= 1; }
}

void main() {
    Pair copy = pair;
    uint carry;
    copy.high[1] = uaddCarry(copy.low, bitfieldExtract(total, 3, 4), carry) + carry;
    partial[gl_LocalInvocationIndex] = subgroupAdd(classify(uint(wide[gl_GlobalInvocationID.x] % int64_t(tiny))));
    barrier();
    if (subgroupElect() && subgroupBallot(copy.low > 1).x != 0) atomicAdd(total, partial[gl_SubgroupID]);
    halves = halves.yx * 2.0hf;
    pair = copy;
    debugPrintfEXT("total \"%u\"\n", total);
}
