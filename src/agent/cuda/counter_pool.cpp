#include "agent/cuda/counter_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "agent/common/per_process.h"
#include "agent/cuda/contexts.h"
#include "agent/cuda/own_work.h"
#include "base/error.h"

namespace warpglass::agent::cuda {
namespace {

constexpr std::size_t kSlabUnit = std::size_t{16} << 20;
constexpr std::size_t kMostPoolBytes = std::size_t{160} << 20;
// After each buffer's copy on the host lies a flag, which the device sets once the copy is whole.
constexpr std::size_t kFlagBytes = 256;
// Each adds three commands to a queue of about 1,000.
constexpr std::size_t kMostLoansBehindWaits = 16;

std::atomic<bool> g_streams_may_wait{false};

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

struct Loan {
  std::size_t size = 0;  // With the flag.
  std::vector<BufferPart> parts;
};

struct Unmap {
  std::size_t bytes;
  void operator()(std::byte* memory) const { munmap(memory, bytes); }
};

// Where a buffer's counts go.
struct WayHome {
  void* copy;
  CUdeviceptr flag;
};

// Device memory, and as much host memory to copy it to. The latter is ours rather than the
// driver's, so it can be read whatever becomes of the context.
class Slab {
 public:
  explicit Slab(std::size_t bytes) : host_(nullptr, {bytes}) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw base::system_error("there is no memory for its counters");
    host_.reset(static_cast<std::byte*>(memory));
    check(api().cuMemAlloc(&device_, bytes), "there is no device memory for its counters");
    CUresult pinned = api().cuMemHostRegister(memory, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    if (pinned == CUDA_SUCCESS)
      pinned = api().cuMemHostGetDevicePointer(&host_from_device_, memory, 0);
    if (pinned != CUDA_SUCCESS) api().cuMemFree(device_);
    check(pinned, "there is no pinned memory for its counters");
  }

  std::size_t bytes() const { return host_.get_deleter().bytes; }

  std::optional<CUdeviceptr> lend(std::size_t size) {
    std::size_t offset = 0;
    for (const auto& [start, other] : loans_) {
      if (start - offset >= size) break;
      offset = start + other.size;
    }
    if (offset + size > bytes()) return std::nullopt;
    flag(offset + size).store(0);
    loans_[offset] = {size};
    return device_ + offset;
  }

  std::size_t loans() const { return loans_.size(); }
  bool has_lent(CUdeviceptr address) const { return loans_.contains(address - device_); }

  WayHome expect_home(CUdeviceptr address, std::vector<BufferPart> parts) {
    const std::size_t offset = address - device_;
    Loan& loan = loans_.at(offset);
    loan.parts = std::move(parts);
    return {host_.get() + offset, host_from_device_ + offset + loan.size - kFlagBytes};
  }

  void harvest() {
    std::erase_if(loans_, [&](const auto& entry) {
      const auto& [offset, loan] = entry;
      if (flag(offset + loan.size).load() == 0) return false;
      for (const BufferPart& part : loan.parts) save(part, {host_.get() + offset, loan.size});
      return true;
    });
  }

  // The driver still holds the pages, so their addresses must never be used again.
  void abandon() { madvise(host_.release(), bytes(), MADV_DONTNEED); }

 private:
  std::atomic_ref<std::uint32_t> flag(std::size_t loan_end) const {
    return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(host_.get() + loan_end - kFlagBytes));
  }

  std::unique_ptr<std::byte, Unmap> host_;
  CUdeviceptr device_ = 0;
  CUdeviceptr host_from_device_ = 0;
  std::map<std::size_t, Loan> loans_;  // By offset.
};

using Pool = std::list<Slab>;

// No driver call that can block on a full stream is made under the lock.
struct Pools {
  std::mutex mutex;
  std::map<CUcontext, Pool> by_context;
};

CUdeviceptr lend(CUcontext context, std::size_t size) {
  auto& pools = per_process<Pools>();
  const std::lock_guard lock(pools.mutex);
  Pool& pool = pools.by_context[context];
  const std::size_t more = round_up(size, kSlabUnit);
  std::size_t total = more;
  for (Slab& slab : pool) {
    slab.harvest();
    if (const std::optional<CUdeviceptr> address = slab.lend(size)) return *address;
    total += slab.bytes();
  }
  if (total > kMostPoolBytes) {
    throw base::Error("too many counted launches were waiting for the device at once",
                      "count fewer with --launches");
  }
  const CurrentContext current(context);
  return pool.emplace_back(more).lend(size).value();
}

WayHome expect_home(const CounterBuffer& buffer, std::vector<BufferPart> parts) {
  auto& pools = per_process<Pools>();
  const std::lock_guard lock(pools.mutex);
  for (Slab& slab : pools.by_context[buffer.context]) {
    if (slab.has_lent(buffer.address)) return slab.expect_home(buffer.address, std::move(parts));
  }
  throw base::Error("its context was destroyed during the launch");
}

}  // namespace

CounterBuffer take_counter_buffer(CUcontext context, CUstream stream, std::size_t bytes) {
  require_room_in_queues(context);
  const CounterBuffer buffer{context, lend(context, round_up(bytes, kFlagBytes) + kFlagBytes),
                             bytes};
  expect_own_transfer();
  const CUresult cleared = api().cuMemsetD32Async(buffer.address, 0, bytes / 4, stream);
  if (cleared != CUDA_SUCCESS) return_counter_buffer(buffer, stream, {});
  check(cleared, "its counters cannot be cleared");
  return buffer;
}

void note_stream_may_wait() {
  g_streams_may_wait = true;
}

void require_room_in_queues(CUcontext context) {
  if (!g_streams_may_wait) return;
  auto& pools = per_process<Pools>();
  const std::lock_guard lock(pools.mutex);
  std::size_t loans = 0;
  for (Slab& slab : pools.by_context[context]) {
    slab.harvest();
    loans += slab.loans();
  }
  if (loans < kMostLoansBehindWaits) return;
  throw base::Error(
      "many counted launches were queued in a program whose streams wait for the host",
      "synchronise more often, or count fewer with --launches");
}

void return_counter_buffer(const CounterBuffer& buffer, CUstream stream,
                           std::vector<BufferPart> parts) {
  const auto [copy, flag] = expect_home(buffer, std::move(parts));
  expect_own_transfer();
  // If either fails the context is broken, and the buffer stays lent.
  if (api().cuMemcpyDtoHAsync(copy, buffer.address, buffer.bytes, stream) == CUDA_SUCCESS) {
    api().cuStreamWriteValue32(stream, flag, 1, CU_STREAM_WRITE_VALUE_DEFAULT);
  }
}

void harvest_counters() {
  auto& pools = per_process<Pools>();
  const std::lock_guard lock(pools.mutex);
  for (auto& [context, pool] : pools.by_context) {
    for (Slab& slab : pool) slab.harvest();
  }
}

void forget_counter_pool(CUcontext context) {
  auto& pools = per_process<Pools>();
  const std::lock_guard lock(pools.mutex);
  for (Slab& slab : pools.by_context[context]) {
    slab.harvest();
    slab.abandon();
  }
  pools.by_context.erase(context);
}

}  // namespace warpglass::agent::cuda
