#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; Uints values; Uints total; };

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i < n) {
    atomicAdd(total.at[0], values.at[i]);
  }
}
