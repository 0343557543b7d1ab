#include <gtest/gtest.h>

#include "unit/offload/script.h"

namespace warpglass::testing {
namespace {

using analysis::HostProfile;
using store::Id;
using enum store::ThreadState;
using Time = Script::Time;

// Stacks, each of which has its id as its innermost frame.
enum : Id { kMain = 1, kPrepare, kCopy, kSync, kHelp };
enum : Id { kFeeder = 1, kSecondFeeder, kHelper };

// Ten ticks, in the middles of ten milliseconds. Kernels run in the third, sixth, seventh and
// ninth, so the device is idle in the fourth, fifth and eighth.
class Sampled : public ::testing::Test {
 protected:
  Sampled() {
    script_.launch({2000, 2000, 1000});
    script_.launch({5000, 5000, 2000});
    const Id call = 3;
    script_.writer.add(store::Call{.id = call,
                                   .process = 1,
                                   .thread = 8,
                                   .name = 1,
                                   .kind = store::CallKind::enqueue,
                                   .start_ns = 8000 * kMicrosecond});
    script_.writer.add(store::Command{.process = 1,
                                      .call = call,
                                      .queue = 1,
                                      .kind = store::CommandKind::fill,
                                      .state = store::CommandState::completed,
                                      .start_ns = 8000 * kMicrosecond,
                                      .duration_ns = 1000 * kMicrosecond});
    for (Id id = 1; id <= 10; ++id) {
      const Time cpu = id >= 3 && id <= 9 ? 500 : 4000;
      add(store::HostTick{id, (id * 1000 - 500) * kMicrosecond, 1000 * kMicrosecond,
                          cpu * kMicrosecond});
    }
    for (const Id id : {kFeeder, kSecondFeeder, kHelper}) {
      add(store::HostThread{id, 7, static_cast<std::uint32_t>(6 + id)});
    }
    add_stack(kMain, {}, "main", "/home/app");
    add_stack(kPrepare, kMain, "_Z7preparev", "/home/app");
    add_stack(kCopy, kPrepare, "memcpy", "/opt/lib/libc.so.6");
    add_stack(kSync, kMain, "cudaDeviceSynchronize", "/home/app");
    add_stack(kHelp, {}, "help", "/home/app");
  }

  void add(const auto& row) { script_.writer.add(row); }
  void add_stack(Id id, std::optional<Id> caller, const char* name, const char* module) {
    add(store::HostFrame{id, name, module});
    add(store::HostStack{id, caller, id});
  }
  HostProfile finish() { return script_.finish(10'000).offload.host.value_or(HostProfile()); }

  // With their idle times in microseconds.
  static std::string causes_of(const HostProfile& host) {
    std::string text;
    for (const HostProfile::Cause& cause : host.causes) {
      text.append(analysis::name_of(cause.state));
      for (const auto& frame : {cause.frame, cause.callee}) {
        if (frame) text.append(" ").append(host.frames.at(*frame).name);
      }
      text.append(" ").append(std::to_string(cause.idle_ns / kMicrosecond)).append("; ");
    }
    return text;
  }

  Script script_;
};

TEST_F(Sampled, OnlyAFeedersTimeWhileTheDeviceIsIdleIsACause) {
  add(store::HostSample{kFeeder, 1, 5, computing, kCopy});
  add(store::HostSample{kFeeder, 6, 5, computing, kSync});
  add(store::HostSample{kHelper, 1, 10, computing, kHelp});
  const HostProfile host = finish();
  EXPECT_EQ(causes_of(host),
            "computing prepare() memcpy 2000; computing main cudaDeviceSynchronize 1000; ");
  EXPECT_EQ(host.idle_ns, script_.diagnosis.offload.times.idle_ns());
  EXPECT_EQ(host.samples, 20);
  EXPECT_EQ(host.rate_hz, 1000);
  EXPECT_EQ(host.cores, 1.55);
  EXPECT_EQ(host.steady_cores, 0.5);
  ASSERT_EQ(host.stacks.size(), 3);
  EXPECT_EQ(host.stacks[0].time.time_ns, 5000 * kMicrosecond);
  EXPECT_EQ(host.stacks[0].time.start_up_ns, 2000 * kMicrosecond);
  EXPECT_FALSE(host.stacks[2].is_feeder);
  EXPECT_EQ(host.stacks[2].time.idle_ns, 3000 * kMicrosecond);
}

TEST_F(Sampled, FeedersShareTheBlameUnlessTheyWaitForAnother) {
  add(store::HostSample{kFeeder, 1, 4, computing, kPrepare});
  add(store::HostSample{kFeeder, 5, 6, waiting, kMain});
  add(store::HostSample{kSecondFeeder, 1, 7, io, kHelp});
  add(store::HostSample{kSecondFeeder, 8, 3, waiting, kMain});
  EXPECT_EQ(causes_of(finish()), "io help 1500; waiting main 1000; computing prepare() 500; ");
}

TEST_F(Sampled, AStackCountsForTheInstantAtWhichItWasTaken) {
  add(store::HostSample{kFeeder, 4, 1, computing, kSync, false, 2900 * kMicrosecond});
  add(store::HostSample{kFeeder, 6, 1, computing, kPrepare, false, 4900 * kMicrosecond});
  EXPECT_EQ(causes_of(finish()), "computing prepare() 1000; ");
}

TEST_F(Sampled, WaitsForWarpglassAndInferredCallsAreLeftOut) {
  script_.overhead(3000, 4000);
  add(store::HostSample{kFeeder, 1, 10, computing, kCopy, true});
  const HostProfile host = finish();
  EXPECT_EQ(causes_of(host), "computing prepare() 2000; ");
  EXPECT_EQ(host.stacks.at(0).time.time_ns, 9000 * kMicrosecond);
}

TEST_F(Sampled, StacksBeyondTheLongestKeepTheirTime) {
  for (Id id = 100; id < 5100; ++id) {
    add(store::HostStack{id, id == 100 ? kMain : id - 1, kPrepare});
    add(store::HostSample{kHelper, 1, 1, computing, id});
  }
  add(store::HostSample{kFeeder, 1, 2, computing, kMain});
  const HostProfile host = finish();
  ASSERT_EQ(host.stacks.size(), 2);
  EXPECT_EQ(host.stacks[0].frames.size(), 1);
  EXPECT_EQ(host.stacks[1].time.time_ns, kMicrosecond * 1000 * 5000);
}

}  // namespace
}  // namespace warpglass::testing
