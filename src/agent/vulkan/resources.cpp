#include "agent/vulkan/resources.h"

#include <algorithm>
#include <array>

namespace warpglass::agent::vulkan {
namespace {

using Memories = HandleTable<VkDeviceMemory, VkMemoryPropertyFlags>;

// Each is the last of a run of formats with that many bits for a texel.
constexpr auto kTexelBits =
    std::to_array<std::pair<VkFormat, std::uint32_t>>({{VK_FORMAT_UNDEFINED, 0},
                                                       {VK_FORMAT_R4G4_UNORM_PACK8, 8},
                                                       {VK_FORMAT_A1R5G5B5_UNORM_PACK16, 16},
                                                       {VK_FORMAT_R8_SRGB, 8},
                                                       {VK_FORMAT_R8G8_SRGB, 16},
                                                       {VK_FORMAT_B8G8R8_SRGB, 24},
                                                       {VK_FORMAT_A2B10G10R10_SINT_PACK32, 32},
                                                       {VK_FORMAT_R16_SFLOAT, 16},
                                                       {VK_FORMAT_R16G16_SFLOAT, 32},
                                                       {VK_FORMAT_R16G16B16_SFLOAT, 48},
                                                       {VK_FORMAT_R16G16B16A16_SFLOAT, 64},
                                                       {VK_FORMAT_R32_SFLOAT, 32},
                                                       {VK_FORMAT_R32G32_SFLOAT, 64},
                                                       {VK_FORMAT_R32G32B32_SFLOAT, 96},
                                                       {VK_FORMAT_R32G32B32A32_SFLOAT, 128},
                                                       {VK_FORMAT_R64_SFLOAT, 64},
                                                       {VK_FORMAT_R64G64_SFLOAT, 128},
                                                       {VK_FORMAT_R64G64B64_SFLOAT, 192},
                                                       {VK_FORMAT_R64G64B64A64_SFLOAT, 256},
                                                       {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 32},
                                                       {VK_FORMAT_D16_UNORM, 16},
                                                       {VK_FORMAT_D32_SFLOAT, 32},
                                                       {VK_FORMAT_S8_UINT, 8},
                                                       {VK_FORMAT_D32_SFLOAT_S8_UINT, 0},
                                                       {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, 4},
                                                       {VK_FORMAT_BC3_SRGB_BLOCK, 8},
                                                       {VK_FORMAT_BC4_SNORM_BLOCK, 4},
                                                       {VK_FORMAT_BC7_SRGB_BLOCK, 8},
                                                       {VK_FORMAT_ETC2_R8G8B8A1_SRGB_BLOCK, 4},
                                                       {VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK, 8},
                                                       {VK_FORMAT_EAC_R11_SNORM_BLOCK, 4},
                                                       {VK_FORMAT_EAC_R11G11_SNORM_BLOCK, 8},
                                                       {VK_FORMAT_MAX_ENUM, 0}});

VkResult allocate(Call& call, Device& device, PFN_vkAllocateMemory next, VkDevice handle,
                  const VkMemoryAllocateInfo* asked, const VkAllocationCallbacks* allocator,
                  VkDeviceMemory* made) {
  call.set_bytes(asked->allocationSize);
  const VkResult status = next(handle, asked, allocator, made);
  if (status != VK_SUCCESS) return status;
  Memories::insert(*made,
                   std::make_unique<VkMemoryPropertyFlags>(
                       device.abilities.memory.memoryTypes[asked->memoryTypeIndex].propertyFlags));
  return status;
}

constexpr auto kFree = [](Call& /*call*/, Device& device, auto... rest) {
  kForget<Memories>(device, rest...);
};

VkResult create_buffer(Device& /*device*/, PFN_vkCreateBuffer next, VkDevice handle,
                       const VkBufferCreateInfo* asked, const VkAllocationCallbacks* allocator,
                       VkBuffer* made) {
  const VkResult status = next(handle, asked, allocator, made);
  if (status != VK_SUCCESS) return status;
  auto buffer = std::make_unique<Resource>();
  buffer->bytes = asked->size;
  buffer->only_transfers = (asked->usage & ~VkFlags{VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                                    VK_BUFFER_USAGE_TRANSFER_DST_BIT}) == 0;
  Buffers::insert(*made, std::move(buffer));
  return status;
}

VkResult create_image(Device& /*device*/, PFN_vkCreateImage next, VkDevice handle,
                      const VkImageCreateInfo* asked, const VkAllocationCallbacks* allocator,
                      VkImage* made) {
  const VkResult status = next(handle, asked, allocator, made);
  if (status != VK_SUCCESS) return status;
  auto image = std::make_unique<Resource>();
  image->texel_bits = std::ranges::find_if(kTexelBits, [&](const auto& run) {
                        return asked->format <= run.first;
                      })->second;
  Images::insert(*made, std::move(image));
  return status;
}

// Where all memory is the device's, a buffer that serves only for copies stands for the host.
void note_binding(VkBuffer handle, VkDeviceMemory memory) {
  Resource* buffer = Buffers::find(handle);
  const VkMemoryPropertyFlags* flags = Memories::find(memory);
  if (buffer == nullptr || flags == nullptr || (*flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) == 0)
    return;
  buffer->is_on_host =
      (*flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) == 0 || buffer->only_transfers;
}

VkResult bind(Device& /*device*/, PFN_vkBindBufferMemory next, VkDevice handle, VkBuffer buffer,
              VkDeviceMemory memory, VkDeviceSize offset) {
  note_binding(buffer, memory);
  return next(handle, buffer, memory, offset);
}

VkResult bind_several(Device& /*device*/, PFN_vkBindBufferMemory2 next, VkDevice handle,
                      std::uint32_t count, const VkBindBufferMemoryInfo* bindings) {
  for (const VkBindBufferMemoryInfo& each : std::span(bindings, count))
    note_binding(each.buffer, each.memory);
  return next(handle, count, bindings);
}

}  // namespace

void hook_resources(Hooks& hooks) {
  WG_HOOK_CALL(vkAllocateMemory, allocate, allocate);
  WG_HOOK_CALL(vkFreeMemory, allocate, kFree);
  WG_HOOK(vkCreateBuffer, create_buffer);
  WG_HOOK(vkDestroyBuffer, kForget<Buffers>);
  WG_HOOK(vkCreateImage, create_image);
  WG_HOOK(vkDestroyImage, kForget<Images>);
  WG_HOOK(vkBindBufferMemory, bind);
  WG_HOOK(vkBindBufferMemory2, bind_several);
}

}  // namespace warpglass::agent::vulkan
