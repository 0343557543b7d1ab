#pragma once

#include "common/vulkan_gpu.h"

namespace example::vulkan {

// A picture with a depth buffer, which is never shown.
class Canvas {
 public:
  struct Style {
    VkPipelineLayout layout = nullptr;
    std::vector<std::string> shaders;  // Each name ends in its stage.
    bool in_libraries = false;
    std::vector<VkDynamicState> dynamic;
  };

  Canvas(Gpu& gpu, std::uint32_t width, std::uint32_t height, std::uint32_t views = 1);

  // It draws strips of triangles, or patches of four points, and keeps the nearest fragments.
  VkPipeline pipeline(const Style& style);
  void begin(VkCommandBuffer buffer, VkSubpassContents contents = VK_SUBPASS_CONTENTS_INLINE) const;
  VkCommandBufferInheritanceInfo inheritance() const {
    return {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, nullptr, pass_};
  }
  // Four bytes for each pixel.
  std::span<const std::byte> read();

 private:
  std::pair<VkImage, VkImageView> attachment(VkFormat format, VkImageUsageFlags uses,
                                             VkImageAspectFlags aspect);

  Gpu& gpu_;
  VkExtent2D size_;
  std::uint32_t views_;
  VkImage colours_ = nullptr;
  VkRenderPass pass_ = nullptr;
  VkFramebuffer framebuffer_ = nullptr;
};

VkPipelineShaderStageCreateInfo stage_of(Gpu& gpu, const std::string& shader);

}  // namespace example::vulkan
