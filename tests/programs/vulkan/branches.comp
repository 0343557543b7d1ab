#version 460
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint kTurns = 1;
layout(binding = 0) buffer Values { uint values[]; };
layout(push_constant) uniform Arguments { uint n; };
shared uint firsts[gl_WorkGroupSize.x * 2];

uint twice(uint x) {
  return 2 * x;  // callee
}

void main() {
  uint i = gl_GlobalInvocationID.x;  // entry
  firsts[2 * gl_LocalInvocationID.x] = i;  // shared
  if (i >= n) return;
  uint x = values[i];  // inside
  for (uint turn = 0; turn < kTurns; turn++) {
    x += turn;  // loop
  }
  switch (i % 4) {
    case 0:
      x += 7;  // first case
    case 1:
      x = twice(x);  // second case
      break;
    case 2:
      break;
    default:
      x ^= 5;  // default
  }
  values[i] = x + firsts[2 * gl_LocalInvocationID.x];
}
