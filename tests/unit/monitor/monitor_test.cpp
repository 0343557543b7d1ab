// Shares and rates, from trees that change between samples whose times the test sets.
#include "monitor/monitor.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/files.h"
#include "report/live/dashboard.h"

namespace warpglass::monitor {
namespace {

constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr const char* kCard = "sys/class/drm/card0/device/";

class Tree : public testing::Test {
 protected:
  void put(const std::string& path, const std::string& text) const {
    create_directories((root_.path() / path).parent_path());
    base::write_file(root_.path() / path, text + "\n");
  }
  void drop(const std::string& path) const { remove_all(root_.path() / path); }
  void put_card(const std::string& driver, const char* slot = "0000:03:00.0") {
    driver_ = driver;
    put(kCard + std::string("uevent"), "DRIVER=" + driver + "\nPCI_SLOT_NAME=" + slot);
  }
  void put_client(int pid, int file, int client, const std::string& lines) const {
    put(fmt::format("proc/{}/fdinfo/{}", pid, file),
        fmt::format("pos:\t0\ndrm-driver:\t{}\ndrm-client-id:\t{}\ndrm-pdev:\t0000:03:00.0\n{}",
                    driver_, client, lines));
  }

  // Two seconds after the last.
  const Sample& next() {
    if (!monitor_) monitor_.emplace(Options{.sysroot = root_.path()});
    return sample_ = monitor_->sample_at(time_ns_ += 2 * kSecond);
  }
  const Device& card() const { return sample_.devices.at(0); }
  // These give -1 for none.
  double value(Metric metric) const { return readings(metric).value(metric).value_or(-1); }
  double engine(const std::string& name) const {
    const auto found = std::ranges::find(card().engines, name, &Engine::name);
    return found == card().engines.end() ? -1 : found->busy_percent.value_or(-1);
  }
  std::string reason(Metric metric) const { return std::string(readings(metric).reason(metric)); }

 private:
  const Readings& readings(Metric metric) const {
    return info_of(metric).scope == Scope::machine ? sample_.machine : card().readings;
  }

