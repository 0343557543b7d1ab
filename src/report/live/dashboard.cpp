#include "report/live/dashboard.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpglass::report {
namespace {

using monitor::Metric;
using monitor::Readings;
using monitor::Scope;
using monitor::Unit;

constexpr std::size_t kLongestHistory = 600;
constexpr std::size_t kNarrowestChart = 36;
constexpr std::size_t kTallestChart = 9;
constexpr std::size_t kGutter = 2;
constexpr std::array kUsualCharts{Metric::frame_time,   Metric::launches, Metric::busy,
                                  Metric::memory_used,  Metric::power,    Metric::cores_active,
                                  Metric::dram_traffic, Metric::clock,    Metric::kernel_time,
                                  Metric::copy_traffic, Metric::cpu,      Metric::package_power};

// "12 GB of 80 GB". Nothing is added without a value.
void add_figure(ScreenLine& line, const Readings& readings, std::string_view label, Metric metric,
                std::optional<Metric> whole = {}) {
  if (!readings.value(metric)) return;
  line.push_back({fmt::format("  {}{}", label, label.empty() ? "" : " "), Style::faint});
  line.push_back({format_reading(readings, metric)});
  if (whole && readings.value(*whole)) {
    line.push_back({" of " + format_reading(readings, *whole), Style::faint});
  }
}

// Of the figures that everyone looks for, those that would otherwise just be absent.
std::string missing_figures(const Readings& readings) {
  std::string labels;
  for (const Metric metric : {Metric::busy, Metric::memory_used, Metric::power}) {
    if (readings.value(metric)) continue;
    labels.append(labels.empty() ? "" : ", ").append(monitor::info_of(metric).label);
  }
  return labels;
}

// The figure that a metric cannot pass, if one is known.
std::optional<double> ceiling_of(Metric metric, const Readings& readings) {
  if (monitor::info_of(metric).unit == Unit::percent) return 100;
  if (metric == Metric::memory_used) return readings.value(Metric::memory_total);
  if (metric == Metric::host_memory_used) return readings.value(Metric::host_memory_total);
  return metric == Metric::power ? readings.value(Metric::power_limit) : std::nullopt;
}

}  // namespace

Dashboard::Dashboard(std::string title, MetricList metrics) : title_(std::move(title)) {
  if (!metrics.empty()) chosen_ = std::move(metrics);
}

void Dashboard::add(const monitor::Sample& sample) {
  // Only what is still there keeps its history.
  std::map<SeriesKey, Series> kept;
  const auto extend = [&](const std::string& id, const Readings& readings, Scope scope) {
    for (const monitor::MetricInfo& info : monitor::all_metrics()) {
      if (info.scope != scope) continue;
      Series& values = kept[{id, info.metric}] = std::move(history_[{id, info.metric}]);
      values.push_back(readings.value(info.metric));
      if (values.size() > kLongestHistory) values.pop_front();
    }
  };
  if (is_paused_) return;
  extend("", sample.machine, Scope::machine);
  if (sample.program) extend("", sample.program->readings, Scope::program);
  for (const monitor::Device& each : sample.devices) extend(each.id, each.readings, Scope::device);
  history_ = std::move(kept);
  // The charts must not jump between devices that take turns at being the busiest.
  const bool is_new_program =
      sample.program && sample_.program && sample.program->pids != sample_.program->pids;
  const monitor::Device* main = main_device(sample);
  if (main != nullptr && (sample_.interval_ns == 0 || is_new_program)) main_device_id_ = main->id;
  sample_ = sample;
}

void Dashboard::press(Key key) {
  if (key == Key::metrics) cursor_ = cursor_ ? std::nullopt : std::optional<std::size_t>(0);
  if (key == Key::back) cursor_.reset();
  if (key == Key::pause) is_paused_ = !is_paused_;
  if (key == Key::next_device && device() != nullptr) {
    const auto index = static_cast<std::size_t>(device() - sample_.devices.data());
    device_id_ = sample_.devices[(index + 1) % sample_.devices.size()].id;
  }
  if (!cursor_) return;
  if (key == Key::up) cursor_ = (*cursor_ + monitor::kMetricCount - 1) % monitor::kMetricCount;
  if (key == Key::down) cursor_ = (*cursor_ + 1) % monitor::kMetricCount;
  if (key == Key::toggle) {
    chosen_ = charted();
    const Metric metric = monitor::all_metrics()[*cursor_].metric;
    if (std::erase(*chosen_, metric) == 0) chosen_->push_back(metric);
  }
}

