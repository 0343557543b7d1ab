#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; Uints values; Uints total; };

const int GROUP_SIZE = 256;
shared uint sums[GROUP_SIZE];

void main() {
  int lane = int(gl_LocalInvocationID.x);
  uint sum = 0;
  for (int i = int(gl_GlobalInvocationID.x); i < n; i += int(gl_NumWorkGroups.x) * GROUP_SIZE) {
    sum += values.at[i];
  }
  sums[lane] = sum;
  barrier();
  for (int stride = GROUP_SIZE / 2; stride > 0; stride /= 2) {
    if (lane < stride) sums[lane] += sums[lane + stride];
    barrier();
  }
  if (lane == 0) atomicAdd(total.at[0], sums[0]);
}
