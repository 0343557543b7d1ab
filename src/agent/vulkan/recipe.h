// All that it takes to make a pipeline or a shader object again, with other shaders.
#pragma once

#include <span>
#include <variant>

#include "agent/vulkan/layouts.h"

namespace warpglass::agent::vulkan {

// A stage's code and constants, in a form that a driver takes. It must not move.
class StageCode {
 public:
  // `code` must outlive it.
  StageCode(Device& device, const std::string& code,
            std::span<const wire::SpecializationConstant> constants);
  StageCode(const StageCode&) = delete;
  StageCode& operator=(const StageCode&) = delete;

  // Throws base::Error.
  void put_into(VkPipelineShaderStageCreateInfo& stage);
  void put_into(VkShaderCreateInfoEXT& object) const;

 private:
  Device& device_;
  std::string_view code_;
  Owned<VkShaderModule> module_;
  std::string values_;
  std::vector<VkSpecializationMapEntry> entries_;
  VkSpecializationInfo constants_{};
};

// False for the links of a stage that hold or name its code.
bool is_apart_from_code(const Copies::Link& link);

// What a recipe gives: one of these, or neither if that failed.
struct Product {
  Owned<VkPipeline> pipeline;
  Owned<VkShaderEXT> object;

  bool exists() const { return pipeline.handle != nullptr || object.handle != nullptr; }
};

class Recipe {
 public:
  // Whether it turns alpha into coverage, which early depth tests would come ahead of.
  enum class Coverage : std::uint8_t { kept, dynamic, lost };

  // All throw base::Error.
  explicit Recipe(const VkComputePipelineCreateInfo& asked);
  explicit Recipe(const VkGraphicsPipelineCreateInfo& asked);
  Recipe(Device& device, const VkShaderCreateInfoEXT& asked);

  // Otherwise it has structures that we do not know, and is good only during the program's call.
  bool lasts() const { return lasts_; }
  Coverage coverage() const { return coverage_; }
  bool is_library() const;
  // Null for a library that has none.
  VkPipelineLayout layout() const { return layout_ ? layout_->handle : nullptr; }

  // Takes one code for each stage, and the libraries made in the same way. `captures` are
  // the flags for what the driver should tell of it. Throws base::Error.
  Product build(Device& device, std::deque<StageCode>& codes, std::span<const VkPipeline> libraries,
                VkPipelineCreateFlags captures);

 private:
  const void* copy_chain(const void* first);
  template <typename State>
  State* copy_state(const State* state, VkStructureType type);
  void copy_stages(const VkPipelineShaderStageCreateInfo* stages, std::uint32_t count);
  void copy_states(VkGraphicsPipelineCreateInfo& info);
  void take_layout(VkPipelineLayout asked);
  Product build_object(Device& device, const StageCode& code) const;

  Copies copies_;
  std::variant<VkComputePipelineCreateInfo, VkGraphicsPipelineCreateInfo> info_;
  std::optional<VkShaderCreateInfoEXT> object_;  // In the place of `info_`.
  std::vector<std::shared_ptr<SetLayout>> sets_;
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
  VkPipelineLibraryCreateInfoKHR* libraries_ = nullptr;
  std::uint64_t* wide_flags_ = nullptr;
  std::shared_ptr<TwinLayout> layout_;
  std::shared_ptr<RenderPass> pass_;
  bool lasts_ = true;
  Coverage coverage_ = Coverage::kept;
};

}  // namespace warpglass::agent::vulkan
