#include "agent/vulkan/pipeline.h"

#include <algorithm>

#include "agent/common/spirv_scan.h"
#include "agent/vulkan/machine_code.h"

namespace warpglass::agent::vulkan {
namespace {

int rank_of(wire::Stage stage) {
  const bool is_last = stage == wire::Stage::fragment || stage == wire::Stage::ray_generation;
  return is_last ? static_cast<int>(wire::kStages.size()) : static_cast<int>(stage);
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

std::shared_ptr<Pipeline> Pipeline::of_objects(Device& device,
                                               std::vector<std::shared_ptr<Pipeline>> objects) {
  auto all = std::make_shared<Pipeline>(device, std::span<const VkPipelineShaderStageCreateInfo>(),
                                        nullptr);
  all->libraries_ = std::move(objects);
  all->adopt_libraries();
  return all;
}

void Pipeline::adopt_libraries() {
  for (const auto& library : libraries_) {
    if (layout_ == nullptr) layout_ = library->layout_;
    coverage_ = std::max(coverage_, library->coverage_);
    has_fragments_ = has_fragments_ || library->has_fragments_;
  }
}

void Pipeline::adopt_recipe() {
  layout_ = recipe_->layout();
  coverage_ = recipe_->coverage();
  has_fragments_ = std::ranges::count(stages_, wire::Stage::fragment, &Stage::stage) > 0;
  adopt_libraries();
  if (recipe_->lasts()) return;
  only_form_ = recipe_->is_library() || loses_coverage(true);
  counted();
  carrier();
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

Pipeline::Form Pipeline::make_form(bool with_twins, bool may_lose_coverage) {
  Form form;
  std::vector<VkPipeline> libraries;
  for (const auto& library : libraries_) {
    const Form& part = with_twins ? library->counted(may_lose_coverage) : library->carrier();
    if (part.pipeline.handle == nullptr)
      throw base::Error("one of its pipeline's libraries could not be made again");
    libraries.push_back(part.pipeline.handle);
    form.twins.insert(part.twins.begin(), part.twins.end());
  }
  std::deque<StageCode> codes;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const Stage& stage = stages_[i];
    if (const auto twin =
            with_twins ? device_.twins->get(stage, *own_[i], may_lose_coverage) : nullptr) {
      form.twins[own_[i]] = twin;
      codes.emplace_back(device_, twin->code.code, std::span<const wire::SpecializationConstant>());
    } else if (stage.module) {
      codes.emplace_back(device_, stage.module->code, stage.constants);
    } else {
      throw base::Error(
          "the program gave the driver identifiers or binaries in the place of SPIR-V",
          "clear or turn off the program's shader cache");
    }
  }
  static_cast<Product&>(form) =
      recipe_->build(device_, codes, libraries, with_twins ? 0 : machine_code_flags(device_));
  return form;
}

const Pipeline::Form& Pipeline::counted(bool may_lose_coverage) {
  members();
  may_lose_coverage = has_fragments_ && only_form_.value_or(may_lose_coverage);
  std::optional<Form>& known = counted_.at(may_lose_coverage ? 1 : 0);
  std::unique_lock lock(mutex_);
  if (known) return *known;
  if (!recipe_) {
    known.emplace();
    if (layout_ == nullptr) return *known;
    // A draw's shader objects are bound one by one.
    for (const auto& object : libraries_) {
      const Form& part = object->counted(may_lose_coverage);
      known->twins.insert(part.twins.begin(), part.twins.end());
    }
    return *known;
  }
  const OverheadSpan overhead;
  ++device_.disturbances;
  Form form;
  try {
    form = make_form(true, may_lose_coverage);
  } catch (const base::Error& error) {
    for (const Member& each : members_) each.shader->pass_over(error);
  }
  if (!form.exists() || (form.pipeline.handle != nullptr && device_.abilities.has_statistics)) {
    lock.unlock();
    const Form& plain = carrier();
    lock.lock();
    if (!form.exists()) form = plain;
  }
  return known ? *known : known.emplace(std::move(form));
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
    carrier_ = make_form(false, false);
  } catch (const base::Error&) {
    return *carrier_;  // Whoever needs it says what is lost.
  }
  VkPipeline pipeline = carrier_->pipeline.handle;
  if (device_.abilities.has_statistics && pipeline != nullptr && !recipe_->is_library())
    record_machine_code(device_, pipeline, members_);
  return *carrier_;
}

void Pipeline::become_counted(Form form) {
  for (const auto& library : libraries_)
    form.twins.insert(library->counted().twins.begin(), library->counted().twins.end());
  is_always_counted_ = !form.twins.empty();
  counted_[0] = std::move(form);
}

}  // namespace warpglass::agent::vulkan
