// What the monitor's outputs share.
#pragma once

#include <string>
#include <vector>

#include "monitor/sample.h"
#include "report/page.h"

namespace warpglass::report {

using MetricList = std::vector<monitor::Metric>;

constexpr const char* kNeedsProgram = "it needs `monitor -- PROGRAM`";

// From names with commas between. A name may leave out its unit. Throws base::Error.
MetricList parse_metrics(std::string_view names);

// With its unit; "n/a" for none.
std::string format_reading(std::optional<double> value, monitor::Unit unit);
std::string format_reading(const monitor::Readings& readings, monitor::Metric metric);

// Those of the machine, the program or `device`. Null where the sample has no such thing.
const monitor::Readings* readings_for(const monitor::Sample& sample, monitor::Metric metric,
                                      const monitor::Device* device);
// The one that the program uses, or else the busiest. Null if there is none.
const monitor::Device* main_device(const monitor::Sample& sample);

std::string describe_engines(const std::vector<monitor::Engine>& engines);
std::string describe_throttles(const monitor::Device& device, const char* between = " and ");
void add_process_table(Page& page, const monitor::Sample& sample, const monitor::Device& device,
                       std::size_t most_rows);
void add_live_kernel_table(Page& page, const monitor::ProgramUse& program, std::size_t most_rows);

}  // namespace warpglass::report
