#include "isa/spirv/shader/depth_test.h"

#include <algorithm>

#include "isa/spirv/normalize.h"

namespace warpglass::isa::spirv {
namespace {

bool has_side_effects(const Kernel& kernel) {
  const auto writes = [](const MemoryAccess& access) {
    return access.kind != AccessKind::load && access.space != MemorySpace::lane_private;
  };
  return std::ranges::any_of(kernel.instructions, [&](const Instruction& each) {
    return std::ranges::any_of(each.accesses, writes);
  });
}

bool sways_the_tests(const Module& module) {
  const Definitions definitions(module);
  bool sways = std::ranges::any_of(module.decorations, [&](const Op& op) {
    if (op.code != spv::OpDecorate || op.operands[1] != spv::DecorationBuiltIn) return false;
    const std::uint32_t which = op.operands[2];
    return (which == spv::BuiltInFragDepth || which == spv::BuiltInSampleMask ||
            which == spv::BuiltInFragStencilRefEXT) &&
           definitions[op.operands[0]].operands.at(0) == spv::StorageClassOutput;
  });
  for (const Function& function : module.functions) {
    for_each_op(function, [&](const Op& op) { sways = sways || ends_lane(op); });
  }
  return sways;
}

}  // namespace

bool keep_depth_test_early(Module& module, const Kernel& kernel, bool may_lose_coverage) {
  const auto is_early = [](const Op& mode) {
    return mode.operands[1] == spv::ExecutionModeEarlyFragmentTests;
  };
  if (std::ranges::any_of(module.execution_modes, is_early) || has_side_effects(kernel))
    return true;
  if (may_lose_coverage || sways_the_tests(module)) return false;
  module.execution_modes.push_back(
      {spv::OpExecutionMode, 0, 0, {entry_function(module), spv::ExecutionModeEarlyFragmentTests}});
  return true;
}

}  // namespace warpglass::isa::spirv
