#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; float ambient; float rate; Floats temperatures; };

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i < n) {
    temperatures.at[i] += rate * (ambient - temperatures.at[i]);
  }
}
