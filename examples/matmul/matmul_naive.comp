#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; Floats a; Floats b; Floats c; };

void main() {
  int column = int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (row >= n || column >= n) return;
  float sum = 0.0;
  for (int k = 0; k < n; k++) {
    sum += a.at[row * n + k] * b.at[k * n + column];
  }
  c.at[row * n + column] = sum;
}
