#include "common/vulkan_gpu.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace example::vulkan {

void check(VkResult status, const std::string& action) {
  if (status != VK_SUCCESS)
    throw std::runtime_error("cannot " + action + ": Vulkan error " + std::to_string(status));
}

Gpu::Gpu(const char* extension, void* its_features) {
  const VkApplicationInfo program{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                  .apiVersion = VK_API_VERSION_1_3};
  const char* labels = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &program,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &labels};
  check(vkCreateInstance(&info, nullptr, &instance), "find a Vulkan driver");
  choose_device();
  open_device(extension, its_features);
  vkGetDeviceQueue(device, 0, 0, &queue);
  pool_ = make(vkCreateCommandPool, vkDestroyCommandPool,
               {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
  reused_ = command_buffer();
}

Gpu::~Gpu() {
  vkDeviceWaitIdle(device);
  for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

// The first GPU, or else a CPU.
void Gpu::choose_device() {
  std::vector<VkPhysicalDevice> all(64);
  auto count = static_cast<std::uint32_t>(all.size());
  vkEnumeratePhysicalDevices(instance, &count, all.data());
  for (VkPhysicalDevice each : std::span(all).first(count)) {
    VkPhysicalDeviceProperties own{};
    vkGetPhysicalDeviceProperties(each, &own);
    if (own.apiVersion < VK_API_VERSION_1_3 ||
        (physical != nullptr && properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU))
      continue;
    physical = each;
    properties = own;
  }
  if (physical == nullptr) throw std::runtime_error("no device has Vulkan 1.3");
}

void Gpu::open_device(const char* extension, void* its_features) {
  std::uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, offered.data());
  const auto add = [&](const char* name) {
    const bool is_there = std::ranges::any_of(
        offered, [&](const auto& each) { return std::string_view(name) == each.extensionName; });
    if (is_there) extensions_.push_back(name);
    return is_there;
  };
  VkPhysicalDeviceVulkan13Features newest{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features newer{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                         &newest};
  VkPhysicalDeviceVulkan11Features older{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                         &newer};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &older};
  const auto chain = [&](const char* name, auto& features) {
    if (add(name)) features.pNext = std::exchange(all.pNext, &features);
  };
  VkPhysicalDeviceMeshShaderFeaturesEXT mesh{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT};
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT};
  VkPhysicalDeviceAccelerationStructureFeaturesKHR scenes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR};
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR};
  for (const char* name :
       {VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME, VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME,
        VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME})
    add(name);
  chain(VK_EXT_MESH_SHADER_EXTENSION_NAME, mesh);
  chain(VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME, libraries);
  chain(VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME, scenes);
  chain(VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME, rays);
  if (extension != nullptr && add(extension)) {
    static_cast<VkBaseOutStructure*>(its_features)->pNext =
        static_cast<VkBaseOutStructure*>(std::exchange(all.pNext, its_features));
  }
  vkGetPhysicalDeviceFeatures2(physical, &all);
  // These cost time, or need more extensions.
  all.features.robustBufferAccess = newest.robustImageAccess =
      mesh.primitiveFragmentShadingRateMeshShader = VK_FALSE;

  const float priority = 1;
  const VkDeviceQueueCreateInfo one{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                &all,
                                0,
                                1,
                                &one,
                                0,
                                nullptr,
                                static_cast<std::uint32_t>(extensions_.size()),
                                extensions_.data()};
  check(vkCreateDevice(physical, &info, nullptr, &device), "open the device");
}

bool Gpu::has(std::string_view extension) const {
  return std::ranges::count(extensions_, extension) > 0;
}

