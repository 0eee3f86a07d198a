// vulkan1.0
struct Input { float4 position : SV_Position; float2 uv : TEXCOORD0; nointerpolation uint layer : LAYER; };
cbuffer Settings : register(b0) { float4x4 grading; float threshold; bool inverts; };
Texture2D albedo[4] : register(t1);
SamplerState bilinear : register(s2);

float4 graded(float4 color) {
    if (color.r > 2) discard;
    return mul(grading, color);
}

float4 main(Input input) : SV_Target {
    float4 color;
    if (input.uv.x < threshold) {
        discard;
    } else {
        color = albedo[input.layer].Sample(bilinear, input.uv);
    }
    [loop] for (uint step = 0; step < input.layer; step++) {
        clip(color.a - step);
        color = graded(color);
    }
    return inverts ? 1 - color : ddx(color);
}
