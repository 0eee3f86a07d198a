#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Numbers { uint numbers[]; };
layout(binding = 1) buffer Sums { uint sums[]; };
shared uint partial[64];

void main() {
    uint me = gl_LocalInvocationID.x;
    partial[me] = numbers[gl_GlobalInvocationID.x];
    uint width = 32;
    do {
        barrier();
        if (me < width) partial[me] += partial[me + width];
        width >>= 1;
    } while (width != 0);
    if (me == 0) sums[gl_WorkGroupID.x] = partial[me];
}
