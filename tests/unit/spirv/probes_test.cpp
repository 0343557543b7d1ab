// `rewrite` validates each twin. What twins leave in their buffers is tested on real runtimes.
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/text.h"
#include "isa/spirv/binary.h"
#include "unit/spirv/module_text.h"

namespace warpglass::isa::spirv {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr Target kCpu{
    .has_int64_atomics = true, .runs_lanes_in_order = true, .has_time_stamp_counter = true};

Text shapes() {
  return {.body = R"(
        %mine = OpVariable %private_record Function  %copy = OpVariable %private_record Function
        %half_made = OpCompositeInsert %float4 %x %undefined 0
        %spread = OpVectorShuffle %float4 %half_made %undefined 0 4294967295 0 0
        %less = OpFOrdLessThan %bool4 %spread %v
        %next = OpInBoundsPtrAccessChain %global %out %n
        OpStore %next %x
        %old = OpAtomicIAdd %uint %tally %two %one %one
        %any = OpPtrCastToGeneric %generic %tile
        %late = OpUndef %float
        OpStore %any %late
        %whole = OpLoad %record %mine
        OpCopyMemory %copy %mine
        %texel = OpImageRead %float4 %picture %corner
        %done = OpGroupAsyncCopy %event %two %tile %out %n %n %no_event
        OpReturn)",
          .globals = R"(
        %undefined = OpUndef %float4  %bool4 = OpTypeVector %bool 4
        %shared_uint = OpTypePointer Workgroup %uint  %tally = OpVariable %shared_uint Workgroup
        %shared_float = OpTypePointer Workgroup %float  %tile = OpVariable %shared_float Workgroup
        %record = OpTypeStruct %uint %float  %private_record = OpTypePointer Function %record
        %generic = OpTypePointer Generic %float
        %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly  %picture = OpUndef %image
        %uint2 = OpTypeVector %uint 2  %corner = OpConstantNull %uint2
        %event = OpTypeEvent  %no_event = OpConstantNull %event)"};
}

// A loop with a hint, in which lanes part after a barrier that they may skip.
Text conditional_barrier() {
  return {.body = R"(
        %small = OpULessThan %bool %n %two  OpBranch %loop
        %loop = OpLabel  OpLoopMerge %end %join None  OpBranchConditional %small %wait %join
        %wait = OpLabel  OpControlBarrier %two %two %one  OpBranchConditional %small %arm %join
        %arm = OpLabel  OpBranch %join
        %join = OpLabel  %way = OpPhi %uint %one %loop %two %wait %n %arm
        OpStore %out %x  OpBranchConditional %small %loop %end
        %end = OpLabel  OpReturn)"};
}

wire::TwinCode probe_everything(const Text& text, const Target& target) {
  const KernelRewriter rewriter = open(assemble(text), target);
  const Kernel& kernel = rewriter.kernel();
  const bool clock = kernel.has_clock;
  std::vector<Counter> counters{{Site::entry}};
  Recording recording{{{Place::entry}, {.place = Place::exit, .clock = clock}}, clock};
  recording.scope.groups[1] = {1, 9, 2};
  for (EdgeId id = 0; id < kernel.edges.size(); ++id) counters.push_back({Site::edge, id});
  for (const auto& block : kernel.blocks) {
    recording.sites.push_back({.place = Place::block, .id = block.id, .clock = clock});
    if (clock) counters.push_back({Site::block, block.id, Unit::cycles});
  }
  for (const Instruction& instruction : kernel.instructions) {
    const InstructionId id = instruction.id;
    if (clock) counters.push_back({Site::instruction, id, Unit::cycles});
    if (instruction.value) recording.sites.push_back({.id = id, .value = true, .test_mask = 1});
    for (std::uint32_t i = 0; i < instruction.accesses.size(); ++i) {
      recording.sites.push_back(
          {.id = id, .access = i, .address = instruction.accesses[i].has_address});
    }
  }
  return rewriter.rewrite(counters, recording);
}

// The kernel's calls of the clock, and its own instructions among these.
std::string outline(const wire::TwinCode& twin, std::initializer_list<spv::Op> own) {
  const Module module = parse(to_words(twin.code));
  std::string text;
  for_each_op(module.function(module.entry_points[0].operands[1]), [&](const Op& op) {
    if (std::find(own.begin(), own.end(), op.code) != own.end()) text += "op ";
    if (op.code != spv::OpFunctionCall) return;
    const std::string callee = Annotations(module).name_of(op.operands[0]);
    if (callee.empty()) text += "record ";
    if (callee == "llvm.readcyclecounter") text += "clock ";
  });
  return text;
}

