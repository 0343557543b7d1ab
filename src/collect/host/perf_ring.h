// The registers and stack of a running thread, copied by the kernel as it uses CPU time. The thread
// gets no signal, and no system call of its is interrupted.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

#include "base/descriptor.h"
#include "collect/host/unwinder.h"

namespace warpglass::collect::host {

class PerfRing {
 public:
  PerfRing(pid_t tid, std::uint64_t period_ns);
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;
  ~PerfRing();

  // The errno with which it failed to start, or 0.
  int failure() const { return failure_; }
  // Forgets all but the latest sample, and returns whether that is new.
  bool catch_up();
  bool has_sample() const { return has_sample_; }
  // Returns the time of the latest sample.
  std::uint64_t read(Registers& registers, StackCopy& stack) const;

 private:
  void copy(std::uint64_t position, void* to, std::size_t size) const;

  base::Descriptor event_;
  std::byte* mapping_ = nullptr;
  int failure_ = 0;
  std::uint64_t seen_ = 0;  // Positions in the ring.
  std::uint64_t latest_ = 0;
  bool has_sample_ = false;
};

}  // namespace warpglass::collect::host
