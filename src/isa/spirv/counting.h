// Each lane counts in variables of its own, whatever the API.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "isa/rewriter.h"
#include "isa/spirv/lane_variables.h"
#include "isa/spirv/word_code.h"

namespace warpglass::isa::spirv {

// The entry function's own counters are plain variables, which drivers keep in registers. Those of
// its callees share an array, which is passed down. A shader's are all plain.
class Counting {
 public:
  Counting(LaneVariables& variables, const Decoded& decoded, std::span<const Counter> counters);

  std::span<const Counter> counters() const { return counters_; }
  // For each counter, a pointer in the entry function that is good after `start`.
  std::span<const Id> pointers() const { return pointers_; }

  // Of its variable. Registers are scarce on a GPU, and no shader runs long enough to fill 32 bits.
  std::uint32_t bits_of(std::size_t counter) const {
    return is_shader_ && counters_[counter].unit != Unit::cycles ? 32 : 64;
  }

  void start(WordCode& code, Id zero = 0) const;
  // For code in the function where the counter's site lies.
  void add_cycles(WordCode& code, std::size_t counter, Id amount) const;
  // Adds 1, unless there is a `condition` and it is false.
  void count(WordCode& code, std::size_t counter, Id condition = 0) const;

 private:
  struct Slot {
    Id function = 0;
    std::uint32_t index = 0;
  };

  Op address_of(WordCode& code, Id function, std::uint32_t index, Id result) const;
  Id pointer_to(WordCode& code, std::size_t counter) const;

  std::span<const Counter> counters_;
  Id entry_;
  bool is_shader_;
  std::vector<Id> pointers_;
  std::map<std::size_t, Slot> slots_;  // By counter, for those of callees.
  std::map<Id, Id> arrays_;            // The callees' array as each function knows it.
};

// The block in which, or on an edge from which, a counter counts.
BlockId block_of(const Kernel& kernel, const Counter& counter);

}  // namespace warpglass::isa::spirv