  base::TemporaryDirectory root_;
  std::optional<Monitor> monitor_;
  Sample sample_;
  std::string driver_;
  std::uint64_t time_ns_ = 0;
};

TEST_F(Tree, CpuLoadIsByCoreAndSurvivesCoresThatComeAndGo) {
  put("proc/stat", "cpu  100 0 0 100 50 0 0 0 7 7\ncpu0 50 0 0 50 50\ncpu1 50 0 0 50 0\nintr 1");
  next();
  EXPECT_EQ(reason(Metric::cpu), "it takes two samples");
  put("proc/stat", "cpu  130 10 10 250 50 0 0 0 99 99\ncpu0 125 0 0 85 40\ncpu2 1 0 0 1 0\ncpu3 x");
  const std::vector<CpuCore> cores = next().cpu_cores;
  EXPECT_EQ(value(Metric::cpu), 25);
  ASSERT_EQ(cores.size(), 2);
  EXPECT_EQ(cores[0].busy_percent, 75);
  EXPECT_TRUE(cores[1].number == 2 && !cores[1].busy_percent);
}

TEST_F(Tree, RaplSumsPackagesAndTellsAWrapFromAStepBack) {
  put_card("i915", "0000:00:02.0");
  const auto put_zones = [&](std::array<long, 4> joules) {
    const std::array<std::array<std::string, 2>, 4> zones{
        {{"0", "package-0"}, {"1", "package-1"}, {"0:0", "core"}, {"0:1", "uncore"}}};
    for (std::size_t i = 0; i < zones.size(); ++i) {
      const std::string folder = "sys/class/powercap/intel-rapl:" + zones[i][0];
      put(folder + "/name", zones[i][1]);
      put(folder + "/max_energy_range_uj", "1000000000");
      put(folder + "/energy_uj", std::to_string(joules[i] * 1'000'000));
    }
    next();
  };
  put_zones({990, 100, 10, 10});
  put_zones({50, 140, 40, 18});
  EXPECT_DOUBLE_EQ(value(Metric::package_power), 50);
  EXPECT_DOUBLE_EQ(value(Metric::cpu_power), 15);
  EXPECT_DOUBLE_EQ(value(Metric::power), 4);
  put_zones({110, 139, 40, 18});
  EXPECT_EQ(reason(Metric::package_power), "its counter stepped back");
  EXPECT_EQ(reason(Metric::cpu_power), "the energy counter did not advance");
}

TEST_F(Tree, PowerComesFromTheEnergyOfTheWholeCard) {
  put_card("xe");
  const auto put_energy = [&](const std::string& folder, long joules) {
    const std::string sensors = kCard + ("hwmon/" + folder);
    put(sensors + "/energy1_label", "pkg");
    put(sensors + "/energy1_input", std::to_string(joules));
    put(sensors + "/energy2_label", "card");
    put(sensors + "/energy2_input", std::to_string(joules * 1'000'000));
    next();
  };
  put_energy("hwmon2", 1000);
  put_energy("hwmon2", 1240);
  EXPECT_DOUBLE_EQ(value(Metric::power), 120);
  // The driver is loaded again.
  drop(kCard + std::string("hwmon"));
  put_energy("hwmon3", 5);
  EXPECT_EQ(reason(Metric::power), "its counter stepped back");
  put_energy("hwmon3", 25);
  EXPECT_DOUBLE_EQ(value(Metric::energy), 260);
  put_energy("hwmon3", 4'000'000'000);
  EXPECT_EQ(reason(Metric::power), "the driver gave an impossible value");
}

TEST_F(Tree, I915TimesAreDividedByCapacityAndAClientCountsOnce) {
  put_card("i915");
  put("proc/1/comm", "systemd");
  const auto put_times = [&](std::uint64_t ns) {
    const std::string lines = fmt::format(
        "drm-engine-render:\t{0} ns\ndrm-engine-video:\t{0} ns\ndrm-engine-capacity-video:\t2", ns);
    for (const int pid : {1, 10, 11}) put_client(pid, 3, 7, lines);
    put_client(10, 4, 7, lines);
    put_client(20, 3, 8, fmt::format("drm-engine-render:\t{} ns", ns / 2));
    next();
  };
  put_times(kSecond);
  EXPECT_EQ(value(Metric::busy), -1);
  put_times(2 * kSecond);
  EXPECT_EQ(engine("render"), 75);
  EXPECT_EQ(engine("video"), 25);
  EXPECT_EQ(value(Metric::busy), 75);
  ASSERT_EQ(card().processes.size(), 2);
  EXPECT_TRUE(card().processes[0].pid == 10 && card().processes[0].busy_percent == 50);
  EXPECT_TRUE(card().processes[1].pid == 20 && card().processes[1].busy_percent == 25);
}

TEST_F(Tree, XeCyclesAreAShareOfTheCardsOwnClock) {
  put_card("xe");
  for (const int step : {1, 2}) {
    put_client(
        10, 3, 1,
        fmt::format("drm-cycles-ccs:\t{}\ndrm-total-cycles-ccs:\t{}\n"
                    "drm-engine-capacity-ccs:\t4\ndrm-cycles-rcs:\t5\ndrm-total-cycles-rcs:\t9",
                    step * 2400, step * 1000));
    next();
  }
  EXPECT_DOUBLE_EQ(engine("ccs"), 60);
  EXPECT_EQ(engine("rcs"), -1);
}

TEST_F(Tree, AmdgpuLeavesOutZerosAndItsCountersMayStepBack) {
  put_card("amdgpu");
  const auto compute_after = [&](const std::string& nanoseconds) {
    put_client(10, 3, 1, "drm-engine-compute:\t" + nanoseconds + " ns");
    next();
    return engine("compute");
  };
  put_client(10, 3, 1, "drm-memory-vram:\t4 KiB");
  next();
  EXPECT_EQ(compute_after("1000000000"), 50);
  EXPECT_EQ(engine("gfx"), 0);
  EXPECT_EQ(compute_after("500000000"), 0);
  EXPECT_EQ(compute_after("1500000000"), 25);
  EXPECT_EQ(compute_after("18446744073709551615"), -1);
  EXPECT_EQ(compute_after("2500000000"), 50);
  EXPECT_EQ(compute_after("9500000000"), 100);
}

TEST_F(Tree, ProcessesAndCardsMayVanish) {
  put_card("i915");
  put_client(10, 3, 1, "drm-engine-render:\t5 ns");
  next();
  drop("proc/10");
  next();
  EXPECT_TRUE(card().processes.empty());
  EXPECT_EQ(value(Metric::busy), -1);
  drop("sys/class/drm/card0");
  EXPECT_TRUE(next().devices.empty());
  put_card("amdgpu");
  EXPECT_EQ(next().devices.at(0).driver, "amdgpu");
}

TEST_F(Tree, SensorsWithoutAValueGiveNoFigure) {
  put_card("amdgpu");
  const std::string hwmon = kCard + std::string("hwmon/hwmon0/");
  put(hwmon + "freq2_label", "mclk");
  for (const std::string content : {"50000", "4294967295", "-1", "0"}) {
    for (const char* file : {"power1_average", "power1_cap", "temp1_input", "freq2_input"})
      put(hwmon + file, content);
    next();
    for (const Metric metric :
         {Metric::power, Metric::power_limit, Metric::temperature, Metric::memory_clock})
      EXPECT_EQ(reason(metric).empty(), content == "50000") << content << info_of(metric).name;
  }
}

TEST_F(Tree, NoMoreMemoryIsUsedThanThereIs) {
  put_card("amdgpu");
  const auto read = [&](const char* used, const char* total) {
    put(kCard + std::string("mem_info_vram_used"), used);
    put(kCard + std::string("mem_info_vram_total"), total);
    next();
    return std::pair(value(Metric::memory_used), value(Metric::memory_total));
  };
  EXPECT_EQ(read("800", "800"), std::pair(800.0, 800.0));
  EXPECT_EQ(read("9000", "800"), std::pair(-1.0, 800.0));
  EXPECT_EQ(read("0", "0"), std::pair(-1.0, -1.0));
}

TEST(Chart, ScrollsToTheLeftAndTellsZeroFromNone) {
  const report::Series values{9, 100, 50, 0, std::nullopt, 75};
  const std::vector<std::string> expected{"█   ▄", "██_ █"};
  EXPECT_EQ(report::chart_rows(values, 100, 5, 2, true), expected);
  EXPECT_EQ(report::chart_rows(values, 100, 7, 1, false).at(0), " .#:_ :");
  EXPECT_EQ(report::chart_top(values, 4), 75);
}

std::string screen_of(const report::Dashboard& dashboard, std::size_t height) {
  std::string text;
  for (const report::ScreenLine& line : dashboard.lines({.width = 80}, height)) {
    for (const report::StyledText& part : line) text += part.text;
    text += '\n';
  }
  return text;
}

TEST(Dashboard, SaysWhatItLeavesOut) {
  Sample sample;
  Device& gpu = sample.devices.emplace_back(Device{.id = "a", .processes_note = "some are hidden"});
  gpu.processes.resize(30);
  gpu.readings.set(Metric::clock, 0);
  gpu.readings.set(Metric::memory_used, 5);
  report::Dashboard dashboard(
      "title", report::parse_metrics("clock,busy,power,tensor,cpu,energy,occupancy"));
  dashboard.add(sample);
  const std::string small = screen_of(dashboard, 15);
  for (const char* words : {"Unavailable: GPU busy, GPU power (m says why)", "Processes: 2 of 30",
                            "some are hidden", "no room for 3 more charts", "GPU clock 0 MHz"}) {
    EXPECT_NE(small.find(words), std::string::npos) << words << " in\n" << small;
  }
  EXPECT_EQ(small.find("0 to 1 MHz"), std::string::npos);
  const std::string large = screen_of(dashboard, 100);
  EXPECT_EQ(large.find("no room"), std::string::npos);
  EXPECT_EQ(large.find("of 30"), std::string::npos);
}

TEST(Dashboard, PauseHoldsTheProgramsOutputToo) {
  report::Dashboard dashboard("title", {});
  dashboard.set_program_output({"before"});
  dashboard.press(report::Key::pause);
  dashboard.set_program_output({"after"});
  EXPECT_NE(screen_of(dashboard, 24).find("before"), std::string::npos);
}

TEST(Dashboard, FitsEverySizeOfTerminal) {
  Sample sample;
  sample.cpu_cores.resize(300, {0, 50});
  sample.devices.resize(8, {.id = "a", .name = "GPU", .processes = {{1, "one"}, {2, "two"}}});
  sample.program.emplace().kernels.push_back({std::string(500, 'k'), 1, 1, 1});
  for (const Metric metric : {Metric::busy, Metric::power})
    sample.devices[0].readings.set(metric, 0);
  for (const bool is_choosing : {false, true}) {
    report::Dashboard dashboard("title", {Metric::busy, Metric::power, Metric::tensor});
    dashboard.add(sample);
    dashboard.set_program_output({"a", "b"});
    if (is_choosing) dashboard.press(report::Key::metrics);
    for (const std::size_t width : {1, 2, 3, 9, 11, 37, 80, 300}) {
      for (std::size_t height = 0; height < 40; ++height) {
        ASSERT_EQ(dashboard.lines({.width = width}, height).size(), height) << width;
      }
    }
  }
}

}  // namespace
}  // namespace warpglass::monitor
