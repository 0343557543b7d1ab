// The program's modules and kernels, and their twins.
#pragma once

#include <map>
#include <optional>

#include "agent/common/kernel_identity.h"
#include "agent/level_zero/context.h"
#include "agent/level_zero/device.h"
#include "wire/messages.h"

namespace warpglass::agent::level_zero {

struct Twin {
  std::uint64_t id = 0;
  wire::TwinCode code;
  ze_module_handle_t module = nullptr;
};

class Module;

// What the program has set on a kernel object. A launch takes all of it when it is appended.
struct Setup {
  struct Argument {
    std::size_t size = 0;
    std::optional<std::string> bytes;  // Shared memory has none.
  };

  std::shared_ptr<Module> module;
  KernelIdentity* identity = nullptr;
  std::array<std::uint32_t, 3> group{};
  std::vector<std::optional<Argument>> arguments;
  std::optional<std::array<std::uint32_t, 3>> offset;
  std::optional<ze_kernel_indirect_access_flags_t> indirect_access;
  std::optional<ze_cache_config_flags_t> cache_config;
};

// Null for a kernel that we did not see made. Later settings leave the result as it is.
std::shared_ptr<const Setup> setup_of(ze_kernel_handle_t kernel);

// It may be used again once its launch is appended.
using OwnKernel = std::shared_ptr<std::remove_pointer_t<ze_kernel_handle_t>>;

class Module : public std::enable_shared_from_this<Module> {
 public:
  Module(std::shared_ptr<Context> context, Device& device, ze_module_handle_t handle,
         const ze_module_desc_t& given);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  std::uint64_t code_hash() const { return code_hash_; }
  // These two throw base::Error with the reason why the program's own kernel must run.
  const Twin& twin_of(const KernelIdentity& kernel);
  // A kernel object of ours with the program's settings: the twin's, or without one the original's.
  OwnKernel arm(const Setup& setup, const Twin* twin, void* counters);
  // Before the program destroys its module, which it may do only once the launches have ended.
  void close();

 private:
  struct Slot {
    std::mutex mutex;
    Twin twin;
    std::optional<base::Error> failure;
  };
  // Objects with one key have had the same kinds of settings, so none is left over from earlier.
  using Key = std::tuple<const KernelIdentity*, const Twin*, bool, bool, bool>;

  Twin make_twin(const KernelIdentity& kernel) const;

  std::shared_ptr<Context> context_;
  Device& device_;
  ze_module_handle_t handle_;
  wire::LevelZeroModule source_;  // Kept only while counting.
  bool is_linked_ = false;
  std::uint64_t code_hash_ = 0;

  std::mutex mutex_;
  std::map<const KernelIdentity*, Slot> slots_;
  // The driver may look at a kernel until its queue is synchronised, so these last as the module
  // does.
  std::multimap<Key, ze_kernel_handle_t> idle_;
};

}  // namespace warpglass::agent::level_zero
