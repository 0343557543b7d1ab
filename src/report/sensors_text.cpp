#include "report/sensors_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "report/live/figures.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using analysis::SampledActivity;
using monitor::Unit;

struct Figure {
  const char* title;
  analysis::SampledMean SampledActivity::*mean;
  Unit unit;

  std::optional<double> of(const SampledActivity& activity) const {
    const std::optional<double> value = (activity.*mean).value();
    return value && unit == Unit::percent ? std::optional(*value * 100) : value;
  }
};

constexpr std::array<Figure, 7> kFigures{
    {{"active", &SampledActivity::cores_active, Unit::percent},
     {"stalled", &SampledActivity::cores_stalled, Unit::percent},
     {"DRAM", &SampledActivity::dram_bytes_per_s, Unit::bytes_per_s},
     {"power", &SampledActivity::power_w, Unit::watts},
     {"occupancy", &SampledActivity::occupancy, Unit::percent},
     {"tensor", &SampledActivity::tensor, Unit::percent},
     {"clock", &SampledActivity::clock_mhz, Unit::mhz}}};

std::string describe_energy(const analysis::EnergySummary& energy) {
  if (!energy.joules) {
    return fmt::format("{}: energy is unavailable, as {}", energy.device.name,
                       energy.device.why_no_energy);
  }
  std::string text = fmt::format(
      "{} used {} in the {} sampled: mean {}, peak {}", energy.device.name,
      format_reading(energy.joules, Unit::joules), format_time(energy.energy_ns),
      format_reading(energy.mean_w(), Unit::watts), format_reading(energy.peak_w, Unit::watts));
  if (energy.throttled_by.empty()) return text;
  const char* lead = "; throttled by ";
  for (const std::string& reason : energy.throttled_by)
    text += std::exchange(lead, " and ") + reason;
  return text + " for " + format_time(energy.throttled_ns.value_or(0));
}

}  // namespace

void add_energy(Page& page, const analysis::Summary& summary, std::size_t most) {
  std::size_t used = 0;
  for (const analysis::EnergySummary& energy : summary.energy) {
    if (!energy.is_used || (!energy.joules && most != kEvery) || used++ >= most) continue;
    page.paragraph("  ", describe_energy(energy), Style::plain, kEvery);
  }
  page.rest(used, most, "device", "devices");
}

void add_sampled_kernels(Page& page, const analysis::Summary& summary,
                         const std::vector<std::string>& labels, std::size_t most) {
  std::vector<Cells> rows;
  std::vector<const SampledActivity*> activities;
  for (std::size_t i = 0; i < labels.size() && rows.size() < most; ++i) {
    const std::optional<SampledActivity>& activity = summary.kernels[i].activity;
    if (!activity) continue;
    rows.push_back({labels[i]});
    activities.push_back(&*activity);
  }
  std::vector<Column> columns{{"Sampled while it ran", Column::Fit::elastic}};
  for (const Figure& figure : kFigures) {
    if (std::ranges::none_of(activities, [&](auto* each) { return figure.of(*each).has_value(); }))
      continue;
    columns.push_back({figure.title});
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row].push_back(format_reading(figure.of(*activities[row]), figure.unit));
    }
  }
  if (columns.size() == 1) return;
  page.gap();
  page.table(columns, std::move(rows), true);
}

void add_sampled_activity(Page& page, const analysis::KernelSummary& kernel) {
  if (!kernel.activity) return;
  std::string text = "sampled for " + format_time(kernel.activity->sampled_ns);
  for (const Figure& figure : kFigures) {
    if (const std::optional<double> value = figure.of(*kernel.activity)) {
      text += fmt::format(", {} {}", figure.title, format_reading(value, figure.unit));
    }
  }
  page.paragraph("  GPU:    ", text, Style::faint, kEvery);
}

}  // namespace warpglass::report
