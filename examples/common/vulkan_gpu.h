// The plain parts of a Vulkan program. Everything throws on failure, and lives as long as the Gpu.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace example::vulkan {

void check(VkResult status, const std::string& action);

struct Buffer {
  VkBuffer handle = nullptr;
  VkDeviceAddress address = 0;
  void* host = nullptr;  // Null unless it was made for the host.
};

// A device of Vulkan 1.3 with all its features on, and one queue.
class Gpu {
 public:
  // It also turns on that extension, with all of these features, if the device has it.
  explicit Gpu(const char* extension = nullptr, void* its_features = nullptr);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  bool has(std::string_view extension) const;
  template <typename Function>
  Function function(const char* name) const {
    return reinterpret_cast<Function>(vkGetDeviceProcAddr(device, name));
  }
  template <typename Handle, typename Info>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
    Handle handle = nullptr;
    check(create(device, &info, nullptr, &handle), "create an object");
    return keep(handle, destroy);
  }
  template <typename Handle>
  Handle keep(Handle handle, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    cleanups_.emplace_back([this, handle, destroy] { destroy(device, handle, nullptr); });
    return handle;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, bool for_host);
  Buffer buffer(std::size_t bytes, bool for_host, VkBufferUsageFlags more_uses = 0);
  // From shaders/NAME.spv beside the program.
  VkShaderModule shader(const std::string& name);
  // With that many bytes of push constants for all stages.
  VkPipelineLayout layout(std::uint32_t push_bytes,
                          std::span<const VkDescriptorSetLayout> sets = {});
  // `constants` are numbered from 0.
  VkPipeline compute(VkShaderModule module, VkPipelineLayout its_layout,
                     std::span<const std::uint32_t> constants = {});

  VkCommandBuffer command_buffer(VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  void submit(std::span<const VkCommandBuffer> buffers, VkFence fence = nullptr) const;
  void wait() const { check(vkQueueWaitIdle(queue), "wait for the device"); }
  // Records, submits and waits.
  void run(const std::function<void(VkCommandBuffer)>& commands);

  VkInstance instance = nullptr;
  VkPhysicalDevice physical = nullptr;
  VkPhysicalDeviceProperties properties{};
  VkDevice device = nullptr;
  VkQueue queue = nullptr;

 private:
  void choose_device();
  void open_device(const char* extension, void* its_features);

  std::vector<const char*> extensions_;
  VkCommandPool pool_ = nullptr;
  VkCommandBuffer reused_ = nullptr;
  std::vector<std::function<void()>> cleanups_;
};

void record(VkCommandBuffer buffer, VkCommandBufferUsageFlags flags,
            const std::function<void(VkCommandBuffer)>& commands,
            const VkCommandBufferInheritanceInfo* inherited = nullptr);
// Orders all that comes before, and what the host reads afterwards.
void barrier(VkCommandBuffer buffer);

}  // namespace example::vulkan
