// A command buffer has two forms. The program's own gains only timestamps. The counted one is ours:
// it has the same commands and timestamps, with twins in the place of shaders.
#pragma once

#include <tuple>
#include <unordered_set>

#include "agent/vulkan/recording.h"

namespace warpglass::agent::vulkan {

struct CommandPool {
  std::uint32_t family = 0;
  bool is_protected = false;
  Owned<VkCommandPool> for_counted_forms;  // The program guards it along with its own.
  std::unordered_set<VkCommandBuffer> buffers;
};

class CommandBuffer {
 public:
  enum class Point : std::uint8_t { graphics, compute, rays };

  CommandBuffer(Device& parent, VkCommandBuffer own, std::shared_ptr<CommandPool> pool,
                VkCommandBufferLevel level)
      : device(parent), handle(own), pool_(std::move(pool)), level_(level) {}

  void begin(const VkCommandBufferBeginInfo& info);
  void end();
  void free_counted_form() const;
  const std::shared_ptr<Recording>& recording() const { return recording_; }

  // Null while no counted form is being recorded.
  VkCommandBuffer counted() const { return counted_; }
  // Gives the counted form up. Without a reason, a later one may stand in.
  void spoil(const std::optional<base::Error>& why);

  void both(auto next, const auto&... arguments) {
    next(handle, arguments...);
    if (counted_ != nullptr) next(counted_, arguments...);
  }
  void add(const Step& step) { recording_->steps.push_back(step); }
  // Records a command between timestamps.
  void timed(Step step, auto next, const auto&... arguments) {
    step.start = last_stamp_ != kNoStamp ? last_stamp_ : stamp();
    both(next, arguments...);
    step.end = last_stamp_ = stamp();
    add(step);
  }
  // `shape` has groups for a dispatch, and zeros where a buffer gives the size.
  void launch(Point point, Step step, auto next, const auto&... arguments) {
    const bool uses_mailbox = prepare_launch(point, step);
    timed(step, next, arguments...);
    if (uses_mailbox) finish_rays();
  }
  // After work that has no timestamp of its own.
  void forget_time() { last_stamp_ = kNoStamp; }
  // A timestamp takes a query for each view.
  void enter_pass(std::uint32_t views) {
    views_ = std::max(views, 1U);
    has_had_pass_ = true;
    forget_time();
  }

  void bind(Point point, VkPipelineBindPoint asked, VkPipeline pipeline);
  // Only in the counted form. A null object leaves the stage out.
  void bind_object(VkShaderStageFlagBits stage, VkShaderEXT object);
  void push(VkPipelineLayout layout, VkShaderStageFlags stages, std::uint32_t offset,
            std::uint32_t size, const void* values);
  void execute(std::span<const VkCommandBuffer> secondaries);

  Device& device;
  VkCommandBuffer handle;
  std::atomic<std::uint32_t> name{0};
  bool has_alpha_coverage = false;  // As dynamic state.
  bool is_in_feedback = false;      // Transform feedback, during which no shader may be bound.

 private:
  struct Bound {
    Pipeline* pipeline = nullptr;
    const Pipeline::Form* form = nullptr;  // The one that the counted form has now.
  };
  struct Push {
    VkPipelineLayout layout;
    VkShaderStageFlags stages;
    std::uint32_t offset;
    std::string values;
  };
  using ObjectSet = std::map<VkShaderStageFlagBits, std::shared_ptr<Pipeline>>;
  using Size = std::array<std::uint64_t, 3>;

  bool wants_counted_form(const VkCommandBufferBeginInfo& info) const;
  std::uint32_t stamp();
  void switch_to(Point point, const Pipeline::Form& form);
  void switch_object(VkShaderStageFlagBits stage, const Pipeline::Form& form);
  const Pipeline::Form& form_of(Pipeline& pipeline) const;
  void combine_objects();
  void follow_coverage();
  bool prepare_launch(Point point, Step& step);
  VkDeviceAddress add_heads(Step& step, bool for_rays);
  void post(VkDeviceAddress table);
  void finish_rays();
  void push_counted(const Push& push, bool for_rays) const;

  std::shared_ptr<CommandPool> pool_;
  VkCommandBufferLevel level_;
  std::shared_ptr<Recording> recording_ = std::make_shared<Recording>(device);
  VkCommandBuffer own_counted_ = nullptr;  // It is used again for each recording.
  VkCommandBuffer counted_ = nullptr;
  bool has_stamps_ = false;
  std::uint32_t last_stamp_ = kNoStamp;
  std::uint32_t views_ = 1;
  bool has_had_pass_ = false;
  std::array<Bound, 3> bound_;
  ObjectSet objects_;  // Those for draws; empty while a pipeline serves.
  const Pipeline::Form* fragment_form_ = nullptr;  // Among those, as the counted form has it.
  std::map<ObjectSet, Pipeline*> combinations_;
  std::vector<Push> pushes_;                                      // The latest for each range.
  std::map<std::pair<Pipeline*, Size>, std::uint64_t> launches_;  // Draws have no size here.
};

using CommandBuffers = HandleTable<VkCommandBuffer, CommandBuffer>;

template <auto kNext, auto kHandler, typename = decltype(kNext)>
struct CommandHook;

// The handler gets the command buffer, the next layer's function, and the other arguments.
template <auto kNext, auto kHandler, typename... Arguments>
struct CommandHook<kNext, kHandler, void (*Driver::*)(VkCommandBuffer, Arguments...)> {
  static void call(VkCommandBuffer handle, Arguments... arguments) {
    CommandBuffer& buffer = *CommandBuffers::find(handle);
    kHandler(buffer, buffer.device.next.*kNext, arguments...);
  }
};

// Makes all earlier commands finish, and their writes seen, before any later one starts.
void add_full_barrier(const Driver& next, VkCommandBuffer buffer);

}  // namespace warpglass::agent::vulkan

#define WG_HOOK_COMMAND(name, ...) \
  hooks[#name] = reinterpret_cast<PFN_vkVoidFunction>(CommandHook<&Driver::name, __VA_ARGS__>::call)
