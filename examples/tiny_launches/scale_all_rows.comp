#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; Floats factors; Floats source; Floats target; };

void main() {
  int column = int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (column < n) {
    target.at[row * n + column] = factors.at[row] * source.at[row * n + column];
  }
}
