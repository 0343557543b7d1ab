// Scenes that print what the driver answers, which must not depend on a profiler.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <fstream>

#include "common/values.h"
#include "job.h"

namespace scenes {
namespace {

constexpr float kPriority = 1;
constexpr VkDeviceQueueCreateInfo kOneQueue{
    VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &kPriority};
constexpr VkDeviceCreateInfo kBareDevice{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1,
                                         &kOneQueue};

void show(const char* what, std::span<const std::byte> bytes) {
  std::printf("%s: %zu bytes, %016" PRIx64 "\n", what, bytes.size(), example::checksum(bytes));
}

// Padding is zeroed too.
template <typename Answer>
void show_one(const char* what, const auto& ask) {
  std::vector<std::byte> bytes(sizeof(Answer));
  ask(reinterpret_cast<Answer*>(bytes.data()));
  show(what, bytes);
}

void show_needs(const char* what, const VkMemoryRequirements& needs) {
  std::printf("%s: %" PRIu64 " %" PRIu64 " %u\n", what, needs.size, needs.alignment,
              needs.memoryTypeBits);
}

void describe_gpu(VkPhysicalDevice gpu) {
  show_one<VkPhysicalDeviceFeatures>("features",
                                     [&](auto* all) { vkGetPhysicalDeviceFeatures(gpu, all); });
  show_one<VkPhysicalDeviceMemoryProperties>(
      "memory", [&](auto* all) { vkGetPhysicalDeviceMemoryProperties(gpu, all); });
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(gpu, &properties);
  std::printf("%s: version %u, %u bytes to push, %f ns\n", properties.deviceName,
              properties.apiVersion, properties.limits.maxPushConstantsSize,
              properties.limits.timestampPeriod);
  std::uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, families.data());
  show("families", std::as_bytes(std::span(families)));
  vkEnumerateDeviceExtensionProperties(gpu, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  vkEnumerateDeviceExtensionProperties(gpu, nullptr, &count, extensions.data());
  for (const VkExtensionProperties& each : extensions) std::printf("%s\n", each.extensionName);
}

// A program for Vulkan 1.1 that asks for nothing, to which the layer adds the most. It looks for
// each function that the file `functions` names.
void list_functions() {
  const VkApplicationInfo program{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                  .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &program};
  VkInstance instance = nullptr;
  check(vkCreateInstance(&info, nullptr, &instance), "make an instance");
  std::uint32_t count = 1;
  VkPhysicalDevice gpu = nullptr;
  vkEnumeratePhysicalDevices(instance, &count, &gpu);
  VkPhysicalDeviceFeatures2 none{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkDeviceCreateInfo asked = kBareDevice;
  asked.pNext = &none;
  VkDevice device = nullptr;
  check(vkCreateDevice(gpu, &asked, nullptr, &device), "open the device");
  show("the features asked for", std::as_bytes(std::span(&none.features, 1)));
  std::ifstream names("functions");
  for (std::string name; names >> name;) {
    if (vkGetDeviceProcAddr(device, name.c_str()) != nullptr) std::printf("%s\n", name.c_str());
  }
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

void answers(Gpu& gpu) {
  describe_gpu(gpu.physical);
  Job job(gpu);
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(gpu.device, job.output.buffer.handle, &needs);
  show_needs("buffer", needs);
  const VkImageCreateInfo shape{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                .imageType = VK_IMAGE_TYPE_2D,
                                .format = VK_FORMAT_R8G8B8A8_UNORM,
                                .extent = {100, 30, 1},
                                .mipLevels = 1,
                                .arrayLayers = 1,
                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
  vkGetImageMemoryRequirements(gpu.device, gpu.make(vkCreateImage, vkDestroyImage, shape), &needs);
  show_needs("image", needs);

  // The program's own queries see nothing of ours.
  VkQueryPool invocations = gpu.make(
      vkCreateQueryPool, vkDestroyQueryPool,
      {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_PIPELINE_STATISTICS, 1,
       VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT});
  gpu.run([&](VkCommandBuffer buffer) {
    vkCmdResetQueryPool(buffer, invocations, 0, 1);
    vkCmdBeginQuery(buffer, invocations, 0, 0);
    job(buffer);
    vkCmdEndQuery(buffer, invocations, 0);
  });
  std::uint32_t lanes = 0;
  check(
      vkGetQueryPoolResults(gpu.device, invocations, 0, 1, 4, &lanes, 4, VK_QUERY_RESULT_WAIT_BIT),
      "read a query");
  std::printf("%u lanes\n", lanes);
  list_functions();
}

// What Vulkan defines an answer to, though it is null, missing or too much.
void errors(Gpu& gpu) {
  const auto tell = [](const char* what, VkResult status) {
    std::printf("%s: %d\n", what, status);
  };
  const char* unknown = "VK_KHR_unheard_of";
  VkInstance instance = nullptr;
  const VkInstanceCreateInfo odd{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = &unknown};
  tell("instance extension", vkCreateInstance(&odd, nullptr, &instance));
  VkDevice device = nullptr;
  VkDeviceCreateInfo asked = kBareDevice;
  asked.enabledExtensionCount = 1;
  asked.ppEnabledExtensionNames = &unknown;
  tell("device extension", vkCreateDevice(gpu.physical, &asked, nullptr, &device));
  VkPhysicalDeviceFeatures everything{};
  std::ranges::fill(std::span(&everything.robustBufferAccess, sizeof everything / 4), VK_TRUE);
  asked = kBareDevice;
  asked.pEnabledFeatures = &everything;
  tell("features", vkCreateDevice(gpu.physical, &asked, nullptr, &device));
  VkDeviceMemory memory = nullptr;
  const VkMemoryAllocateInfo huge{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 1ULL << 60};
  tell("memory", vkAllocateMemory(gpu.device, &huge, nullptr, &memory));

  const Job job(gpu);
  VkFence fence = gpu.make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  tell("poll", vkGetFenceStatus(gpu.device, fence));
  tell("wait", vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, 1000));
  const VkSubmitInfo empty{VK_STRUCTURE_TYPE_SUBMIT_INFO};
  tell("no batch", vkQueueSubmit(gpu.queue, 0, nullptr, nullptr));
  tell("no batch, newer", vkQueueSubmit2(gpu.queue, 0, nullptr, nullptr));
  tell("empty batch", vkQueueSubmit(gpu.queue, 1, &empty, fence));
  tell("its fence", vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, UINT64_MAX));
  give_name(gpu, VK_OBJECT_TYPE_PIPELINE, job.pipeline, nullptr);
  gpu.run([](VkCommandBuffer /*buffer*/) {});
  job.run();

  VkCommandPool pool = gpu.make(vkCreateCommandPool, vkDestroyCommandPool,
                                {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
  VkCommandBuffer no_buffer = nullptr;
  vkFreeCommandBuffers(gpu.device, pool, 1, &no_buffer);
  const auto destroy_null = [&](auto... destroy) { (destroy(gpu.device, nullptr, nullptr), ...); };
  destroy_null(vkDestroyBuffer, vkDestroyCommandPool, vkDestroyDescriptorSetLayout,
               vkDestroyDescriptorUpdateTemplate, vkDestroyImage, vkDestroyPipeline,
               vkDestroyPipelineLayout, vkDestroyRenderPass, vkDestroyShaderModule, vkFreeMemory);
  vkDestroyDevice(nullptr, nullptr);
  vkDestroyInstance(nullptr, nullptr);
}

}  // namespace

void add_answers(Scenes& scenes) {
  scenes.insert({{"answers", answers}, {"errors", errors}});
}

}  // namespace scenes
