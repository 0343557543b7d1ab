#include "report/occupancy_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/spelling.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace device;

std::string label_of(Limiter limiter) {
  constexpr std::array kLabels{"warp slots",    "group slots", "registers",     "scalar registers",
                               "shared memory", "barriers",    "too few groups"};
  return kLabels.at(static_cast<std::size_t>(limiter));
}

std::string label_of(Setting setting) {
  constexpr std::array kLabels{"group size", "registers", "shared memory",  "scalar registers",
                               "barriers",   "carve-out", "sub-group size", "global size"};
  return kLabels.at(static_cast<std::size_t>(setting));
}

std::string format_setting(Setting setting, std::uint64_t value) {
  if (setting == Setting::shared_bytes) return format_shared(value);
  return format_exact(value) + (setting == Setting::carveout ? "%" : "");
}

// Without the zeros that end a fraction.
std::string short_real(double real) {
  return real == std::floor(real) ? format_exact(static_cast<std::uint64_t>(real))
                                  : fmt::format("{:g}", real);
}

std::string describe_change(const Improvement& improvement) {
  std::vector<std::string> edits;
  edits.reserve(improvement.edits.size());
  for (const auto& [setting, from, to] : improvement.edits) {
    edits.push_back(fmt::format("{} from {} to {}", label_of(setting),
                                format_setting(setting, from), format_setting(setting, to)));
  }
  return base::list_of(edits, "and");
}

Graph graph_of_waves(const Occupancy& occupancy, const Waves& waves) {
  Graph graph{"wave", {}, std::nullopt, format_exact};
  if (waves.full > 0) graph.steps.push_back({waves.full, occupancy.theoretical});
  if (waves.groups_in_tail > 0) graph.steps.push_back({waves.full + 1, waves.tail_occupancy});
  return graph;
}

}  // namespace

std::string format_occupancy(double percent) {
  if (percent > 99.9 && percent < 100) return ">99.9%";
  return fmt::format("{:.3g}%", percent);
}

std::string format_shared(std::uint64_t bytes) {
  return bytes % 1024 == 0 && bytes > 0 ? format_exact(bytes / 1024) + " KiB"
                                        : format_exact(bytes) + " B";
}

std::string format_extent(const Extent& extent) {
  if (extent[2] != 1) return fmt::format("{}x{}x{}", extent[0], extent[1], extent[2]);
  return extent[1] != 1 ? fmt::format("{}x{}", extent[0], extent[1]) : format_exact(extent[0]);
}

std::string describe_device(const device::Device& device) {
  const Family& family = *device.family;
  return fmt::format("{}{}, {} {}s", device.product.empty() ? "" : std::string(family.name) + ", ",
                     family.title, device.units, facts_of(family.vendor).unit);
}

std::string describe_launch(const device::Device& device, const device::Launch& launch) {
  const Occupancy occupancy = occupancy_of(device, launch);
  std::string text = fmt::format(
      "{} of {} ({} of {})",
      occupancy.waves ? format_count(occupancy.waves->groups, "group", "groups") : "groups",
      format_extent(launch.group), format_count(occupancy.warps_per_group, "warp", "warps"),
      occupancy.warp_size);
  if (launch.registers > 0) text += ", " + format_count(launch.registers, "register", "registers");
  if (launch.shared_bytes > 0)
    text += ", " + format_shared(launch.shared_bytes) + " of shared memory";
  if (launch.barriers > 0) text += ", " + format_count(launch.barriers, "barrier", "barriers");
  return text;
}

std::string describe_limiters(const Occupancy& occupancy) {
  if (occupancy.waves && occupancy.waves->full == 0) return label_of(Limiter::launch_size);
  if (occupancy.theoretical == 100) return "nothing";
  std::vector<std::string> labels;
  labels.reserve(occupancy.limiters.size());
  for (const Limiter limiter : occupancy.limiters) labels.push_back(label_of(limiter));
  return base::list_of(labels, "and");
}

