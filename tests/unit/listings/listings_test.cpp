// The listings of AMD's and Intel's disassemblers, odd and damaged ones too.
#include <gtest/gtest.h>

#include "base/error.h"
#include "isa/amdgcn/listing.h"
#include "isa/xe/listing.h"

namespace warpglass {
namespace {

TEST(AmdListing, ALabelAsLongAsAWordDoesNotMoveABranchsTarget) {
  const auto listed = amdgcn::parse_listing("s_cbranch_scc1 2 // 1600: BFA20002 <k+0x30>", {});
  EXPECT_EQ(listed.at(0).target, 0x160c);
}

TEST(AmdListing, RepeatsStayWithinTheLimit) {
  const std::string start = "s_nop 0 ; bf800000\n(then repeated ";
  EXPECT_EQ(amdgcn::parse_listing(start + "3 times)", {}).at(3).instruction.address, 12);
  for (const char* times : {"2000000", "18446744073709551615"}) {
    EXPECT_THROW(amdgcn::parse_listing(start + times, {}), base::Error);
  }
}

TEST(AmdListing, AnInstructionNeedsAnOpcode) {
  EXPECT_THROW(amdgcn::parse_listing(", // 0: BF800000", {}), base::Error);
}

TEST(AmdListing, AComparisonWithoutARelationBoundsNoLoop) {
  const auto listed = amdgcn::parse_listing("s_cmp s0, 1 // 0: BF008100", {});
  EXPECT_FALSE(listed.at(0).operation.comparison);
}

TEST(XeListing, AbsurdRegistersStayInTheFile) {
  const auto listed = xe::parse_listing(
      "// d:{r6[0-99999999999999999999],r99999999999999999999:99999999999999999999}\n"
      "/* [0010] */ mov (8|M0) r9999999999999999.0<1>:d 1:d",
      32);
  const std::vector<isa::Cell>& written = listed.at(0).operation.writes;
  EXPECT_EQ(written.at(0), 6 * 32 / xe::kCellBytes);
  for (const isa::Cell cell : written) EXPECT_LT(cell, isa::kFirstScalarCell);
}

}  // namespace
}  // namespace warpglass
