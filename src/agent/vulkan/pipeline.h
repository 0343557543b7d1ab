#pragma once

#include <array>

#include "agent/vulkan/recipe.h"
#include "agent/vulkan/shaders.h"

namespace warpglass::agent::vulkan {

// A pipeline, a shader object, or the shader objects of one draw. Threads may share it, once it is
// in the table.
class Pipeline {
 public:
  // One of its shaders, or of its libraries'. The one that gets a launch's time comes last.
  struct Member {
    wire::Stage stage;
    Shader* shader;
  };

  // What a counted command buffer binds in its place.
  struct Form : Product {
    std::map<const Shader*, std::shared_ptr<const ShaderTwin>> twins;
  };

  Pipeline(Device& device, std::span<const VkPipelineShaderStageCreateInfo> stages,
           const VkPipelineLibraryCreateInfoKHR* libraries);
  static std::shared_ptr<Pipeline> of_objects(Device& device,
                                              std::vector<std::shared_ptr<Pipeline>> objects);
  // For work that runs no shader that we can see.
  static std::shared_ptr<Pipeline> stand_in(Device& device, const std::string& name,
                                            const base::Error& why);

  // Names are settled at the first call.
  const std::vector<Member>& members();
  // Zeros unless it is a compute pipeline with a group size that we can tell.
  const std::array<std::uint32_t, 3>& group() const { return group_; }

  // Keeps what it takes to make its forms later, or else makes them now.
  void keep_recipe(auto&... info) {
    try {
      recipe_ = std::make_unique<Recipe>(info...);
    } catch (const base::Error& error) {
      obstacle_ = error;
      return;
    }
    adopt_recipe();
  }
  // Null where the program's own layout and pipeline serve in both forms.
  VkPipelineLayout twin_layout() const { return layout_; }
  // Given what the command buffer has set, whether its draws turn alpha into coverage.
  bool loses_coverage(bool is_set) const {
    return coverage_ == Recipe::Coverage::lost ||
           (coverage_ == Recipe::Coverage::dynamic && is_set);
  }
  // Both wait at the first call, and record why a shader has no twin.
  const Form& counted(bool may_lose_coverage = false);
  // The original shaders, on the twin layout.
  const Form& carrier();

  // A ray-tracing pipeline is made with its twins, since the program's tables name its shaders.
  const std::vector<Stage>& stages() const { return stages_; }
  Shader& shader_of(const Stage& stage) const { return stage.identify(name.get()); }
  void become_counted(Form form);
  bool is_always_counted() const { return is_always_counted_; }

  GivenName name;

 private:
  void adopt_recipe();
  void adopt_libraries();
  Form make_form(bool with_twins, bool may_lose_coverage);

  Device& device_;
  std::vector<Stage> stages_;
  std::vector<std::shared_ptr<Pipeline>> libraries_;
  std::array<std::uint32_t, 3> group_{};
  std::once_flag named_;
  std::vector<Shader*> own_;  // By stage.
  std::vector<Member> members_;

  std::mutex mutex_;
  std::unique_ptr<Recipe> recipe_;
  std::optional<base::Error> obstacle_;  // Why there is no recipe.
  VkPipelineLayout layout_ = nullptr;
  Recipe::Coverage coverage_ = Recipe::Coverage::kept;
  bool has_fragments_ = false;
  std::optional<bool> only_form_;               // Of a recipe that did not last.
  std::array<std::optional<Form>, 2> counted_;  // By whether coverage may be lost.
  std::optional<Form> carrier_;
  bool is_always_counted_ = false;
};

using Pipelines = Objects<VkPipeline, Pipeline>;
using ShaderObjects = Objects<VkShaderEXT, Pipeline>;

}  // namespace warpglass::agent::vulkan
