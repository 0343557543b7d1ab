#version 450
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform sampler2D offsets;
layout(set = 1, binding = 3) uniform sampler2D picture;

void main() {
  colour = sqrt(texture(picture, texture(offsets, place).xy));
}
