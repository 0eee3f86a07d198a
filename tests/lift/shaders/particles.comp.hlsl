// vulkan1.0
struct Particle { float3 position; float age; float2x2 spin; };
RWStructuredBuffer<Particle> particles : register(u0);
AppendStructuredBuffer<uint> dead : register(u1);
RWByteAddressBuffer totals : register(u2);
groupshared uint alive;
static const float steps[3] = {0.5, 1, 2};

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint local : SV_GroupIndex) {
    Particle particle = particles[id.x];
    particle.position.xy = mul(particle.spin, particle.position.xy) * steps[id.x % 3];
    [branch] if (particle.age > 9) dead.Append(id.x); else InterlockedAdd(alive, 1);
    GroupMemoryBarrierWithGroupSync();
    if (local == 0) totals.Store(4, totals.Load(0) + alive);
    particles[id.x] = particle;
}