const monitor::Device* Dashboard::device() const {
  const auto& devices = sample_.devices;
  const auto found = std::ranges::find(devices, device_id_.empty() ? main_device_id_ : device_id_,
                                       &monitor::Device::id);
  if (found != devices.end()) return &*found;
  return devices.empty() ? nullptr : &devices.front();
}

const Series& Dashboard::series(Metric metric) const {
  static const Series kNone;
  const bool is_devices = monitor::info_of(metric).scope == Scope::device && device() != nullptr;
  const auto found = history_.find({is_devices ? device()->id : "", metric});
  return found == history_.end() ? kNone : found->second;
}

MetricList Dashboard::charted() const {
  if (chosen_) return *chosen_;
  MetricList metrics;
  for (const Metric metric : kUsualCharts) {
    const auto is_worth_it = [&](std::optional<double> value) {
      return metric == Metric::copy_traffic ? value > 0.0 : value.has_value();
    };
    if (std::ranges::any_of(series(metric), is_worth_it)) metrics.push_back(metric);
  }
  return metrics;
}

std::string Dashboard::reason_for(Metric metric) const {
  if (const Readings* readings = readings_for(sample_, metric, device())) {
    return printable(readings->reason(metric));
  }
  return monitor::info_of(metric).scope == Scope::device ? "no GPU was found" : kNeedsProgram;
}

void Dashboard::add_machine(Lines& lines, const Terminal& terminal) const {
  const Readings& readings = sample_.machine;
  ScreenLine line{{"CPU", Style::bold}, {" " + format_reading(readings, Metric::cpu)}};
  add_figure(line, readings, "memory", Metric::host_memory_used, Metric::host_memory_total);
  add_figure(line, readings, "package", Metric::package_power);
  add_figure(line, readings, "cores", Metric::cpu_power);
  add_figure(line, readings, "", Metric::cpu_temperature);
  lines.push_back(std::move(line));

  // Each core has its figure if all fit in a line, and otherwise one character.
  const auto& cores = sample_.cpu_cores;
  constexpr std::string_view kLabel = "  by core ";
  const std::size_t room = terminal.width - std::min(terminal.width - 1, kLabel.size());
  const bool has_figures = cores.size() * 7 <= room;
  const std::size_t in_line = has_figures ? cores.size() : room;
  for (std::size_t first = 0; first < std::min(cores.size(), 4 * room); first += in_line) {
    line = {{first == 0 ? std::string(kLabel) : std::string(kLabel.size(), ' '), Style::faint}};
    for (std::size_t core = first; core < std::min(first + in_line, cores.size()); ++core) {
      const std::optional<double> busy = cores[core].busy_percent;
      line.push_back(
          {std::string(busy ? chart_cell(*busy / 100, terminal.unicode) : " "), Style::good});
      if (has_figures) line.push_back({fmt::format(" {:<5}", format_reading(busy, Unit::percent))});
    }
    lines.push_back(std::move(line));
  }
}

void Dashboard::add_devices(Lines& lines, std::size_t most) const {
  const monitor::Device* chosen = device();
  if (chosen == nullptr) lines.push_back({{"No GPU was found.", Style::warning}});
  for (const auto& [source, reason] : sample_.notices) {
    if (chosen != nullptr && source != "agent") continue;
    lines.push_back({{fmt::format("  {}: {}", source, printable(reason)), Style::faint}});
  }
  const auto& devices = sample_.devices;
  for (const monitor::Device& each : devices) {
    if (&each != chosen && devices.size() > most) continue;
    const std::string number = fmt::format("GPU {} ", &each - devices.data());
    ScreenLine line{{number + printable(each.name), &each == chosen ? Style::bold : Style::plain}};
    add_figure(line, each.readings, "busy", Metric::busy);
    add_figure(line, each.readings, "", Metric::memory_used, Metric::memory_total);
    add_figure(line, each.readings, "", Metric::power, Metric::power_limit);
    if (each.is_asleep) line.push_back({"  asleep", Style::faint});
    lines.push_back(std::move(line));
    if (&each != chosen) continue;
    line.clear();
    add_figure(line, each.readings, "", Metric::clock);
    if (const std::string reasons = describe_throttles(each); !reasons.empty()) {
      line.push_back({" throttled by " + reasons, Style::warning});
    }
    add_figure(line, each.readings, "", Metric::temperature);
    if (!each.engines.empty()) line.push_back({"  " + printable(describe_engines(each.engines))});
    if (!line.empty()) lines.push_back(std::move(line));
    if (const std::string missing = missing_figures(each.readings); !missing.empty()) {
      lines.push_back({{"  Unavailable: " + missing + " (m says why)", Style::faint}});
    }
  }
}

