#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/kernel_rewriter.h"
#include "unit/spirv/module_text.h"

namespace warpglass::isa::spirv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string refusal(const std::string& code, const Target& target = kGpu) {
  try {
    open(code, target);
  } catch (const base::Error& error) {
    return error.what() + ("; " + error.remedy());
  }
  return "accepted";
}

// "fma float f32x4 8 flops", then each access; without the last instruction, which returns.
std::vector<std::string> summarize(const Text& text) {
  std::vector<std::string> lines;
  const KernelRewriter rewriter = open(assemble(text));
  for (const Instruction& instruction : rewriter.kernel().instructions) {
    std::ostringstream line;
    line << instruction.opcode << ' ' << name_of(instruction.op_class) << ' '
         << name_of(instruction.type) << 'x' << instruction.width;
    if (instruction.flops != 0) line << ' ' << instruction.flops << " flops";
    for (const MemoryAccess& access : instruction.accesses) {
      line << ", " << name_of(access.kind) << ' ' << name_of(access.space) << ' '
           << (access.bytes ? std::to_string(*access.bytes) : "?");
    }
    lines.push_back(line.str());
  }
  lines.pop_back();
  return lines;
}

std::vector<std::string> edges_of(const Kernel& kernel) {
  std::vector<std::string> lines;
  lines.reserve(kernel.edges.size());
  for (const Edge& edge : kernel.edges) {
    lines.push_back(std::to_string(edge.from) + " " + std::string(name_of(edge.kind)) +
                    (edge.to ? " " + std::to_string(*edge.to) : ""));
  }
  return lines;
}

TEST(Decode, CountsFlopsOfOperatorsAndLibraryCalls) {
  EXPECT_THAT(summarize({.body = R"(
                %a = OpFAdd %float4 %v %v
                %b = OpExtInst %float4 %std fma %v %v %v
                %c = OpExtInst %float %std mad %x %x %x
                %d = OpDot %float %v %v
                %e = OpExtInst %float %std sqrt %x
                %f = OpFOrdLessThan %bool %x %x
                %g = OpIMul %uint %n %n
                %h = OpFunctionCall %float %fused %x %x %x
                OpReturn)",
                         .decorations = R"(
                OpDecorate %fused LinkageAttributes "llvm.fmuladd.f32" Import)",
                         .globals = "%ternary = OpTypeFunction %float %float %float %float",
                         .functions = R"(
                %fused = OpFunction %float None %ternary  %p = OpFunctionParameter %float
                %q = OpFunctionParameter %float  %r = OpFunctionParameter %float  OpFunctionEnd)"}),
              ElementsAre("OpFAdd float f32x4 4 flops", "fma float f32x4 8 flops",
                          "mad float f32x1 2 flops", "OpDot float f32x4 7 flops",
                          "sqrt special f32x1", "OpFOrdLessThan compare f32x1",
                          "OpIMul integer i32x1", "fmuladd float f32x1 2 flops"));
}

