#include "agent/vulkan/choice.h"

#include "agent/vulkan/command_buffer.h"

namespace warpglass::agent::vulkan {
namespace {

// The launches that wait to be saved may hold this much of the host's memory, and one buffer more.
constexpr std::size_t kMostHomeBytes = std::size_t{256} << 20;

using Shaders = std::vector<Shader*>;

void sample(Recording& recording, Shaders& chosen) {
  recording.for_each_recording([&](const Recording& each) {
    for (const auto& [shader, shape] : each.candidates) {
      const bool is_due =
          static_cast<bool>(shader->sampler.choose(wishes().launches, shape.lanes, shape.group));
      if ((is_due || shader->is_owed) && !shader->is_refused) chosen.push_back(shader);
    }
  });
}

// In the order in which a Leg writes them.
void number_launches(const Recording& recording, Leg::Run& run, Shaders& chosen) {
  for (const Step& step : recording.steps) {
    if (step.type == Step::Type::secondary)
      number_launches(*recording.secondaries[step.index], run, chosen);
    if (step.pipeline == nullptr) continue;
    for (const Pipeline::Member& each : step.pipeline->members()) {
      run.chosen.push_back(static_cast<bool>(
          each.shader->sampler.choose(wishes().launches, step.shape.lanes, step.shape.group)));
      if (run.chosen.back() && !each.shader->is_refused &&
          (chosen.empty() || chosen.back() != each.shader))
        chosen.push_back(each.shader);
    }
  }
}

bool has_room(Device& device) {
  if (device.homes.lent_bytes() <= kMostHomeBytes) return true;
  const OverheadSpan overhead;
  device.for_each_queue([](Queue& each) { each.drain(); });
  return device.homes.lent_bytes() <= kMostHomeBytes;
}

}  // namespace

Leg::Run choose_form(Queue& queue, VkCommandBuffer handle) {
  const CommandBuffer& buffer = *CommandBuffers::find(handle);
  Leg::Run run{buffer.recording(), buffer.name};
  Recording& recording = *run.recording;
  run.turn = std::make_unique<Turn>(queue, recording);
  if (!queue.device.counts() || !is_recording()) return run;
  Shaders chosen;
  wishes().launches.sampled ? sample(recording, chosen) : number_launches(recording, run, chosen);
  if (chosen.empty()) return run;

  std::optional<base::Error> obstacle = recording.obstacle;
  if (!run.turn->is_undisturbed()) {
    obstacle = base::Error("its command buffer was still running on another queue",
                           "record one for each queue");
  } else if (recording.counted_form != nullptr && !has_room(queue.device)) {
    obstacle = base::Error("too many counted launches were waiting for the device at once",
                           "count fewer with --launches, or lower --buffer-size");
  }
  const bool is_owed = !obstacle && recording.counted_form == nullptr;
  for (Shader* shader : chosen) {
    shader->is_owed = is_owed;
    if (obstacle) shader->pass_over(*obstacle);
  }
  if (!obstacle) queue.device.idle_steps = 0;
  run.is_counted = !obstacle && !is_owed;
  return run;
}

}  // namespace warpglass::agent::vulkan
