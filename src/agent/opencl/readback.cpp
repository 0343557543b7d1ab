#include "agent/opencl/readback.h"

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "agent/common/per_process.h"
#include "agent/common/recorder.h"
#include "agent/opencl/objects.h"

namespace warpglass::agent::opencl {
namespace {

constexpr std::size_t kPoolBytes = std::size_t{40} << 20;
constexpr std::size_t kDriverBytesPerLaunch = 2048;  // Its buffer, kernel and event objects.
constexpr std::uint64_t kLongestWaitNs = 500'000'000;
constexpr std::uint64_t kLongestYieldingNs = 200'000;

struct Pool {
  std::atomic<std::size_t> used{0};
};

// On a CPU the device's copy is in the program's memory too.
std::size_t cost(const wire::CounterLayout& layout) {
  return 2 * layout.bytes() + kDriverBytesPerLaunch;
}

}  // namespace

std::unique_ptr<Readback> Readback::reserve(const wire::CounterLayout& layout, std::uint64_t twin,
                                            std::uint64_t call) {
  std::unique_ptr<Readback> readback(new Readback(layout, twin, call));
  const std::size_t used = per_process<Pool>().used;
  const bool alone = used == cost(layout);
  return used <= kPoolBytes || alone ? std::move(readback) : nullptr;
}

Readback::Readback(const wire::CounterLayout& layout, std::uint64_t twin, std::uint64_t call)
    : layout_(layout), twin_(twin), call_(call) {
  per_process<Pool>().used += cost(layout_);
}

Readback::~Readback() {
  if (read_ != nullptr) driver.clReleaseEvent(read_);
  if (zeroed_ != nullptr) driver.clReleaseEvent(zeroed_);
  if (const auto spares = spares_.lock(); spares && was_read_) {
    spares->give_back(buffer_);
  } else if (buffer_ != nullptr) {
    driver.clReleaseMemObject(buffer_);
  }
  per_process<Pool>().used -= cost(layout_);
}

cl_int Readback::create_buffer(cl_context context) {
  words_.resize(layout_.bytes() / sizeof(std::uint64_t));
  cl_int status = CL_SUCCESS;
  buffer_ = driver.clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                  layout_.bytes(), words_.data(), &status);
  return status;
}

cl_int Readback::borrow_buffer(const std::shared_ptr<SpareBuffers>& spares,
                               cl_command_queue queue) {
  words_.resize(layout_.bytes() / sizeof(std::uint64_t));
  cl_int status = CL_SUCCESS;
  buffer_ = spares->take(&status);
  if (status != CL_SUCCESS) return status;
  spares_ = spares;
  const std::uint32_t zero = 0;
  return driver.clEnqueueFillBuffer(queue, buffer_, &zero, sizeof zero, 0, layout_.bytes(), 0,
                                    nullptr, &zeroed_);
}

cl_int Readback::start(cl_command_queue queue, cl_event launch) {
  return driver.clEnqueueReadBuffer(queue, buffer_, CL_FALSE, 0, layout_.bytes(), words_.data(), 1,
                                    &launch, &read_);
}

bool Readback::finish() {
  const cl_int status = execution_status(read_).value_or(CL_QUEUED);
  was_read_ = status == CL_COMPLETE;
  if (was_read_ && !discarded_) record_counts(call_, twin_, layout_, words_);
  return status <= CL_COMPLETE;
}

bool Readback::finish_soon() {
  if (finish()) return true;
  if (std::exchange(waited_, true)) return false;
  const std::uint64_t start_ns = base::now_ns();
  for (std::uint64_t waited = 0; waited < kLongestWaitNs; waited = base::now_ns() - start_ns) {
    if (waited < kLongestYieldingNs) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::nanoseconds(waited / 4));
    }
    if (finish()) return true;
  }
  return false;
}

}  // namespace warpglass::agent::opencl