Dashboard::Lines Dashboard::tables(const Terminal& terminal, std::size_t room) const {
  const monitor::Device* chosen = device();
  const bool has_kernels = sample_.program && !sample_.program->kernels.empty();
  const bool has_processes = chosen != nullptr && !chosen->processes.empty();
  const int parts = int{has_kernels} + int{has_processes} + int{!output_.empty()};
  const std::size_t share = parts == 0 ? 0 : room / parts;
  Lines lines;
  if (share < 2) return lines;
  // A table needs some width; the screen cuts what is too much.
  const Terminal plain{.width = std::max<std::size_t>(terminal.width, 40),
                       .unicode = terminal.unicode};
  const auto add_table = [&](const auto& fill) {
    Page page(plain);
    fill(page);
    for (const std::string& line : page.lines()) {
      lines.push_back({{line, &line == page.lines().data() ? Style::bold : Style::plain}});
    }
  };
  if (has_kernels)
    add_table([&](Page& page) { add_live_kernel_table(page, *sample_.program, share - 1); });
  if (has_processes)
    add_table([&](Page& page) { add_process_table(page, sample_, *chosen, share - 1); });
  if (output_.empty()) return lines;
  lines.push_back({{"Output", Style::bold}, {"  all of it is printed at the end", Style::faint}});
  for (std::size_t row = output_.size() - std::min(output_.size(), share - 1); row < output_.size();
       ++row) {
    lines.push_back({{"  " + printable(output_[row])}});
  }
  return lines;
}

Dashboard::Lines Dashboard::chart(Metric metric, const Terminal& terminal,
                                  std::size_t height) const {
  const std::size_t width = terminal.width;
  const monitor::MetricInfo& info = monitor::info_of(metric);
  const Readings* readings = readings_for(sample_, metric, device());
  const Series& values = series(metric);
  const std::string title =
      fmt::format("{} {}", info.label, readings ? format_reading(*readings, metric) : "n/a");
  Lines lines;
  if (readings == nullptr || !readings->value(metric)) {
    lines.push_back({{padded(title, width), Style::bold}});
    std::vector<std::string> reason = wrap(reason_for(metric), std::max<std::size_t>(width, 8));
    reason.resize(height - 1);
    for (const std::string& row : reason) lines.push_back({{padded(row, width), Style::faint}});
    return lines;
  }
  double top = chart_top(values, width);
  const std::optional<double> ceiling = ceiling_of(metric, *readings);
  if (ceiling > 0.0 && readings->value(metric) <= ceiling) top = *ceiling;
  const bool has_scale =
      ceiling > 0.0 || std::ranges::any_of(values, [](const auto& value) { return value > 0.0; });
  const std::string scale = has_scale ? "0 to " + format_reading(top, info.unit) : "";
  const std::size_t scale_width = title.size() + 2 + scale.size() <= width ? scale.size() : 0;
  lines.push_back({{padded(title, width - scale_width), Style::bold},
                   {scale.substr(0, scale_width), Style::faint}});
  for (std::string& row : chart_rows(values, top, width, height - 1, terminal.unicode)) {
    lines.push_back({{std::move(row), info.scope == Scope::device ? Style::heat : Style::good}});
  }
  return lines;
}

