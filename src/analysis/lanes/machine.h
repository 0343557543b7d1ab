// Runs one instruction set's code on lane values.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "analysis/lanes/lane_value.h"

namespace warpglass::analysis::lanes {

struct Choice {
  LaneValue condition;
  BlockId if_true = 0;
};

class Machine {
 public:
  virtual ~Machine() = default;

  // Lanes come as they last left `from`, which may be the block that calls this one.
  virtual void enter(BlockId block, std::optional<BlockId> from) = 0;
  // Returns the address of the instruction's first access, if it has one.
  virtual LaneValue run(const Instruction& instruction) = 0;
  // Returns how the block's last instruction chooses between two ways, if the machine follows that.
  virtual std::optional<Choice> leave(BlockId block) = 0;
};

// The kernel must outlive its machine, and the shape must have a group.
std::unique_ptr<Machine> sass_machine(const Kernel& kernel, const LaunchShape& shape);
// Throws base::Error unless the kernel was decoded from `module`.
std::unique_ptr<Machine> spirv_machine(const Kernel& kernel, const LaunchShape& shape,
                                       std::string_view module);

}  // namespace warpglass::analysis::lanes
