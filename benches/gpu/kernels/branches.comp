#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Numbers { uint numbers[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint x = numbers[i];
    for (uint step = 0; step < 200; step++) {
        switch (x & 3) {
        case 0: x = x * 1664525u + step; break;
        case 1: x = (x >> 3) ^ step; continue;
        case 2: x = x + 2654435769u; break;
        default: x = x >> 1; break;
        }
        if ((x & 1023) == 5) break;
        if (x > 2147483648u) x = x * 3; else x = x + 7;
    }
    numbers[i] = x;
}
