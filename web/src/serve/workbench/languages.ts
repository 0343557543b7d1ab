// What each language starts with.

export interface Language {
  title: string;
  vendors: string[];
  targets: string[];
  hasFastMath?: boolean;
  hasStages?: boolean;
  source: string;
}

export const LANGUAGES = {
  opencl: {
    title: "OpenCL C",
    vendors: ["NVIDIA", "AMD", "Intel"],
    targets: ["sm_90", "gfx1100", "xe_hpg_dg2_arc"],
    hasFastMath: true,
    source: `__kernel void blur(__global const float* in, __global float* out,
                   __constant float* weights) {
  const size_t i = get_global_id(0);
  float sum = 0;
  for (int tap = 0; tap < 9; ++tap) {
    sum += weights[tap] * in[i + tap];
  }
  out[i] = sqrt(sum);
}
`,
  },
  cuda: {
    title: "CUDA",
    vendors: ["NVIDIA"],
    targets: ["sm_80", "sm_90"],
    hasFastMath: true,
    source: `__global__ void blur(const float* in, float* out, const float* weights) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int tap = 0; tap < 9; ++tap) {
    sum += weights[tap] * in[i + tap];
  }
  out[i] = sqrtf(sum);
}
`,
  },
  ptx: {
    title: "PTX",
    vendors: ["NVIDIA"],
    targets: ["sm_80", "sm_90"],
    source: `.version 7.8
.target sm_75
.address_size 64

.visible .entry square(.param .u64 values) {
  .reg .b32 %lane;
  .reg .b64 %start, %place;
  .reg .f32 %value;
  ld.param.u64 %start, [values];
  mov.u32 %lane, %tid.x;
  mad.wide.u32 %place, %lane, 4, %start;
  ld.global.f32 %value, [%place];
  mul.f32 %value, %value, %value;
  st.global.f32 [%place], %value;
  ret;
}
`,
  },
  glsl: {
    title: "GLSL",
    vendors: ["AMD"],
    targets: ["gfx900", "gfx1030"],
    hasStages: true,
    source: `#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { float values[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  values[i] = sqrt(values[i]);
}
`,
  },
  hlsl: {
    title: "HLSL",
    vendors: ["AMD"],
    targets: ["gfx900", "gfx1030"],
    hasStages: true,
    source: `RWStructuredBuffer<float> values;

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  values[id.x] = sqrt(values[id.x]);
}
`,
  },
} satisfies Record<string, Language>;

export type LanguageName = keyof typeof LANGUAGES;
