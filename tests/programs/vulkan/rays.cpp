// 16 by 8 rays, of which the left half meet a box.
#include <array>
#include <cstring>

#include "scenes.h"

namespace scenes {
namespace {

constexpr VkFlags kAddress = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
constexpr std::uint32_t kRow = 16;

template <typename T>
VkDeviceAddress upload(Gpu& gpu, const T& value) {
  const Buffer buffer =
      gpu.buffer(sizeof value, true,
                 kAddress | VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR);
  std::memcpy(buffer.host, &value, sizeof value);
  return buffer.address;
}

VkAccelerationStructureKHR build(Gpu& gpu, VkAccelerationStructureTypeKHR level,
                                 const VkAccelerationStructureGeometryKHR& shape) {
  VkAccelerationStructureBuildGeometryInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = level,
      .geometryCount = 1,
      .pGeometries = &shape};
  const VkAccelerationStructureBuildRangeInfoKHR one{1};
  VkAccelerationStructureBuildSizesInfoKHR sizes{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  VULKAN_FUNCTION(gpu, vkGetAccelerationStructureBuildSizesKHR)
  (gpu.device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, &one.primitiveCount, &sizes);
  const Buffer store =
      gpu.buffer(sizes.accelerationStructureSize, false,
                 kAddress | VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
  info.dstAccelerationStructure =
      gpu.make(VULKAN_FUNCTION(gpu, vkCreateAccelerationStructureKHR),
               VULKAN_FUNCTION(gpu, vkDestroyAccelerationStructureKHR),
               {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR, nullptr, 0, store.handle,
                0, sizes.accelerationStructureSize, level});
  info.scratchData.deviceAddress = (gpu.buffer(sizes.buildScratchSize + 256, false,
                                               kAddress | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
                                        .address +
                                    255) /
                                   256 * 256;
  gpu.run([&](VkCommandBuffer buffer) {
    const auto* ranges = &one;
    VULKAN_FUNCTION(gpu, vkCmdBuildAccelerationStructuresKHR)(buffer, 1, &info, &ranges);
    barrier(buffer);
  });
  return info.dstAccelerationStructure;
}

VkAccelerationStructureKHR scene_with_box(Gpu& gpu) {
  VkAccelerationStructureGeometryKHR shape{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                           nullptr,
                                           VK_GEOMETRY_TYPE_AABBS_KHR,
                                           {},
                                           VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR};
  shape.geometry.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                          nullptr,
                          {upload(gpu, VkAabbPositionsKHR{0, 0, 0, 8, 8, 1})},
                          sizeof(VkAabbPositionsKHR)};
  const VkAccelerationStructureDeviceAddressInfoKHR box{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr,
      build(gpu, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, shape)};
  const VkAccelerationStructureInstanceKHR in_place{
      {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
      0,
      0xff,
      0,
      0,
      VULKAN_FUNCTION(gpu, vkGetAccelerationStructureDeviceAddressKHR)(gpu.device, &box)};
  shape = {shape.sType, nullptr, VK_GEOMETRY_TYPE_INSTANCES_KHR};
  shape.geometry.instances = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                              nullptr,
                              VK_FALSE,
                              {upload(gpu, in_place)}};
  return build(gpu, VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, shape);
}

// Its groups are those for generation, misses, hits and calls.
VkPipeline ray_pipeline(Gpu& gpu, VkPipelineLayout layout) {
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  for (const char* name :
       {"grid.rgen", "sky.rmiss", "square.rcall", "hit.rchit", "holes.rahit", "slab.rint"})
    stages.push_back(stage_of(gpu, name));
  constexpr auto kType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR;
  constexpr std::uint32_t kNone = VK_SHADER_UNUSED_KHR;
  const auto alone = [](std::uint32_t stage) {
    return VkRayTracingShaderGroupCreateInfoKHR{
        kType, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, stage, kNone, kNone, kNone};
  };
  const std::array groups{
      alone(0), alone(1),
      VkRayTracingShaderGroupCreateInfoKHR{
          kType, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR, kNone, 3, 4,
          5},
      alone(2)};
  const VkRayTracingPipelineCreateInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
      .stageCount = 6,
      .pStages = stages.data(),
      .groupCount = 4,
      .pGroups = groups.data(),
      .maxPipelineRayRecursionDepth = 1,
      .layout = layout};
  VkPipeline pipeline = nullptr;
  check(VULKAN_FUNCTION(gpu, vkCreateRayTracingPipelinesKHR)(gpu.device, nullptr, nullptr, 1, &info,
                                                             nullptr, &pipeline),
        "build a pipeline");
  return gpu.keep(pipeline, vkDestroyPipeline);
}

void rays(Gpu& gpu) {
  require(gpu, VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME);
  const Output output(gpu, std::size_t{kRow} * 8, scene_with_box(gpu));
  VkPipelineLayout layout = gpu.layout(4, {&output.layout, 1});
  VkPipeline pipeline = ray_pipeline(gpu, layout);
  constexpr std::size_t kHandleBytes = 32;
  constexpr std::size_t kAlignment = 64;
  const Buffer table =
      gpu.buffer(5 * kAlignment, true, kAddress | VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR);
  std::array<VkStridedDeviceAddressRegionKHR, 4> regions{};
  for (std::uint32_t group = 0; group < regions.size(); ++group) {
    const std::size_t offset = -table.address % kAlignment + group * kAlignment;
    check(
        VULKAN_FUNCTION(gpu, vkGetRayTracingShaderGroupHandlesKHR)(
            gpu.device, pipeline, group, 1, kHandleBytes, static_cast<char*>(table.host) + offset),
        "get a handle");
    regions.at(group) = {table.address + offset, kAlignment, kAlignment};
  }
  for (int frame = 0; frame < 2; ++frame) {
    gpu.run([&](VkCommandBuffer buffer) {
      vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
      vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, layout, 0, 1,
                              &output.set, 0, nullptr);
      vkCmdPushConstants(buffer, layout, VK_SHADER_STAGE_ALL, 0, sizeof kRow, &kRow);
      VULKAN_FUNCTION(gpu, vkCmdTraceRaysKHR)
      (buffer, regions.data(), &regions[1], &regions[2], &regions[3], kRow, 8, 1);
      barrier(buffer);
    });
    output.print();
  }
}

}  // namespace

void add_rays(Scenes& scenes) {
  scenes["rays"] = rays;
}

}  // namespace scenes
