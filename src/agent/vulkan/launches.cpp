// Dispatches, draws and ray traces.
#include "agent/vulkan/command_buffer.h"

namespace warpglass::agent::vulkan {
namespace {

using Point = CommandBuffer::Point;
using Count = std::uint32_t;

Step sized(std::uint64_t x, std::uint64_t y, std::uint64_t z) {
  return {.shape = {{x, y, z}}};
}

template <Point kPoint>
constexpr auto kUnsized = [](CommandBuffer& buffer, auto next, auto... arguments) {
  buffer.launch(kPoint, {}, next, arguments...);
};

template <Point kPoint>
constexpr auto kOfGroups = [](CommandBuffer& buffer, auto next, Count x, Count y, Count z) {
  buffer.launch(kPoint, sized(x, y, z), next, x, y, z);
};

void dispatch_base(CommandBuffer& buffer, PFN_vkCmdDispatchBase next, Count first_x, Count first_y,
                   Count first_z, Count x, Count y, Count z) {
  Step step = sized(x, y, z);
  step.has_offset = (first_x | first_y | first_z) != 0;
  buffer.launch(Point::compute, step, next, first_x, first_y, first_z, x, y, z);
}

constexpr auto kDraw = [](CommandBuffer& buffer, auto next, Count vertices, Count instances,
                          auto... rest) {
  buffer.launch(Point::graphics, sized(vertices, instances, 1), next, vertices, instances, rest...);
};

void trace_rays(CommandBuffer& buffer, PFN_vkCmdTraceRaysKHR next,
                const VkStridedDeviceAddressRegionKHR* generation,
                const VkStridedDeviceAddressRegionKHR* miss,
                const VkStridedDeviceAddressRegionKHR* hit,
                const VkStridedDeviceAddressRegionKHR* callable, Count x, Count y, Count z) {
  buffer.launch(Point::rays, sized(x, y, z), next, generation, miss, hit, callable, x, y, z);
}

constexpr auto kBuild = [](CommandBuffer& buffer, auto next, auto... arguments) {
  auto builder = Pipeline::stand_in(
      buffer.device, "(acceleration structures)",
      base::Error("the driver builds them with its own code", "nothing needs doing"));
  buffer.timed({.kind = wire::CommandKind::launch, .pipeline = builder.get()}, next, arguments...);
  buffer.recording()->pipelines.push_back(std::move(builder));
};

}  // namespace

void hook_launches(Hooks& hooks) {
  WG_HOOK_COMMAND(vkCmdDispatch, kOfGroups<Point::compute>);
  WG_HOOK_COMMAND(vkCmdDispatchBase, dispatch_base);
  WG_HOOK_COMMAND(vkCmdDispatchIndirect, kUnsized<Point::compute>);
  WG_HOOK_COMMAND(vkCmdDraw, kDraw);
  WG_HOOK_COMMAND(vkCmdDrawIndexed, kDraw);
  WG_HOOK_COMMAND(vkCmdDrawIndirect, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawIndirectCount, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawIndexedIndirect, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawIndexedIndirectCount, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawIndirectByteCountEXT, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawMultiEXT, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawMultiIndexedEXT, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawMeshTasksEXT, kOfGroups<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawMeshTasksIndirectEXT, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawMeshTasksIndirectCountEXT, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawMeshTasksNV, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawMeshTasksIndirectNV, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdDrawMeshTasksIndirectCountNV, kUnsized<Point::graphics>);
  WG_HOOK_COMMAND(vkCmdTraceRaysKHR, trace_rays);
  WG_HOOK_COMMAND(vkCmdTraceRaysIndirectKHR, kUnsized<Point::rays>);
  WG_HOOK_COMMAND(vkCmdTraceRaysIndirect2KHR, kUnsized<Point::rays>);
  WG_HOOK_COMMAND(vkCmdBuildAccelerationStructuresKHR, kBuild);
}

}  // namespace warpglass::agent::vulkan
