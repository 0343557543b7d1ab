#include "agent/opencl/recorded_launch.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "agent/opencl/backlog.h"
#include "agent/opencl/objects.h"

namespace warpglass::agent::opencl {
namespace {

// The read behind a launch takes this much of its records, before we know how many there are.
constexpr std::size_t kFirstRecordBytes = std::size_t{256} << 10;

using OwnEvent = Own<cl_event>;

struct Registry {
  std::mutex mutex;
  std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<RecordPool>> pools;
  std::map<cl_context, cl_uint> memories;
  std::set<cl_event> launches;
};

template <typename T>
T about(cl_command_queue queue, cl_command_queue_info name) {
  return query<T>(driver.clGetCommandQueueInfo, queue, name).value_or(T{});
}

cl_device_type type_of(cl_device_id device) {
  return query<cl_device_type>(driver.clGetDeviceInfo, device, CL_DEVICE_TYPE).value_or(0) &
         ~cl_device_type{CL_DEVICE_TYPE_DEFAULT};
}

// An emulator is of all types.
bool runs_on_host(cl_device_id device) {
  return (type_of(device) & CL_DEVICE_TYPE_CPU) != 0;
}

cl_int state_of(const OwnEvent& event) {
  return event ? execution_status(event.get()).value_or(CL_INVALID_EVENT) : CL_COMPLETE;
}

bool was_cancelled(const OwnEvent& event) {
  const auto time = [&](cl_profiling_info name) {
    return query<cl_ulong>(driver.clGetEventProfilingInfo, event.get(), name).value_or(0);
  };
  return never_started(time(CL_PROFILING_COMMAND_QUEUED), time(CL_PROFILING_COMMAND_START));
}

// `last` is the event to wait for, if any, and then that of the fill.
cl_int enqueue_fill(cl_command_queue queue, cl_mem buffer, const Fill& fill, OwnEvent& last) {
  cl_event before = last.get();
  cl_event event = nullptr;
  const cl_int status = driver.clEnqueueFillBuffer(
      queue, buffer, &fill.value, sizeof fill.value, fill.offset, fill.words * sizeof fill.value,
      before != nullptr ? 1 : 0, before != nullptr ? &before : nullptr, &event);
  if (status == CL_SUCCESS) last.reset(event);
  return status;
}

using Memory = std::shared_ptr<std::remove_pointer_t<cl_mem>>;

// In `host`, unless that is null.
Memory create_memory(cl_context context, std::size_t bytes, void* host) {
  cl_int status = CL_SUCCESS;
  cl_mem memory = driver.clCreateBuffer(
      context, host != nullptr ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, bytes, host, &status);
  check(status, "allocate it");
  auto& registry = per_process<Registry>();
  std::unique_lock lock(registry.mutex);
  ++registry.memories[context];
  lock.unlock();
  return {memory, [context, &registry](cl_mem released) {
            std::unique_lock counting(registry.mutex);
            if (--registry.memories[context] == 0) registry.memories.erase(context);
            counting.unlock();
            driver.clReleaseMemObject(released);
          }};
}

// A CPU works in the host's memory itself, so reading the buffer copies nothing. There each trip
// has a memory object of its own, since one that lasts would keep PoCL's last queue alive.
class Buffer : public RecordBuffer {
 public:
  Buffer(cl_command_queue queue, std::size_t bytes)
      : RecordBuffer(bytes),
        context_(about<cl_context>(queue, CL_QUEUE_CONTEXT)),
        device_(about<cl_device_id>(queue, CL_QUEUE_DEVICE)) {
    if (type_of(device_) == CL_DEVICE_TYPE_CPU) {
      memory_for_trip();  // The size may be refused.
      return;
    }
    on_device_ = create_memory(context_, bytes, nullptr);
    // Drivers put the allocation off until the first use.
    check(enqueue_fill(queue, on_device_.get(), {0, 1, 0}, first_use_), "allocate it");
  }

  bool is_in_place() const { return on_device_ == nullptr; }
  Memory memory_for_trip() const {
    return is_in_place() ? create_memory(context_, host().size(), host().data()) : on_device_;
  }

  // Reads on a queue of its own, since the program's may be held up.
  bool read_aside(std::size_t from, std::size_t to) const {
    const HarvestBan ban;
    cl_command_queue queue = driver.clCreateCommandQueue(context_, device_, 0, nullptr);
    if (queue == nullptr) return false;
    const cl_int status = driver.clEnqueueReadBuffer(queue, on_device_.get(), CL_TRUE, from,
                                                     to - from, &host()[from], 0, nullptr, nullptr);
    driver.clReleaseCommandQueue(queue);
    return status == CL_SUCCESS;
  }

  // What a trip must wait for; null if nothing. Throws base::Error.
  OwnEvent gate_of(std::uint32_t trip) {
    if (first_use_ || ended_ + 1 >= trip) return std::move(first_use_);
    cl_int status = CL_SUCCESS;
    OwnEvent gate(driver.clCreateUserEvent(context_, &status));
    check(status, "make an event for its records");
    driver.clRetainEvent(gate.get());
    std::unique_lock lock(mutex_);
    gates_.emplace_back(trip, gate.get());
    lock.unlock();
    open_gates();  // The trip before may have ended meanwhile.
    return gate;
  }

  void end_trip(std::uint32_t number) override {
    ended_ = number;
    open_gates();
  }

