// Each launch is a submit of its own. A kernel is the shader of that name, and takes its arguments
// as push constants.
#include <array>
#include <cstring>
#include <map>
#include <stdexcept>

#include "common/device.h"
#include "common/vulkan_gpu.h"

namespace example {
namespace {

using vulkan::barrier;
using vulkan::check;

constexpr std::uint32_t kArgumentBytes = 64;
constexpr std::size_t kSubmitsInFlight = 64;

class VulkanDevice : public Device {
 public:
  VulkanDevice() {
    for (VkCommandBuffer& each : ring_) each = gpu_.command_buffer();
  }

  std::string name() const override { return gpu_.properties.deviceName; }
  bool is_cpu() const override { return gpu_.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }

  void* allocate(std::size_t bytes) override {
    const vulkan::Buffer made =
        gpu_.buffer(bytes, false,
                    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    return buffers_.emplace(reinterpret_cast<void*>(made.address), made.handle).first->first;
  }
  void release(void* /*memory*/) noexcept override {}
  void write(void* memory, const void* from, std::size_t bytes) override {
    std::memcpy(staging(bytes).host, from, bytes);
    copy(staging_.handle, buffers_.at(memory), bytes);
  }
  void read(void* memory, void* to, std::size_t bytes) override {
    copy(buffers_.at(memory), staging(bytes).handle, bytes);
    std::memcpy(to, staging_.host, bytes);
  }
  void clear(void* memory, std::size_t bytes) override {
    enqueue(
        [&](VkCommandBuffer buffer) { vkCmdFillBuffer(buffer, buffers_.at(memory), 0, bytes, 0); });
  }

  void launch(const KernelCall& call) override {
    enqueue([&](VkCommandBuffer buffer) { dispatch(buffer, call); });
  }
  std::uint64_t time_launch(const KernelCall& call) override {
    enqueue([&](VkCommandBuffer buffer) {
      vkCmdResetQueryPool(buffer, times_, 0, 2);
      vkCmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times_, 0);
      dispatch(buffer, call);
      vkCmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times_, 1);
    });
    wait();
    std::array<std::uint64_t, 2> ticks{};
    check(vkGetQueryPoolResults(gpu_.device, times_, 0, 2, sizeof ticks, ticks.data(),
                                sizeof ticks[0], VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read the times");
    return static_cast<std::uint64_t>(static_cast<double>(ticks[1] - ticks[0]) *
                                      gpu_.properties.limits.timestampPeriod);
  }
  void wait() override {
    gpu_.wait();
    in_flight_ = 0;
  }

 private:
  const vulkan::Buffer& staging(std::size_t bytes) {
    if (bytes > staging_bytes_) staging_ = gpu_.buffer(staging_bytes_ = bytes, true);
    return staging_;
  }

  void enqueue(const std::function<void(VkCommandBuffer)>& commands) {
    if (in_flight_ == ring_.size()) wait();
    VkCommandBuffer next = ring_.at(in_flight_++);
    vulkan::record(next, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, [&](VkCommandBuffer buffer) {
      commands(buffer);
      barrier(buffer);
    });
    gpu_.submit({&next, 1});
  }

  void copy(VkBuffer from, VkBuffer to, std::size_t bytes) {
    const VkBufferCopy all{0, 0, bytes};
    enqueue([&](VkCommandBuffer buffer) { vkCmdCopyBuffer(buffer, from, to, 1, &all); });
    wait();
  }

  void dispatch(VkCommandBuffer buffer, const KernelCall& call) {
    VkPipeline& pipeline = pipelines_[call.kernel];
    const std::array group{static_cast<std::uint32_t>(call.group_size.x),
                           static_cast<std::uint32_t>(call.group_size.y)};
    if (pipeline == nullptr)
      pipeline = gpu_.compute(gpu_.shader(call.kernel + ".comp"), layout_, group);
    std::array<char, kArgumentBytes> values{};
    std::size_t end = 0;
    for (const Argument& each : call.arguments) {
      const std::size_t start = (end + each.size - 1) / each.size * each.size;
      std::memcpy(&values.at(start), each.value, each.size);
      end = start + each.size;
    }
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdPushConstants(buffer, layout_, VK_SHADER_STAGE_ALL, 0, values.size(), values.data());
    if (static_cast<std::uint32_t>(call.groups.x) >
        gpu_.properties.limits.maxComputeWorkGroupCount[0]) {
      throw std::runtime_error(
          "the device takes no launch of that many groups; give a smaller --size");
    }
    vkCmdDispatch(buffer, call.groups.x, call.groups.y, 1);
  }

  vulkan::Gpu gpu_;
  VkPipelineLayout layout_ = gpu_.layout(kArgumentBytes);
  VkQueryPool times_ =
      gpu_.make(vkCreateQueryPool, vkDestroyQueryPool,
                {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 2});
  std::array<VkCommandBuffer, kSubmitsInFlight> ring_{};
  std::size_t in_flight_ = 0;
  vulkan::Buffer staging_;
  std::size_t staging_bytes_ = 0;
  std::map<void*, VkBuffer> buffers_;
  std::map<std::string, VkPipeline> pipelines_;
};

}  // namespace

std::unique_ptr<Device> open_device(bool /*timed*/) {
  return std::make_unique<VulkanDevice>();
}

}  // namespace example
