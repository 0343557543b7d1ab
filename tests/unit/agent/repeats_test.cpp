#include "agent/names/repeats.h"

#include <gtest/gtest.h>

namespace warpglass::agent::names {
namespace {

// Layers that launch the same kernels from the same lines, and then one launch of the step's own.
std::vector<SeenLaunch> step_of(std::uint32_t layers) {
  std::vector<SeenLaunch> step;
  step.reserve(std::size_t{10} * layers + 1);
  for (std::uint32_t index = 0; index < 10 * layers; ++index) {
    step.push_back({.key = index % 10, .operators = index % 10});
  }
  step.push_back({.key = 99, .operators = 99});
  return step;
}

struct Outcome {
  std::size_t watched = 0;
  std::size_t lost = 0;
};

// Watches only until a launch was foretold. What it then follows must be right.
Outcome run(const std::vector<SeenLaunch>& step, int steps) {
  Repeats repeats;
  Outcome outcome;
  bool rests = false;
  for (int round = 0; round < steps; ++round) {
    for (const SeenLaunch& launch : step) {
      if (!rests) {
        ++outcome.watched;
        rests = repeats.learn(launch);
      } else if (const SeenLaunch* foretold = repeats.follow(launch.key)) {
        EXPECT_EQ(*foretold, launch);
      } else {
        ++outcome.lost;
        rests = false;
      }
    }
  }
  return outcome;
}

TEST(Repeats, FindsTheStepAndNotItsLayers) {
  const Outcome outcome = run(step_of(6), 100);
  EXPECT_EQ(outcome.watched, Repeats::kLeastRun + 1);
  EXPECT_EQ(outcome.lost, 0);
}

TEST(Repeats, LayersThatMisleadGiveWayToTheStep) {
  const std::vector<SeenLaunch> step = step_of(300);
  const Outcome outcome = run(step, 40);
  EXPECT_EQ(outcome.lost, 2);
  EXPECT_LT(outcome.watched, 6 * step.size());
}

TEST(Repeats, LaunchesThatDifferOnlyInTheirOriginsKeepTheirOwn) {
  std::vector<SeenLaunch> step = step_of(6);
  step[13].forward_site = 7;
  step.pop_back();
  EXPECT_EQ(run(step, 100).lost, 0);
}

TEST(Repeats, FindsNoCycleWhereThereIsNone) {
  Repeats repeats;
  for (std::uint32_t index = 0; index < 3 * Repeats::kLongestRun; ++index) {
    ASSERT_FALSE(repeats.learn({.key = 1, .operators = index}));
  }
}

}  // namespace
}  // namespace warpglass::agent::names
