#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "isa/spirv/binary.h"

namespace warpglass::isa::spirv {

struct Frame {
  std::string path;
  std::uint32_t line = 0;
};

// Where each instruction came from, by OpLine and the DebugInfo instruction sets. Whatever is
// missing or malformed there only costs lines.
class LineTable {
 public:
  explicit LineTable(const Words& binary);

  // Innermost first.
  std::vector<Frame> frames_of(const Op& op) const;
  // The text of the source files that the module carries, by path.
  const std::map<std::string, std::string>& texts() const { return texts_; }

 private:
  struct Place {
    Id file = 0;  // A string, or debug information that leads to one.
    std::uint32_t line = 0;
    Id inlined_at = 0;
  };

  void read(const RawOp& op);
  void read_extended(const RawOp& op, bool numbers_are_ids);
  void move_to(Id file, std::uint32_t line);
  std::string path_of(Id id) const;

  std::unordered_map<Id, bool> debug_sets_;  // True where numbers are the ids of constants.
  std::unordered_map<Id, std::string> strings_;
  std::unordered_map<Id, std::uint32_t> constants_;
  std::unordered_map<Id, Id> file_of_;  // From a scope to its source, and on to the path.
  std::unordered_map<Id, Place> call_sites_;
  std::unordered_map<std::uint32_t, Place> places_;  // By Op::offset.
  std::map<std::string, std::string> texts_;
  std::string continued_path_;
  Place current_;
  Place previous_;  // Of the last instruction.
  bool has_no_line_ = false;
  bool has_no_scope_ = false;
};

}  // namespace warpglass::isa::spirv
