#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; int steps; float dt; Uints on_spring; Floats from; Floats to; };

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i >= n) return;
  float x = from.at[i];
  float v = 0.0;
  if (on_spring.at[i] != 0) {
    for (int step = 0; step < steps; step++) {
      v += (-4.0 * x - 0.5 * v) * dt;
      x += v * dt;
    }
  } else {
    for (int step = 0; step < steps; step++) {
      v += (0.1 * v * v - 9.8) * dt;
      x += v * dt;
    }
  }
  to.at[i] = x;
}
