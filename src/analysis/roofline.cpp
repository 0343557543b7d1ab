#include "analysis/roofline.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "analysis/shape_counts.h"
#include "analysis/table_rows.h"
#include "store/run_details.h"

namespace warpglass::analysis {
namespace {

constexpr double kNsPerSecond = 1e9;

double real(const Value& sum) {
  return static_cast<double>(sum.integer().value_or(0));
}

// What a kernel's mean counted launch asks for, on whichever device.
class Demands {
 public:
  Demands(const KernelSummary& kernel, const std::string& command)
      : kernel_(kernel),
        hotspots_(*kernel.hotspots()),
        launches_(static_cast<double>(kernel.counted_launches)) {
    if (kernel.counts->flops) place_.flops = real(kernel.counts->flops) / launches_;
    add_flops();
    if (is_native()) add("instructions", RoofKind::issue, kernel.counts->warp_instructions);
    add_requests();
    add_traffic(command);
  }

  const KernelPlace& place() const { return place_; }

 private:
  bool is_native() const { return kernel_.twins.at(0).level == "native"; }

  void add(const std::string& roof, RoofKind kind, const Value& sum) {
    if (!sum.integer()) {
      place_.gaps.push_back({"its code does not fix how much it asks of " + title_of_roof(roof)});
    } else if (real(sum) > 0) {
      place_.uses.push_back({roof, kind, real(sum) / launches_});
    }
  }

  void add_flops() {
    std::map<std::string, Figure> tensor;
    if (hotspots_.find("tensor_flops") != nullptr) {
      for (const TableRow& row : rows_of(hotspots_, "tensor_flops")) {
        tensor[row.text("precision")] = row.number("flops");
        add("tensor_" + row.text("precision"), RoofKind::compute, row.number("flops"));
      }
    }
    for (const TableRow& row : rows_of(hotspots_, "flops")) {
      const Figure all = row.number("flops");
      const Figure of_tensors = tensor.try_emplace(row.text("precision"), 0).first->second;
      if (!of_tensors) continue;
      add(row.text("precision"), RoofKind::compute, all ? Value(*all - *of_tensors) : Value());
    }
  }

  // Portable code's private variables mostly end up in registers.
  void add_requests() {
    Value cached = 0;
    Value shared = 0;
    for (const TableRow& row : rows_of(hotspots_, "memory")) {
      const std::string space = row.text("space");
      const bool is_stack = space == name_of(MemorySpace::lane_private) && is_native();
      if (space == "global" || space == "generic" || is_stack) cached += row.number("bytes");
      if (space == "shared") shared += row.number("bytes");
    }
    add("l1", RoofKind::memory, cached);
    add("shared", RoofKind::memory, shared);
  }

  void add_traffic(const std::string& command) {
    const auto tool = kernel_.tools.find("cachelineprof");
    if (tool == kernel_.tools.end() || tool->second.find("traffic") == nullptr) {
      if (place_.use("l1") == nullptr || tool != kernel_.tools.end()) return;
      place_.gaps.push_back({"the L2 and DRAM roofs take modelled traffic",
                             "warpglass run -t hotspots,cachelineprof -- " + command});
      return;
    }
    if (!is_native()) {
      place_.gaps.push_back({"L2 and DRAM traffic is that of the GPU that cachelineprof models",
                             "--option l1-size=BYTES --option l2-size=BYTES"});
    }
    const TableRow traffic = rows_of(tool->second, "traffic").at(0);
    const double launches = real(traffic.number("launches"));
    for (const std::string level : {"l2", "dram"}) {
      const double bytes = real(traffic.number(level + "_read_bytes")) +
                           real(traffic.number(level + "_written_bytes"));
      if (bytes <= 0 || launches <= 0) continue;
      place_.uses.push_back({level, RoofKind::memory, bytes / launches, true});
    }
  }

