#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; Floats source; Floats target; };
#include "weights.glsl"

void main() {
  int column = int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (row >= n || column >= n) return;
  float sum = 0.0;
  for (int dx = -RADIUS; dx <= RADIUS; dx++) {
    int x = clamp(column + dx, 0, n - 1);
    sum += weights[dx + RADIUS] * source.at[row * n + x];
  }
  target.at[row * n + column] = sum;
}
