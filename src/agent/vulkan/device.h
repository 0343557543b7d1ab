#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "agent/common/counting.h"
#include "agent/common/per_process.h"
#include "agent/vulkan/abilities.h"
#include "agent/vulkan/estate.h"
#include "agent/vulkan/pools.h"

namespace warpglass::agent::vulkan {

class Queue;
class ShaderTwins;

inline constexpr std::size_t kMostMirrored = 512;

// Never destroyed, so that what outlives its device can still be let go of.
struct Device {
  static constexpr VkMemoryPropertyFlags kMapped =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  static constexpr std::size_t kSlabBytes = std::size_t{2} << 20;

  Device(const Instance& parent, VkDevice own, PFN_vkGetDeviceProcAddr next_look_up,
         PFN_vkSetDeviceLoaderData adopt, Abilities found);

  // Takes the device, one of its queues or one of its command buffers.
  static Device& of(const void* handle);
  // Visits the live ones of this process, none of which can be closed meanwhile.
  static void for_each(const std::function<void(Device&)>& visit);
  // Records what has finished, and destroys our objects.
  void close();
  static void abandon_all_of(VkInstance instance);

  bool counts() const { return wishes().collector && !abilities.cannot_count; }
  std::uint32_t id();
  // Only the first call for a queue counts.
  void add_queue(VkQueue queue, std::uint32_t family);
  void for_each_queue(const std::function<void(Queue&)>& visit);
  // Throws base::Error.
  VkCommandBuffer new_command_buffer(VkCommandPool pool, VkCommandBufferLevel level) const;
  Owned<VkCommandPool> new_command_pool(std::uint32_t family);
  template <typename Handle>
  Owned<Handle> own(Handle object,
                    void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    return {object, estate.own([this, object, destroy] { destroy(handle, object, nullptr); })};
  }

  VkInstance instance;
  VkDevice handle;
  PFN_vkGetDeviceProcAddr look_up;
  PFN_vkSetDeviceLoaderData set_loader_data;
  const Abilities abilities;
  const bool is_chosen;
  Driver next;
  std::array<std::atomic<PFN_vkVoidFunction>, kMostMirrored> mirrored{};
  std::atomic<bool> can_mirror{true};  // False once the program has looked up more than that.

  Estate estate;
  MemoryPool counters{*this, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, kSlabBytes};
  MemoryPool homes{*this, kMapped, VK_MEMORY_PROPERTY_HOST_CACHED_BIT, kSlabBytes};
  MemoryPool mailboxes{*this, kMapped, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  QueryPool queries{*this};
  std::shared_ptr<ShaderTwins> twins;

  // Grows whenever we hold the program or the device up.
  std::atomic<std::uint64_t> disturbances{0};
  // Steps that were recorded in both forms since a counted form was last wanted.
  std::atomic<std::uint64_t> idle_steps{0};

 private:
  void leave_list();

  CachedId id_;  // Only without a key.
  std::mutex queues_mutex_;
  std::map<VkQueue, std::shared_ptr<Queue>> queues_;
};

}  // namespace warpglass::agent::vulkan
