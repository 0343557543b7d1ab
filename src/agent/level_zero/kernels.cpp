#include "agent/level_zero/kernels.h"

#include "agent/common/counting.h"
#include "agent/common/spirv_scan.h"
#include "agent/level_zero/tracer.h"
#include "base/hash.h"

namespace warpglass::agent::level_zero {
namespace {

using Kernels = HandleTable<ze_kernel_handle_t, std::shared_ptr<Setup>>;

// It is never destroyed.
KernelIdentity& identity_of(const std::string& name, std::uint64_t code_hash) {
  static auto& mutex = *new std::mutex;
  static auto& all = *new std::map<std::pair<std::string, std::uint64_t>, KernelIdentity>;
  const std::lock_guard lock(mutex);
  return all.try_emplace({name, code_hash}, name, code_hash).first->second;
}

// The API gives a value without its size, which only the module tells.
std::vector<wire::SpecializationConstant> constants_of(std::string_view code,
                                                       const ze_module_constants_t* given) {
  std::vector<wire::SpecializationConstant> constants;
  if (given == nullptr || given->numConstants == 0) return constants;
  const std::map<std::uint32_t, std::size_t> sizes = constant_sizes_in(code);
  for (std::uint32_t i = 0; i < given->numConstants; ++i) {
    const auto size = sizes.find(given->pConstantIds[i]);
    if (size == sizes.end()) continue;
    const auto* value = static_cast<const char*>(given->pConstantValues[i]);
    constants.push_back({size->first, {value, size->second}});
  }
  return constants;
}

const ze_module_program_exp_desc_t* parts_of(const ze_module_desc_t& given) {
  const auto* next = static_cast<const ze_base_desc_t*>(given.pNext);
  while (next != nullptr && next->stype != ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC)
    next = static_cast<const ze_base_desc_t*>(next->pNext);
  return reinterpret_cast<const ze_module_program_exp_desc_t*>(next);
}

void add_kernel(ze_module_handle_t owner, const char* name, ze_kernel_handle_t handle) {
  auto setup = std::make_shared<Setup>(find_shared<ze_module_handle_t, Module>(owner));
  setup->identity = &identity_of(name, setup->module ? setup->module->code_hash() : 0);
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  driver.zeKernelGetProperties(handle, &properties);
  setup->arguments.resize(properties.numKernelArgs);
  setup->group = {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                  properties.requiredGroupSizeZ};
  insert_shared(handle, std::move(setup));
}

void change(ze_kernel_handle_t kernel, const auto& edit) {
  std::shared_ptr<Setup>* setup = Kernels::find(kernel);
  if (setup == nullptr) return;
  // Dropping a reference, unlike counting them, orders the edit after other threads' reads.
  const bool is_shared = std::shared_ptr(*setup).use_count() > 2;
  if (is_shared) *setup = std::make_shared<Setup>(**setup);
  edit(**setup);
}

void apply(const Setup& setup, ze_kernel_handle_t kernel) {
  constexpr const char* kAction = "give our kernel the same settings";
  for (std::uint32_t i = 0; i < setup.arguments.size(); ++i) {
    const std::optional<Setup::Argument>& argument = setup.arguments[i];
    if (!argument) throw base::Error("it was launched with an argument that we did not see set");
    const char* value = argument->bytes ? argument->bytes->data() : nullptr;
    check(driver.zeKernelSetArgumentValue(kernel, i, argument->size, value), kAction);
  }
  const auto [x, y, z] = setup.group;
  if (x == 0) throw base::Error("it was launched with no group size", "call zeKernelSetGroupSize");
  check(driver.zeKernelSetGroupSize(kernel, x, y, z), kAction);
  if (const auto& at = setup.offset)
    check(driver.zeKernelSetGlobalOffsetExp(kernel, (*at)[0], (*at)[1], (*at)[2]), kAction);
  if (setup.indirect_access)
    check(driver.zeKernelSetIndirectAccess(kernel, *setup.indirect_access), kAction);
  if (setup.cache_config)
    check(driver.zeKernelSetCacheConfig(kernel, *setup.cache_config), kAction);
}

}  // namespace

std::shared_ptr<const Setup> setup_of(ze_kernel_handle_t kernel) {
  return find_shared<ze_kernel_handle_t, Setup>(kernel);
}

Module::Module(std::shared_ptr<Context> context, Device& device, ze_module_handle_t handle,
               const ze_module_desc_t& given)
    : context_(std::move(context)), device_(device), handle_(handle) {
  ze_module_desc_t first = given;
  if (const ze_module_program_exp_desc_t* parts = parts_of(given)) {
    is_linked_ = parts->count > 1;
    first.inputSize = parts->inputSizes[0];
    first.pInputModule = parts->pInputModules[0];
    if (parts->pBuildFlags != nullptr) first.pBuildFlags = parts->pBuildFlags[0];
    if (parts->pConstants != nullptr) first.pConstants = parts->pConstants[0];
  }
  const std::string_view code(reinterpret_cast<const char*>(first.pInputModule), first.inputSize);
  source_.options = first.pBuildFlags != nullptr ? first.pBuildFlags : "";
  source_.constants = constants_of(code, first.pConstants);
  std::string choices = source_.options;
  for (const auto& [id, value] : source_.constants) choices += std::to_string(id) + "=" + value;
  code_hash_ = base::hash64(code) ^ base::hash64(choices);
  if (!wishes().collector) return;
  source_.code = code;
  source_.directory = current_directory();
  source_.has_int64_atomics = device.has_int64_atomics;
}

Twin Module::make_twin(const KernelIdentity& kernel) const {
  const std::optional<CollectorClient>& collector = wishes().collector;
  if (is_linked_ || !collector) {
    throw base::Error("the driver linked its module from several",
                      "link them beforehand, with spirv-link");
  }
  wire::TwinReply reply =
      collector->ask({.kernel = kernel.name, .code_hash = code_hash_, .level_zero = source_});
  if (!reply.twin) throw base::Error(reply.reason, reply.remedy);
  Twin twin{reply.twin_id, std::move(*reply.twin)};
  const std::string code = std::exchange(twin.code.code, {});
  const ze_module_desc_t shape{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                               .format = ZE_MODULE_FORMAT_IL_SPIRV,
                               .inputSize = code.size(),
                               .pInputModule = reinterpret_cast<const std::uint8_t*>(code.data()),
                               .pBuildFlags = twin.code.build_options.c_str()};
  check(driver.zeModuleCreate(context_->handle, device_.handle, &shape, &twin.module, nullptr),
        "build its instrumented form");
  return twin;
}

const Twin& Module::twin_of(const KernelIdentity& kernel) {
  std::unique_lock slots_lock(mutex_);
  Slot& slot = slots_[&kernel];
  slots_lock.unlock();

  const std::lock_guard lock(slot.mutex);
  if (slot.twin.module == nullptr && !slot.failure) {
    try {
      slot.twin = make_twin(kernel);
    } catch (const base::Error& error) {
      slot.failure = error;
    }
  }
  if (slot.failure) throw base::Error(*slot.failure);
  return slot.twin;
}

OwnKernel Module::arm(const Setup& setup, const Twin* twin, void* counters) {
  const Key key{setup.identity, twin, setup.offset.has_value(), setup.indirect_access.has_value(),
                setup.cache_config.has_value()};
  std::unique_lock lock(mutex_);
  if (handle_ == nullptr) throw base::Error("the program destroyed its module before the launch");
  const auto idle = idle_.extract(key);
  lock.unlock();
  ze_kernel_handle_t handle = idle ? idle.mapped() : nullptr;
  if (handle == nullptr) {
    const std::string& name = twin != nullptr ? twin->code.kernel : setup.identity->name;
    const ze_kernel_desc_t shape{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name.c_str()};
    check(driver.zeKernelCreate(twin != nullptr ? twin->module : handle_, &shape, &handle),
          "create our kernel");
  }
  OwnKernel kernel(handle, [key, self = shared_from_this()](ze_kernel_handle_t used) {
    const std::lock_guard again(self->mutex_);
    self->idle_.emplace(key, used);
  });
  apply(setup, handle);
  if (twin != nullptr) {
    check(driver.zeKernelSetArgumentValue(handle, twin->code.buffer_argument, sizeof counters,
                                          static_cast<const void*>(&counters)),
          "give its instrumented form the counters");
  }
  return kernel;
}

void Module::close() {
  const std::lock_guard lock(mutex_);
  handle_ = nullptr;
  if (!context_->is_open()) return;
  for (const auto& [key, kernel] : idle_) driver.zeKernelDestroy(kernel);
  for (const auto& [identity, slot] : slots_) {
    if (slot.twin.module != nullptr) driver.zeModuleDestroy(slot.twin.module);
  }
}

void hook_kernels() {
  WG_AFTER(ModuleCreate, [](auto& in) {
    std::shared_ptr context = Context::find(*in.phContext);
    if (!context) return;
    insert_shared(**in.pphModule, std::make_shared<Module>(context, Device::of(*in.phDevice),
                                                           **in.pphModule, **in.pdesc));
  });
  WG_BEFORE(ModuleDestroy, [](Call&, auto& in) {
    if (const auto module = find_shared<ze_module_handle_t, Module>(*in.phModule)) module->close();
    HandleTable<ze_module_handle_t, std::shared_ptr<Module>>::release(*in.phModule);
  });
  WG_AFTER(KernelCreate,
           [](auto& in) { add_kernel(*in.phModule, (*in.pdesc)->pKernelName, **in.pphKernel); });
  WG_BEFORE(KernelDestroy, [](Call&, auto& in) { Kernels::release(*in.phKernel); });
  WG_AFTER(KernelSetArgumentValue, [](auto& in) {
    change(*in.phKernel, [&](Setup& setup) {
      if (*in.pargIndex >= setup.arguments.size()) setup.arguments.resize(*in.pargIndex + 1);
      Setup::Argument& argument = setup.arguments[*in.pargIndex].emplace();
      argument.size = *in.pargSize;
      if (*in.ppArgValue != nullptr)
        argument.bytes.emplace(static_cast<const char*>(*in.ppArgValue), argument.size);
    });
  });
  // It is newer than the oldest headers that we build with. The kernel is its second argument.
  hooks_of("CommandListAppendLaunchKernelWithArguments").after = [](void* in) {
    change(*static_cast<ze_kernel_handle_t**>(in)[1], [](Setup& setup) {
      setup.arguments.assign(setup.arguments.size(), std::nullopt);
      setup.group = {};
    });
  };
  WG_AFTER(KernelSetGroupSize, [](auto& in) {
    change(*in.phKernel, [&](Setup& setup) {
      setup.group = {*in.pgroupSizeX, *in.pgroupSizeY, *in.pgroupSizeZ};
    });
  });
  WG_AFTER(KernelSetGlobalOffsetExp, [](auto& in) {
    change(*in.phKernel, [&](Setup& setup) {
      setup.offset = {*in.poffsetX, *in.poffsetY, *in.poffsetZ};
    });
  });
  WG_AFTER(KernelSetIndirectAccess, [](auto& in) {
    change(*in.phKernel, [&](Setup& setup) { setup.indirect_access = *in.pflags; });
  });
  WG_AFTER(KernelSetCacheConfig, [](auto& in) {
    change(*in.phKernel, [&](Setup& setup) { setup.cache_config = *in.pflags; });
  });
}

}  // namespace warpglass::agent::level_zero
