// Vulkan for the scenarios that every API shares. Each stream has a queue of its own.
#include "backend.h"

#include <mutex>

#include "all_queues.h"

namespace {

using namespace scenes;

constexpr std::uint32_t kLanes = 64;
constexpr std::uint32_t kMostStreams = 8;
// As many launches as that go in one command buffer, since a submit takes lavapipe long.
constexpr int kMany = 1000;

class VulkanStream : public Stream {
 public:
  VulkanStream(Gpu& gpu, const Queue& queue)
      : queue_(queue), output_(gpu, kLanes), layout_(gpu.layout(4, {&output_.layout, 1})) {
    VkShaderModule module = gpu.shader("bump.comp");
    give_name(gpu, VK_OBJECT_TYPE_SHADER_MODULE, module, "bump");
    pipeline_ = gpu.compute(module, layout_);
  }

  void enqueue(int launches) override {
    const int in_each = launches >= kMany ? launches : 1;
    VkCommandBuffer buffer = recorded(in_each);
    const VkSubmitInfo batch{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &buffer};
    for (int done = 0; done < launches; done += in_each)
      MUST(vkQueueSubmit(queue_.handle, 1, &batch, nullptr));
  }
  void finish() override { MUST(vkQueueWaitIdle(queue_.handle)); }
  int launches_run() override { return *static_cast<const int*>(output_.buffer.host); }

 private:
  VkCommandBuffer recorded(int launches) const {
    return queue_.recorded(VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, [&](VkCommandBuffer own) {
      vkCmdBindDescriptorSets(own, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &output_.set, 0,
                              nullptr);
      vkCmdBindPipeline(own, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
      for (int i = 0; i < launches; ++i) {
        vkCmdDispatch(own, 1, 1, 1);
        barrier(own);
      }
    });
  }

  Queue queue_;
  Output output_;
  VkPipelineLayout layout_;
  VkPipeline pipeline_ = nullptr;
};

class VulkanDevice : public Device {
 public:
  std::unique_ptr<Stream> make_stream() override {
    const std::lock_guard lock(mutex_);
    return std::make_unique<VulkanStream>(gpu_, queues_.at(streams_++));
  }

 private:
  std::mutex mutex_;
  Gpu gpu_;
  std::vector<Queue> queues_ = open_all_queues(gpu_, kMostStreams);
  std::size_t streams_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_device() {
  return std::make_unique<VulkanDevice>();
}

Scenarios own_scenarios() {
  return {};
}