TEST(Probes, TheModelSaysWhatCanBeRecorded) {
  const KernelRewriter rewriter = open(assemble(shapes()));
  std::vector<std::string> lines;
  for (const Instruction& instruction : rewriter.kernel().instructions) {
    std::string& line = lines.emplace_back(instruction.opcode);
    if (const auto& value = instruction.value) {
      line += " " + std::string(name_of(value->type)) + "x" + std::to_string(value->width);
    }
    for (const MemoryAccess& access : instruction.accesses)
      line += access.has_address ? " at" : " -";
  }
  EXPECT_THAT(
      lines,
      ElementsAre("OpCompositeInsert f32x4", "OpVectorShuffle f32x4", "OpFOrdLessThan boolx4",
                  "OpInBoundsPtrAccessChain i64x1", "OpStore f32x1 at", "OpAtomicIAdd i32x1 at",
                  "OpPtrCastToGeneric i64x1", "OpStore f32x1 at", "OpLoad at", "OpCopyMemory at at",
                  "OpImageRead f32x4 -", "OpGroupAsyncCopy - -", "OpReturn"));
  EXPECT_FALSE(rewriter.kernel().has_clock);
}

TEST(Probes, AllAtOnceAreValidOnEveryTarget) {
  for (Text text : {shapes(), tangle(), conditional_barrier()}) {
    for (const Target& target : {Target{.has_uneven_groups = true}, kPocl, kCpu}) {
      for (const char* addressing : {"Physical32", "Physical64"}) {
        text.addressing = addressing;
        const wire::TwinCode twin = probe_everything(text, target);
        const wire::RecordLayout layout = twin.layout.recording.value();
        EXPECT_TRUE(layout.has_records);
        EXPECT_EQ(layout.lanes_in_lifetime, target.has_time_stamp_counter ? 1 : 0);
        EXPECT_EQ(base::contains(disassemble(twin.code), "Int64Atomics"), target.has_int64_atomics);
      }
    }
  }
}

TEST(Probes, RecordedValuesAreNeverUndefined) {
  const std::string text = disassemble(probe_everything(shapes(), kGpu).code);
  EXPECT_THAT(text, Not(ContainsRegex("OpUndef %(float|v4float)")));
  EXPECT_THAT(text, ContainsRegex("OpVectorShuffle [^\n]* 0 4 0 0\n"));
}

TEST(Probes, ASpanLeavesOutRecordsAndBarriers) {
  const KernelRewriter rewriter = open(assemble({.body = R"(
        %a = OpFMul %float %x %x  %b = OpFMul %float %a %a
        OpControlBarrier %two %two %one
        %c = OpFMul %float %b %b  %d = OpFMul %float %c %c
        OpReturn)"}),
                                       kCpu);
  const Counter span{Site::block, 0, Unit::cycles};
  const wire::TwinCode twin = rewriter.rewrite({&span, 1}, {{{.id = 3, .value = true}}});
  EXPECT_THAT(outline(twin, {spv::OpFMul, spv::OpControlBarrier}),
              testing::StartsWith(
                  "clock clock op op clock op clock clock op clock record clock clock op clock "));
  EXPECT_FALSE(rewriter.rewrite({&span, 1}).layout.recording) << "a span needs no room";
}

TEST(Probes, AfterABarrierTheKernelGainsNoBranchAndItsPathsMeet) {
  const auto branches = [](const wire::TwinCode& twin) {
    const std::string text = outline(twin, {spv::OpBranchConditional});
    return std::count(text.begin(), text.end(), 'p');
  };
  const wire::TwinCode twin = probe_everything(conditional_barrier(), kCpu);
  EXPECT_EQ(branches(twin), 3);
  EXPECT_THAT(
      disassemble(twin.code),
      ContainsRegex("OpPhi %uint %uint_2 %[0-9]+ %n %[0-9]+\nOpStore [^\n]*Volatile\nOpBranch"));
  EXPECT_THAT(disassemble(probe_everything(conditional_barrier(), kGpu).code),
              Not(HasSubstr("%ulong_0 Volatile")));
}

TEST(Probes, WhatTheKernelLacksIsRefused) {
  const KernelRewriter rewriter = open(assemble(shapes()));
  for (const Counter& counter :
       {Counter{.unit = Unit::cycles}, Counter{Site::condition, 0, Unit::splits}}) {
    EXPECT_THROW(rewriter.rewrite({&counter, 1}), base::Error);
  }
  for (const RecordSite& site : {RecordSite{.clock = true}, RecordSite{.id = 8, .value = true},
                                 RecordSite{.id = 10, .address = true}}) {
    EXPECT_THROW(rewriter.rewrite({}, {{site}}), base::Error);
  }
  EXPECT_THROW(rewriter.rewrite({}, {.lifetimes = true}), base::Error);
}

}  // namespace
}  // namespace warpglass::isa::spirv
