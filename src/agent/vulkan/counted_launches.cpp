// The part of a command buffer that puts twins in the place of shaders.
#include <algorithm>

#include "agent/vulkan/command_buffer.h"

namespace warpglass::agent::vulkan {
namespace {

constexpr std::size_t kSlotsInDraw = 5;
constexpr std::uint64_t kGuessedLanes = 1 << 20;
constexpr std::size_t kMostCounterBytes = std::size_t{512} << 20;

// It sizes only the sample of groups, and the room for lifetimes.
wire::LaunchShape guess_shape(const Step& step, wire::Stage stage) {
  if (step.knows_its_lanes) return step.shape;
  const auto [x, y, z] = step.shape.lanes;
  const bool is_told = stage == wire::Stage::vertex || stage == wire::Stage::ray_generation;
  return {{is_told && x * y * z != 0 ? x * y * z : kGuessedLanes, 1, 1},
          {wire::kTicketsInGroup, 1, 1}};
}

bool records(const Pipeline::Form& form) {
  return std::ranges::any_of(
      form.twins, [](const auto& each) { return each.second->code.layout.recording.has_value(); });
}

base::Error not_made_again() {
  return base::Error("a pipeline in its command buffer could not be made again",
                     "see the note on that pipeline's shaders");
}

}  // namespace

const Pipeline::Form& CommandBuffer::form_of(Pipeline& pipeline) const {
  return pipeline.counted(pipeline.loses_coverage(has_alpha_coverage));
}

void CommandBuffer::switch_object(VkShaderStageFlagBits stage, const Pipeline::Form& form) {
  if (!form.exists()) return spoil(not_made_again());
  if (stage == VK_SHADER_STAGE_FRAGMENT_BIT) fragment_form_ = &form;
  device.next.vkCmdBindShadersEXT(counted_, 1, &stage, &form.object.handle);
}

void CommandBuffer::switch_to(Point point, const Pipeline::Form& form) {
  if (!form.exists()) return spoil(not_made_again());
  if (std::exchange(bound_.at(static_cast<std::size_t>(point)).form, &form) == &form) return;
  if (form.object.handle != nullptr) return switch_object(VK_SHADER_STAGE_COMPUTE_BIT, form);
  device.next.vkCmdBindPipeline(
      counted_,
      point == Point::compute ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS,
      form.pipeline.handle);
}

void CommandBuffer::bind(Point point, VkPipelineBindPoint asked, VkPipeline pipeline) {
  device.next.vkCmdBindPipeline(handle, asked, pipeline);
  const std::shared_ptr<Pipeline>& known = Pipelines::find(pipeline);
  Bound& bound = bound_.at(static_cast<std::size_t>(point));
  if (known && bound.pipeline != known.get()) recording_->pipelines.push_back(known);
  bound = {known.get()};
  if (point == Point::graphics) objects_.clear();
  if (counted_ == nullptr) return;
  if (!known)
    return spoil(base::Error("its command buffer has a pipeline of a kind that we do not know"));
  known->twin_layout() != nullptr ? switch_to(point, form_of(*known))
                                  : device.next.vkCmdBindPipeline(counted_, asked, pipeline);
}

void CommandBuffer::bind_object(VkShaderStageFlagBits stage, VkShaderEXT object) {
  const std::shared_ptr<Pipeline>& known = ShaderObjects::find(object);
  const Point point = stage == VK_SHADER_STAGE_COMPUTE_BIT ? Point::compute : Point::graphics;
  Bound& bound = bound_.at(static_cast<std::size_t>(point));
  if (point == Point::compute) {
    if (known && bound.pipeline != known.get()) recording_->pipelines.push_back(known);
    bound = {known.get()};
  } else {
    known ? void(objects_[stage] = known) : void(objects_.erase(stage));
    bound = {};
  }
  if (counted_ == nullptr) return;
  if (!known || known->twin_layout() == nullptr)
    return device.next.vkCmdBindShadersEXT(counted_, 1, &stage, &object);
  if (point == Point::compute) return switch_to(point, known->counted());
  recording_->pipelines.push_back(known);
  switch_object(stage, form_of(*known));
}

void CommandBuffer::combine_objects() {
  Pipeline*& all = combinations_[objects_];
  if (all == nullptr) {
    std::vector<std::shared_ptr<Pipeline>> parts;
    for (const auto& [stage, object] : objects_) parts.push_back(object);
    all = recording_->pipelines.emplace_back(Pipeline::of_objects(device, std::move(parts))).get();
  }
  bound_.at(static_cast<std::size_t>(Point::graphics)) = {all};
}

// The program may have turned alpha-to-coverage on or off since it bound its shaders.
void CommandBuffer::follow_coverage() {
  Bound& bound = bound_.at(static_cast<std::size_t>(Point::graphics));
  if (bound.pipeline->twin_layout() == nullptr) return;
  const auto fragments = objects_.find(VK_SHADER_STAGE_FRAGMENT_BIT);
  const Pipeline::Form& form = form_of(*bound.pipeline);
  const bool is_bound = objects_.empty() ? &form == bound.form
                                         : fragments == objects_.end() ||
                                               &form_of(*fragments->second) == fragment_form_;
  if (!is_bound && is_in_feedback)
    throw base::Error("its command buffer changes alpha-to-coverage for transform feedback");
  if (objects_.empty()) return switch_to(Point::graphics, form);
  if (!is_bound) switch_object(VK_SHADER_STAGE_FRAGMENT_BIT, form_of(*fragments->second));
  bound.form = &form;
}

void CommandBuffer::push_counted(const Push& push, bool for_rays) const {
  const std::shared_ptr<TwinLayout>& twin = TwinLayouts::find(push.layout);
  const bool is_ours = twin && !for_rays;
  device.next.vkCmdPushConstants(counted_, is_ours ? twin->handle : push.layout,
                                 is_ours ? VkFlags{VK_SHADER_STAGE_ALL} : push.stages, push.offset,
                                 push.values.size(), push.values.data());
}

void CommandBuffer::push(VkPipelineLayout layout, VkShaderStageFlags stages, std::uint32_t offset,
                         std::uint32_t size, const void* values) {
  device.next.vkCmdPushConstants(handle, layout, stages, offset, size, values);
  if (counted_ == nullptr) return;
  Push push{layout, stages, offset, {static_cast<const char*>(values), size}};
  push_counted(push, false);
  if (device.next.vkCmdTraceRaysKHR == nullptr) return;
  std::erase_if(pushes_, [&](const Push& each) {
    return each.stages == stages && each.offset == offset && each.values.size() == size;
  });
  pushes_.push_back(std::move(push));
}

VkDeviceAddress CommandBuffer::add_heads(Step& step, bool for_rays) {
  if (device.counters.lent_bytes() > kMostCounterBytes) {
    throw base::Error("the counters of all recorded commands would take too much memory",
                      "count fewer shaders with --filter");
  }
  Recording& recording = *recording_;
  step.index = static_cast<std::uint32_t>(recording.heads.size());
  std::vector<std::uint64_t> table(for_rays ? ShaderTwins::kRaySlots : kSlotsInDraw);
  for (const Pipeline::Member& member : step.pipeline->members()) {
    const auto twin = step.twins->twins.find(member.shader);
    if (twin == step.twins->twins.end()) continue;
    const wire::CounterLayout& layout = twin->second->code.layout;
    const Region region =
        recording.counters.take(device.counters, layout.recording ? wire::data_offset(layout)
                                                                  : wire::control_offset(layout));
    recording.heads.push_back({twin->second.get(), region, guess_shape(step, member.stage)});
    table.at(twin->second->slot) = region.address;
  }
  return recording.tables.take(device.counters, table).address;
}

void CommandBuffer::post(VkDeviceAddress table) {
  const Region& mailbox = device.twins->mailbox();
  add_full_barrier(device.next, counted_);
  device.next.vkCmdUpdateBuffer(counted_, mailbox.buffer, mailbox.offset, sizeof table, &table);
  add_full_barrier(device.next, counted_);
}

void CommandBuffer::finish_rays() {
  if (recording_->steps.back().twins != nullptr) post(0);
  for (const Push& each : pushes_) push_counted(each, false);
}

// Returns whether `finish_rays` must follow.
bool CommandBuffer::prepare_launch(Point point, Step& step) try {
  const Bound& bound = bound_.at(static_cast<std::size_t>(point));
  if (point == Point::graphics && bound.pipeline == nullptr && !objects_.empty()) combine_objects();
  step.kind = wire::CommandKind::launch;
  step.pipeline = bound.pipeline;
  if (step.pipeline == nullptr) {
    const base::Error why("it is of a kind of pipeline that we do not know",
                          "have the program use ordinary pipelines");
    step.pipeline =
        recording_->pipelines.emplace_back(Pipeline::stand_in(device, "(unknown shaders)", why))
            .get();
  }
  Pipeline& pipeline = *step.pipeline;

  if (point == Point::compute && pipeline.group()[0] != 0) {
    step.shape.group = pipeline.group();
    for (std::size_t i = 0; i < 3; ++i) step.shape.lanes.at(i) *= pipeline.group().at(i);
    step.knows_its_lanes = std::ranges::count(step.shape.lanes, 0U) == 0;
  }
  if (!device.counts()) return false;
  const std::uint64_t number =
      ++launches_[{&pipeline, point == Point::compute ? step.shape.lanes : Size{}}];
  if (counted_ == nullptr) return false;

  if (point == Point::rays) {
    // Its pipeline has the program's own layout.
    for (const Push& each : pushes_) push_counted(each, true);
    if (!pipeline.is_always_counted()) return true;
    step.twins = &pipeline.counted();
    post(add_heads(step, true));
    return true;
  }
  if (point == Point::graphics) follow_coverage();
  if (counted_ == nullptr || bound.form == nullptr) return false;
  const Pipeline::Form& form = point == Point::compute ? pipeline.counted() : *bound.form;
  if (form.twins.empty()) return false;
  if (point == Point::compute) {
    // Repeats run unmodified, and give the times. Records cannot place groups that start at an
    // offset.
    const bool is_wanted = (is_power_of_four(number) || !wishes().launches.sampled) &&
                           !(step.has_offset && records(form));
    switch_to(point, is_wanted ? form : pipeline.carrier());
    if (!is_wanted || counted_ == nullptr) return false;
  }
  step.twins = &form;
  const VkDeviceAddress table = add_heads(step, false);
  device.next.vkCmdPushConstants(counted_, pipeline.twin_layout(), VK_SHADER_STAGE_ALL,
                                 device.abilities.push_bytes - sizeof table, sizeof table, &table);
  return false;
} catch (const base::Error& error) {
  spoil(error);
  return false;
}

}  // namespace warpglass::agent::vulkan
