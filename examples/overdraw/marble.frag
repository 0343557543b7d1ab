#version 450

layout(location = 0) in vec3 place;
layout(location = 0) out vec4 colour;

void main() {
  vec2 point = 4 * place.xy + place.z;
  for (int octave = 1; octave <= 48; octave++) {
    point += 0.6 / octave * sin(octave * point.yx + 0.3 * octave);
  }
  colour = vec4(0.5 + 0.5 * sin(point), place.z, 1);
}
