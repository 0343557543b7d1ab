#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; float a; Floats x; Floats y; };

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i < n) {
    y.at[i] = a * x.at[i] + y.at[i];
  }
}
