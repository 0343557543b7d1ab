#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { int values[]; };

void main() {
  values[gl_GlobalInvocationID.x] += 1;
}