TEST(Decode, SizesMemoryAccessesAndLeavesUnknownSizesEmpty) {
  EXPECT_THAT(
      summarize({.body = R"(
        %mine = OpVariable %private_record Function  %copy = OpVariable %private_record Function
        %a = OpLoad %ulong3 %id
        %b = OpExtInst %float3 %std vloadn %first %out 3
        %c = OpExtInst %void %std vstore_halfn %v %first %halves
        %d = OpAtomicIAdd %uint %tally %two %one %one
        OpCopyMemory %copy %mine
        OpCopyMemorySized %out %mine %two
        OpCopyMemorySized %out %mine %n
        %any = OpPtrCastToGeneric %generic %out
        OpStore %any %x
        OpStore %unknown %x
        %e = OpImageRead %float4 %picture %corner
        %f = OpGroupAsyncCopy %event %two %tile %out %first %first %no_event
        OpReturn)",
                 .decorations = "OpDecorate %id BuiltIn GlobalInvocationId",
                 .globals = R"(
        %ulong3 = OpTypeVector %ulong 3  %input = OpTypePointer Input %ulong3
        %id = OpVariable %input Input  %float3 = OpTypeVector %float 3
        %half = OpTypeFloat 16  %global_half = OpTypePointer CrossWorkgroup %half
        %halves = OpConstantNull %global_half
        %shared_uint = OpTypePointer Workgroup %uint  %tally = OpVariable %shared_uint Workgroup
        %shared_float = OpTypePointer Workgroup %float  %tile = OpVariable %shared_float Workgroup
        %record = OpTypeStruct %uint %float3 %uint  %private_record = OpTypePointer Function %record
        %generic = OpTypePointer Generic %float  %unknown = OpUndef %generic
        %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly  %picture = OpUndef %image
        %uint2 = OpTypeVector %uint 2  %corner = OpConstantNull %uint2
        %event = OpTypeEvent  %no_event = OpConstantNull %event)"}),
      ElementsAre("OpLoad move i64x3", "vloadn load f32x3, load global 12",
                  "vstore_halfn store f32x4, store global 8",
                  "OpAtomicIAdd atomic i32x1, atomic shared 4",
                  "OpCopyMemory store nonex1, load private 48, store private 48",
                  "OpCopyMemorySized store nonex1, load private 2, store global 2",
                  "OpCopyMemorySized store nonex1, load private ?, store global ?",
                  "OpPtrCastToGeneric move i64x1", "OpStore store f32x1, store global 4",
                  "OpStore store f32x1, store generic 4", "OpImageRead image f32x4, load image ?",
                  "OpGroupAsyncCopy load nonex1, load global ?, store shared ?"));
}

TEST(Decode, CutsBlocksAtCallsAndGivesEachTargetOneEdge) {
  const Kernel kernel = open(assemble(tangle())).kernel();
  EXPECT_THAT(edges_of(kernel),
              ElementsAre("0 next 1", "1 branch 2", "1 branch 3", "2 branch 3", "3 exit",
                          "4 branch 5", "5 branch 5", "5 branch 6", "6 return"));
  EXPECT_EQ(kernel.blocks[0].callee, 1);
  EXPECT_EQ(kernel.functions[1].name, "helper");
  EXPECT_EQ(kernel.blocks[3].size, 1) << "a phi does not execute";
  EXPECT_EQ(kernel.level, Level::portable);
  EXPECT_FALSE(kernel.warp_size);
}

// As DPC++ writes it: the lambda is an argument, and accesses carry hints.
TEST(Decode, ReadsASyclKernel) {
  const auto summarize_with = [](const std::string& first) {
    return summarize({.decorations = R"(OpDecorate %id BuiltIn GlobalLinearId
                                        OpDecorate %id Constant)",
                      .globals = R"(
      %global_ulong = OpTypePointer CrossWorkgroup %ulong  %generic = OpTypePointer Generic %float
      %captures = OpTypePointer Function %ulong  %of_lambda = OpTypeFunction %void %captures
      %id = OpVariable %global_ulong CrossWorkgroup
      %domain = OpAliasDomainDeclINTEL  %scope = OpAliasScopeDeclINTEL %domain
      %scopes = OpAliasScopeListDeclINTEL %scope)",
                      .functions = R"(
      %lambda = OpFunction %void None %of_lambda  %p = OpFunctionParameter %captures
      %top = OpLabel )" + first + R"(
      %i = OpLoad %ulong %id Aligned|NoAliasINTELMask 8 %scopes
      %address = OpLoad %ulong %p  %to = OpConvertUToPtr %generic %address
      OpStore %to %x  OpReturn  OpFunctionEnd)",
                      .entry = "%lambda"});
  };
  EXPECT_THAT(summarize_with(""), ElementsAre(HasSubstr("OpLoad move"), HasSubstr("private"),
                                              testing::_, HasSubstr("store global 4")));
  EXPECT_THAT(summarize_with("OpStore %p %first").back(), HasSubstr("store generic 4"));
}