std::vector<std::string> describe_improvements(const device::Device& device,
                                               const device::Launch& launch) {
  std::vector<std::string> lines;
  for (const Improvement& each : improvements(device, launch)) {
    const bool fills = each.edits.front().setting == Setting::global_size;
    lines.push_back(fmt::format("{}: {} {}", describe_change(each),
                                format_occupancy(each.occupancy), fills ? "peak" : "theoretical"));
  }
  if (lines.empty() && occupancy_of(device, launch).theoretical < 100) {
    lines.emplace_back("no single change does");
  }
  return lines;
}

std::string describe_waves(const Waves& waves) {
  const std::string size = short_real(waves.groups_per_wave);
  if (waves.full == 0) {
    return fmt::format("less than one: the device has room for {} groups, and the launch has {}",
                       size, format_exact(waves.groups));
  }
  const std::string full =
      fmt::format("{} of {} groups", format_count(waves.full, "full wave", "full waves"), size);
  if (waves.groups_in_tail == 0) return full + ", and no tail";
  return fmt::format("{}, then a tail of {} at {} occupancy", full,
                     format_exact(waves.groups_in_tail), format_occupancy(waves.tail_occupancy));
}

std::vector<Cells> occupancy_rows(const Occupancy& occupancy) {
  const auto of_core = [&](std::uint64_t groups, const char* verb) {
    return fmt::format("a core {} {}: {} of its {} warps", verb,
                       format_count(groups, "group", "groups"), groups * occupancy.warps_per_group,
                       occupancy.warp_slots);
  };
  std::vector<Cells> rows{{"theoretical", format_occupancy(occupancy.theoretical),
                           of_core(occupancy.groups_that_fit, "has room for")}};
  if (occupancy.groups_per_core < occupancy.groups_that_fit) {
    rows.push_back({"core", format_occupancy(occupancy.core),
                    of_core(occupancy.groups_per_core, "gets at most")});
  }
  if (!occupancy.waves) return rows;
  rows.push_back({"peak", format_occupancy(occupancy.peak), "of the whole device, at its fullest"});
  rows.push_back({"average", format_occupancy(occupancy.average),
                  "of the whole device, if every wave takes as long"});
  return rows;
}

std::vector<Column> limit_columns() {
  return {{"Resource", Column::Fit::text},
          {"a group takes"},
          {"a core has"},
          {"groups that fit"},
          {"", Column::Fit::text, Style::warning}};
}

std::vector<Cells> limit_rows(const Occupancy& occupancy) {
  std::vector<Cells> rows;
  rows.reserve(occupancy.limits.size());
  for (const auto& [limiter, taken, available, groups] : occupancy.limits) {
    const auto format = limiter == Limiter::shared_memory ? format_shared : format_exact;
    rows.push_back({label_of(limiter), format(taken), format(available), format_exact(groups),
                    groups == occupancy.groups_that_fit ? "the limit" : ""});
  }
  return rows;
}

double Graph::at(std::uint64_t value) const {
  return std::find_if(steps.begin(), steps.end() - 1,
                      [&](const Step& step) { return value <= step.up_to; })
      ->occupancy;
}

std::vector<Graph> occupancy_graphs(const device::Device& device, const device::Launch& launch) {
  std::vector<Graph> graphs;
  for (const auto& [setting, current, steps] : curves(device, launch)) {
    const bool is_known = current > 0 || setting != Setting::registers;
    graphs.push_back({label_of(setting), steps, is_known ? std::optional(current) : std::nullopt,
                      setting == Setting::shared_bytes ? format_shared : format_exact});
  }
  const Occupancy occupancy = occupancy_of(device, launch);
  if (occupancy.waves) graphs.push_back(graph_of_waves(occupancy, *occupancy.waves));
  return graphs;
}

}  // namespace warpglass::report
