#include "agent/vulkan/pipeline.h"

#include <algorithm>
#include <charconv>

#include "agent/common/spirv_scan.h"

namespace warpglass::agent::vulkan {
namespace {

int rank_of(wire::Stage stage) {
  const bool is_last = stage == wire::Stage::fragment || stage == wire::Stage::ray_generation;
  return is_last ? static_cast<int>(wire::kStages.size()) : static_cast<int>(stage);
}

std::string text_of(const VkPipelineExecutableStatisticKHR& statistic) {
  switch (statistic.format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
      return statistic.value.b32 != VK_FALSE ? "true" : "false";
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
      return std::to_string(statistic.value.i64);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
      // NVIDIA's driver leaves other bits above this one.
      return std::to_string(std::string_view(statistic.name) == "Local Memory Size"
                                ? statistic.value.u64 & UINT32_MAX
                                : statistic.value.u64);
    default:
      std::array<char, 32> digits{};
      return {digits.data(), std::to_chars(digits.begin(), digits.end(), statistic.value.f64).ptr};
  }
}

template <typename Item>
std::vector<Item> list(auto get, VkDevice device, const auto& info, VkStructureType type) {
  std::uint32_t count = 0;
  if (get(device, &info, &count, nullptr) != VK_SUCCESS) return {};
  std::vector<Item> items(count, Item{type});
  items.resize(get(device, &info, &count, items.data()) == VK_SUCCESS ? count : 0);
  return items;
}

}  // namespace

Pipeline::Pipeline(Device& device, std::span<const VkPipelineShaderStageCreateInfo> stages,
                   const VkPipelineLibraryCreateInfoKHR* libraries)
    : device_(device), stages_(stages.begin(), stages.end()) {
  if (stages_.size() == 1 && stages_[0].stage == wire::Stage::compute && stages_[0].module) {
    group_ = group_size_in(stages_[0].module->code, stages_[0].entry, stages_[0].constants);
  }
  if (libraries == nullptr) return;
  for (VkPipeline library : std::span(libraries->pLibraries, libraries->libraryCount)) {
    if (const auto& known = Pipelines::find(library)) libraries_.push_back(known);
  }
}

std::shared_ptr<Pipeline> Pipeline::stand_in(Device& device, const std::string& name,
                                             const base::Error& why) {
  auto pipeline = std::make_shared<Pipeline>(
      device, std::span<const VkPipelineShaderStageCreateInfo>(), nullptr);
  Shader& shader = Shader::find(name, 0);
  if (wishes().collector && !shader.is_refused) shader.refuse(why);
  std::call_once(pipeline->named_, [&] { pipeline->members_ = {{wire::Stage::compute, &shader}}; });
  return pipeline;
}

const std::vector<Pipeline::Member>& Pipeline::members() {
  std::call_once(named_, [&] {
    for (const Stage& stage : stages_) {
      own_.push_back(&shader_of(stage));
      members_.push_back({stage.stage, own_.back()});
    }
    for (const auto& library : libraries_)
      std::ranges::copy(library->members(), std::back_inserter(members_));
    std::ranges::sort(members_, {}, [](const Member& each) {
      return std::tuple<int, const std::string&, std::uint64_t>(
          rank_of(each.stage), each.shader->name, each.shader->hash);
    });
    const auto repeats = std::ranges::unique(members_, {}, &Member::shader);
    members_.erase(repeats.begin(), repeats.end());
    if (!wishes().collector) return;
    const std::optional<base::Error>& lack = device_.abilities.cannot_count;
    for (const Member& each : members_) {
      if (lack) each.shader->refuse(*lack);
      if (!lack && obstacle_) each.shader->pass_over(*obstacle_);
    }
  });
  return members_;
}

Pipeline::Form Pipeline::make_form(bool with_twins) {
  Form form;
  std::vector<VkPipeline> libraries;
  for (const auto& library : libraries_) {
    const Form& part = with_twins ? library->counted() : library->carrier();
    if (part.pipeline.handle == nullptr)
      throw base::Error("one of its pipeline's libraries could not be made again");
    libraries.push_back(part.pipeline.handle);
    form.twins.insert(part.twins.begin(), part.twins.end());
  }
  std::deque<StageCode> codes;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const Stage& stage = stages_[i];
    if (const auto twin = with_twins
                              ? device_.twins->get(stage, *own_[i], !recipe_->keeps_coverage())
                              : nullptr) {
      form.twins[own_[i]] = twin;
      codes.emplace_back(device_, twin->code.code, std::span<const wire::SpecializationConstant>());
    } else if (stage.module) {
      codes.emplace_back(device_, stage.module->code, stage.constants);
    } else {
      throw base::Error("the program gave the driver only identifiers for its pipeline's code",
                        "clear or turn off the program's shader cache");
    }
  }
  form.pipeline =
      recipe_->build(device_, codes, libraries, !with_twins && device_.abilities.has_statistics);
  return form;
}

const Pipeline::Form& Pipeline::counted() {
  members();
  std::unique_lock lock(mutex_);
  if (counted_) return *counted_;
  if (!recipe_) return counted_.emplace();
  const OverheadSpan overhead;
  ++device_.disturbances;
  Form form;
  try {
    form = make_form(true);
  } catch (const base::Error& error) {
    for (const Member& each : members_) each.shader->pass_over(error);
  }
  if (form.pipeline.handle == nullptr || device_.abilities.has_statistics) {
    lock.unlock();
    const Form& plain = carrier();
    lock.lock();
    if (form.pipeline.handle == nullptr) form = plain;
  }
  return counted_ ? *counted_ : counted_.emplace(std::move(form));
}

const Pipeline::Form& Pipeline::carrier() {
  members();
  const std::lock_guard lock(mutex_);
  if (carrier_) return *carrier_;
  carrier_.emplace();
  if (!recipe_) return *carrier_;
  const OverheadSpan overhead;
  ++device_.disturbances;
  try {
    carrier_ = make_form(false);
  } catch (const base::Error&) {
    return *carrier_;  // Whoever needs it says what is lost.
  }
  if (device_.abilities.has_statistics && !recipe_->is_library())
    record_statistics(carrier_->pipeline.handle);
  return *carrier_;
}

void Pipeline::become_counted(Form form) {
  for (const auto& library : libraries_)
    form.twins.insert(library->counted().twins.begin(), library->counted().twins.end());
  is_always_counted_ = !form.twins.empty();
  counted_ = std::move(form);
}

void Pipeline::record_statistics(VkPipeline pipeline) {
  const Driver& next = device_.next;
  const auto executables = list<VkPipelineExecutablePropertiesKHR>(
      next.vkGetPipelineExecutablePropertiesKHR, device_.handle,
      VkPipelineInfoKHR{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, pipeline},
      VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR);
  for (std::uint32_t index = 0; index < executables.size(); ++index) {
    const auto statistics = list<VkPipelineExecutableStatisticKHR>(
        next.vkGetPipelineExecutableStatisticsKHR, device_.handle,
        VkPipelineExecutableInfoKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                    pipeline, index},
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR);
    for (const Member& member : members_) {
      if ((executables[index].stages >> static_cast<int>(member.stage) & 1) == 0) continue;
      for (const VkPipelineExecutableStatisticKHR& each : statistics) {
        write(wire::StatisticRecord{member.shader->id(), name_id(executables[index].name),
                                    name_id(each.name), name_id(each.description),
                                    name_id(text_of(each))});
      }
    }
  }
}

}  // namespace warpglass::agent::vulkan