TEST(Decode, LeavesOutTheEntryWrapper) {
  const KernelRewriter rewriter = open(assemble({.body = "OpStore %out %x  OpReturn",
                                                 .decorations = R"(
      OpDecorate %k LinkageAttributes "k" Export
      OpDecorate %out FuncParamAttr NoAlias  OpDecorate %out FuncParamAttr NoAlias)",
                                                 .functions = R"(
      %wrapper = OpFunction %void None %signature
      %p = OpFunctionParameter %global  %q = OpFunctionParameter %uint
      %top = OpLabel  %called = OpFunctionCall %void %k %p %q  OpReturn  OpFunctionEnd)",
                                                 .entry = "%wrapper"}));
  ASSERT_EQ(rewriter.kernel().instructions.size(), 2);
  EXPECT_EQ(rewriter.kernel().instructions[0].text, "OpStore %out %float_1_5");
  EXPECT_THAT(disassemble(rewriter.rewrite({}).code), Not(HasSubstr("OpFunctionCall")));
}

TEST(Decode, FollowsInlinedCallsToTheirFiles) {
  const Kernel kernel = open(assemble({.body = R"(
        %s1 = OpExtInst %void %info DebugScope %inner %site
        OpLine %header 3 1
        OpStore %out %x
        %s2 = OpExtInst %void %info DebugScope %outer
        OpLine %main 9 1
        OpReturn)",
                                       .debug = R"(
        %main = OpString "./main.cl"  %header = OpString "util.h"
        OpSource OpenCL_C 102000 %header "carried")",
                                       .globals = R"(
        %none = OpExtInst %void %info DebugInfoNone
        %source = OpExtInst %void %info DebugSource %main
        %outer = OpExtInst %void %info DebugFunction %main %none %source 1 0 %none %main None 1 %k
        %inner = OpExtInst %void %info DebugFunction %main %none %none 1 0 %none %main None 1 %none
        %site = OpExtInst %void %info DebugInlinedAt 8 %outer)"}))
                            .kernel();
  EXPECT_THAT(kernel.instructions[0].inline_stack, ElementsAre(SourceLine{0, 3}, SourceLine{1, 8}));
  EXPECT_THAT(kernel.instructions[1].inline_stack, ElementsAre(SourceLine{1, 9}));
  EXPECT_EQ(kernel.files[0].text, "carried");
  EXPECT_EQ(kernel.files[1].text, "text of main.cl");
}

TEST(Refusal, NamesStateThatATwinCannotShare) {
  Text text{.body = "OpStore %total %x  OpReturn",
            .debug = R"(OpName %total "total")",
            .globals = "%total = OpVariable %global CrossWorkgroup"};
  EXPECT_THAT(refusal(assemble(text)), HasSubstr("'total', which a twin cannot share; make"));
  text.body = "OpReturn";
  EXPECT_EQ(refusal(assemble(text)), "accepted") << "only other kernels use the variable";
}

TEST(Refusal, NamesACalleeWhoseSharedVariablesGroupsWouldShare) {
  const std::string code =
      assemble({.body = "%called = OpFunctionCall %void %inner %out %n  OpReturn",
                .debug = R"(OpName %inner "inner")",
                .globals = R"(
      %shared = OpTypePointer Workgroup %float  %tile = OpVariable %shared Workgroup)",
                .functions = R"(
      %inner = OpFunction %void None %signature
      %p = OpFunctionParameter %global  %q = OpFunctionParameter %uint
      %top = OpLabel  OpStore %tile %x  OpReturn  OpFunctionEnd)"});
  EXPECT_EQ(refusal(code), "accepted");
  EXPECT_THAT(refusal(code, {.callees_have_shared_variables = false}), HasSubstr("'inner'"));
}

TEST(Refusal, NamesTheFaultOfABadModule) {
  const std::string code = assemble({});
  EXPECT_THAT(refusal(""), HasSubstr("cut short"));
  EXPECT_THAT(refusal(std::string(64, 'x')), HasSubstr("magic number"));
  EXPECT_THAT(refusal(assemble({.body = "OpStore %out %one  OpReturn"})),
              HasSubstr("not valid SPIR-V: OpStore"));
  EXPECT_THROW(KernelRewriter(code, "missing", kGpu, {}), base::Error);
}

