#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint found;
layout(location = 1) callableDataEXT uint number;

void main() {
  number = gl_LaunchIDEXT.y;  // entry
  executeCallableEXT(0, 1);
  found = number;
}