VkDeviceMemory Gpu::allocate(const VkMemoryRequirements& needs, bool for_host) {
  const VkFlags wanted = for_host ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                        VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                        VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                  : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  VkPhysicalDeviceMemoryProperties kinds{};
  vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
  const VkMemoryAllocateFlagsInfo with_address{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                               nullptr, VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  for (std::uint32_t kind = 0; kind < kinds.memoryTypeCount; ++kind) {
    if ((needs.memoryTypeBits >> kind & 1) == 0 ||
        (kinds.memoryTypes[kind].propertyFlags & wanted) != wanted)
      continue;
    return make(vkAllocateMemory, vkFreeMemory,
                {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &with_address, needs.size, kind});
  }
  throw std::runtime_error("the device has no such memory");
}

Buffer Gpu::buffer(std::size_t bytes, bool for_host, VkBufferUsageFlags more_uses) {
  const VkFlags uses =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | more_uses;
  Buffer made{make(vkCreateBuffer, vkDestroyBuffer,
                   {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes, uses})};
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device, made.handle, &needs);
  VkDeviceMemory memory = allocate(needs, for_host);
  check(vkBindBufferMemory(device, made.handle, memory, 0), "bind a buffer");
  if (for_host) check(vkMapMemory(device, memory, 0, bytes, 0, &made.host), "map a buffer");
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        made.handle};
  if ((uses & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0)
    made.address = vkGetBufferDeviceAddress(device, &which);
  return made;
}

VkShaderModule Gpu::shader(const std::string& name) {
  const auto path =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "shaders" / (name + ".spv");
  std::ifstream file(path, std::ios::binary);
  const std::vector<char> code(std::istreambuf_iterator<char>(file), {});
  if (code.empty()) throw std::runtime_error("cannot read " + path.string());
  return make(vkCreateShaderModule, vkDestroyShaderModule,
              {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size(),
               reinterpret_cast<const std::uint32_t*>(code.data())});
}

VkPipelineLayout Gpu::layout(std::uint32_t push_bytes,
                             std::span<const VkDescriptorSetLayout> sets) {
  const VkPushConstantRange range{VK_SHADER_STAGE_ALL, 0, push_bytes};
  return make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
              {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0,
               static_cast<std::uint32_t>(sets.size()), sets.data(), 1, &range});
}

VkPipeline Gpu::compute(VkShaderModule module, VkPipelineLayout its_layout,
                        std::span<const std::uint32_t> constants) {
  std::vector<VkSpecializationMapEntry> entries;
  entries.reserve(constants.size());
  for (std::uint32_t id = 0; id < constants.size(); ++id) entries.push_back({id, 4 * id, 4});
  const VkSpecializationInfo values{static_cast<std::uint32_t>(entries.size()), entries.data(),
                                    constants.size_bytes(), constants.data()};
  const VkComputePipelineCreateInfo info{
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      nullptr,
      0,
      {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT,
       module, "main", &values},
      its_layout};
  VkPipeline pipeline = nullptr;
  check(vkCreateComputePipelines(device, nullptr, 1, &info, nullptr, &pipeline),
        "build a pipeline");
  return keep(pipeline, vkDestroyPipeline);
}

VkCommandBuffer Gpu::command_buffer(VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                         pool_, level, 1};
  VkCommandBuffer made = nullptr;
  check(vkAllocateCommandBuffers(device, &info, &made), "make a command buffer");
  return made;
}

void Gpu::submit(std::span<const VkCommandBuffer> buffers, VkFence fence) const {
  const VkSubmitInfo batch{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = static_cast<std::uint32_t>(buffers.size()),
                           .pCommandBuffers = buffers.data()};
  check(vkQueueSubmit(queue, 1, &batch, fence), "submit");
}

void Gpu::run(const std::function<void(VkCommandBuffer)>& commands) {
  record(reused_, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, commands);
  submit({&reused_, 1});
  wait();
}

void record(VkCommandBuffer buffer, VkCommandBufferUsageFlags flags,
            const std::function<void(VkCommandBuffer)>& commands,
            const VkCommandBufferInheritanceInfo* inherited) {
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, flags,
                                      inherited};
  check(vkBeginCommandBuffer(buffer, &info), "begin a command buffer");
  commands(buffer);
  check(vkEndCommandBuffer(buffer), "end a command buffer");
}

void barrier(VkCommandBuffer buffer) {
  const VkMemoryBarrier all{
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all,
                       0, nullptr, 0, nullptr);
}

}  // namespace example::vulkan
