// Scenes that hold work back, wait for it in every way, or spread it over queues.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <stdexcept>
#include <thread>

#include "all_queues.h"
#include "job.h"

namespace scenes {
namespace {

constexpr std::uint64_t kLongestWaitNs = 30'000'000'000;
constexpr VkFlags kOnce = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;

// A profiler that waited for work behind one would never let the host go on.
struct Timeline {
  explicit Timeline(Gpu& gpu) : device(gpu.device) {
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    handle = gpu.make(vkCreateSemaphore, vkDestroySemaphore,
                      {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type});
  }

  // The work starts at the value `after`, and then sets `then`, unless that is 0.
  void submit(VkQueue queue, const std::vector<VkCommandBuffer>& buffers, std::uint64_t after,
              std::uint64_t then = 0, VkFence fence = nullptr) const {
    const std::uint32_t signals = then != 0 ? 1 : 0;
    const VkFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkTimelineSemaphoreSubmitInfo values{
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &after, signals, &then};
    const VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             &values,
                             1,
                             &handle,
                             &stages,
                             static_cast<std::uint32_t>(buffers.size()),
                             buffers.data(),
                             signals,
                             &handle};
    check(vkQueueSubmit(queue, 1, &batch, fence), "submit");
  }
  void set(std::uint64_t value) const {
    const VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, handle,
                                       value};
    check(vkSignalSemaphore(device, &signal), "signal");
  }
  // Where that fails, so would the waits of the destructors.
  void wait_for(std::uint64_t value) const {
    const VkSemaphoreWaitInfo wish{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &handle, &value};
    if (vkWaitSemaphores(device, &wish, kLongestWaitNs) == VK_SUCCESS) return;
    std::fprintf(stderr, "the queues are stuck\n");
    _exit(1);
  }

  VkDevice device;
  VkSemaphore handle;
};

