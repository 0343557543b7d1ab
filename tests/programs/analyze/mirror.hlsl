RWStructuredBuffer<float> data : register(u0);
Texture2D<float> picture : register(t0);
SamplerState smooth : register(s0);
groupshared float tile[256];

[numthreads(16, 16, 1)]
void mirror(uint3 id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
  tile[lane] = picture.SampleLevel(smooth, float2(id.xy), 0);
  GroupMemoryBarrierWithGroupSync();
  data[id.x] = tile[255 - lane];
}
