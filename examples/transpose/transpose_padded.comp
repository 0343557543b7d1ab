#version 450
#extension GL_GOOGLE_include_directive : require
#include "../common/kernel.glsl"

layout(push_constant) uniform Arguments { int n; Floats source; Floats target; };

const int TILE = 32;
const int ROWS = 8;
shared float tile[TILE][TILE + 1];

void main() {
  int x = int(gl_LocalInvocationID.x);
  int left = int(gl_WorkGroupID.x) * TILE;
  int top = int(gl_WorkGroupID.y) * TILE;
  for (int y = int(gl_LocalInvocationID.y); y < TILE; y += ROWS) {
    if (top + y < n && left + x < n) tile[y][x] = source.at[(top + y) * n + left + x];
  }
  barrier();
  for (int y = int(gl_LocalInvocationID.y); y < TILE; y += ROWS) {
    if (left + y < n && top + x < n) target.at[(left + y) * n + top + x] = tile[x][y];
  }
}
