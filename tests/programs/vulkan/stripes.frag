#version 460
layout(location = 0) out vec4 colour;

void main() {
  colour = vec4(dFdx(gl_FragCoord.x), gl_FragCoord.xy / 64, 1);  // entry
  if (int(gl_FragCoord.y) % 4 == 0) {
    colour.r = 0.5;  // stripe
  }
}
