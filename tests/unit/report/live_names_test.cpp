// Whatever drivers and programs call things, the monitor's outputs keep it as text.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.h"
#include "report/live/dashboard.h"
#include "report/live/samples.h"
#include "report/monitor_json.h"
#include "serve/prometheus.h"

namespace warpglass::report {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string odd_name() {
  std::string name = "=cmd\"\n\x1b[2J\xff\xc2\x9b</script>";
  while (name.size() < 10'000) name += "tuple<int, ";
  return name;
}

monitor::Sample odd_sample() {
  const std::string name = odd_name();
  monitor::Device device{.id = name, .name = name, .driver = name, .engines = {{name, 50}}};
  device.processes = {{7, name, 1024, 50, device.engines}};
  device.processes_note = name;
  device.readings.explain(monitor::Metric::busy, name);
  return {.devices = {device},
          .program = {{.kernels = {{name, 1, 1, 1}}}},
          .notices = {{"agent", name}}};
}

// Returns the width of the longest line.
std::size_t check_lines(const std::string& text) {
  std::size_t widest = 0;
  for (const std::string_view line : base::split(text, '\n')) {
    EXPECT_EQ(printable(line), line);
    EXPECT_FALSE(line.starts_with("\\x1b")) << "a name broke its line";
    widest = std::max(widest, width_of(line));
  }
  return widest;
}

TEST(LiveNames, StayTextInASample) {
  const std::string text = sample_text(odd_sample(), {}, {.width = 80});
  EXPECT_LE(check_lines(text), 80U);
  EXPECT_THAT(text, HasSubstr(R"(=cmd"\n\x1b[2J\xff\xc2\x9b</script>)"));
}

TEST(LiveNames, StayTextOnTheDashboard) {
  Dashboard dashboard(odd_name(), {monitor::Metric::busy});
  dashboard.add(odd_sample());
  dashboard.set_program_output({odd_name()});
  for (const Key key : {Key::back, Key::metrics}) {
    dashboard.press(key);
    std::string screen;
    for (const ScreenLine& line : dashboard.lines({.width = 120}, 50)) {
      for (const StyledText& part : line) screen += part.text;
      screen += '\n';
    }
    check_lines(screen);
    EXPECT_THAT(screen, HasSubstr(R"(=cmd"\n\x1b[2J)"));
  }
}

TEST(LiveNames, StayTextInCsvAndJson) {
  const std::string csv = sample_csv(odd_sample(), {});
  check_lines(csv);
  EXPECT_THAT(csv, HasSubstr(R"(kernel,,,"'=cmd""\n\x1b[2J)"));
  EXPECT_THAT(csv, Not(testing::ContainsRegex(",\"?=cmd")));
  const std::string json = sample_json(odd_sample());
  check_lines(json);
  EXPECT_THAT(json, HasSubstr(R"("=cmd\"\n\u001b[2J\ufffd\u009b</script>)"));
}

TEST(LiveNames, StayShortLabelsForPrometheus) {
  const std::string text = serve::prometheus_text(odd_sample());
  EXPECT_LT(check_lines(text), 1000U);
  EXPECT_THAT(text, HasSubstr(R"(process="=cmd\"\\n\\x1b[2J\\xff\\xc2\\x9b</script>tuple)"));
}

TEST(LiveNames, StayTextAsAParagraphsLabel) {
  Page page({.width = 60});
  page.paragraph(odd_name(), "words that need more than one line", Style::plain, kEvery);
  EXPECT_LE(check_lines(page.text()), 60U);
  EXPECT_THAT(page.text(), HasSubstr("line\n"));
}

}  // namespace
}  // namespace warpglass::report
