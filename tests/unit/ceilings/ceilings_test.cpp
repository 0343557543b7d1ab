#include "collect/ceilings/ceilings.h"

#include <gmock/gmock.h>

#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "collect/ceilings/device_list.h"
#include "collect/ceilings/meter/meter.h"

namespace warpglass::collect {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using enum Measuring;

class Ceilings : public ::testing::Test {
 protected:
  DeviceCeilings find(Measuring measuring, const MeterOutcome& outcome,
                      const MachineDevice& device = {"cuda", "A", "1", 4, "first"}) {
    CeilingPlan plan{measuring};
    plan.meter = [&](const std::string& /*api*/, const MeterRequest& request) {
      EXPECT_EQ(request.even_if_busy, measuring == again);
      ++asked_;
      return outcome;
    };
    return find_ceilings(device, plan, cache_);
  }
  static MeterOutcome rate(double per_second) { return {{.rates = {{"f32", per_second}}}}; }

  base::TemporaryDirectory folder_;
  base::Cache cache_{folder_.path(), "test"};
  int asked_ = 0;
};

TEST_F(Ceilings, AreMeasuredOnceForDevicesThatAreAlike) {
  EXPECT_TRUE(find(skip, rate(1)).rows.empty());
  EXPECT_EQ(find(once, rate(2)).rows.at(0).per_second, 2);
  EXPECT_EQ(find(once, rate(3), {"cuda", "A", "1", 4, "second"}).rows.at(0).per_second, 2);
  EXPECT_EQ(find(once, rate(4), {"cuda", "A", "newer", 4, "first"}).rows.at(0).per_second, 4);
  EXPECT_EQ(find(again, rate(5)).rows.at(0).per_second, 5);
  EXPECT_EQ(find(skip, rate(6)).rows.at(0).per_second, 5);
  EXPECT_EQ(asked_, 3);
}

TEST_F(Ceilings, AreMeasuredAgainIfTheirEntryIsDamaged) {
  find(once, rate(1));
  std::filesystem::resize_file(*std::filesystem::directory_iterator(folder_.path()), 40);
  EXPECT_EQ(find(once, rate(2)).rows.at(0).per_second, 2);
  EXPECT_EQ(find(skip, rate(3)).rows.at(0).per_second, 2);
}

TEST_F(Ceilings, OfABusyDeviceWaitForTheNextRun) {
  const DeviceCeilings busy = find(once, {{.free_share = 0.25}});
  EXPECT_TRUE(busy.has_failed);
  EXPECT_EQ(busy.source.remark, "other work took 75% of the device");
  EXPECT_FALSE(find(once, rate(1)).has_failed);
}

TEST_F(Ceilings, ACrashIsRememberedButDisplacesNoFigures) {
  const MeterOutcome crash{{.failure = "it crashed"}, true};
  find(once, crash);
  EXPECT_EQ(find(once, rate(1)).source.remark, "it crashed");
  find(again, rate(2));
  EXPECT_TRUE(find(again, crash).has_failed);
  EXPECT_EQ(find(once, rate(3)).rows.at(0).per_second, 2);
}

TEST(CeilingPlan, SparesAProgramThatWasStoppedOrStillRuns) {
  RunDescription run;
  EXPECT_EQ(plan_after(run, once).measuring, once);
  run.notices.push_back({"still_running"});
  EXPECT_EQ(plan_after(run, once).measuring, skip);
  run.notices.clear();
  run.run.signal = 2;
  EXPECT_EQ(plan_after(run, again).measuring, skip);
}

// A round takes 100 us, and does 1,000 of something.
class Sleeper : public meter::Subject {
 public:
  explicit Sleeper(std::vector<double> shares) : shares_(std::move(shares)) {}

  double free_share() override { return shares_.at(std::min(looks_++, shares_.size() - 1)); }
  std::vector<meter::Load> loads(std::string& /*failure*/) override {
    const auto sleep = [](std::uint32_t rounds) {
      std::this_thread::sleep_for(rounds * std::chrono::microseconds(100));
    };
    return {{"work", 1000, sleep}, {"work", 1, sleep}};
  }

 private:
  std::vector<double> shares_;
  std::size_t looks_ = 0;
};

TEST(Meter, GivesTheBestLoadOfARoofDespiteAPassingDisturbance) {
  Sleeper device({0.1, 1});
  const MeterReply reply = meter::measure(device, false);
  ASSERT_EQ(reply.rates.size(), 1);
  EXPECT_LE(reply.rates[0].per_second, 1e7);
  EXPECT_GT(reply.rates[0].per_second, 1e5);
}

TEST(Meter, GivesUpOnADeviceThatBecomesBusy) {
  Sleeper device({1, 0.5});
  EXPECT_TRUE(meter::measure(device, false).rates.empty());
  const MeterReply forced = meter::measure(device, true);
  EXPECT_EQ(forced.rates.size(), 1);
  EXPECT_TRUE(forced.was_busy());
}

TEST(DeviceList, TakesNumbersNamesAndKeys) {
  DeviceList list;
  list.add({.api = "cuda", .name = "RTX 4090", .key = "GPU-aa"});
  list.add({.api = "cuda", .name = "RTX 3060", .key = "GPU-bb"});
  list.add({.api = "opencl", .name = "RTX 4090", .key = "GPU-aa"});
  list.add({.api = "opencl", .name = "Xeon", .key = "PoCL #0"});
  EXPECT_EQ(list.key_of("0"), "GPU-aa");
  EXPECT_EQ(list.key_of("2"), "PoCL #0");
  EXPECT_EQ(list.key_of("4090"), "GPU-aa");
  EXPECT_EQ(list.key_of(" gpu-B"), "GPU-bb");
  EXPECT_THAT([&] { list.key_of("rtx"); }, ThrowsMessage<base::Error>(HasSubstr("several")));
  EXPECT_THAT([&] { list.key_of("3"); }, ThrowsMessage<base::Error>(HasSubstr("no device")));
  EXPECT_THAT([&] { list.key_of(""); }, ThrowsMessage<base::Error>(HasSubstr("no device")));
}

}  // namespace
}  // namespace warpglass::collect
