// Puts probes among a kernel's instructions, whatever the API.
#pragma once

#include "isa/spirv/counting.h"

namespace warpglass::isa::spirv {

inline bool reads_value(const RecordSite& site) {
  return site.value || site.test_mask != 0;
}

// The part of a record that depends on the API: who makes it, and how it gets to the buffer.
class RecordWriter {
 public:
  virtual ~RecordWriter() = default;

  virtual std::span<const RecordSite> sites() const = 0;
  // Appends straight code, in `function`, that makes a record of `sites()[site]`.
  virtual void record(WordCode& code, Id function, std::uint32_t site) = 0;
  // Appends straight code that keeps the driver from putting `op` off until its result is used.
  virtual void pin(WordCode& code, Id function, const Op& op) = 0;
};

// Throws base::Error unless the kernel has all that the probes ask for.
void check_probes(const Kernel& kernel, std::span<const Counter> counters,
                  const Recording& recording);

// Adds all counts and spans, and the records of blocks and instructions. A shader's count of the
// lanes that start is left to its flush.
void add_probes(LaneVariables& variables, const Decoded& decoded, const Counting& counting,
                RecordWriter& records);

}  // namespace warpglass::isa::spirv
