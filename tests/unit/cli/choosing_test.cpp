// What users type to choose kernels, warps and sizes.
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/spelling.h"
#include "cli/scopes.h"
#include "collect/filter.h"

namespace warpglass::cli {
namespace {

using collect::Filter;
using collect::KernelTraits;
using isa::Range;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

// A letter for each kernel that passes.
std::string passing(const Texts& texts) {
  const std::vector<KernelTraits> kernels{
      {"saxpy", 0xa, 32},
      {"saxpy_tiled", 0xb, 8},
      {"_ZN2at6native4gemmIfLi4EEEvPT_", 0xc, 32},  // void at::native::gemm<float, 4>(float*)
      {"_Z4gemmPdi", 0xd, 16}};                     // gemm(double*, int)
  std::string letters;
  for (const KernelTraits& kernel : kernels) {
    if (Filter(texts).passes(kernel)) letters += static_cast<char>('a' + kernel.hash - 0xa);
  }
  return letters;
}

std::string complaint(const std::function<void()>& read) {
  try {
    read();
  } catch (const base::Error& error) {
    return error.what() + ("; " + error.remedy());
  }
  return "it was accepted";
}

TEST(Filter, KnowsATargetRegionByItsFunctionOrWholeName) {
  const KernelTraits region{"__omp_offloading_fe00_52e003__Z5saxpyfPKfPfi_l13", 0xa, 32};
  for (const char* text : {"saxpy", "saxpy [omp target, line 13]", "I:subname:line 13"}) {
    EXPECT_TRUE(Filter(Texts{text}).passes(region)) << text;
  }
  EXPECT_FALSE(Filter(Texts{"sax"}).passes(region));
}

TEST(Filter, ChoosesKernels) {
  const std::vector<std::pair<Texts, std::string>> cases{
      {{}, "abcd"},
      {{"saxpy"}, "a"},
      {{"sax"}, ""},
      {{"sax*"}, "ab"},
      {{"[[:lower:]]a?py"}, "a"},
      {{"gemm"}, "cd"},
      {{"native::gemm"}, "c"},
      {{"at::native::gemm<float,4>"}, "c"},
      {{"gemm<float, 4>, saxpy\r"}, "ac"},
      {{"gemm(double*, int)"}, "d"},
      {{"_Z4gemmPdi"}, "d"},
      {{"I:name:saxpy"}, "a"},
      {{" i : Name : at::native::gemm "}, "c"},
      {{"X:name:saxpy"}, "bcd"},
      {{"I:subname:axp"}, "ab"},
      {{"X:subname:native::"}, "abd"},
      {{"I:hash:0xB"}, "b"},
      {{"X:hash:000000000000000c"}, "abd"},
      {{"I:type:CS"}, "abcd"},
      {{"I:simd:32"}, "ac"},
      // As in GTPin's manual: a comma is "or", and a further filter is "and".
      {{"I:type:PS,X:simd:8"}, "acd"},
      {{"I:type:PS,I:type:VS"}, ""},
      {{"I:type:CS", "X:hash:0xa"}, "bcd"},
      {{"I:subname:sax", "I:subname:tiled"}, "b"},
      // Those rules would make these choose all or nothing.
      {{"saxpy", "I:name:gemm", "X:simd:16"}, "ac"},
      {{"I:hash:a", "I:hash:d"}, "ad"},
      {{"X:name:saxpy,X:name:gemm"}, "b"},
  };
  for (const auto& [texts, wanted] : cases) {
    EXPECT_EQ(passing(texts), wanted) << testing::PrintToString(texts);
  }
}

TEST(Filter, WaitsForAWarpSizeOnlyWhereItMatters) {
  const Filter filter(Texts{"saxpy,I:simd:16", "X:name:slow"});
  EXPECT_EQ(filter.decide({"saxpy"}), true);
  EXPECT_EQ(filter.decide({"slow"}), false);
  EXPECT_EQ(filter.decide({"gemm"}), std::nullopt);
}

TEST(Filter, PointsAtWhatIsMalformed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"a,,b", "a comma too many"},
      {"name:saxpy", "starts with 'name:', not I: or X:"},
      {"a,Y:name:b", "'Y:name:b' starts with 'Y:'"},
      {"I:", "has no key"},
      {"I:nmae:a", "unknown key 'nmae'; did you mean name?"},
      {"X:name", "no value"},
      {"X:name: ", "no value"},
      {"I:name:a;I:name:b", "put commas between terms"},
      {"I:hash:12g", "hexadecimal digits, not '12g'"},
      {"I:hash:10000000000000000", "up to 16"},
      {"I:simd:33", "not '33'"},
      {"I:type:kernel", "unknown type 'kernel'"},
      {"sax[py", "does not close"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(complaint([&] { passing({each.first}); }), HasSubstr(each.second));
  }
}

isa::Scope read(const std::string& groups, const std::string& hardware = "core:*") {
  isa::Scope scope;
  read_group_scope(groups, scope);
  read_hardware_scope(hardware, scope);
  return scope;
}

TEST(Scopes, ReadGroups) {
  using Groups = std::array<Range, 3>;
  EXPECT_EQ(read("X:3,Y:min:10:step:4:max:20").groups, (Groups{{{3, 3}, {10, 20, 4}, {}}}));
  EXPECT_EQ(read(" z : 0, x:2-5\r").groups, (Groups{{{2, 5}, {}, {0, 0}}}));
  EXPECT_EQ(read("X:step:3,Y:MAX:7:min:1,Z:*").groups, (Groups{{{0, UINT32_MAX, 3}, {1, 7}, {}}}));
}

TEST(Scopes, ReadCoresAndSlotsAsRangesOrMasks) {
  const auto hardware = [](const std::string& text) {
    const isa::Scope scope = read("X:*", text);
    return std::pair(scope.cores, scope.slots);
  };
  using Both = std::pair<Range, Range>;
  EXPECT_EQ(hardware("core:3,slot:min:4:step:2:max:9"), (Both{{3, 3}, {4, 9, 2}}));
  EXPECT_EQ(hardware("TID:6"), (Both{{}, {1, 2}}));
  EXPECT_EQ(hardware("Slice:*,DualSubSlice:0x2,SubSlice:*,TID:aa"), (Both{{1, 1}, {1, 7, 2}}));
  EXPECT_EQ(hardware("TID:ffffffffffffffff"), (Both{{}, {0, 63}}));
}

TEST(Scopes, PointAtWhatIsMalformed) {
  const std::vector<std::array<std::string, 3>> cases{
      {"", "", "is empty"},
      {"3", "", "not of the form"},
      {"X:1,", "", "a comma too many"},
      {"X:1,W:3", "", "'W:3' does not start with X:, Y: or Z:"},
      {"X:", "", "lacks a number"},
      {"X:-1", "", "has '-1' in place of a number"},
      {"X:4294967296", "", "in place of a number"},
      {"X:1:2", "", "has '1' in place of min, step or max"},
      {"X:min:1:stpe:2", "", "did you mean step?"},
      {"X:min:1:max", "", "no number after max"},
      {"X:min:1:min:2", "", "gives min twice"},
      {"X:step:0", "", "a step of 0"},
      {"X:min:5:max:4", "", "min above its max"},
      {"X:1,X:2", "", "'X:2' narrows what is narrowed already"},
      {"X:1", "croe:1", "did you mean core?"},
      {"X:1", "EU:8", "cannot tell apart"},
      {"X:1", "TID:0", "no bit set"},
      {"X:1", "TID:b", "not evenly spaced"},
      {"X:1", "TID:zz", "hexadecimal mask"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(complaint([&] { read(each[0], each[1]); }), HasSubstr(each[2]));
  }
}

TEST(Amounts, AreReadAsPeopleWriteThem) {
  for (const char* text : {"1572864", "1536K", "1536 KiB", "1.5m", " 1.5MB\r", "0x180000"}) {
    EXPECT_EQ(base::parse_amount(text), 1572864) << text;
  }
  for (const char* text : {"", "M", "-1", "1.000", "1,5M", "1e6", "4X", "99999999999T"}) {
    EXPECT_EQ(base::parse_amount(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace warpglass::cli
