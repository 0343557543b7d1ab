// A copy of a running thread's stack from its base, and how deep the thread has written of late.
#pragma once

#include "collect/host/unwinder.h"

namespace warpglass::collect::host {

class StackHistory {
 public:
  // Most times it reads only as deep as the thread has been writing.
  void update(AddressSpace& space, Address base);

  const StackCopy& stack() const { return stack_; }
  // Calls that returned long ago lie below it. 0 until a write has been seen.
  Address lowest_write() const { return lowest_write_; }

 private:
  void start_anew(AddressSpace& space, Address base);

  StackCopy stack_;
  Address base_ = 0;
  Address lowest_write_ = 0;
  std::size_t usual_words_ = 0;
  unsigned updates_ = 0;
};

}  // namespace warpglass::collect::host
