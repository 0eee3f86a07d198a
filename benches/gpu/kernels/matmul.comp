#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Left { float left[]; };
layout(binding = 1) readonly buffer Right { float right[]; };
layout(binding = 2) buffer Product { float product[]; };
shared float left_tile[16][16];
shared float right_tile[16][16];

void main() {
    uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    float sum = 0.0;
    for (uint start = 0; start < SIDE; start += 16) {
        left_tile[y][x] = left[row * SIDE + (start + x)];
        right_tile[y][x] = right[(start + y) * SIDE + column];
        barrier();
        for (uint step = 0; step < 16; step++) sum += left_tile[y][step] * right_tile[step][x];
        barrier();
    }
    product[row * SIDE + column] = sum;
}
