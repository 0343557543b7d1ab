#version 460
layout(push_constant) uniform Quad { float width; float depth; };

void main() {
  vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);  // entry
  gl_Position = vec4(2 * corner * vec2(width, 1) - 1, depth, 1);
}
