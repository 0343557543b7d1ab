#version 460
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) out vec4 colour;

void cut() {
  if (int(gl_FragCoord.x) % 4 == 0) demote;
}

void main() {
  colour = vec4(1);  // entry
  cut();
  colour.g = gl_FragCoord.y / 64;  // kept
}
