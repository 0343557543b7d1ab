#include "agent/vulkan/shaders.h"

#include <bit>
#include <cstring>

#include "agent/common/spirv_scan.h"
#include "agent/vulkan/hooks.h"
#include "base/hash.h"
#include "wire/archive.h"
#include "wire/probe_buffer.h"

namespace warpglass::agent::vulkan {
namespace {

struct KnownShaders {
  std::mutex mutex;
  std::map<std::pair<std::string, std::uint64_t>, Shader> all;
};

std::string digits_of(std::uint64_t hash) {
  std::string digits;
  for (int shift = 60; shift >= 40; shift -= 4) digits += "0123456789abcdef"[hash >> shift & 15];
  return digits;
}

}  // namespace

ShaderModule::ShaderModule(const VkShaderModuleCreateInfo& info)
    : code(reinterpret_cast<const char*>(info.pCode), info.codeSize),
      hash(base::hash64(code)),
      source_name(source_name_in(code)) {}

Shader& Shader::find(const std::string& name, std::uint64_t hash) {
  auto& known = per_process<KnownShaders>();
  const std::lock_guard lock(known.mutex);
  const auto [place, is_new] = known.all.try_emplace({name, hash});
  if (is_new) std::tie(place->second.name, place->second.hash) = place->first;
  return place->second;
}

std::uint32_t Shader::id() {
  return id_.get([&] { return kernel_id(name, hash); });
}

void Shader::refuse(const base::Error& why) {
  is_refused = true;
  pass_over(why);
}

void Shader::pass_over(const base::Error& why) {
  record_skip(id(), why.what(), why.remedy());
}

Stage::Stage(const VkPipelineShaderStageCreateInfo& info)
    : stage(static_cast<wire::Stage>(
          std::min<int>(std::countr_zero<VkFlags>(info.stage), wire::kStages.size() - 1))),
      module(Objects<VkShaderModule, ShaderModule>::find(info.module)),
      entry(info.pName) {
  const auto* inlined = find_in_chain<VkShaderModuleCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  if (!module && inlined != nullptr) module = std::make_shared<ShaderModule>(*inlined);
  const VkSpecializationInfo* given = info.pSpecializationInfo;
  if (given == nullptr) return;
  for (const VkSpecializationMapEntry& each : std::span(given->pMapEntries, given->mapEntryCount)) {
    if (each.offset + each.size > given->dataSize) continue;
    constants.push_back(
        {each.constantID, {static_cast<const char*>(given->pData) + each.offset, each.size}});
  }
}

Shader& Stage::identify(const std::string& pipeline_name) const {
  const std::uint64_t hash =
      module ? module->hash ^ base::hash64(entry + wire::encode(constants)) : 0;
  std::string name = module ? module->name.get() : "";
  if (name.empty()) name = pipeline_name;
  if (name.empty() && module && !module->source_name.empty())
    name = module->source_name + (entry == "main" ? "" : "/" + entry);
  if (name.empty()) name = entry != "main" ? entry : "shader-" + digits_of(hash);
  const std::string_view ending = wire::facts_of(stage).ending;
  if (name.ends_with(std::string(ending) + ".glsl")) name.resize(name.rfind('.'));
  return Shader::find(name.ends_with(ending) ? name : name.append(ending), hash);
}

std::shared_ptr<const ShaderTwin> ShaderTwins::ask(const Stage& stage, Shader& shader,
                                                   bool may_lose_coverage) {
  const Abilities& abilities = device_.abilities;
  const VkShaderStageFlags bit = 1U << static_cast<int>(stage.stage);
  if (!stage.module)
    throw base::Error(
        "the program gave the driver an identifier or a binary in the place of SPIR-V",
        "clear or turn off the program's shader cache");
  if ((abilities.storing_stages & bit) == 0) {
    throw base::Error("the device lets this stage write to no memory",
                      "counts do not depend on the device, so Mesa's lavapipe will do");
  }
  wire::TwinRequest request{.kernel = shader.name, .code_hash = shader.hash};
  request.vulkan = {
      stage.module->code,
      stage.entry,
      stage.stage,
      stage.constants,
      current_directory(),
      {.push_offset = static_cast<std::uint32_t>(abilities.push_bytes - sizeof(VkDeviceAddress)),
       .has_int64_atomics = abilities.has_int64_atomics,
       // On an H200, they hang a shader that traces a ray, calls a shader or ignores a hit.
       .has_subgroup_sums =
           (abilities.summing_stages & bit) != 0 && !wire::traces_rays(stage.stage),
       .has_clock = abilities.has_clock,
       .may_lose_coverage = may_lose_coverage}};
  wire::TwinReply reply = wishes().collector->ask(request);
  if (!reply.twin) throw base::Error(reply.reason, reply.remedy);
  const std::uint32_t slot =
      wire::traces_rays(stage.stage) ? ray_slots_++ : wire::facts_of(stage.stage).slot;
  if (slot >= kRaySlots)
    throw base::Error("the program has too many ray-tracing shaders", "choose some with --filter");
  if (reply.twin->delays_depth_test) {
    record_notice("the counts of " + shader.name +
                      " include any fragments that a depth or stencil test then rejects",
                  "it may discard, or write depth or coverage; without Warpglass, the device may "
                  "skip those fragments");
  }
  return std::make_shared<ShaderTwin>(ShaderTwin{reply.twin_id, std::move(*reply.twin), slot});
}

std::shared_ptr<const ShaderTwin> ShaderTwins::get(const Stage& stage, Shader& shader,
                                                   bool may_lose_coverage) {
  may_lose_coverage = may_lose_coverage && stage.stage == wire::Stage::fragment;
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[{&shader, may_lose_coverage}];
  lock.unlock();
  std::call_once(entry.asked, [&] {
    try {
      entry.twin = ask(stage, shader, may_lose_coverage);
    } catch (const base::Error& error) {
      shader.refuse(error);
    }
  });
  return entry.twin;
}

const Region& ShaderTwins::mailbox() {
  const std::lock_guard lock(mutex_);
  if (!mailbox_) {
    mailbox_ =
        device_.mailboxes.lend(sizeof(wire::ProbeControl));  // See BufferFinder::find_readable.
    std::memset(mailbox_->host, 0, mailbox_->bytes);
  }
  return *mailbox_;
}

}  // namespace warpglass::agent::vulkan