void poll_until(const std::function<bool()>& is_done) {
  while (!is_done()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

std::vector<Queue> several_queues(Gpu& gpu) {
  alarm(60);  // Even a submit that hangs must not hold a card.
  std::vector<Queue> queues = open_all_queues(gpu, 2);
  if (std::ranges::count(queues, false, &Queue::computes) == 0 || queues.at(1).family != 0)
    throw std::runtime_error("the device lacks a second queue, or one that only transfers");
  return queues;
}

// A dispatch, or else a fill.
VkCommandBuffer work_for(const Queue& queue, const Job& job, VkCommandBufferUsageFlags flags) {
  return queue.recorded(flags, [&](VkCommandBuffer buffer) {
    if (queue.computes) return job(buffer);
    vkCmdFillBuffer(buffer, job.output.buffer.handle, 0, 400, 7);
    barrier(buffer);
  });
}

void in_flight(Gpu& gpu) {
  const Job job(gpu);
  VkCommandBuffer buffer = job.recorded(kOverlapping);
  const Timeline gate(gpu);
  for (int i = 0; i < 10; ++i) gate.submit(gpu.queue, {buffer, buffer}, 1);
  gate.set(1);
}

// The variable SUBMITS says how many.
void gated(Gpu& gpu) {
  const Job job(gpu);
  VkCommandBuffer buffer = job.recorded(kOverlapping);
  const Timeline gate(gpu);
  const int count = std::stoi(std::getenv("SUBMITS"));
  for (int i = 0; i < count; ++i) gate.submit(gpu.queue, {buffer}, i == 0 ? 1 : 0);
  gate.set(1);
}

// Two queues of one family take turns with one command buffer, 100 times in all, and a queue that
// only transfers has 100 runs of another. Once they are done, the first runs once more.
void shared(Gpu& gpu) {
  constexpr std::uint64_t kRuns = 100;
  const std::vector<Queue> queues = several_queues(gpu);
  const Queue& copier = *std::ranges::find(queues, false, &Queue::computes);
  const Job job(gpu);
  const Job other(gpu);
  VkCommandBuffer dispatch = work_for(queues[0], job, kOverlapping);
  VkCommandBuffer fill = work_for(copier, other, kOverlapping);
  const Timeline turn(gpu);
  for (std::uint64_t i = 1; i <= kRuns; ++i) {
    turn.submit(queues[i / 2 % 2].handle, {dispatch}, 2 * i - 1, 2 * i);
    turn.submit(copier.handle, {fill}, 2 * i, 2 * i + 1);
  }
  turn.set(1);
  turn.wait_for(2 * kRuns + 1);
  turn.submit(queues[1].handle, {dispatch}, 0, 2 * kRuns + 2);
  turn.wait_for(2 * kRuns + 2);
}

// Work goes round all queues three times, and each part is submitted before what it waits for. Then
// all that happens again, with the same command buffers, but for the first round's.
void relay(Gpu& gpu) {
  constexpr std::size_t kRounds = 3;
  const std::vector<Queue> queues = several_queues(gpu);
  std::deque<Job> jobs;
  for (std::size_t i = 0; i < queues.size(); ++i) jobs.emplace_back(gpu);
  std::vector<VkCommandBuffer> buffers(kRounds * queues.size());
  const Timeline baton(gpu);
  for (const std::uint64_t start : {std::size_t{1}, buffers.size() + 2}) {
    for (std::size_t queue = queues.size(); queue-- > 0;) {
      for (std::size_t part = queue; part < buffers.size(); part += queues.size()) {
        if (buffers[part] == nullptr || part == queue)
          buffers[part] = work_for(queues[queue], jobs[queue], part == queue ? kOnce : 0);
        baton.submit(queues[queue].handle, {buffers[part]}, start + part, start + part + 1);
      }
    }
    baton.set(start);
    baton.wait_for(start + buffers.size());
  }
  std::printf("%zu queues, %td compute\n", queues.size(),
              std::ranges::count(queues, true, &Queue::computes));
}

// Two queues get a dispatch each, which are free to run at once.
void abreast(Gpu& gpu) {
  const std::vector<Queue> queues = several_queues(gpu);
  const Job first(gpu);
  const Job second(gpu);
  const Timeline gate(gpu);
  const Timeline done(gpu);
  gate.submit(queues[0].handle, {work_for(queues[0], first, kOnce)}, 1);
  gate.submit(queues[1].handle, {work_for(queues[1], second, kOnce)}, 1);
  gate.set(1);
  done.submit(queues[0].handle, {}, 0, 1);
  done.submit(queues[1].handle, {}, 1, 2);
  done.wait_for(2);
}

// Twenty dispatches, each recorded anew, and each followed by a wait for a fence. The variable
// SLOWLY spreads them over half a second.
void fenced(Gpu& gpu) {
  const Job job(gpu);
  VkCommandBuffer buffer = gpu.command_buffer();
  VkFence fence = gpu.make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  for (int i = 0; i < 20; ++i) {
    record(buffer, kOnce, std::cref(job));
    gpu.submit({&buffer, 1}, fence);
    check(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, kLongestWaitNs), "wait");
    check(vkResetFences(gpu.device, 1, &fence), "reset");
    if (std::getenv("SLOWLY") != nullptr)
      std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
}

// Four dispatches, and the end without exit handlers. The variable WAY says what comes between.
void sudden_end(Gpu& gpu) {
  const std::string way = std::getenv("WAY");
  const Job job(gpu);
  VkCommandBuffer buffer = job.recorded(kOverlapping);
  const auto new_fence = [&] {
    return gpu.make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  };
  const std::array fences{new_fence(), new_fence()};
  const Timeline done(gpu);
  for (int i = 1; i < 4; ++i) done.submit(gpu.queue, {buffer}, 0, i);
  done.submit(gpu.queue, {buffer}, 0, 4, way == "lone_fence" ? nullptr : fences[0]);
  if (way == "lone_fence") check(vkQueueSubmit(gpu.queue, 0, nullptr, fences[0]), "submit");

  if (way == "device") vkDeviceWaitIdle(gpu.device);
  if (way == "semaphore") done.wait_for(4);
  if (way == "fence" || way == "lone_fence")
    vkWaitForFences(gpu.device, 1, fences.data(), VK_TRUE, kLongestWaitNs);
  if (way == "any_fence") vkWaitForFences(gpu.device, 2, fences.data(), VK_FALSE, kLongestWaitNs);
  if (way == "fence_poll")
    poll_until([&] { return vkGetFenceStatus(gpu.device, fences[0]) != VK_NOT_READY; });
  if (std::uint64_t value = 0; way == "semaphore_poll") {
    poll_until([&] {
      check(vkGetSemaphoreCounterValue(gpu.device, done.handle, &value), "poll");
      return value == 4;
    });
  }
  _exit(7);
}

// Five dispatches that end, which only an event tells, and three that never start.
void abandoned(Gpu& gpu) {
  const Job job(gpu);
  VkCommandBuffer buffer = job.recorded(kOverlapping);
  VkEvent event = gpu.make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  VkCommandBuffer teller = gpu.command_buffer();
  record(teller, kOnce, [&](VkCommandBuffer own) {
    vkCmdSetEvent(own, event, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  });
  const Timeline gate(gpu);
  for (int i = 0; i < 5; ++i) gate.submit(gpu.queue, {buffer}, 0);
  gate.submit(gpu.queue, {teller}, 0);
  for (int i = 0; i < 3; ++i) gate.submit(gpu.queue, {buffer}, 1);
  poll_until([&] { return vkGetEventStatus(gpu.device, event) != VK_EVENT_RESET; });
  std::exit(0);
}

}  // namespace

void add_queues(Scenes& scenes) {
  scenes.insert({{"in_flight", in_flight},
                 {"gated", gated},
                 {"shared", shared},
                 {"relay", relay},
                 {"abreast", abreast},
                 {"fenced", fenced},
                 {"sudden_end", sudden_end},
                 {"abandoned", abandoned}});
}

}  // namespace scenes
