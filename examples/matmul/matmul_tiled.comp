#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; Floats a; Floats b; Floats c; };

const int TILE = 16;
shared float a_tile[TILE][TILE];
shared float b_tile[TILE][TILE];

void main() {
  int x = int(gl_LocalInvocationID.x);
  int y = int(gl_LocalInvocationID.y);
  int column = int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  float sum = 0.0;
  for (int start = 0; start < n; start += TILE) {
    a_tile[y][x] = row < n && start + x < n ? a.at[row * n + start + x] : 0.0;
    b_tile[y][x] = start + y < n && column < n ? b.at[(start + y) * n + column] : 0.0;
    barrier();
    for (int k = 0; k < TILE; k++) {
      sum += a_tile[y][k] * b_tile[k][x];
    }
    barrier();
  }
  if (row < n && column < n) c.at[row * n + column] = sum;
}
