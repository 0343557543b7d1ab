#version 450
layout(location = 0) in vec3 corner;
layout(location = 2) in uvec2 texel;
layout(location = 1) out vec2 place;
layout(push_constant) uniform Camera { mat4 view; };

void main() {
  gl_Position = view * vec4(corner, 1);
  place = exp2(vec2(texel));
}
