#version 460
layout(location = 0) out vec4 colour;

void main() {
  float x = gl_FragCoord.x;
  for (int i = 0; i < 100; i++) x = fract(x * 1.7 + 0.3);
  colour = vec4(x);
}
