#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Numbers { uint numbers[]; };
shared uint totals[64];

void main() {
    uint subgroup = gl_SubgroupID;
    uint i = gl_WorkGroupID.x * 64 + subgroup * gl_SubgroupSize + gl_SubgroupInvocationID;
    uint number = numbers[i];
    uint sum = subgroupInclusiveAdd(number);
    uint total = subgroupAdd(number);
    if (subgroupElect()) totals[subgroup] = total;
    barrier();
    for (uint earlier = 0; earlier < subgroup; earlier++) sum += totals[earlier];
    numbers[i] = sum;
}
