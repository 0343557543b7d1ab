#version 450

layout(push_constant) uniform Tile { vec2 corner; float side; float depth; };
layout(location = 0) out vec3 place;

void main() {
  vec2 point = corner + side * vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
  place = vec3(point, depth);
  gl_Position = vec4(point, depth, 1);
}
