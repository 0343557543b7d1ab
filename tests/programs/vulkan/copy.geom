#version 460
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

void main() {
  int corners = 3;  // entry
  for (int i = 0; i < corners; i++) {
    gl_Position = gl_in[i].gl_Position;  // corner
    EmitVertex();
  }
}
