#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; Floats a; Floats b; Floats sum; };

void main() {
  int row = int(gl_GlobalInvocationID.x);
  int column = int(gl_GlobalInvocationID.y);
  if (row < n && column < n) {
    sum.at[row * n + column] = a.at[row * n + column] + b.at[row * n + column];
  }
}
