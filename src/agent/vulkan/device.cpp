#include "agent/vulkan/device.h"

#include <algorithm>

#include "agent/common/device_choice.h"
#include "agent/common/handle_table.h"
#include "agent/common/spool.h"
#include "agent/vulkan/queue.h"
#include "agent/vulkan/shaders.h"

namespace warpglass::agent::vulkan {
namespace {

using Devices = HandleTable<const void*, Device*>;

struct LiveDevices {
  std::mutex mutex;
  std::vector<Device*> all;
};

// A program may open one GPU several times.
struct KnownGpus {
  std::mutex mutex;
  std::map<std::string, CachedId> ids;  // By key.
};

// An extension's name comes first, since a core one may belong to a version that was not asked for.
PFN_vkVoidFunction find_function(const Instance& instance, const Device& device,
                                 const std::string& name) {
  for (const std::string& each :
       {name + "KHR", name + "EXT", name + "AMD", name, name.substr(0, name.rfind("KHR"))}) {
    if (const PFN_vkVoidFunction function = device.look_up(device.handle, each.c_str()))
      return function;
  }
  // Older loaders give an instance's extensions only by the instance.
  return name.find("DebugUtils") != std::string::npos
             ? instance.look_up(instance.handle, name.c_str())
             : nullptr;
}

}  // namespace

Device::Device(const Instance& parent, VkDevice own, PFN_vkGetDeviceProcAddr next_look_up,
               PFN_vkSetDeviceLoaderData adopt, Abilities found)
    : instance(parent.handle),
      handle(own),
      look_up(next_look_up),
      set_loader_data(adopt),
      abilities(std::move(found)),
      is_chosen(is_chosen_device(abilities.key)),
      twins(std::make_shared<ShaderTwins>(*this)) {
#define WARPGLASS_LOAD(name) \
  next.vk##name = reinterpret_cast<PFN_vk##name>(find_function(parent, *this, "vk" #name));
  WARPGLASS_VULKAN_FUNCTIONS(WARPGLASS_LOAD)
#undef WARPGLASS_LOAD
  Devices::insert(dispatch_key(handle), std::make_unique<Device*>(this));
  auto& live = per_process<LiveDevices>();
  const std::lock_guard lock(live.mutex);
  live.all.push_back(this);
}

Device& Device::of(const void* handle) {
  return **Devices::find(dispatch_key(handle));
}

void Device::for_each(const std::function<void(Device&)>& visit) {
  auto& live = per_process<LiveDevices>();
  const std::lock_guard lock(live.mutex);
  for (Device* device : live.all) visit(*device);
}

void Device::leave_list() {
  auto& live = per_process<LiveDevices>();
  const std::lock_guard lock(live.mutex);
  std::erase(live.all, this);
}

void Device::close() {
  leave_list();
  for_each_queue([](Queue& queue) { queue.close(); });
  queues_.clear();
  twins.reset();
  estate.close(true);
}

// The program has not destroyed them, and the loader is about to unload their driver.
void Device::abandon_all_of(VkInstance instance) {
  std::vector<Device*> left;
  for_each([&](Device& device) {
    if (device.instance == instance) left.push_back(&device);
  });
  for (Device* device : left) {
    device->leave_list();
    device->for_each_queue([](Queue& queue) { queue.harvest(); });
    device->estate.close(false);
  }
}

std::uint32_t Device::id() {
  auto& known = per_process<KnownGpus>();
  const std::lock_guard lock(known.mutex);
  return (abilities.key.empty() ? id_ : known.ids[abilities.key]).get([&] {
    const wire::DeviceRecord record{new_small_id(), name_id(abilities.name),
                                    name_id(abilities.driver), abilities.cores, 1};
    return write(record, std::as_bytes(std::span(abilities.key)))
               ? static_cast<std::uint32_t>(record.id)
               : 0;
  });
}

void Device::add_queue(VkQueue queue, std::uint32_t family) {
  const std::lock_guard lock(queues_mutex_);
  std::shared_ptr<Queue>& state = queues_[queue];
  if (!state) state = std::make_shared<Queue>(*this, queue, family);
}

void Device::for_each_queue(const std::function<void(Queue&)>& visit) {
  std::unique_lock lock(queues_mutex_);
  const auto all = queues_;
  lock.unlock();
  for (const auto& [queue, state] : all) visit(*state);
}

VkCommandBuffer Device::new_command_buffer(VkCommandPool pool, VkCommandBufferLevel level) const {
  const VkCommandBufferAllocateInfo request{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                            pool, level, 1};
  VkCommandBuffer buffer = nullptr;
  check(next.vkAllocateCommandBuffers(handle, &request, &buffer), "make our command buffer");
  set_loader_data(handle, buffer);
  return buffer;
}

Owned<VkCommandPool> Device::new_command_pool(std::uint32_t family) {
  const VkCommandPoolCreateInfo shape{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                      VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
  VkCommandPool pool = nullptr;
  check(next.vkCreateCommandPool(handle, &shape, nullptr, &pool), "make our command pool");
  return own(pool, next.vkDestroyCommandPool);
}

}  // namespace warpglass::agent::vulkan
