#include <gmock/gmock.h>

#include "analysis/core_activity.h"
#include "base/files.h"
#include "store/trace_files.h"

namespace warpglass::analysis {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

CoreActivity activity_of(const std::vector<Lifetime>& lifetimes, std::size_t steps) {
  const base::TemporaryDirectory folder;
  const Kernel kernel{
      .name = "k", .functions = {{"k"}}, .blocks = {{.size = 1}}, .instructions = {{}}};
  const Launch launch{.kernel = &kernel, .number = 1};
  store::TraceFiles files(store::TraceHome(folder.path() / "a.wg", "", "run"), "perftrace");
  files.begin_launch(launch, 1);
  Trace& trace = files.open("perftrace");
  for (const auto& [warp, start, end] : lifetimes) {
    trace.add({.place = Place::entry, .warp = warp, .mask = 1, .clock = start});
    trace.add({.place = Place::exit, .warp = warp, .mask = 1, .clock = end});
  }
  return core_activity_of(files.end_launch().at(0).path, steps);
}

TEST(CoreActivity, EachCoreHasItsOwnClockAndAllShareTheLongestOnesScale) {
  const CoreActivity activity = activity_of({{{.core = 7, .slot = 0}, 9'000'000, 9'000'064},
                                             {{.core = 2, .slot = 1}, 1096, 1256},
                                             {{.core = 2, .slot = 0}, 1000, 1128}},
                                            4);
  EXPECT_EQ(activity.cycles, 256);
  EXPECT_THAT(activity.warps,
              ElementsAre(Pair(2, ElementsAre(1, 1.5, 1, 1)), Pair(7, ElementsAre(1, 0, 0, 0))));
}

TEST(CoreActivity, UnknownCoresShareARow) {
  EXPECT_THAT(activity_of({{{.index = 0}, 0, 64}, {{.index = 1}, 32, 64}}, 2).warps,
              ElementsAre(Pair(std::nullopt, ElementsAre(1, 2))));
}

}  // namespace
}  // namespace warpglass::analysis
