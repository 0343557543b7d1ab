#pragma once

#include <map>

#include "report/live/chart.h"
#include "report/live/figures.h"

namespace warpglass::report {

struct StyledText {
  std::string text;  // Printable.
  Style style = Style::plain;
};
using ScreenLine = std::vector<StyledText>;

enum class Key { up, down, toggle, next_device, metrics, pause, back };

// The monitor's screen: recent samples and the user's choices in, lines out.
class Dashboard {
 public:
  // Without `metrics`, it charts those of the usual ones that have values.
  Dashboard(std::string title, MetricList metrics);

  void add(const monitor::Sample& sample);
  void set_program_output(std::vector<std::string> last_lines) {
    if (!is_paused_) output_ = std::move(last_lines);
  }
  void press(Key key);
  // At most `height` lines. The screen must cut those that are wider than it.
  std::vector<ScreenLine> lines(const Terminal& terminal, std::size_t height) const;

 private:
  using Lines = std::vector<ScreenLine>;
  using SeriesKey = std::pair<std::string, monitor::Metric>;  // With the id of a device.

  const monitor::Device* device() const;
  const Series& series(monitor::Metric metric) const;
  MetricList charted() const;
  std::string reason_for(monitor::Metric metric) const;
  void add_machine(Lines& lines, const Terminal& terminal) const;
  void add_devices(Lines& lines, std::size_t most) const;
  Lines tables(const Terminal& terminal, std::size_t room) const;
  Lines chart(monitor::Metric metric, const Terminal& terminal, std::size_t height) const;
  // Returns how many did not fit.
  std::size_t add_charts(Lines& lines, const Terminal& terminal, std::size_t room) const;
  void add_chooser(Lines& lines, std::size_t room) const;

  std::string title_;
  std::optional<MetricList> chosen_;
  monitor::Sample sample_;
  std::map<SeriesKey, Series> history_;
  std::vector<std::string> output_;
  std::string device_id_;  // Empty until the user chooses.
  std::string main_device_id_;
  std::optional<std::size_t> cursor_;  // In the list of metrics, while that is open.
  bool is_paused_ = false;
};

}  // namespace warpglass::report
