#include "isa/spirv/clock.h"

namespace warpglass::isa::spirv {

// Of the CPU runtimes only Intel's takes OpReadClockKHR, but all pass intrinsics on to LLVM.
Id read_clock(WordCode& code) {
  if (Builder& builder = code.builder(); builder.is_shader()) {
    builder.require(spv::CapabilityShaderClockKHR);
    builder.require("SPV_KHR_shader_clock");
    return code.value(spv::OpReadClockKHR, code.word(), {builder.constant(32, spv::ScopeSubgroup)});
  }
  const Id read = code.builder().import_function("llvm.readcyclecounter", code.word());
  return code.value(spv::OpFunctionCall, code.word(), {read});
}

Id read_clock_in_order(WordCode& code) {
  Builder& builder = code.builder();
  if (builder.is_shader()) return read_clock(code);
  const Id fence = builder.import_function("llvm.x86.sse2.lfence", builder.type(spv::OpTypeVoid));
  code.call(fence, {});
  const Id clock = read_clock(code);
  code.call(fence, {});
  return clock;
}

}  // namespace warpglass::isa::spirv
