#include "scenes.h"

#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "common/values.h"

namespace scenes {

void print_checksum(std::span<const std::byte> bytes) {
  std::printf("checksum %016" PRIx64 "\n", example::checksum(bytes));
}

void require(const Gpu& gpu, const char* extension) {
  if (!gpu.has(extension)) std::exit(77);
}

void give_name(const Gpu& gpu, VkObjectType type, void* object, const char* text) {
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                           nullptr, type, reinterpret_cast<std::uint64_t>(object),
                                           text};
  VULKAN_FUNCTION(gpu, vkSetDebugUtilsObjectNameEXT)(gpu.device, &info);
}

Output::Output(Gpu& gpu, std::size_t words, VkAccelerationStructureKHR scene)
    : bytes(4 * words), buffer(gpu.buffer(bytes, true, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)) {
  std::memset(buffer.host, 0, bytes);
  const std::uint32_t count = scene != nullptr ? 2 : 1;
  const std::array<VkDescriptorSetLayoutBinding, 2> bindings{
      {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL},
       {1, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, VK_SHADER_STAGE_ALL}}};
  layout = gpu.make(
      vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
      {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count, bindings.data()});
  const std::array<VkDescriptorPoolSize, 2> sizes{
      {{bindings[0].descriptorType, 1}, {bindings[1].descriptorType, 1}}};
  VkDescriptorPool pool =
      gpu.make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
               {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count, sizes.data()});
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                        pool, 1, &layout};
  check(vkAllocateDescriptorSets(gpu.device, &one, &set), "make a set");
  const VkDescriptorBufferInfo whole{buffer.handle, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSetAccelerationStructureKHR which{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, 1, &scene};
  const std::array<VkWriteDescriptorSet, 2> writes{
      {{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, 0, 1, sizes[0].type, nullptr,
        &whole},
       {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &which, set, 1, 0, 1, sizes[1].type}}};
  vkUpdateDescriptorSets(gpu.device, count, writes.data(), 0, nullptr);
}

}  // namespace scenes
