// Each limit takes what lies at its edge, and refuses one more.
#include "isa/limits.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <bitset>
#include <random>

#include "base/files.h"
#include "engine/control_flow.h"
#include "engine/twin.h"
#include "isa/sass/elf_file.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/extent.h"
#include "unit/spirv/module_text.h"

namespace warpglass::engine {
namespace {

namespace spirv = isa::spirv;
using spirv::assemble;
using testing::HasSubstr;

std::string refusal(const std::function<void()>& step) {
  try {
    step();
  } catch (const base::Error& error) {
    return error.what() + ("; " + error.remedy());
  }
  return "accepted";
}

std::string refusal(const spirv::Text& text) {
  return refusal([&] { spirv::open(assemble(text)); });
}

// `line` for each number from 1 to `count`, with #N for that number and #M for the one before.
std::string repeated(std::string_view line, std::size_t count) {
  std::string text;
  for (std::size_t n = 1; n <= count; ++n) {
    for (std::size_t at = 0; at < line.size(); ++at) {
      const bool is_number = line[at] == '#';
      text += is_number ? std::to_string(line[++at] == 'N' ? n : n - 1) : std::string(1, line[at]);
    }
    text += '\n';
  }
  return text;
}

TEST(Limits, OversizedModulesAreRefusedUnread) {
  const std::size_t size = isa::kBinaryLimit.bytes() + 1;
  void* const unreadable = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(unreadable, MAP_FAILED);
  const std::string_view bytes(static_cast<const char*>(unreadable), size);
  EXPECT_THAT(refusal([&] { sass::ElfFile{bytes}; }), HasSubstr("limit of 512 MiB; split"));
  EXPECT_THAT(refusal([&] { spirv::to_words(bytes.substr(0, isa::kSpirvLimit.bytes() + 1)); }),
              HasSubstr("SPIR-V module is larger than the limit of 128 MiB"));
  munmap(unreadable, size);
  EXPECT_EQ(refusal([] { isa::kBinaryLimit.check(512 << 20); }), "accepted");
}

TEST(Limits, OversizedRequestsForTwinsAreRefused) {
  const base::TemporaryDirectory folder;
  const base::Cache cache(folder.path(), "");
  wire::TwinRequest request{.cuda = {{folder.path() / "a.cubin"}}};
  const auto make = [&] { make_twin(request, {}, cache); };
  base::write_file(request.cuda->cubin_path, "");
  std::filesystem::resize_file(request.cuda->cubin_path, isa::kBinaryLimit.bytes() + 1);
  EXPECT_THAT(refusal(make), HasSubstr("limit of 512 MiB"));

  constexpr std::uint32_t kExtensionsQuery = 0x1030;
  request.opencl = {.units = {{}}, .device = {{kExtensionsQuery, "cl_khr_spir"}}};
  request.opencl->units[0].code.resize(isa::kSourceLimit.bytes() + 1);
  EXPECT_THAT(refusal(make), HasSubstr("its source is larger than the limit of 64 MiB"));
  request.opencl->nvidia.emplace().binary.resize(isa::kPtxLimit.bytes() + 1);
  EXPECT_THAT(refusal(make), HasSubstr("its PTX is larger than the limit of 256 MiB"));
}

TEST(Limits, LoopsNest256Deep) {
  // Blocks in a row, each of the second half with a way back to its mirror in the first.
  const auto nest = [](BlockId depth) {
    Kernel kernel{.functions = {{"k"}}};
    for (BlockId id = 0; id < 2 * depth; ++id) {
      kernel.blocks.push_back({id});
      kernel.edges.push_back({id, id + 1 < 2 * depth ? std::optional(id + 1) : std::nullopt});
      if (id >= depth) kernel.edges.push_back({id, 2 * depth - 1 - id});
    }
    return kernel;
  };
  EXPECT_EQ(ControlFlow(nest(256)).loops[256].size(), 256);
  EXPECT_THAT(refusal([&] { ControlFlow{nest(257)}; }), HasSubstr("loops nest more than 256 deep"));
}

TEST(Limits, ATwinThatOnlyRecordsIsRefusedForItsLoopsToo) {
  constexpr int kDepth = 257;
  std::string body = "%test = OpIEqual %bool %n %one  OpBranch %h1\n";
  for (int level = 1; level <= kDepth; ++level) {
    body += "%h" + std::to_string(level) + " = OpLabel  OpBranch %" +
            (level < kDepth ? "h" + std::to_string(level + 1) : "e" + std::to_string(kDepth)) +
            "\n";
  }
  body += "%e0 = OpLabel  OpReturn\n" +
          repeated("%e#N = OpLabel  OpBranchConditional %test %h#N %e#M", kDepth);
  const base::TemporaryDirectory folder;
  const auto ask = [](const Kernel& /*kernel*/) {
    return Demands{{}, {{.sites = {{Place::entry}}}}};
  };
  const wire::TwinRequest request{.kernel = "k",
                                  .level_zero = {{.code = assemble({.body = body})}}};
  EXPECT_THAT(refusal([&] {
                make_twin(request, ask, {folder.path(), ""});
              }),
              HasSubstr("loops nest"));
}

TEST(Limits, CallsNest256Deep) {
  const auto chain = [](std::size_t depth) -> spirv::Text {
    return {
        .body = "%call = OpFunctionCall %void %f" + std::to_string(depth - 1) + " OpReturn",
        .globals = "%plain = OpTypeFunction %void",
        .functions = "%f0 = OpFunction %void None %plain %l0 = OpLabel OpReturn OpFunctionEnd\n" +
                     repeated("%f#N = OpFunction %void None %plain  %l#N = OpLabel  "
                              "%c#N = OpFunctionCall %void %f#M  OpReturn OpFunctionEnd",
                              depth - 1)};
  };
  EXPECT_EQ(refusal(chain(256)), "accepted");
  EXPECT_THAT(refusal(chain(257)), HasSubstr("calls nest more than 256 deep; inline"));
}

// A variable of the last type is loaded, and its pointer is one level more.
spirv::Text loading(const std::string& line, std::size_t types) {
  const std::string last = "%t" + std::to_string(types);
  return {.body = "%mine = OpVariable %to Function  %all = OpLoad " + last + " %mine  OpReturn",
          .globals = "%t0 = OpTypeInt 8 0\n" + repeated(line, types) +
                     "%to = OpTypePointer Function " + last};
}

TEST(Limits, TypesNest1024Deep) {
  // The innermost array's length is a constant, one level above its own type.
  const std::string array = "%t#N = OpTypeArray %t#M %one";
  EXPECT_EQ(refusal(loading(array, 1022)), "accepted");
  EXPECT_THAT(refusal(loading(array, 1023)), HasSubstr("nest more than 1024 deep"));
}

TEST(Limits, StructuresThatDoubleAtEachLevelEndQuickly) {
  const std::string pair = "%t#N = OpTypeStruct %t#M %t#M";
  const spirv::KernelRewriter rewriter = spirv::open(assemble(loading(pair, 18)));
  EXPECT_EQ(rewriter.kernel().instructions[0].accesses[0].bytes, 1 << 18);
  EXPECT_THAT(refusal(loading(pair, 19)), HasSubstr("more than 1000000 members"));
  EXPECT_THAT(refusal(loading(pair, 200)), HasSubstr("more than 1000000 members"));
}

TEST(Limits, ConstantsThatDoubleAtEachLevelAreFoldedOnce) {
  const spirv::KernelRewriter rewriter = spirv::open(
      assemble({.body = "OpCopyMemorySized %out %out %size  OpReturn",
                .globals = "%s0 = OpSpecConstant %uint 1\n" +
                           repeated("%s#N = OpSpecConstantOp %uint IMul %s#M %s#M", 200) +
                           "%size = OpSpecConstantOp %uint IAdd %s200 %two"}));
  EXPECT_EQ(rewriter.kernel().instructions[0].accesses[0].bytes, 3);
}

TEST(Limits, AChainOfPointersMayHaveAnyLength) {
  const spirv::KernelRewriter rewriter = spirv::open(assemble(
      {.body = "%p0 = OpPtrCastToGeneric %generic %out\n" +
               repeated("%p#N = OpPtrAccessChain %generic %p#M %one  OpStore %p#N %x", 5000) +
               "OpReturn",
       .globals = "%generic = OpTypePointer Generic %float"}));
  EXPECT_EQ(rewriter.kernel().instructions.rbegin()[1].accesses.at(0).space, MemorySpace::global);
}

TEST(Limits, AFunctionHas50000BlocksAndAKernel2000000Instructions) {
  spirv::Module module{.functions = {{}}};
  const auto check = [&] { spirv::check_extent(module); };
  std::vector<spirv::Block>& blocks = module.functions[0].blocks;
  blocks.resize(50'001);
  EXPECT_THAT(refusal(check), HasSubstr("more than 50000 blocks"));
  blocks.pop_back();
  blocks[0].ops.resize(2'000'000);
  EXPECT_EQ(refusal(check), "accepted");
  blocks[1].ops.resize(1);
  EXPECT_THAT(refusal(check), HasSubstr("more than 2000000 instructions"));
}

TEST(Limits, NoInstructionIsLongerThanItsLengthCanSay) {
  spirv::Module module{.globals = {{spv::OpTypeStruct, 0, 1, spirv::Words(65533)}}};
  const auto write = [&] { spirv::serialize(module); };
  EXPECT_EQ(refusal(write), "accepted");
  module.globals[0].operands.push_back(0);
  EXPECT_THAT(refusal(write), HasSubstr("longer instruction than SPIR-V allows"));
}

TEST(Recursion, IsFoundForJustTheFunctionsOnACycle) {
  constexpr FunctionId kFunctions = 7;
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Kernel kernel;
    kernel.functions.resize(kFunctions);
    std::array<std::bitset<kFunctions>, kFunctions> reaches;
    for (int call = 0; call < round % 12; ++call) {
      const FunctionId from = random() % kFunctions;
      const FunctionId to = random() % kFunctions;
      kernel.blocks.push_back({.function = from, .callee = to});
      reaches.at(from).set(to);
    }
    for (FunctionId through = 0; through < kFunctions; ++through) {
      for (auto& each : reaches) each |= each[through] ? reaches.at(through) : 0;
    }
    const std::vector<bool> recursive = recursive_functions(kernel);
    for (FunctionId id = 0; id < kFunctions; ++id) ASSERT_EQ(recursive[id], reaches.at(id)[id]);
  }
}

}  // namespace
}  // namespace warpglass::engine
