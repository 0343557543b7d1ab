#include <gmock/gmock.h>

#include <sstream>

#include "report/json.h"
#include "report/text.h"
#include "unit/collect/synthetic_run.h"
#include "wire/resources.h"

namespace warpglass::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
constexpr std::uint32_t kNone = wire::LaunchResources::kNoCarveout;

// In groups of 256, on a device of 4 cores.
void launch(FakeSpool& spool, std::uint32_t kernel, std::uint64_t groups,
            const wire::LaunchResources& resources) {
  const std::uint64_t id = spool.call("launch", 0, 100);
  spool.add(
      wire::CommandRecord{id, id, 0, {groups * 256, 1, 1}, {256, 1, 1}, FakeSpool::kQueue, kernel},
      {reinterpret_cast<const char*>(&resources), sizeof resources});
  spool.add(wire::TimingRecord{id, 0, kZero + 1000, kZero + 1000 + groups});
}

std::string text_of(const analysis::Summary& summary, bool all) {
  std::ostringstream out;
  report::write_text(out, summary, {}, all);
  return out.str();
}

TEST(Occupancy, IsGivenForEachShape) {
  SyntheticRun run;
  FakeSpool& spool = run.process();
  const auto kernel = spool.kernel("tiled");
  launch(spool, kernel, 3, {0, 64, 90, kNone});
  launch(spool, kernel, 40, {100'000, 64, 90, kNone});
  for (int i = 0; i < 2; ++i) launch(spool, kernel, 40, {0, 64, 90, kNone});
  launch(spool, kernel, 50, {4096, 32, 90, 0});
  FakeSpool& second_pass = run.process(2);
  launch(second_pass, second_pass.kernel("tiled"), 7, {0, 64, 90, kNone});
  const analysis::Summary summary = run.summarize();

  const auto& shapes = summary.kernels.at(0).shapes;
  ASSERT_EQ(shapes.size(), 3);
  const analysis::ShapeOccupancy commonest =
      shapes[1].occupancy.value_or(analysis::ShapeOccupancy());
  EXPECT_EQ(commonest.launches, 2);
  EXPECT_EQ(commonest.occupancy.groups_that_fit, 4);
  EXPECT_DOUBLE_EQ(commonest.occupancy.average, 50 * 2.5 / 3);
  EXPECT_THAT(text_of(summary, false), HasSubstr(R"(
Occupancy  group  theoretical  waves  limited by  registers  shared
  tiled      256          50%   2.50  registers          64     0 B
)"));
  EXPECT_THAT(text_of(summary, true), HasSubstr(R"(
  occupancy, by lanes  group  theoretical  waves  limited by      registers  shared
  10,240                 256          50%   2.50  registers              64     0 B
  12,800                 256        12.5%   12.5  shared memory          32   4 KiB
  768                    256          50%   0.19  too few groups         64     0 B
  to raise it: registers from 64 to 48: 62.5% theoretical
)"));
  std::ostringstream json;
  report::write_json(json, summary);
  EXPECT_THAT(json.str(), HasSubstr(R"("theoretical_occupancy": 12.5)"));
}

TEST(Occupancy, OfOpenClMayComeFromTheSecondPass) {
  SyntheticRun run;
  FakeSpool& timing = run.process();
  FakeSpool& counting = run.process(2);
  timing.header.api = counting.header.api = wire::Api::opencl;
  const std::uint64_t id = timing.call("launch", 0, 100);
  timing.add(wire::CommandRecord{
      id, id, 0, {2048, 1, 1}, {256, 1, 1}, FakeSpool::kQueue, timing.kernel("tiled")});
  const auto kernel = counting.kernel("tiled");
  launch(counting, kernel, 8, {0, 64, 90, kNone});
  launch(counting, kernel, 9, {0, 64, 90, kNone});
  const analysis::Summary summary = run.summarize();

  const auto& shapes = summary.kernels.at(0).shapes;
  ASSERT_EQ(shapes.size(), 1);
  EXPECT_EQ(shapes[0].occupancy.value_or(analysis::ShapeOccupancy()).occupancy.groups_that_fit, 4);
}

TEST(Occupancy, IsLeftOutWhereResourcesOrFamilyAreUnknownOrAbsurd) {
  SyntheticRun run;
  FakeSpool& spool = run.process();
  spool.launch({spool.kernel("untold"), 0, 1000, 1500});
  launch(spool, spool.kernel("future"), 8, {0, 32, 990, kNone});
  launch(spool, spool.kernel("damaged"), 8, {UINT32_MAX, UINT16_MAX, 90, 999});
  const analysis::Summary summary = run.summarize();
  ASSERT_EQ(summary.kernels.size(), 3);
  for (const auto& kernel : summary.kernels) EXPECT_FALSE(kernel.shapes.at(0).occupancy);
  EXPECT_THAT(text_of(summary, true), Not(HasSubstr("ccupancy")));
}

}  // namespace
}  // namespace warpglass::testing