 private:
  void open_gates() {
    const HarvestBan ban;  // The driver may run the program's callbacks.
    while (const OwnEvent gate = take_due_gate()) {
      driver.clSetUserEventStatus(gate.get(), CL_COMPLETE);
    }
  }

  OwnEvent take_due_gate() {
    const std::lock_guard lock(mutex_);
    if (gates_.empty() || gates_.front().first > ended_ + 1) return nullptr;
    OwnEvent gate = std::move(gates_.front().second);
    gates_.pop_front();
    return gate;
  }

  cl_context context_;
  cl_device_id device_;
  Memory on_device_;
  OwnEvent first_use_;
  std::atomic<std::uint32_t> ended_{0};
  std::mutex mutex_;
  std::deque<std::pair<std::uint32_t, OwnEvent>> gates_;  // By trip.
};

}  // namespace

class RecordedLaunch::Commands : public Trip {
 public:
  ~Commands() override {
    const HarvestBan ban;  // Releasing can run the program's destructor callbacks.
    auto& registry = per_process<Registry>();
    std::unique_lock lock(registry.mutex);
    registry.launches.erase(launch.get());
    lock.unlock();
    for (OwnEvent* event : {&prepared, &launch, &read}) event->reset();
    memory.reset();
    pool.reset();
  }

  Stage stage() override {
    const cl_int launch_state = state_of(launch);
    if (launch_state > CL_COMPLETE || state_of(prepared) > CL_COMPLETE) return Stage::running;
    const cl_int read_state = state_of(read);
    if (read_state > CL_COMPLETE) return Stage::coming_home;
    const bool ran = read && launch_state == CL_COMPLETE && !was_cancelled(launch);
    if (!ran || read_state != CL_COMPLETE) return Stage::lost;
    const std::size_t used = used_end(parts.front(), buffer->host());
    if (used <= read_bytes) return Stage::home;
    return own_buffer().read_aside(read_bytes, used) ? Stage::home : Stage::lost;
  }

  Buffer& own_buffer() const { return *static_cast<Buffer*>(buffer); }

  Memory memory;
  OwnEvent prepared;
  OwnEvent launch;
  OwnEvent read;
  std::size_t read_bytes = 0;
};

RecordedLaunch::RecordedLaunch() : commands_(std::make_unique<Commands>()) {}

RecordedLaunch::~RecordedLaunch() {
  if (commands_->buffer != nullptr) RecordPool::send(std::move(commands_));
}

void RecordedLaunch::prepare(RecordPool& pool, BufferPart part, cl_command_queue queue,
                             std::uint32_t queue_id) {
  const bool is_ordered = (about<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES) &
                           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  const bool takes_turns = is_ordered && runs_on_host(about<cl_device_id>(queue, CL_QUEUE_DEVICE));
  commands_->parts.push_back(std::move(part));
  pool.lend(
      *commands_, takes_turns ? queue_id : RecordPool::kUnordered,
      [queue](std::size_t bytes) { return std::make_unique<Buffer>(queue, bytes); },
      [queue] { driver.clFlush(queue); });
  commands_->prepared = commands_->own_buffer().gate_of(commands_->number);
  commands_->memory = commands_->own_buffer().memory_for_trip();
  for (const Fill& fill : first_fills(commands_->parts.front())) {
    check(enqueue_fill(queue, buffer(), fill, commands_->prepared), "clear its counters");
  }
}

cl_mem RecordedLaunch::buffer() const {
  return commands_->memory.get();
}

cl_event RecordedLaunch::prepared() const {
  return commands_->prepared.get();
}

cl_int RecordedLaunch::start(cl_command_queue queue, cl_event launch) {
  driver.clRetainEvent(launch);
  commands_->launch.reset(launch);
  auto& registry = per_process<Registry>();
  std::unique_lock lock(registry.mutex);
  registry.launches.insert(launch);
  lock.unlock();
  const BufferPart& part = commands_->parts.front();
  commands_->read_bytes = commands_->own_buffer().is_in_place()
                              ? part.end()
                              : std::min(part.end(), part.lifetimes_end() + kFirstRecordBytes);
  cl_event read = nullptr;
  const cl_int status =
      driver.clEnqueueReadBuffer(queue, buffer(), CL_FALSE, 0, commands_->read_bytes,
                                 commands_->buffer->host().data(), 1, &launch, &read);
  if (status == CL_SUCCESS) commands_->read.reset(read);
  return status;
}

std::shared_ptr<RecordPool> record_pool(cl_context context, cl_device_id device) {
  const std::size_t buffers =
      runs_on_host(device) ? RecordPool::kBuffersOnCpu : RecordPool::kBuffersOnGpu;
  auto& registry = per_process<Registry>();
  const std::lock_guard lock(registry.mutex);
  std::erase_if(registry.pools, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<RecordPool>& known = registry.pools[{context, device}];
  std::shared_ptr<RecordPool> pool = known.lock();
  if (!pool) known = pool = std::make_shared<RecordPool>(buffers);
  return pool;
}

cl_uint record_buffers_in(cl_context context) {
  auto& registry = per_process<Registry>();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.memories.find(context);
  return found == registry.memories.end() ? 0 : found->second;
}

bool is_recorded_launch(cl_event event) {
  auto& registry = per_process<Registry>();
  const std::lock_guard lock(registry.mutex);
  return registry.launches.contains(event);
}

}  // namespace warpglass::agent::opencl
