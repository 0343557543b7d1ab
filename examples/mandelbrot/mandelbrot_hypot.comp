#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; int limit; Ints image; };

void main() {
  int column = int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (column >= n || row >= n) return;
  float cx = -2.0 + 3.0 * column / n;
  float cy = -1.5 + 3.0 * row / n;
  float x = 0.0, y = 0.0;
  int steps = 0;
  while (steps < limit && length(vec2(x, y)) <= 2.0) {
    float next_x = x * x - y * y + cx;
    y = 2.0 * x * y + cy;
    x = next_x;
    steps++;
  }
  image.at[row * n + column] = steps;
}