TEST(Refusal, DamageOnlyEverThrowsOurError) {
  const std::string code = assemble(tangle());
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = code;
    damaged[random() % (code.size() / 4) * 4] = static_cast<char>(random() % 64);
    refused += refusal(damaged) != "accepted" ? 1 : 0;
  }
  EXPECT_GT(refused, 1000);
}

TEST(Specialize, SetsTheDefaultsOfConstants) {
  const std::string code =
      assemble({.decorations = "OpDecorate %size SpecId 7  OpDecorate %flag SpecId 8",
                .globals = "%size = OpSpecConstant %uint 1  %flag = OpSpecConstantFalse %bool"});
  const std::vector<wire::SpecializationConstant> values{{7, {"\x2a\0\0\0", 4}}, {8, "\1"}};
  const std::string text = disassemble(specialize(code, values));
  EXPECT_THAT(text, HasSubstr("OpSpecConstant %uint 42"));
  EXPECT_THAT(text, HasSubstr("OpSpecConstantTrue"));
}

TEST(Rewrite, WithoutCountersOnlyAddsTheArgument) {
  const wire::TwinCode twin = open(assemble({.body = "OpStore %out %x  OpReturn"})).rewrite({});
  EXPECT_EQ(twin.buffer_argument, 2);
  EXPECT_EQ(twin.layout.bytes(), 8);
  EXPECT_THAT(disassemble(twin.code),
              testing::ContainsRegex("%n = OpFunctionParameter %uint\n"
                                     "%[0-9]+ = OpFunctionParameter %_ptr_CrossWorkgroup_ulong\n"
                                     "%[0-9]+ = OpLabel\n"
                                     "OpStore %out %float_1_5\n"
                                     "OpReturn\n"));
}

// `rewrite` validates what it returns.
std::string count_everything(const Target& target) {
  const KernelRewriter rewriter = open(assemble(tangle()), target);
  std::vector<Counter> counters;
  for (const auto& block : rewriter.kernel().blocks) counters.push_back({Site::block, block.id});
  for (EdgeId id = 0; id < rewriter.kernel().edges.size(); ++id)
    counters.push_back({Site::edge, id});
  const wire::TwinCode twin = rewriter.rewrite(counters);
  EXPECT_EQ(twin.layout.counters, counters.size());
  return disassemble(twin.code);
}

TEST(Rewrite, CountsAtEveryBlockAndEdge) {
  const std::string text = count_everything(kGpu);
  EXPECT_THAT(text, HasSubstr("OpAtomicIAdd %ulong"));
  EXPECT_THAT(text, Not(HasSubstr("OpTypePointer Workgroup")));
  EXPECT_THAT(text, HasSubstr("%helper = OpFunction %void None")) << "it is no longer pure";
}

TEST(Rewrite, AddsInHalvesWithoutWideAtomics) {
  const std::string text = count_everything({});
  EXPECT_THAT(text, HasSubstr("OpAtomicIAdd %uint"));
  EXPECT_THAT(text, Not(HasSubstr("Int64Atomics")));
}

TEST(Rewrite, SumsInSharedMemoryOnlyWhereLanesTakeTurnsAndThereIsRoom) {
  EXPECT_THAT(count_everything(kPocl), HasSubstr("Volatile"));
  EXPECT_THAT(count_everything({true, true, 16}), Not(HasSubstr("Volatile")));
  EXPECT_THAT(count_everything({true, false, 1024}), Not(HasSubstr("Volatile")));
}

TEST(Rewrite, KeepsTheFlushOfABoundsCheckShort) {
  const auto twin_of = [](const std::string& comparison) {
    const Counter skip{.site = Site::edge, .id = 1, .frequency = 0.2};
    const std::string body = "%inside = " + comparison + R"( %bool %one %n
        OpBranchConditional %inside %work %end
        %work = OpLabel  OpStore %out %x  OpBranch %end
        %end = OpLabel  OpReturn)";
    return disassemble(open(assemble({.body = body}), kPocl).rewrite({&skip, 1}).code);
  };
  EXPECT_THAT(twin_of("OpULessThan"), Not(HasSubstr("Volatile")));
  EXPECT_THAT(twin_of("OpIEqual"), HasSubstr("Volatile"));
}

}  // namespace
}  // namespace warpglass::isa::spirv
