#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "agent/vulkan/newer.h"
#include "job.h"

namespace scenes {
namespace {

void reused(Gpu& gpu) {
  const Job job(gpu);
  VkCommandBuffer buffer = job.recorded(0);
  VkFence fence = gpu.make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  const VkCommandBufferSubmitInfo item{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                       buffer};
  const VkSubmitInfo2 batch{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                            .commandBufferInfoCount = 1,
                            .pCommandBufferInfos = &item};
  for (int i = 0; i < 20; ++i) {
    check(vkQueueSubmit2(gpu.queue, 1, &batch, fence), "submit");
    check(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, UINT64_MAX), "wait");
    check(vkResetFences(gpu.device, 1, &fence), "reset");
  }
}

// The host works on each result where it lies.
void polled(Gpu& gpu) {
  const Job job(gpu, 2000);
  for (int i = 0; i < 20; ++i) {
    job.run();
    job.output.print();
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
}

void repeats(Gpu& gpu) {
  const Job job(gpu);
  gpu.run([&](VkCommandBuffer buffer) {
    for (int i = 0; i < 20; ++i) job(buffer);
  });
}

// Enough for the layer to stop recording counted forms, and then enough to be chosen again.
void long_run(Gpu& gpu) {
  const Job job(gpu);
  for (int submit = 0; submit < 70; ++submit) {
    gpu.run([&](VkCommandBuffer buffer) {
      job(buffer);
      for (int i = 0; i < 600; ++i)
        vkCmdFillBuffer(buffer, job.output.buffer.handle, 4 * VkDeviceSize(i), 4, i);
      barrier(buffer);
    });
  }
}

void indirect(Gpu& gpu) {
  const Job job(gpu);
  const Buffer size =
      gpu.buffer(sizeof(VkDispatchIndirectCommand), true, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  *static_cast<VkDispatchIndirectCommand*>(size.host) = {kGroups, 1, 1};
  gpu.run([&](VkCommandBuffer buffer) {
    job.bind(buffer);
    vkCmdDispatchIndirect(buffer, size.handle, 0);
    barrier(buffer);
  });
}

void secondary_twice(Gpu& gpu) {
  const Job job(gpu);
  VkCommandBuffer inner = job.recorded(kOverlapping, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  gpu.run([&](VkCommandBuffer buffer) {
    vkCmdExecuteCommands(buffer, 2, std::array{inner, inner}.data());
  });
}

void pushed_descriptors(Gpu& gpu) {
  require(gpu, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
  const Output output(gpu, kValues);
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                             VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayout set =
      gpu.make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
               {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 1, &binding});
  VkPipelineLayout layout = gpu.layout(4, {&set, 1});
  const VkDescriptorUpdateTemplateEntry entry{0, 0, 1, binding.descriptorType};
  VkDescriptorUpdateTemplate pattern =
      gpu.make(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
               {VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0, 1, &entry,
                VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR, set,
                VK_PIPELINE_BIND_POINT_COMPUTE, layout});
  VkPipeline pipeline = gpu.compute(gpu.shader("branches.comp"), layout, std::array{64U, 5U});
  const VkDescriptorBufferInfo whole{output.buffer.handle, 0, VK_WHOLE_SIZE};
  gpu.run([&](VkCommandBuffer buffer) {
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    VULKAN_FUNCTION(gpu, vkCmdPushDescriptorSetWithTemplateKHR)(buffer, pattern, layout, 0, &whole);
    vkCmdPushConstants(buffer, layout, VK_SHADER_STAGE_ALL, 0, sizeof kValues, &kValues);
    vkCmdDispatch(buffer, kGroups, 1, 1);
    barrier(buffer);
  });
  output.print();
}

void newer_binds(Gpu& gpu) {
  require(gpu, kMaintenance6);
  const Job job(gpu);
  const VkBindDescriptorSetsInfoKHR sets{static_cast<VkStructureType>(1000545003),
                                         nullptr,
                                         VK_SHADER_STAGE_ALL,
                                         job.layout,
                                         0,
                                         1,
                                         &job.output.set};
  const VkPushConstantsInfoKHR constants{static_cast<VkStructureType>(1000545004),
                                         nullptr,
                                         job.layout,
                                         VK_SHADER_STAGE_ALL,
                                         0,
                                         sizeof kValues,
                                         &kValues};
  gpu.run([&](VkCommandBuffer buffer) {
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, job.pipeline);
    VULKAN_FUNCTION(gpu, vkCmdBindDescriptorSets2KHR)(buffer, &sets);
    VULKAN_FUNCTION(gpu, vkCmdPushConstants2KHR)(buffer, &constants);
    vkCmdDispatch(buffer, kGroups, 1, 1);
    barrier(buffer);
  });
}

// It also prints how much the cache holds afterwards, and what, unless a card's driver wrote it.
void cached(Gpu& gpu) {
  Job job(gpu);
  VkPipelineCache cache = gpu.make(vkCreatePipelineCache, vkDestroyPipelineCache,
                                   {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
  VkPipelineCreationFeedback feedback{};
  const VkPipelineCreationFeedbackCreateInfo wish{
      VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, nullptr, &feedback};
  const std::array<VkSpecializationMapEntry, 2> entries{{{0, 0, 4}, {1, 4, 4}}};
  const std::array values{64U, 5U};
  const VkSpecializationInfo constants{2, entries.data(), sizeof values, values.data()};
  VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, &wish, 0,
                                   stage_of(gpu, "branches.comp"), job.layout};
  info.stage.pSpecializationInfo = &constants;
  check(vkCreateComputePipelines(gpu.device, cache, 1, &info, nullptr, &job.pipeline), "build");
  gpu.keep(job.pipeline, vkDestroyPipeline);
  job.run();
  std::size_t bytes = 0;
  check(vkGetPipelineCacheData(gpu.device, cache, &bytes, nullptr), "size the cache");
  std::vector<std::byte> data(bytes);
  check(vkGetPipelineCacheData(gpu.device, cache, &bytes, data.data()), "read the cache");
  std::printf("cache %zu\n", bytes);
  if (gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) print_checksum(data);
}

void labelled(Gpu& gpu) {
  const Job job(gpu);
  const auto label = [](const char* text) {
    return VkDebugUtilsLabelEXT{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, text};
  };
  const Buffer staging = gpu.buffer(400, true);
  const Buffer weights = gpu.buffer(400, false, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  give_name(gpu, VK_OBJECT_TYPE_PIPELINE, job.pipeline, "physics </script>");
  give_name(gpu, VK_OBJECT_TYPE_BUFFER, weights.handle, "weights");
  const std::array labels{label("frame"), label("update"), label("inner")};
  VULKAN_FUNCTION(gpu, vkQueueBeginDebugUtilsLabelEXT)(gpu.queue, labels.data());
  gpu.run([&](VkCommandBuffer buffer) {
    const VkBufferCopy all{0, 0, 400};
    vkCmdCopyBuffer(buffer, staging.handle, weights.handle, 1, &all);
    VULKAN_FUNCTION(gpu, vkCmdBeginDebugUtilsLabelEXT)(buffer, &labels[1]);
    job(buffer);
  });
  gpu.run([&](VkCommandBuffer buffer) {
    VULKAN_FUNCTION(gpu, vkCmdBeginDebugUtilsLabelEXT)(buffer, &labels[2]);
    job(buffer);
    VULKAN_FUNCTION(gpu, vkCmdEndDebugUtilsLabelEXT)(buffer);
    VULKAN_FUNCTION(gpu, vkCmdEndDebugUtilsLabelEXT)(buffer);
    job(buffer);
  });
  VULKAN_FUNCTION(gpu, vkQueueEndDebugUtilsLabelEXT)(gpu.queue);
}

// The variable NAME names a label, a buffer, a pipeline and the entry point of renamed.comp.
void named(Gpu& gpu) {
  const char* text = std::getenv("NAME");
  const Job job(gpu);
  Job renamed(gpu);
  const VkComputePipelineCreateInfo info{
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      nullptr,
      0,
      {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT,
       gpu.shader("renamed.comp"), text},
      renamed.layout};
  check(vkCreateComputePipelines(gpu.device, nullptr, 1, &info, nullptr, &renamed.pipeline),
        "build");
  gpu.keep(renamed.pipeline, vkDestroyPipeline);
  give_name(gpu, VK_OBJECT_TYPE_PIPELINE, job.pipeline, text);
  give_name(gpu, VK_OBJECT_TYPE_BUFFER, job.output.buffer.handle, text);
  const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, text};
  gpu.run([&](VkCommandBuffer buffer) {
    VULKAN_FUNCTION(gpu, vkCmdBeginDebugUtilsLabelEXT)(buffer, &label);
    job(buffer);
    vkCmdFillBuffer(buffer, job.output.buffer.handle, 0, 4, 1);
    renamed(buffer);
    VULKAN_FUNCTION(gpu, vkCmdEndDebugUtilsLabelEXT)(buffer);
  });
}

void two_devices(Gpu& gpu) {
  Gpu other;
  Job(gpu).run();
  Job(other).run();
}

void left_open(Gpu& gpu) {
  Job(gpu).run();
  std::exit(0);
}

void killed(Gpu& gpu) {
  const Job job(gpu);
  job.run();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  raise(SIGKILL);
}

// Prints the host's time for each command that it records and submits.
void many_commands(Gpu& gpu) {
  constexpr int kCommands = 4000;
  const Job job(gpu, 0);
  VkCommandBuffer own = gpu.command_buffer();
  for (int round = 0; round < 12; ++round) {
    const auto start = std::chrono::steady_clock::now();
    record(own, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, [&](VkCommandBuffer buffer) {
      job.bind(buffer);
      for (int i = 0; i < kCommands; ++i) vkCmdDispatch(buffer, 1, 1, 1);
    });
    gpu.submit({&own, 1});
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    gpu.wait();
    std::fprintf(stderr, "time: command_ns=%.0f\n", taken.count() / kCommands);
  }
}

// Runs the shaders that tallying_shaders.py left in this folder, and saves their buffers.
void tallying(Gpu& gpu) {
  constexpr std::uint32_t kTallyingGroups = 3;
  constexpr std::size_t kWords = std::size_t{kTallyingGroups} * 80 * (1 + 256);
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::current_path())) {
    if (entry.path().extension() != ".comp") continue;
    const Output output(gpu, kWords);
    VkPipelineLayout layout = gpu.layout(4, {&output.layout, 1});
    VkPipeline pipeline = gpu.compute(gpu.shader(entry.path()), layout);
    gpu.run([&](VkCommandBuffer buffer) {
      vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &output.set, 0,
                              nullptr);
      vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      vkCmdDispatch(buffer, kTallyingGroups, 1, 1);
      barrier(buffer);
    });
    std::ofstream(entry.path().string() + ".out", std::ios::binary)
        .write(static_cast<const char*>(output.buffer.host),
               static_cast<std::streamsize>(output.bytes));
  }
}

// Harmless, but against the rules.
void reserved_flag(Gpu& gpu) {
  const VkSemaphoreCreateInfo shape{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, nullptr, 1};
  VkSemaphore semaphore = nullptr;
  vkCreateSemaphore(gpu.device, &shape, nullptr, &semaphore);
  vkDestroySemaphore(gpu.device, semaphore, nullptr);
}

}  // namespace

void add_compute(Scenes& scenes) {
  scenes.insert(
      {{"once", [](Gpu& gpu) { Job(gpu).run(); }},
       {"more_turns", [](Gpu& gpu) { Job(gpu, 9).run(); }},
       {"no_room", [](Gpu& gpu) { Job(gpu, 5, gpu.properties.limits.maxPushConstantsSize).run(); }},
       {"reused", reused},
       {"polled", polled},
       {"repeats", repeats},
       {"long_run", long_run},
       {"indirect", indirect},
       {"secondary_twice", secondary_twice},
       {"pushed_descriptors", pushed_descriptors},
       {"newer_binds", newer_binds},
       {"cached", cached},
       {"labelled", labelled},
       {"named", named},
       {"reserved_flag", reserved_flag},
       {"two_devices", two_devices},
       {"left_open", left_open},
       {"killed", killed},
       {"tallying", tallying},
       {"many_commands", many_commands}});
}

}  // namespace scenes
