#include "agent/vulkan/hud.h"

#include <algorithm>
#include <cstring>

#include "agent/vulkan/hud_panel.h"
#include "base/environment.h"
#include "base/files.h"
#include "wire/environment.h"

namespace warpglass::agent::vulkan {

// White on black, which is the same in any order of the channels.
struct Hud::Colours {
  VkFormat first;
  VkFormat last;
  std::size_t bytes;
  std::uint64_t ink;
  std::uint64_t paper;
};

namespace {

constexpr std::uint64_t kReadingGapNs = 50'000'000;
constexpr std::array<Hud::Colours, 8> kColours{{
    {VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_B5G6R5_UNORM_PACK16, 2, 0xffff, 0},
    {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM, 4, 0xffffffff, 0xff000000},
    {VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_B8G8R8A8_UNORM, 4, 0xffffffff, 0xff000000},
    {VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_A8B8G8R8_UNORM_PACK32, 4, 0xffffffff, 0xff000000},
    // With ten bits the screen may be HDR, where full white dazzles.
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, VK_FORMAT_A2R10G10B10_UNORM_PACK32, 4, 0xe80a0280,
     0xc0000000},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_A2B10G10R10_UNORM_PACK32, 4, 0xe80a0280,
     0xc0000000},
    {VK_FORMAT_R16G16B16A16_UNORM, VK_FORMAT_R16G16B16A16_UNORM, 8, UINT64_MAX, 0xffffULL << 48},
    {VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R16G16B16A16_SFLOAT, 8, 0x3c003c003c003c00,
     0x3c00ULL << 48},
}};

const std::string& text_file() {
  static const auto& path = *new std::string(base::environment(wire::kHudVariable).value_or(""));
  return path;
}

}  // namespace

std::shared_ptr<Hud> Hud::prepare(const Device& device, VkSwapchainCreateInfoKHR& shape) {
  if (text_file().empty()) return nullptr;
  const auto* colours = std::ranges::find_if(kColours, [&](const Colours& each) {
    return shape.imageFormat >= each.first && shape.imageFormat <= each.last;
  });
  VkSurfaceCapabilitiesKHR surface{};
  device.abilities.describe_surface(device.abilities.gpu, shape.surface, &surface);
  if (colours == kColours.end() || shape.presentMode > VK_PRESENT_MODE_FIFO_RELAXED_KHR ||
      (shape.flags & VK_SWAPCHAIN_CREATE_PROTECTED_BIT_KHR) != 0 ||
      (surface.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT) == 0) {
    record_notice(
        "no HUD: the program's pictures are protected, or of a kind that we cannot copy to");
    return nullptr;
  }
  shape.imageUsage |= VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  return std::make_shared<Hud>(*colours, shape.imageExtent);
}

void Hud::read_text(Device& device) {
  const std::uint64_t now = base::now_ns();
  if (now - read_ns_ < kReadingGapNs) return;
  read_ns_ = now;
  const std::optional<std::string> text = base::try_read_file(text_file());
  if (!text || *text == text_) return;
  const HudPanel panel = paint_panel(*text);
  if (panel.ink.empty()) return;
  // The device may still be reading the old pixels.
  pixels_ = device.homes.lend(panel.ink.size() * colours_.bytes);
  for (std::size_t i = 0; i < panel.ink.size(); ++i) {
    std::memcpy(pixels_->host + i * colours_.bytes, panel.ink[i] ? &colours_.ink : &colours_.paper,
                colours_.bytes);
  }
  text_ = *text;
  size_ = {panel.width, panel.height};
}

// Nothing tells when a present has done with its semaphore, so they stay until the device goes.
void Hud::find_images(Device& device, VkSwapchainKHR swapchain) {
  std::uint32_t count = 0;
  device.next.vkGetSwapchainImagesKHR(device.handle, swapchain, &count, nullptr);
  std::vector<VkImage> images(count);
  check(device.next.vkGetSwapchainImagesKHR(device.handle, swapchain, &count, images.data()),
        "list its pictures");
  while (drawn_.size() < count) {
    const VkSemaphoreCreateInfo shape{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkSemaphore made = nullptr;
    check(device.next.vkCreateSemaphore(device.handle, &shape, nullptr, &made),
          "make our semaphore");
    device.estate.own_for_good(
        [&device, made] { device.next.vkDestroySemaphore(device.handle, made, nullptr); });
    drawn_.push_back(made);
  }
  images_ = std::move(images);
}

void Hud::record(const Driver& next, VkCommandBuffer buffer, VkImage image) const {
  const auto change = [&](VkImageLayout from, VkImageLayout to) {
    const VkImageMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    next.vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                              VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                              &barrier);
  };
  const VkBufferImageCopy copy{.bufferOffset = pixels_->offset,
                               .bufferRowLength = size_.width,
                               .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                               .imageExtent = {std::min(size_.width, extent_.width),
                                               std::min(size_.height, extent_.height), 1}};
  change(VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  next.vkCmdCopyBufferToImage(buffer, pixels_->buffer, image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                              1, &copy);
  change(VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
}

VkSemaphore Hud::draw(Queue& queue, VkSwapchainKHR swapchain, std::uint32_t index,
                      std::span<const VkSemaphore> waits) {
  Device& device = queue.device;
  auto trip = std::make_unique<Trip>();
  try {
    if (!queue.copies_queries())
      throw base::Error("the program presents on a queue that cannot draw");
    read_text(device);
    if (!pixels_) return nullptr;
    if (images_.empty()) find_images(device, swapchain);
    if (index >= images_.size()) return nullptr;
    VkCommandBuffer ours = queue.record(
        *trip, [&](VkCommandBuffer buffer) { record(device.next, buffer, images_[index]); });
    queue.add_fence(*trip);
    const std::vector<VkPipelineStageFlags> stages(waits.size(),
                                                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    const VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             nullptr,
                             static_cast<std::uint32_t>(waits.size()),
                             waits.data(),
                             stages.data(),
                             1,
                             &ours,
                             1,
                             &drawn_[index]};
    check(device.next.vkQueueSubmit(queue.handle, 1, &batch, trip->fence), "draw it");
  } catch (const base::Error& error) {
    queue.recycle(*trip);
    record_notice(std::string("no HUD: ") + error.what(), error.remedy());
    return nullptr;
  }
  trip->source = pixels_;
  queue.send(std::move(trip));
  return drawn_[index];
}

}  // namespace warpglass::agent::vulkan
