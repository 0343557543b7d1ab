// What a pipeline must offer one shader.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::compile::shader {

struct Varying {
  std::uint32_t location = 0;
  std::string_view prefix;  // As in GLSL's vec4, ivec4 and uvec4.
  std::uint32_t components = 4;
  bool is_flat = false;
};

struct Interface {
  std::string entry;
  VkShaderStageFlagBits stage{};
  std::array<std::uint32_t, 3> group{};
  std::map<std::uint32_t, std::map<std::uint32_t, VkDescriptorSetLayoutBinding>> sets;
  std::vector<Varying> inputs;
  std::vector<Varying> outputs;
};

// Of the first entry point if `entry` is empty. Throws base::Error.
Interface interface_of(std::string_view spirv, const std::string& entry);

// GLSL for the other stage of a vertex or fragment shader. It feeds each input or uses each
// output, as the driver would otherwise drop the code behind them.
std::string partner_of(const Interface& shader);

}  // namespace warpglass::compile::shader
