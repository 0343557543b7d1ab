// Small Vulkan programs whose counts have closed forms. Each prints a checksum of what it made.
#pragma once

#include <map>

#include "common/vulkan_canvas.h"

namespace scenes {

using namespace example::vulkan;
using Scenes = std::map<std::string, void (*)(Gpu&)>;

void add_answers(Scenes& scenes);
void add_compute(Scenes& scenes);
void add_graphics(Scenes& scenes);
void add_objects(Scenes& scenes);
void add_queues(Scenes& scenes);
void add_rays(Scenes& scenes);

// The oldest validation layer does not know these, so only scenes that need them turn them on.
inline constexpr const char* kMaintenance6 = "VK_KHR_maintenance6";
inline constexpr const char* kShaderObjects = "VK_EXT_shader_object";

void print_checksum(std::span<const std::byte> bytes);
// Ends the program with status 77 if the device lacks it.
void require(const Gpu& gpu, const char* extension);
void give_name(const Gpu& gpu, VkObjectType type, void* object, const char* text);

#define VULKAN_FUNCTION(gpu, name) (gpu).function<PFN_##name>(#name)

// A storage buffer that the host can read, at binding 0 of a set that may have a scene at
// binding 1.
struct Output {
  Output(Gpu& gpu, std::size_t words, VkAccelerationStructureKHR scene = nullptr);
  void print() const { print_checksum({static_cast<const std::byte*>(buffer.host), bytes}); }

  std::size_t bytes;
  Buffer buffer;
  VkDescriptorSetLayout layout;
  VkDescriptorSet set = nullptr;
};

}  // namespace scenes
