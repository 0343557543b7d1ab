// Copies, clears and barriers.
#include "agent/vulkan/command_buffer.h"
#include "agent/vulkan/resources.h"

namespace warpglass::agent::vulkan {
namespace {

using wire::CommandKind;

std::uint64_t texels_of(const VkExtent3D& extent, const VkImageSubresourceLayers& layers) {
  return std::uint64_t{extent.width} * extent.height * extent.depth *
         (layers.layerCount == VK_REMAINING_ARRAY_LAYERS ? 1 : layers.layerCount);
}

// 0 where we cannot tell.
std::uint64_t bytes_of(const auto& region, std::uint32_t texel_bits) {
  if constexpr (requires { region.size; }) {
    return region.size;
  } else if constexpr (requires { region.imageExtent; }) {
    return texels_of(region.imageExtent, region.imageSubresource) * texel_bits / 8;
  } else if constexpr (requires { region.extent; }) {
    return texels_of(region.extent, region.dstSubresource) * texel_bits / 8;
  } else {
    const auto side = [&](std::int32_t VkOffset3D::*axis) {
      return static_cast<std::uint32_t>(
          std::abs(region.dstOffsets[1].*axis - region.dstOffsets[0].*axis));
    };
    return texels_of({side(&VkOffset3D::x), side(&VkOffset3D::y), side(&VkOffset3D::z)},
                     region.dstSubresource) *
           texel_bits / 8;
  }
}

Step copy_of(auto source, auto destination, std::uint32_t count, const auto* regions) {
  const Resource& from = resource_of(source);
  const Resource& to = resource_of(destination);
  Step step{.kind = from.is_on_host
                        ? (to.is_on_host ? CommandKind::copy_on_host : CommandKind::copy_to_device)
                        : (to.is_on_host ? CommandKind::copy_to_host : CommandKind::copy_on_device),
            .name = to.name != 0 ? to.name : from.name};
  for (const auto& region : std::span(regions, count))
    step.bytes += bytes_of(region, to.texel_bits != 0 ? to.texel_bits : from.texel_bits);
  return step;
}

constexpr auto kCopyBuffer = [](CommandBuffer& buffer, auto next, VkBuffer from, VkBuffer to,
                                std::uint32_t count, const auto* regions) {
  buffer.timed(copy_of(from, to, count, regions), next, from, to, count, regions);
};
constexpr auto kCopyToImage = [](CommandBuffer& buffer, auto next, VkBuffer from, VkImage to,
                                 VkImageLayout layout, std::uint32_t count, const auto* regions) {
  buffer.timed(copy_of(from, to, count, regions), next, from, to, layout, count, regions);
};
constexpr auto kCopyFromImage = [](CommandBuffer& buffer, auto next, VkImage from,
                                   VkImageLayout layout, VkBuffer to, std::uint32_t count,
                                   const auto* regions) {
  buffer.timed(copy_of(from, to, count, regions), next, from, layout, to, count, regions);
};
constexpr auto kCopyImage = [](CommandBuffer& buffer, auto next, VkImage from,
                               VkImageLayout from_layout, VkImage to, VkImageLayout to_layout,
                               std::uint32_t count, const auto* regions, auto... filter) {
  buffer.timed(copy_of(from, to, count, regions), next, from, from_layout, to, to_layout, count,
               regions, filter...);
};

template <auto kFrom, auto kTo>
constexpr auto kCopy2 = [](CommandBuffer& buffer, auto next, const auto* info) {
  buffer.timed(copy_of(info->*kFrom, info->*kTo, info->regionCount, info->pRegions), next, info);
};
template <typename Info>
constexpr auto kCopyImage2 = kCopy2<&Info::srcImage, &Info::dstImage>;

template <CommandKind kKind>
constexpr auto kWriteBuffer = [](CommandBuffer& buffer, auto next, VkBuffer to, VkDeviceSize offset,
                                 VkDeviceSize size, auto data) {
  const Resource& known = resource_of(to);
  buffer.timed(
      {.kind = kKind,
       .name = known.name,
       .bytes = size == VK_WHOLE_SIZE ? known.bytes - std::min(offset, known.bytes) : size},
      next, to, offset, size, data);
};

constexpr auto kClearImage = [](CommandBuffer& buffer, auto next, VkImage image, auto... rest) {
  buffer.timed({.kind = CommandKind::fill, .name = resource_of(image).name}, next, image, rest...);
};

template <CommandKind kKind>
constexpr auto kPlain = [](CommandBuffer& buffer, auto next, auto... arguments) {
  buffer.timed({.kind = kKind}, next, arguments...);
};

}  // namespace

void hook_transfers(Hooks& hooks) {
  WG_HOOK_COMMAND(vkCmdCopyBuffer, kCopyBuffer);
  WG_HOOK_COMMAND(vkCmdCopyBufferToImage, kCopyToImage);
  WG_HOOK_COMMAND(vkCmdCopyImageToBuffer, kCopyFromImage);
  WG_HOOK_COMMAND(vkCmdCopyImage, kCopyImage);
  WG_HOOK_COMMAND(vkCmdBlitImage, kCopyImage);
  WG_HOOK_COMMAND(vkCmdResolveImage, kCopyImage);
  WG_HOOK_COMMAND(vkCmdCopyBuffer2,
                  kCopy2<&VkCopyBufferInfo2::srcBuffer, &VkCopyBufferInfo2::dstBuffer>);
  WG_HOOK_COMMAND(
      vkCmdCopyBufferToImage2,
      kCopy2<&VkCopyBufferToImageInfo2::srcBuffer, &VkCopyBufferToImageInfo2::dstImage>);
  WG_HOOK_COMMAND(
      vkCmdCopyImageToBuffer2,
      kCopy2<&VkCopyImageToBufferInfo2::srcImage, &VkCopyImageToBufferInfo2::dstBuffer>);
  WG_HOOK_COMMAND(vkCmdCopyImage2, kCopyImage2<VkCopyImageInfo2>);
  WG_HOOK_COMMAND(vkCmdBlitImage2, kCopyImage2<VkBlitImageInfo2>);
  WG_HOOK_COMMAND(vkCmdResolveImage2, kCopyImage2<VkResolveImageInfo2>);
  WG_HOOK_COMMAND(vkCmdCopyAccelerationStructureKHR, kPlain<CommandKind::copy_on_device>);
  WG_HOOK_COMMAND(vkCmdUpdateBuffer, kWriteBuffer<CommandKind::copy_to_device>);
  WG_HOOK_COMMAND(vkCmdFillBuffer, kWriteBuffer<CommandKind::fill>);
  WG_HOOK_COMMAND(vkCmdClearColorImage, kClearImage);
  WG_HOOK_COMMAND(vkCmdClearDepthStencilImage, kClearImage);
  WG_HOOK_COMMAND(vkCmdClearAttachments, kPlain<CommandKind::fill>);
  WG_HOOK_COMMAND(vkCmdPipelineBarrier, kPlain<CommandKind::barrier>);
  WG_HOOK_COMMAND(vkCmdPipelineBarrier2, kPlain<CommandKind::barrier>);
  WG_HOOK_COMMAND(vkCmdWaitEvents, kPlain<CommandKind::barrier>);
  WG_HOOK_COMMAND(vkCmdWaitEvents2, kPlain<CommandKind::barrier>);
}

}  // namespace warpglass::agent::vulkan
