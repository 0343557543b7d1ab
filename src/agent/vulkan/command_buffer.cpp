#include "agent/vulkan/command_buffer.h"

#include <algorithm>
#include <bit>

namespace warpglass::agent::vulkan {
namespace {

// A program that records each frame anew pays for a counted form in every one. After this many
// steps for nothing, we record none until a launch is chosen or a pipeline is made.
constexpr std::uint64_t kMostIdleSteps = 20'000;

std::uint32_t inherited_views(const VkCommandBufferInheritanceInfo& info) {
  if (const auto& pass = RenderPasses::find(info.renderPass)) return pass->most_views;
  const auto* rendering = find_in_chain<VkCommandBufferInheritanceRenderingInfo>(
      info.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
  return rendering != nullptr ? std::popcount(rendering->viewMask) : 1;
}

}  // namespace

void add_full_barrier(const Driver& next, VkCommandBuffer buffer) {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  next.vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &all, 0, nullptr, 0, nullptr);
}

bool CommandBuffer::wants_counted_form(const VkCommandBufferBeginInfo& info) const {
  if (!device.counts() || pool_->is_protected || !device.abilities.runs_shaders(pool_->family))
    return false;
  const bool is_brief =
      (info.flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0 || recording_->submits == 1;
  return !wishes().launches.sampled || !is_brief || device.idle_steps < kMostIdleSteps;
}

void CommandBuffer::begin(const VkCommandBufferBeginInfo& info) {
  const bool is_wanted = wants_counted_form(info);
  const std::size_t steps_before = recording_->steps.size();
  recording_ = std::make_shared<Recording>(device);
  recording_->steps.reserve(steps_before);
  recording_->may_overlap_itself = (info.flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
  recording_->runs_once = (info.flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0;
  const bool is_secondary = level_ == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
  // A secondary that overlaps itself may do so within a render pass, where no query can be reset.
  // Nor can the host reset one between two runs, as it must for a queue that only transfers.
  const bool can_reset = !recording_->may_overlap_itself ||
                         (!is_secondary && device.abilities.runs_shaders(pool_->family));
  has_stamps_ = device.is_chosen && device.abilities.times(pool_->family) && !pool_->is_protected &&
                can_reset;
  const bool is_in_pass =
      is_secondary && (info.flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0;
  enter_pass(is_in_pass ? inherited_views(*info.pInheritanceInfo) : 1);
  has_had_pass_ = is_in_pass;
  has_alpha_coverage = is_in_feedback = false;
  bound_ = {};
  objects_.clear();
  combinations_.clear();
  pushes_.clear();
  launches_.clear();
  spoil({});
  if (!is_wanted) return;
  try {
    if (!device.can_mirror) throw base::Error("the driver has more commands than we can follow");
    if (pool_->for_counted_forms.handle == nullptr)
      pool_->for_counted_forms = device.new_command_pool(pool_->family);
    if (own_counted_ == nullptr)
      own_counted_ = device.new_command_buffer(pool_->for_counted_forms.handle, level_);
    check(device.next.vkBeginCommandBuffer(own_counted_, &info), "begin our command buffer");
    counted_ = own_counted_;
  } catch (const base::Error& error) {
    recording_->obstacle = error;
  }
}

void CommandBuffer::spoil(const std::optional<base::Error>& why) {
  if (counted_ == nullptr) return;
  device.next.vkResetCommandBuffer(std::exchange(counted_, nullptr), 0);
  recording_->obstacle = why;
}

void CommandBuffer::end() {
  std::vector<Recording::Candidate>& candidates = recording_->candidates;
  for (const auto& [launch, count] : launches_) {
    for (const Pipeline::Member& each : launch.first->members())
      candidates.push_back({each.shader, {launch.second, launch.first->group()}});
  }
  const auto key_of = [](const Recording::Candidate& each) {
    return std::pair(each.shader, each.shape.lanes);
  };
  std::ranges::sort(candidates, {}, key_of);
  const auto repeats = std::ranges::unique(candidates, {}, key_of);
  candidates.erase(repeats.begin(), repeats.end());
  if (counted_ == nullptr) return;
  if (device.next.vkEndCommandBuffer(counted_) != VK_SUCCESS)
    return spoil(base::Error("the driver refused to record our command buffer"));
  recording_->counted_form = std::exchange(counted_, nullptr);
  device.idle_steps += recording_->steps.size();
}

void CommandBuffer::free_counted_form() const {
  if (own_counted_ != nullptr)
    device.next.vkFreeCommandBuffers(device.handle, pool_->for_counted_forms.handle, 1,
                                     &own_counted_);
}

std::uint32_t CommandBuffer::stamp() {
  if (!has_stamps_) return kNoStamp;
  constexpr std::uint32_t kInBlock = QueryPool::kQueriesInBlock;
  Recording& recording = *recording_;
  const auto room = static_cast<std::uint32_t>(recording.queries.size()) * kInBlock;
  // Lavapipe takes a timestamp along with the draws that follow it, unless another comes first.
  const bool is_doubled = device.abilities.is_cpu && has_had_pass_;
  const std::uint32_t queries = is_doubled ? 2 * views_ : views_;
  if (recording.stamps + queries > room) {
    const QueryPool::Block block = device.queries.take();
    if (block.pool == nullptr) return kNoStamp;
    recording.queries.push_back(block);
    recording.stamps = room;
  }
  QueryPool::Block& block = recording.queries.back();
  for (std::uint32_t i = 0; i < queries; i += views_) {
    both(device.next.vkCmdWriteTimestamp, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, block.pool,
         block.first + recording.stamps % kInBlock + i);
  }
  block.written |= std::uint64_t{1} << recording.stamps % kInBlock;
  return std::exchange(recording.stamps, recording.stamps + queries);
}

// The program's own secondary cannot serve in the counted form: that would undo its primary.
void CommandBuffer::execute(std::span<const VkCommandBuffer> secondaries) {
  std::vector<VkCommandBuffer> counted_forms;
  for (VkCommandBuffer each : secondaries) {
    const std::shared_ptr<Recording>& secondary = CommandBuffers::find(each)->recording();
    add({.type = Step::Type::secondary,
         .index = static_cast<std::uint32_t>(recording_->secondaries.size())});
    recording_->secondaries.push_back(secondary);
    counted_forms.push_back(secondary->counted_form);
    if (secondary->counted_form == nullptr) spoil(secondary->obstacle);
  }
  const auto count = static_cast<std::uint32_t>(secondaries.size());
  device.next.vkCmdExecuteCommands(handle, count, secondaries.data());
  if (counted_ != nullptr) device.next.vkCmdExecuteCommands(counted_, count, counted_forms.data());
  forget_time();
  pushes_.clear();
}

}  // namespace warpglass::agent::vulkan
