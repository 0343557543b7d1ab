#include "agent/opencl/capture/snapshot.h"

#include <algorithm>
#include <atomic>

#include "agent/opencl/objects.h"
#include "agent/opencl/settings.h"

namespace warpglass::agent::opencl {
namespace {

// Each holds a mapping, of which a process may have only so many.
constexpr std::size_t kMostWaiting = 16384;
constexpr std::array<std::size_t, 3> kOrigin{};
constexpr std::uint32_t kMark = 1;

struct Waiting {
  std::atomic<std::size_t> count{0};
};

bool has_ended(cl_event event) {
  return execution_status(event).value_or(CL_QUEUED) <= CL_COMPLETE;
}

}  // namespace

Snapshot::Snapshot(cl_command_queue queue, cl_context context, const Events& events,
                   wire::CapturedLaunch launch, std::vector<MemorySource> sources)
    : queue_(queue),
      context_(context),
      wanted_(events.event),
      launch_(std::move(launch)),
      sources_(std::move(sources)),
      awaited_(events.wait_list, events.wait_list + events.count) {
  if (per_process<Waiting>().count >= kMostWaiting) {
    throw base::Error("too many captured launches were waiting for the device at once",
                      "capture fewer launches with --launches");
  }
  file_ = std::make_unique<LaunchFile>(settings().capture_folder, launch_);
  ++per_process<Waiting>().count;
}

Snapshot::~Snapshot() {
  for (cl_event event : chain_) driver.clReleaseEvent(event);
  for (cl_mem buffer : buffers_) driver.clReleaseMemObject(buffer);
  --per_process<Waiting>().count;
}

// Each command waits for the program's events too, so that one that fails cancels them all.
void Snapshot::chain(const auto& enqueue, const char* action) {
  cl_event event = nullptr;
  check(enqueue(awaited_.size(), awaited_.empty() ? nullptr : awaited_.data(), &event), action);
  if (!chain_.empty()) awaited_.pop_back();
  awaited_.push_back(event);
  chain_.push_back(event);
}

Events Snapshot::read_inputs() {
  create_buffer(sizeof kMark);
  chain([&](auto... events) { return fill_mark(events...); }, "fill a buffer");
  read_all(false);
  return {static_cast<cl_uint>(awaited_.size()), awaited_.data(), &enqueued_};
}

void Snapshot::read_outputs(bool was_instrumented) {
  file_->header().was_instrumented = was_instrumented ? 1 : 0;
  driver.clRetainEvent(enqueued_);
  event_ = std::make_shared<LaunchEvent>(enqueued_);
  awaited_.back() = chain_.emplace_back(enqueued_);
  try {
    read_all(true);
  } catch (const base::Error&) {
    hand_over_event();
    discard();
    throw;
  }
  hand_over_event();
}

// A marker would do, but some drivers make one wait for all of an out-of-order queue.
void Snapshot::hand_over_event() {
  if (wanted_ == nullptr) return;
  cl_event stand_in = nullptr;
  if (fill_mark(awaited_.size(), awaited_.data(), &stand_in) == CL_SUCCESS) {
    StandIns::insert(stand_in, std::make_unique<std::shared_ptr<LaunchEvent>>(event_));
    *wanted_ = stand_in;
    return;
  }
  driver.clRetainEvent(enqueued_);
  *wanted_ = enqueued_;
}

void Snapshot::discard() {
  if (!event_) Events{.event = wanted_}.hand_over_after_failure(enqueued_);
  file_->discard();
}

bool Snapshot::finish() {
  if (!std::all_of(chain_.rbegin(), chain_.rend(), has_ended)) return false;
  if (!event_) return true;
  event_->settle();
  const auto time = [this](cl_profiling_info name) {
    cl_ulong ns = 0;
    event_->answer_time(name, sizeof ns, &ns, nullptr);
    return ns;
  };
  const cl_ulong start = time(CL_PROFILING_COMMAND_START);
  const cl_ulong end = time(CL_PROFILING_COMMAND_END);
  if (start != 0 && end >= start) file_->header().time_ns = end - start;
  // A launch that failed on the device is worth keeping; one that was cancelled has no inputs.
  if (event_->state() == CL_COMPLETE && never_started(time(CL_PROFILING_COMMAND_QUEUED), start))
    discard();
  if (event_->state() < CL_COMPLETE) file_->header().has_after = 0;
  return true;
}

void Snapshot::read_all(bool is_after) {
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const wire::CapturedMemory& memory = launch_.memory[i];
    read(sources_[i], memory, file_->at(is_after ? memory.after.value_or(0) : memory.before));
  }
  wire::LaunchFileHeader& header = file_->header();
  read({buffers_.front()}, {.bytes = sizeof kMark},
       is_after ? &header.has_after : &header.has_before);
}

void Snapshot::read(const MemorySource& source, const wire::CapturedMemory& memory,
                    void* destination) {
  const bool is_hidden = source.is_hidden_from_host;
  cl_mem object = is_hidden ? copy_where_host_can_read(source.object, memory) : source.object;
  const auto enqueue = [&](auto... events) {
    if (object == nullptr) {
      const auto copy = source.copy_unified ? source.copy_unified : driver.clEnqueueSVMMemcpy;
      return copy(queue_, CL_FALSE, destination, source.pointer, memory.bytes, events...);
    }
    if (memory.image && !is_hidden) {
      return driver.clEnqueueReadImage(queue_, object, CL_FALSE, kOrigin.data(),
                                       memory.image->region().data(), 0, 0, destination, events...);
    }
    return driver.clEnqueueReadBuffer(queue_, object, CL_FALSE, 0, memory.bytes, destination,
                                      events...);
  };
  chain(enqueue, "read its memory");
}

cl_mem Snapshot::copy_where_host_can_read(cl_mem object, const wire::CapturedMemory& memory) {
  cl_mem copy = create_buffer(memory.bytes);
  const auto enqueue = [&](auto... events) {
    if (memory.image) {
      return driver.clEnqueueCopyImageToBuffer(queue_, object, copy, kOrigin.data(),
                                               memory.image->region().data(), 0, events...);
    }
    return driver.clEnqueueCopyBuffer(queue_, object, copy, 0, 0, memory.bytes, events...);
  };
  chain(enqueue, "copy its memory");
  return copy;
}

cl_mem Snapshot::create_buffer(std::size_t bytes) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = driver.clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
  check(status, "allocate a buffer");
  return buffers_.emplace_back(buffer);
}

cl_int Snapshot::fill_mark(cl_uint count, const cl_event* awaited, cl_event* event) const {
  return driver.clEnqueueFillBuffer(queue_, buffers_.front(), &kMark, sizeof kMark, 0, sizeof kMark,
                                    count, awaited, event);
}

}  // namespace warpglass::agent::opencl