std::size_t Dashboard::add_charts(Lines& lines, const Terminal& terminal, std::size_t room) const {
  MetricList metrics = charted();
  std::size_t left_out = metrics.size();
  if (metrics.empty() || room == 0) return left_out;
  // The fewest columns, and so the longest history, that leave each chart a fair height.
  const std::size_t most_columns =
      std::max<std::size_t>(1, (terminal.width + kGutter) / (kNarrowestChart + kGutter));
  // Of the usual charts, only as many as can be read.
  if (!chosen_) {
    metrics.resize(std::min(metrics.size(), std::max<std::size_t>(room / 4, 1) * most_columns));
  }
  const auto rows_for = [&](std::size_t columns) {
    return (metrics.size() + columns - 1) / columns;
  };
  std::size_t columns = 1;
  while (columns < most_columns && room / rows_for(columns) < 6) ++columns;
  const std::size_t height = std::clamp<std::size_t>(room / rows_for(columns),
                                                     std::min<std::size_t>(room, 2), kTallestChart);
  Terminal cell = terminal;
  cell.width = (terminal.width + kGutter) / columns - kGutter;
  for (std::size_t first = 0; first < metrics.size() && room >= height; first += columns) {
    Lines band(height);
    for (std::size_t index = first; index < std::min(first + columns, metrics.size()); ++index) {
      const Lines drawn = chart(metrics[index], cell, height);
      --left_out;
      for (std::size_t row = 0; row < height; ++row) {
        if (index > first) band[row].push_back({std::string(kGutter, ' ')});
        band[row].insert(band[row].end(), drawn[row].begin(), drawn[row].end());
      }
    }
    lines.insert(lines.end(), band.begin(), band.end());
    room -= height;
  }
  return left_out;
}

void Dashboard::add_chooser(Lines& lines, std::size_t room) const {
  const MetricList metrics = charted();
  const std::size_t first = *cursor_ - std::min(*cursor_, room - std::min<std::size_t>(room, 1));
  for (std::size_t index = first; index < std::min(first + room, monitor::kMetricCount); ++index) {
    const monitor::MetricInfo& info = monitor::all_metrics()[index];
    const Readings* readings = readings_for(sample_, info.metric, device());
    const bool has_value = readings != nullptr && readings->value(info.metric);
    lines.push_back(
        {{fmt::format("{} [{}] {:<17}", index == cursor_ ? '>' : ' ',
                      std::ranges::count(metrics, info.metric) > 0 ? 'x' : ' ', info.label),
          index == cursor_ ? Style::bold : Style::plain},
         {fmt::format("{:>10}  ", has_value ? format_reading(*readings, info.metric) : "n/a")},
         {has_value ? std::string(info.meaning) : reason_for(info.metric), Style::faint}});
  }
}

std::vector<ScreenLine> Dashboard::lines(const Terminal& terminal, std::size_t height) const {
  if (height == 0 || terminal.width == 0) return {};
  Lines lines;
  // A small terminal spends its lines on figures.
  const bool has_frame = height >= 8 || cursor_;
  if (has_frame) {
    lines.push_back({{"Warpglass", Style::bold},
                     {is_paused_ ? "  paused" : "", Style::warning},
                     {"  " + printable(title_), Style::faint}});
  }
  const std::size_t body_end = height - (has_frame ? 1 : 0);
  const auto room = [&] { return body_end - std::min(body_end, lines.size()); };
  std::size_t charts_left_out = 0;
  if (cursor_) {
    add_chooser(lines, room());
  } else {
    add_machine(lines, terminal);
    add_devices(lines, height / 3);
    Lines below = tables(terminal, charted().empty() ? room() : room() * 2 / 5);
    if (has_frame && device() != nullptr && !device()->processes_note.empty()) {
      below.push_back({{"Processes: " + printable(device()->processes_note), Style::faint}});
    }
    charts_left_out = add_charts(lines, terminal, room() - std::min(room(), below.size()));
    lines.insert(lines.end(), below.begin(), below.end());
  }
  lines.resize(body_end);
  if (!has_frame) return lines;
  std::string keys = cursor_ ? "up/down move  space choose  m back" : "m metrics  p pause";
  if (sample_.devices.size() > 1) keys += "  tab next GPU";
  lines.push_back({{keys + (sample_.program ? "  q end the program" : "  q quit"), Style::faint}});
  if (charts_left_out > 0) {
    lines.back().push_back({fmt::format("  no room for {} more", charts_left_out) +
                                (charts_left_out == 1 ? " chart" : " charts"),
                            chosen_ ? Style::warning : Style::faint});
  }
  return lines;
}

}  // namespace warpglass::report
