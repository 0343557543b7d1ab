// tests/integration/test_self_test.py runs the real child process, against a mock driver.
#include <elf.h>
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "collect/self_test/gate.h"
#include "collect/self_test/kernels.h"
#include "collect/twin_maker.h"
#include "collect/worker.h"

namespace warpglass::collect::self_test {
namespace {

using enum Verdict::Outcome;
using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The counts of a site with a guard at line 1, and of one without at line 2.
Observed counts(int guarded_lanes, int lanes, int warps) {
  Observed observed{.counted_launches = 2 * kShapes};
  Table& table = observed.hotspots.table("instructions", {"opcode", "text", "line"},
                                         {"warps", "enabled_lanes"});
  table.add({"REDG", "@P0 REDG.E.ADD [R2+0x4], R0", 1}, {3, guarded_lanes});
  table.add({"VOTEU", "VOTEU.ANY UR4, UPT, PT", 2}, {warps, lanes});
  table.add({"RED", "RED.E.ADD [R2+0x8], R0", 2}, {warps, lanes});
  table.add({"IADD3", "IADD3 R0, R0, 0x1, RZ", 2}, {warps, lanes});
  return observed;
}

TEST(SelfTestVerdict, PassesOnlyIfEverySiteAgrees) {
  const base::CommandResult run{.output = "1 40 0\n2 90 3\n"};
  EXPECT_THAT(judge(run, counts(40, 90, 3)), FieldsAre(passed, ""));
  EXPECT_THAT(judge(run, counts(41, 90, 3)), FieldsAre(failed, HasSubstr("41 lanes at line 1")));
  EXPECT_THAT(judge(run, counts(40, 90, 4)), FieldsAre(failed, HasSubstr("4 warps at line 2")));
  EXPECT_THAT(judge({.output = "2 90 3\n"}, counts(40, 90, 3)),
              FieldsAre(failed, HasSubstr("where 0 ran")));
  EXPECT_THAT(judge({.output = run.output + "3 1 1\n"}, counts(40, 90, 3)),
              FieldsAre(failed, HasSubstr("0 lanes at line 3")));
  EXPECT_THAT(judge({}, counts(0, 0, 0)), FieldsAre(failed, HasSubstr("no work")));
  EXPECT_THAT(judge(run, {2 * kShapes, "contradiction"}),
              FieldsAre(failed, HasSubstr("contradiction")));
}

TEST(SelfTestVerdict, WhatIsNoFaultOfTheTwinsIsNoFailure) {
  EXPECT_THAT(judge({.output = "2 90 3\n"}, {0, "no CUPTI"}),
              FieldsAre(not_run, HasSubstr("no CUPTI")));
  EXPECT_THAT(judge({.status = 128 + SIGKILL}, {}), FieldsAre(not_run, HasSubstr("SIGKILL")));
  EXPECT_THAT(judge({.status = 2, .errors = "disk full\n"}, {}), FieldsAre(not_run, "disk full"));
}

class SelfTestGate : public testing::Test {
 protected:
  // Each attempt leaves a mark in a file, so that those of other processes count too.
  Gate gate(const std::string& run, Verdict::Outcome outcome, const std::string& build = "1") {
    return {cache(build), folder_.path() / run, [=, this](auto /*sm*/, const auto& /*scratch*/) {
              std::ofstream(folder_.path() / "attempts", std::ios::app) << 'x';
              usleep(20'000);
              return Verdict{outcome, "the cause"};
            }};
  }
  base::Cache cache(const std::string& build = "1") { return {folder_.path() / "cache", build}; }
  std::size_t attempts() { return base::read_file(folder_.path() / "attempts").size(); }

  base::TemporaryDirectory folder_;
};

TEST_F(SelfTestGate, APassIsKeptForItsGenerationAndBuild) {
  gate("first", passed).require(80);
  gate("second", failed).require(80);
  EXPECT_EQ(attempts(), 1U);
  EXPECT_THROW(gate("second", failed).require(120), base::Error);
  EXPECT_THROW(gate("third", failed, "another build").require(80), base::Error);
}

TEST_F(SelfTestGate, ADamagedVerdictIsNoPass) {
  gate("first", passed).require(80);
  std::filesystem::resize_file(*std::filesystem::directory_iterator(cache().folder()), 33);
  EXPECT_THROW(gate("second", failed).require(80), base::Error);
  EXPECT_EQ(attempts(), 2U);
}

TEST_F(SelfTestGate, AFailureIsKeptUntilItIsRenewed) {
  const auto refuses =
      ThrowsMessage<base::Error>(AllOf(HasSubstr("failed for sm_90"), HasSubstr("the cause")));
  EXPECT_THAT([&] { gate("first", failed).require(90); }, refuses);
  EXPECT_THAT([&] { gate("second", passed).require(90); }, refuses);
  EXPECT_EQ(gate("doctor", passed).renew(90).outcome, passed);
  gate("third", failed).require(90);
  EXPECT_EQ(attempts(), 2U);
}

TEST_F(SelfTestGate, OneThatCannotRunIsTriedOnceInEachRunAndStopsOnlyUntriedGenerations) {
  EXPECT_THROW(gate("first", not_run).require(86), base::Error);
  EXPECT_THROW(gate("first", passed).require(86), base::Error);
  gate("second", passed).require(86);
  gate("first", not_run).require(90);
  EXPECT_EQ(attempts(), 3U);
}

TEST_F(SelfTestGate, ParallelWorkersAndRunsAttemptOnce) {
  std::deque<Worker> workers;
  for (const char* run : {"first", "first", "second", "second", "third"}) {
    workers.emplace_back("a worker", std::chrono::minutes(1), [&] {
      gate(run, passed).require(89);
      return "done";
    });
  }
  for (Worker& worker : workers) EXPECT_EQ(worker.finish(), "done");
  EXPECT_EQ(attempts(), 1U);
}

TEST_F(SelfTestGate, AFailureRefusesRequestsForTwinsBeforeAnyWork) {
  EXPECT_THROW(gate("first", failed).require(75), base::Error);
  const Elf64_Ehdr header{.e_flags = 75};
  base::write_file(folder_.path() / "cubin",
                   {reinterpret_cast<const char*>(&header), sizeof header});
  const wire::TwinRequest request{.kernel = "any", .cuda = {{folder_.path() / "cubin"}}};
  const SpoolFolder spools = SpoolFolder::create(folder_.path() / "result.wg").value();
  const auto ask = [&] { make_twin(request, {}, {}, spools, cache()); };
  EXPECT_THAT(ask, ThrowsMessage<base::Error>(HasSubstr("self-test failed for sm_75")));
  setenv(kVariable, "skip", 1);
  EXPECT_THAT(ask, ThrowsMessage<base::Error>(HasSubstr("cubin")));
  unsetenv(kVariable);
}

}  // namespace
}  // namespace warpglass::collect::self_test
