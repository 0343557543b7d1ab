#include "isa/spirv/kernel_rewriter.h"

#include <algorithm>

#include "base/error.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/counting.h"
#include "isa/spirv/dimensions.h"
#include "isa/spirv/exits.h"
#include "isa/spirv/extent.h"
#include "isa/spirv/flush.h"
#include "isa/spirv/lane_ids.h"
#include "isa/spirv/normalize.h"
#include "isa/spirv/probing.h"
#include "isa/spirv/recorder.h"
#include "wire/archive.h"
#include "wire/probe_buffer.h"

namespace warpglass::isa::spirv {
namespace {

// A twin is a program of its own, with its own copy of every variable.
void refuse_shared_state(const Module& module) {
  const Annotations annotations(module);
  for (const Op& op : module.globals) {
    if (op.code != spv::OpVariable || op.operands[0] != spv::StorageClassCrossWorkgroup ||
        annotations.decoration(op.result, spv::DecorationConstant) != nullptr) {
      continue;
    }
    throw base::Error("it uses the program-scope variable '" + annotations.name_of(op.result) +
                          "', which a twin cannot share",
                      "make the variable constant, or pass it in a buffer");
  }
}

// Launches from the device would add to the counts without adding to the launch's size.
void refuse_device_launches(const Module& module) {
  for (const Function& function : module.functions) {
    for_each_op(function, [](const Op& op) {
      if (op.code != spv::OpEnqueueKernel) return;
      throw base::Error("it launches kernels from the device", "launch them from the host");
    });
  }
}

void refuse_shared_variables_in_callees(const Module& module) {
  std::set<Id> shared;
  for (const Op& op : module.globals) {
    if (op.code == spv::OpVariable && op.operands[0] == spv::StorageClassWorkgroup)
      shared.insert(op.result);
  }
  for (const Function& function : module.functions) {
    if (function.id() == entry_function(module)) continue;
    for_each_op(function, [&](const Op& op) {
      if (std::ranges::none_of(op.uses, [&](Id id) { return shared.contains(id); })) return;
      throw base::Error("it calls the kernel '" + Annotations(module).name_of(function.id()) +
                            "', which has __local variables",
                        "declare them in the calling kernel, and pass pointers");
    });
  }
}

}  // namespace

KernelRewriter::KernelRewriter(std::string code, const std::string& kernel, const Target& target,
                               const SourceReader& read_source)
    : code_(std::move(code)), target_(target) {
  const Words binary = to_words(code_);
  module_ = parse(binary);
  normalize(module_, kernel);
  check_extent(module_);
  refuse_shared_state(module_);
  refuse_device_launches(module_);
  if (!target.callees_have_shared_variables) refuse_shared_variables_in_callees(module_);
  validate(serialize(module_), "the kernel");
  decoded_ = decode(module_, LineTable(binary), read_source);
  decoded_.kernel.has_clock = target.has_time_stamp_counter;
}

std::string KernelRewriter::target() const {
  return wire::encode(target_);
}

wire::TwinCode KernelRewriter::rewrite(std::span<const Counter> counters,
                                       const Recording& recording) const {
  check_probes(kernel(), counters, recording);
  Module module = module_;
  Builder builder(module);
  Function& entry = module.function(entry_function(module));
  wire::TwinCode twin{.format = wire::CodeFormat::spirv,
                      .kernel = kernel().name,
                      .layout = layout_for(counters.size()),
                      .buffer_argument = static_cast<std::uint32_t>(entry.parameters.size())};
  if (recording.needs_room()) {
    twin.layout.recording = {.lanes_in_lifetime = recording.lifetimes ? 1U : 0U,
                             .has_records = !recording.sites.empty()};
  }
  drop_purity(entry);
  const Id buffer = builder.add_parameter(
      entry, builder.pointer_type(spv::StorageClassCrossWorkgroup, builder.int_type(64)));

  const Definitions original(module_);
  bound_dimensions(builder, original);
  const FlushPlan plan = plan_flush(kernel(), counters, target_);
  LaneVariables variables(builder, decoded_);
  const Counting counting(variables, decoded_, counters);
  Recorder recorder(variables,
                    {decoded_, original, recording, target_, [&](WordCode&) { return buffer; },
                     wire::control_offset(twin.layout), plan.out_of_line});
  add_probes(variables, decoded_, counting, recorder);
  if (plan.out_of_line) add_meeting_places(variables);

  WordCode start(builder);
  // PoCL takes a variable that counts a loop's turns up from a plain 0 for the same in all lanes,
  // and keeps only one across a barrier.
  counting.start(start, plan.out_of_line ? start.compute(spv::OpShiftRightLogical,
                                                         lane_index(start), start.number(32))
                                         : 0);
  recorder.start(start);
  variables.declare(std::move(start));

  const Flush flush(builder, buffer, counting.pointers(), plan, recording.scope);
  if (!counters.empty() || recording.needs_room()) {
    run_before_return(builder, plan.out_of_line, [&](WordCode& code) {
      recorder.finish(code);
      flush.write(code);
    });
  }
  builder.finish();
  list_interface(module);
  twin.code = serialize(module);
  validate(twin.code, "the kernel with our probes");
  return twin;
}

}  // namespace warpglass::isa::spirv
