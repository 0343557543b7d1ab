#include "isa/spirv/shader/shader_rewriter.h"

#include "base/error.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/extent.h"
#include "isa/spirv/normalize.h"
#include "isa/spirv/recorder.h"
#include "isa/spirv/shader/depth_test.h"
#include "isa/spirv/shader/flush.h"
#include "wire/archive.h"
#include "wire/probe_buffer.h"

namespace warpglass::isa::spirv {
namespace {

Id starts_as_helper(WordCode& code) {
  Builder& builder = code.builder();
  const Id variable = builder.built_in(spv::BuiltInHelperInvocation, "", builder.bool_type());
  const Module& module = builder.module();
  // Only where that is demanded, since older drivers take no volatile reading.
  const bool can_change =
      module.version >= kVersion1_6 && builder.has(spv::CapabilityDemoteToHelperInvocationEXT);
  if (can_change && !module.has_vulkan_memory_model() &&
      Annotations(module).decoration(variable, spv::DecorationVolatile) == nullptr) {
    builder.decorate(variable, spv::DecorationVolatile);
  }
  return code.value(
      spv::OpLoad, builder.bool_type(),
      {variable, can_change ? spv::MemoryAccessVolatileMask : spv::MemoryAccessMaskNone});
}

// Calls `finish` before each instruction that ends a lane, and `flush` before those that may.
void call_before_ends(Builder& builder, Id finish, Id flush, Id is_counted) {
  Module& module = builder.module();
  const Id no = builder.null(builder.bool_type());
  for (Function& function : module.functions) {
    drop_purity(function);
    for (Block& block : function.blocks) {
      WordCode code(builder);
      for (Op& op : block.ops) {
        if (may_end_lane(op)) code.call(flush, {});
        if (ends_lane(op) ||
            (op.code == spv::OpReturn && function.id() == entry_function(module))) {
          code.call(finish, {});
          code.store(is_counted, no);
        }
        code.append(std::move(op));
      }
      block.ops = code.take().at(0).ops;
    }
  }
}

}  // namespace

ShaderRewriter::ShaderRewriter(const wire::VulkanShader& shader, const std::string& name,
                               const SourceReader& read_source)
    : code_(hints_.take_from(specialize(shader.code, shader.constants))),
      entry_(shader.entry),
      stage_(shader.stage),
      target_(shader.target) {
  const Words binary = to_words(code_);
  try {
    module_ = parse(binary);
    check_extent(module_);
    validate(serialize(module_), "the shader");
  } catch (const base::Error& error) {
    if (!error.remedy().empty()) throw;
    throw base::Error(
        error.what(),
        "check it with spirv-val; if a recent one takes it, build Warpglass with that "
        "version of SPIRV-Tools");
  }
  if (!module_.is_shader()) throw base::Error("its module is no shader");
  normalize_shader(module_, entry_, wire::facts_of(stage_).execution_model, hints_.uses());
  decoded_ = decode(module_, LineTable(binary), read_source);
  decoded_.kernel.name = name;
  decoded_.kernel.has_clock = target_.has_clock;
}

std::string ShaderRewriter::target() const {
  return wire::encode(target_) + wire::encode(stage_) + entry_ + hints_.bytes();
}

wire::TwinCode ShaderRewriter::rewrite(std::span<const Counter> counters,
                                       const Recording& recording) const {
  check_probes(kernel(), counters, recording);
  Module module = module_;
  wire::TwinCode twin{.kernel = entry_, .layout = shader_layout_for(counters.size(), stage_)};
  if (recording.needs_room()) {
    twin.layout.recording = {.lanes_in_lifetime = recording.lifetimes ? 1U : 0U,
                             .has_records = !recording.sites.empty()};
  }
  const bool is_fragment = stage_ == wire::Stage::fragment;
  twin.delays_depth_test =
      is_fragment && !keep_depth_test_early(module, kernel(), target_.may_lose_coverage);

  Builder builder(module);
  const Definitions original(module_);
  const BufferFinder finder(builder, original, stage_, target_.push_offset);
  LaneVariables variables(builder, decoded_);
  const Counting counting(variables, decoded_, counters);
  const Target target{.has_int64_atomics = target_.has_int64_atomics};
  Recorder recorder(variables, {.decoded = decoded_,
                                .original = original,
                                .recording = recording,
                                .target = target,
                                .buffer =
                                    [&](WordCode& code) {
                                      return finder.find_readable(
                                          code, wire::control_offset(twin.layout));
                                    },
                                .control_offset = wire::control_offset(twin.layout),
                                .takes_tickets = !has_groups()});
  const ShaderFlush flush(counting, finder, stage_, target_, recording.scope);
  add_probes(variables, decoded_, counting, recorder);

  // Helper lanes can write nothing, so one must never be chosen to speak for others.
  const Id is_counted = variables.add(variables.entry(), builder.bool_type());
  const auto if_counted = [&](Procedure& code, const auto& body) {
    code.when(code.value(spv::OpLoad, builder.bool_type(), {is_counted}), body);
    return code.finish();
  };
  Procedure start(builder, Inlining::drivers_choice);
  counting.start(start);
  flush.start(start);
  recorder.silence(start);
  start.store(is_counted, is_fragment ? start.value(spv::OpLogicalNot, builder.bool_type(),
                                                    {starts_as_helper(start)})
                          : finder.may_find_none() ? start.is_not_zero(finder.find(start))
                                                   : builder.constant_true());
  WordCode first(builder);
  first.call(if_counted(start, [&] { recorder.start(start); }), {});
  variables.declare(std::move(first));

  Procedure flushing(builder, Inlining::drivers_choice);
  const Id flush_counts = if_counted(flushing, [&] { flush.write(flushing); });
  Procedure finishing(builder, Inlining::drivers_choice);
  finishing.call(flush_counts, {});
  call_before_ends(builder, if_counted(finishing, [&] { recorder.finish(finishing); }),
                   flush_counts, is_counted);

  builder.finish();
  list_interface(module);
  validate(serialize(module), "the shader with our probes");
  hints_.put_into(module);
  twin.code = serialize(module);
  return twin;
}

}  // namespace warpglass::isa::spirv
