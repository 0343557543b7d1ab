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
  for (int dy = -RADIUS; dy <= RADIUS; dy++) {
    int y = clamp(row + dy, 0, n - 1);
    sum += weights[dy + RADIUS] * source.at[y * n + column];
  }
  target.at[row * n + column] = sum;
}