  const KernelSummary& kernel_;
  const Results& hotspots_;
  double launches_;
  KernelPlace place_;
};

using DeviceShapes = std::map<LaunchShape, const ShapeSummary*>;

// What the mean counted launch takes unmodified: the median of its shape. A shape that never ran so
// is priced by its instructions, at the pace of those that did. False if nothing was timed.
bool settle_time(const CountsByShape& counts, const DeviceShapes& shapes, KernelPlace& place) {
  struct Part {
    double time_ns = 0;
    double instructions = 0;
  };
  Part unmodified;
  Part instrumented;
  double launches = 0;
  double instructions = 0;
  for (const auto& [shape, counted] : counts.shapes) {
    const auto count = static_cast<double>(counted.counted_launches);
    launches += count;
    instructions += real(counted.lane_instructions);
    const auto found = shapes.find(shape);
    if (found == shapes.end()) continue;
    const ShapeSummary& timed = *found->second;
    const std::optional<Statistics>& times =
        timed.unmodified ? timed.unmodified : timed.instrumented;
    if (!times) continue;
    Part& part = timed.unmodified ? unmodified : instrumented;
    part.time_ns += count * static_cast<double>(times->median_ns);
    part.instructions += real(counted.lane_instructions);
  }
  const bool is_clean = unmodified.instructions > 0;
  const Part& known = is_clean ? unmodified : instrumented;
  if (known.instructions <= 0 || known.time_ns <= 0) return false;
  place.time_ns = known.time_ns * (instructions / known.instructions) / launches;
  place.time_basis = !is_clean                           ? TimeBasis::instrumented
                     : known.instructions < instructions ? TimeBasis::modelled
                                                         : TimeBasis::measured;
  return true;
}

void settle_uses(const DeviceRoofs& roofs, KernelPlace& place) {
  for (RoofUse& use : place.uses) {
    use.per_second = use.amount / place.time_ns * kNsPerSecond;
    if (use.kind == RoofKind::memory && place.flops) use.intensity = *place.flops / use.amount;
    if (const auto roof = roofs.rate(use.roof)) use.share = use.per_second / *roof;
  }
  std::stable_sort(place.uses.begin(), place.uses.end(),
                   [](const RoofUse& a, const RoofUse& b) { return a.share > b.share; });
}

void add_places(const Summary& summary, std::size_t index, Roofline& roofline) {
  const KernelSummary& kernel = summary.kernels[index];
  const CountsByShape counts = counts_by_shape({&kernel});
  if (!counts.is_complete) return;
  std::map<std::size_t, DeviceShapes> by_device;
  std::map<std::size_t, Nanoseconds> time_on;
  for (const ShapeSummary& shape : kernel.shapes) {
    if (!shape.device) continue;
    by_device[*shape.device][shape.shape] = &shape;
    time_on[*shape.device] += shape.unmodified ? shape.unmodified->total_ns : 0;
  }
  std::vector<KernelPlace> places;
  for (const auto& [device, shapes] : by_device) {
    const std::string& command = summary.runs[summary.devices[device].run].run.command;
    KernelPlace place = Demands(kernel, command).place();
    place.kernel = index;
    place.device = device;
    if (!settle_time(counts, shapes, place)) continue;
    if (place.time_basis == TimeBasis::instrumented) {
      place.gaps.push_back({"only instrumented launches were timed, so the rates are too low",
                            "warpglass run --passes 2 -- " + command});
    }
    settle_uses(roofline.devices[device], place);
    places.push_back(std::move(place));
  }
  std::stable_sort(places.begin(), places.end(), [&](const KernelPlace& a, const KernelPlace& b) {
    return time_on[a.device] > time_on[b.device];
  });
  roofline.places.insert(roofline.places.end(), places.begin(), places.end());
}

}  // namespace

const RoofUse* KernelPlace::use(std::string_view roof) const {
  const auto found = std::find_if(uses.begin(), uses.end(),
                                  [&](const RoofUse& each) { return each.roof == roof; });
  return found == uses.end() ? nullptr : &*found;
}

const RoofUse* KernelPlace::nearest() const {
  return !uses.empty() && uses.front().share ? &uses.front() : nullptr;
}

std::optional<double> KernelPlace::flops_per_second() const {
  return flops ? std::optional(*flops / time_ns * kNsPerSecond) : std::nullopt;
}

const KernelPlace* Roofline::place_of(std::size_t kernel) const {
  const auto found = std::partition_point(places.begin(), places.end(),
                                          [&](const auto& each) { return each.kernel < kernel; });
  return found != places.end() && found->kernel == kernel ? &*found : nullptr;
}

Roofline roofline_of(const std::vector<ResultFile>& files, const Summary& summary) {
  Roofline roofline;
  bool counts_all_warps = true;
  for (const ResultFile& file : files) {
    for (DeviceRoofs& each : read_roofs(*file.reader)) roofline.devices.push_back(std::move(each));
    counts_all_warps = counts_all_warps && store::details_of(*file.reader).scope.empty();
  }
  // The counts of some warps cannot be set against the time of them all.
  if (!counts_all_warps) return roofline;
  try {
    for (std::size_t i = 0; i < summary.kernels.size(); ++i) {
      const KernelSummary& kernel = summary.kernels[i];
      if (kernel.counts && kernel.counted_launches > 0) add_places(summary, i, roofline);
    }
  } catch (const std::logic_error&) {
    files.at(0).reader->throw_damaged("its tables do not agree with each other");
  }
  return roofline;
}

}  // namespace warpglass::analysis
