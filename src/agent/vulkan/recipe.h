// All that it takes to make a compute or graphics pipeline again, with other shaders.
#pragma once

#include <span>
#include <variant>

#include "agent/vulkan/layouts.h"

namespace warpglass::agent::vulkan {

// A stage's code and constants, in a form that a driver takes. It must not move.
class StageCode {
 public:
  // Throws base::Error.
  StageCode(Device& device, const std::string& code,
            std::span<const wire::SpecializationConstant> constants);
  StageCode(const StageCode&) = delete;
  StageCode& operator=(const StageCode&) = delete;

  void put_into(VkPipelineShaderStageCreateInfo& stage) const;

 private:
  Owned<VkShaderModule> module_;
  std::string values_;
  std::vector<VkSpecializationMapEntry> entries_;
  VkSpecializationInfo constants_{};
};

// False for the links of a stage that hold or name its code.
bool is_apart_from_code(const Copies::Link& link);

class Recipe {
 public:
  // Both throw base::Error.
  explicit Recipe(const VkComputePipelineCreateInfo& asked);
  explicit Recipe(const VkGraphicsPipelineCreateInfo& asked);

  // Otherwise it has structures that we do not know, and is good only during the program's call.
  bool lasts() const { return lasts_; }
  // False unless the pipeline is known not to turn alpha into coverage.
  bool keeps_coverage() const { return keeps_coverage_; }
  bool is_library() const;
  // Null for a library that has none.
  VkPipelineLayout layout() const { return layout_ ? layout_->handle : nullptr; }

  // Takes one code for each stage, and the libraries made in the same way. Throws base::Error.
  Owned<VkPipeline> build(Device& device, const std::deque<StageCode>& codes,
                          std::span<const VkPipeline> libraries, bool keeps_statistics);

 private:
  const void* copy_chain(const void* first);
  template <typename State>
  State* copy_state(const State* state, VkStructureType type);
  void copy_stages(const VkPipelineShaderStageCreateInfo* stages, std::uint32_t count);
  void copy_states(VkGraphicsPipelineCreateInfo& info);
  void take_layout(VkPipelineLayout asked);

  Copies copies_;
  std::variant<VkComputePipelineCreateInfo, VkGraphicsPipelineCreateInfo> info_;
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
  VkPipelineLibraryCreateInfoKHR* libraries_ = nullptr;
  std::uint64_t* wide_flags_ = nullptr;
  std::shared_ptr<TwinLayout> layout_;
  std::shared_ptr<RenderPass> pass_;
  bool lasts_ = true;
  bool keeps_coverage_ = false;
};

}  // namespace warpglass::agent::vulkan
