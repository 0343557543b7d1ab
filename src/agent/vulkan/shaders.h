// A program's shaders as kernels, and their twins.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/common/per_process.h"
#include "agent/common/sampler.h"
#include "agent/vulkan/pools.h"
#include "wire/messages.h"

namespace warpglass::agent::vulkan {

// The program's name for an object. It may give one while another thread uses what was made of it.
class GivenName {
 public:
  void set(const std::string& text) {
    const std::lock_guard lock(mutex_);
    text_ = text;
  }
  std::string get() const {
    const std::lock_guard lock(mutex_);
    return text_;
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

struct ShaderModule {
  explicit ShaderModule(const VkShaderModuleCreateInfo& info);

  std::string code;
  std::uint64_t hash;
  std::string source_name;
  GivenName name;
};

// One for each name and code in the process. Never destroyed.
struct Shader {
  static Shader& find(const std::string& name, std::uint64_t hash);

  std::uint32_t id();
  // Says why it has no counts, and stops asking for them.
  void refuse(const base::Error& why);
  // Says why some launch has none.
  void pass_over(const base::Error& why);

  std::string name;
  std::uint64_t hash = 0;
  LaunchSampler sampler;
  std::atomic<bool> is_refused{false};
  std::atomic<bool> is_owed{false};  // A chosen launch had no counted form, so the next stands in.

 private:
  CachedId id_{};
};

// A shader as a pipeline has it.
struct Stage {
  explicit Stage(const VkPipelineShaderStageCreateInfo& info);

  // The module's name comes first, then the pipeline's, the source file's and the entry point's.
  Shader& identify(const std::string& pipeline_name) const;

  wire::Stage stage;
  std::shared_ptr<const ShaderModule> module;  // Null where the program gave no code.
  std::string entry;
  std::vector<wire::SpecializationConstant> constants;
};

struct ShaderTwin {
  std::uint64_t id = 0;
  wire::TwinCode code;
  std::uint32_t slot = 0;
};

// Those of one device. Threads may share it.
class ShaderTwins {
 public:
  // Any ray-tracing shader may find a table in the mailbox, so each table has a slot for them all.
  static constexpr std::uint32_t kRaySlots = 4096;

  explicit ShaderTwins(Device& device) : device_(device) {}

  // Null, with the reason recorded, if there can be none. The first call for each waits.
  std::shared_ptr<const ShaderTwin> get(const Stage& stage, Shader& shader, bool may_lose_coverage);
  // Throws base::Error.
  const Region& mailbox();

 private:
  struct Entry {
    std::once_flag asked;
    std::shared_ptr<const ShaderTwin> twin;
  };

  std::shared_ptr<const ShaderTwin> ask(const Stage& stage, Shader& shader, bool may_lose_coverage);

  Device& device_;
  std::mutex mutex_;
  std::map<std::pair<const Shader*, bool>, Entry> entries_;
  std::atomic<std::uint32_t> ray_slots_{0};
  MemoryPool::Loan mailbox_;
};

}  // namespace warpglass::agent::vulkan
