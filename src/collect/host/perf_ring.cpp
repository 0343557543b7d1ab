#include "collect/host/perf_ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>

namespace warpglass::collect::host {
namespace {

constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kRingBytes = 32 * kPageBytes;
constexpr std::uint32_t kStackBytes = 10 * kPageBytes;  // Three samples fit the ring.
constexpr std::uint64_t kRegisters = 1 << 1 | 1 << 6 | 1 << 7 | 1 << 8;  // bx, bp, sp and ip.

// The stack follows it, and then how much of that is filled.
struct Sample {
  perf_event_header header;
  std::uint64_t time_ns;
  std::uint64_t abi;
  std::uint64_t bx, bp, sp, pc;
  std::uint64_t stack_bytes;
};

int open_event(pid_t tid, std::uint64_t period_ns, bool with_kernel) {
  perf_event_attr wish{};
  wish.size = sizeof wish;
  wish.type = PERF_TYPE_SOFTWARE;
  wish.config = PERF_COUNT_SW_CPU_CLOCK;
  wish.sample_period = period_ns;
  wish.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wish.sample_regs_user = kRegisters;
  wish.sample_stack_user = kStackBytes;
  wish.exclude_kernel = with_kernel ? 0 : 1;
  wish.exclude_hv = 1;
  wish.use_clockid = 1;
  wish.clockid = CLOCK_MONOTONIC;
  return static_cast<int>(syscall(SYS_perf_event_open, &wish, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

PerfRing::PerfRing(pid_t tid, std::uint64_t period_ns) : event_(open_event(tid, period_ns, true)) {
  // An ordinary user may usually sample only outside the kernel.
  if (!event_) event_ = base::Descriptor(open_event(tid, period_ns, false));
  void* mapping = event_ ? mmap(nullptr, kPageBytes + kRingBytes, PROT_READ | PROT_WRITE,
                                MAP_SHARED, event_.get(), 0)
                         : MAP_FAILED;
  if (mapping != MAP_FAILED) {
    mapping_ = static_cast<std::byte*>(mapping);
    return;
  }
  failure_ = event_ ? ENOMEM : errno;
  event_.close();
}

PerfRing::~PerfRing() {
  if (mapping_ != nullptr) munmap(mapping_, kPageBytes + kRingBytes);
}

void PerfRing::copy(std::uint64_t position, void* to, std::size_t size) const {
  const std::size_t start = position % kRingBytes;
  const std::size_t first = std::min(size, kRingBytes - start);
  std::memcpy(to, mapping_ + kPageBytes + start, first);
  std::memcpy(static_cast<std::byte*>(to) + first, mapping_ + kPageBytes, size - first);
}

bool PerfRing::catch_up() {
  if (mapping_ == nullptr) return false;
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(mapping_);
  const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  bool is_new = false;
  while (seen_ < head) {
    perf_event_header header;
    copy(seen_, &header, sizeof header);
    if (header.type == PERF_RECORD_SAMPLE && header.size > sizeof(Sample)) {
      latest_ = seen_;
      has_sample_ = is_new = true;
    }
    seen_ += std::max<std::size_t>(header.size, sizeof header);
  }
  std::atomic_ref(control.data_tail)
      .store(has_sample_ ? latest_ : seen_, std::memory_order_release);
  return is_new;
}

std::uint64_t PerfRing::read(Registers& registers, StackCopy& stack) const {
  Sample sample;
  copy(latest_, &sample, sizeof sample);
  const std::uint64_t room = std::min<std::uint64_t>(sample.stack_bytes, kStackBytes);
  std::uint64_t filled = 0;
  copy(latest_ + sizeof sample + room, &filled, sizeof filled);
  registers = {sample.pc, sample.sp, sample.bp, sample.bx};
  stack.start = sample.sp;
  stack.words.resize(std::min(filled, room) / sizeof(Address));
  copy(latest_ + sizeof sample, stack.words.data(), stack.words.size() * sizeof(Address));
  return sample.time_ns;
}

}  // namespace warpglass::collect::host
