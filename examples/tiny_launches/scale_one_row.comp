#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; int row; float factor; Floats source; Floats target; };

void main() {
  int column = int(gl_GlobalInvocationID.x);
  if (column < n) {
    target.at[row * n + column] = factor * source.at[row * n + column];
  }
}
