// From a copy of a thread's stack to its chain of calls. Frame pointers are not needed.
#pragma once

#include <optional>
#include <vector>

#include "collect/host/call_sites.h"

namespace warpglass::collect::host {

struct Registers {
  Address pc = 0;
  Address sp = 0;
  std::optional<Address> bp;  // /proc does not tell these two.
  std::optional<Address> bx;
};

struct StackCopy {
  Address start = 0;
  std::vector<Address> words;

  std::optional<Address> at(Address address) const {
    const Address index = (address - start) / sizeof(Address);
    if (index >= words.size() || (address - start) % sizeof(Address) != 0) return std::nullopt;
    return words[index];
  }
};

// An address inside each function, the outermost first.
using Chain = std::vector<Address>;

class Unwinder {
 public:
  explicit Unwinder(AddressSpace& space) : space_(space), sites_(space) {}

  Chain unwind(Registers registers, const StackCopy& stack);
  // For a running thread whose registers are not known: follows the return addresses inward from
  // the stack's base. A call leaves its return address behind, so the true chain is the start of
  // this one, and the rest are calls that had returned. It ends at the frame that holds
  // `lowest_write`, unless that is 0 or above all frames.
  Chain infer(const StackCopy& stack, Address lowest_write);

 private:
  // A return address from which calls lead back to the thread's start.
  struct Slot {
    Address place = 0;
    Address value = 0;
    Address target = 0;
    std::optional<std::size_t> caller;  // An index into the slots.
    int trust = 0;                      // In the link to the caller.
  };

  std::vector<Slot> find_slots(const StackCopy& stack, Address lowest);
  void find_caller(Slot& slot, const CallSites::Site& site, const std::vector<Slot>& slots,
                   const StackCopy& stack);
  void guess_caller(Slot& slot, Address function, const std::vector<Slot>& slots);
  void finish_by_search(const Registers& registers, Address pc, const StackCopy& stack,
                        Chain& chain);

  AddressSpace& space_;
  CallSites sites_;
};

}  // namespace warpglass::collect::host
