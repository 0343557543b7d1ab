// What every format says about occupancy.
#pragma once

#include <string>
#include <vector>

#include "device/improvements.h"
#include "report/page.h"

namespace warpglass::report {

std::string format_occupancy(double percent);             // "93.8%", "50%"
std::string format_shared(std::uint64_t bytes);           // Exact: "48 KiB", "5,000 B".
std::string format_extent(const device::Extent& extent);  // "16x16"

std::string describe_device(const device::Device& device);
std::string describe_launch(const device::Device& device, const device::Launch& launch);
// "registers and shared memory".
std::string describe_limiters(const device::Occupancy& occupancy);
// Each as "registers from 40 to 32" with what it would give, or why there is none.
std::vector<std::string> describe_improvements(const device::Device& device,
                                               const device::Launch& launch);
std::string describe_waves(const device::Waves& waves);

// Each row is a name, a percentage and what that means.
std::vector<Cells> occupancy_rows(const device::Occupancy& occupancy);
// Each row is a resource, what a group takes, what a core has, the groups that fit, and a mark.
std::vector<Cells> limit_rows(const device::Occupancy& occupancy);
std::vector<Column> limit_columns();

// Occupancy against one figure.
struct Graph {
  std::string title;
  std::vector<device::Step> steps;
  std::optional<std::uint64_t> mark;  // Where this launch is.
  std::string (*format)(std::uint64_t) = nullptr;

  std::uint64_t end() const { return steps.back().up_to; }
  double at(std::uint64_t value) const;
};

std::vector<Graph> occupancy_graphs(const device::Device& device, const device::Launch& launch);

}  // namespace warpglass::report
