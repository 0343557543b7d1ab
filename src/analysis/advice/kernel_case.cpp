#include "analysis/advice/kernel_case.h"

#include <algorithm>

#include "analysis/cost/time_model.h"
#include "analysis/offload/times.h"
#include "analysis/shape_counts.h"
#include "analysis/views.h"

namespace warpglass::analysis::rules {
namespace {

using namespace cost;

constexpr std::size_t kMostCases = 4;
constexpr double kLeastShareOfKernel = 0.1;
constexpr std::uint32_t kUsualGroup = 256;
constexpr double kLaunchNs = 2'000;
// The model leaves things out, so real launches take longer. Time beyond this factor has a cause
// that no rule knows, and stays whatever is fixed.
constexpr double kMostExplained = 2;
// The model may be off by this factor either way, even where it leaves nothing out.
constexpr double kRateError = 1.5;

const Statistics* times_of(const ShapeSummary& shape) {
  const std::optional<Statistics>& times = shape.unmodified ? shape.unmodified : shape.instrumented;
  return times && times->median_ns >= kTinyLaunchNs ? &*times : nullptr;
}

// As the kernel's time is priced.
Nanoseconds time_of(const ShapeSummary& shape) {
  const Statistics* times = times_of(shape);
  if (times == nullptr) return 0;
  const bool has_both = shape.unmodified && shape.instrumented;
  const auto priced = static_cast<Nanoseconds>(has_both ? shape.instrumented->samples : 0);
  return times->total_ns + priced * times->median_ns;
}

double time_of(const KernelCase& each, const Workload& workload) {
  return demands_of(workload, each.gpu).total() + (each.is_native() ? kLaunchNs : 0);
}

// All that the program allocated, if the result tells.
std::optional<double> allocated_bytes(const Summary& summary) {
  if (std::ranges::any_of(summary.runs,
                          [](const RunSummary& run) { return run.windows.has_value(); })) {
    return std::nullopt;
  }
  double bytes = 0;
  for (const CallSummary& call : summary.calls) bytes += static_cast<double>(call.bytes);
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

// The measured time overrules what the model had to assume.
void check_against_time(KernelCase& each) {
  Workload& workload = each.launch.workload;
  if (l2_bytes_of(workload) < each.gpu.l2_bytes / 2) workload.dram_bytes_at_most = 0;
  if (!each.measured_ns) return;
  workload.dram_bytes_at_most =
      std::min(workload.dram_bytes_at_most, *each.measured_ns * each.gpu.dram_bytes_per_ns);
  if (demands_of(workload, each.gpu).l1 < kRateError * *each.measured_ns) return;
  for (Step& step : workload.steps) {
    if (!step.request || step.request->basis != Basis::assumed) continue;
    step.request->make_ideal();
    step.request->basis = Basis::unknown;
  }
}

// Where the driver chose the group, a usual one stands in.
LaunchShape with_group(LaunchShape shape) {
  if (std::ranges::count(shape.group, 0U) == 0) return shape;
  const auto lanes =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(shape.lanes[0], kUsualGroup));
  return {shape.lanes, {lanes, 1, 1}};
}

void model(KernelCase& each, const Summary& summary, double share) {
  const ShapeSummary& shape = *each.shape;
  const store::Device device =
      shape.device ? summary.devices[*shape.device].device : store::Device();
  each.device_cores = device.cores.value_or(0);
  each.gpu = each.is_native() ? rates_of(each.code().isa, device.name, each.device_cores)
                              : reference_rates();
  each.launch = model_launch(*each.kernel, with_group(shape.shape), share);
  Workload& workload = each.launch.workload;
  workload.groups_per_core = each.groups_that_fit(static_cast<std::uint64_t>(workload.group_lanes));
  if (const auto bytes = allocated_bytes(summary)) workload.dram_bytes_at_most = *bytes;
  // A problem that was sized for another device says nothing of how it would fill this one.
  workload.is_spread = !each.is_native();
  if (each.is_native()) {
    if (shape.unmodified) each.measured_ns = static_cast<double>(shape.unmodified->median_ns);
    check_against_time(each);
  }
  each.modelled_ns = time_of(each, workload);
}

}  // namespace

std::vector<KernelCase> cases_of(const std::shared_ptr<const CountedKernel>& counted,
                                 const Summary& summary) {
  const KernelSummary& kernel = counted->summary;
  const CountsByShape counts = counts_by_shape({&kernel});
  std::vector<const ShapeSummary*> shapes;
  for (const ShapeSummary& shape : kernel.shapes) {
    if (time_of(shape) > 0 && shape.shape.total_lanes() > 0) shapes.push_back(&shape);
  }
  std::ranges::stable_sort(shapes, std::greater(), [](const auto* each) { return time_of(*each); });
  const auto all = static_cast<double>(kernel.counts->lane_instructions.value_or(0));
  const double least_ns = kLeastShareOfKernel * static_cast<double>(kernel.time_ns.value_or(0));
  std::vector<KernelCase> cases;
  std::vector<const ShapeSummary*> others;
  for (const ShapeSummary* shape : shapes) {
    const ShapeCounts& own = counts.shapes.at(shape->shape);
    const auto instructions = static_cast<double>(own.lane_instructions.integer().value_or(0));
    const bool is_wanted = cases.empty() || static_cast<double>(time_of(*shape)) >= least_ns;
    if (instructions <= 0 || all <= 0 || !is_wanted || cases.size() == kMostCases) {
      others.push_back(shape);
      continue;
    }
    KernelCase& added = cases.emplace_back(KernelCase{counted, shape});
    added.shape_ns = added.alike_ns = time_of(*shape);
    model(added, summary, instructions / static_cast<double>(own.counted_launches) / all);
  }
  for (const ShapeSummary* shape : others) {
    const auto alike = std::ranges::find(
        cases, shape->shape.group, [](const KernelCase& each) { return each.shape->shape.group; });
    if (alike != cases.end()) alike->alike_ns += time_of(*shape);
  }
  return cases;
}

std::string KernelCase::text_at(const Instruction& instruction) const {
  const std::optional<SourceLine> line = code().source_line(instruction);
  if (!line) return {};
  const Value text =
      SourceLines(kernel->summary.sources).text(code().files[line->file].path, line->line);
  return std::string(text.text().value_or(""));
}

double KernelCase::groups_that_fit(std::uint64_t group_lanes) const {
  device::Launch other = shape->occupancy ? shape->occupancy->launch : device::Launch();
  // A group's shared memory mostly grows with its lanes.
  other.shared_bytes = other.shared_bytes * group_lanes / device::volume_of(other.group);
  other.group = {std::min<std::uint64_t>(group_lanes, gpu.device.family->largest_group), 1, 1};
  other.lanes.reset();
  return std::max(1.0,
                  static_cast<double>(device::occupancy_of(gpu.device, other).groups_that_fit));
}

double KernelCase::remaining(const Workload& fixed) const {
  const double explained =
      measured_ns ? std::min(1.0, kMostExplained * modelled_ns / *measured_ns) : 1;
  const double after = time_of(*this, fixed);
  // Where the model is too slow, what the fix takes away may never have been there.
  const double least = measured_ns ? after / kRateError / *measured_ns : 0;
  return std::max(least, 1 - explained * (1 - after / modelled_ns));
}

double KernelCase::remaining_if(const Workload& feared) const {
  const double at_worst = modelled_ns / time_of(*this, feared);
  // Only time that the model does not explain can hide a fault.
  return measured_ns ? std::max(at_worst, kRateError * modelled_ns / *measured_ns) : at_worst;
}

std::vector<KernelCase> cases_of(const std::vector<ResultFile>& files, const Summary& summary,
                                 const KernelSummary& kernel) {
  // The model knows nothing of rasterising, or of rays.
  if (kernel.stage().value_or(wire::Stage::compute) != wire::Stage::compute) return {};
  const auto takes_time = [](const ShapeSummary& shape) { return time_of(shape) > 0; };
  if (!kernel.counts || kernel.twins.empty() || std::ranges::none_of(kernel.shapes, takes_time))
    return {};
  const std::shared_ptr<const CountedKernel> counted = read_counted(files, kernel);
  return counted ? cases_of(counted, summary) : std::vector<KernelCase>();
}

}  // namespace warpglass::analysis::rules
