#include "analysis/summary.h"

#include <algorithm>

#include "analysis/summary_facts.h"

namespace warpglass::analysis {
namespace {

// Returns what the shape's instrumented launches cost, and adds them to their device's busy time.
Nanoseconds price_instrumented(const ShapeTimes& times, const ShapeSummary& shape,
                               SummaryFacts& facts) {
  Nanoseconds total = 0;
  for (std::size_t i = 0; i < times.instrumented.size(); ++i) {
    const Nanoseconds own = times.instrumented[i];
    const Nanoseconds price = shape.unmodified ? shape.unmodified->median_ns : own;
    const Nanoseconds start = times.instrumented_starts[i];
    if (shape.device) facts.busy[*shape.device].emplace_back(start, start + std::min(own, price));
    total += price;
  }
  return total;
}

// Priced as in the kernel's own time, so that the shares add up to that.
void add_shares(const ShapeTimes& times, const ShapeSummary& shape, Attribution::Shares& shares) {
  for (const auto& [key, named] : times.named) {
    Share& share = shares[key] += named.share;
    if (named.instrumented == 0) continue;
    share += shape.unmodified
                 ? Share{0, named.instrumented * shape.unmodified->median_ns, TimeBasis::modelled}
                 : Share{0, named.instrumented_ns, TimeBasis::instrumented};
  }
}

void settle_times(KernelFacts& kernel, SummaryFacts& facts) {
  KernelSummary& summary = kernel.summary;
  std::vector<Nanoseconds> unmodified;
  std::vector<Nanoseconds> instrumented;
  Nanoseconds total = 0;
  for (auto& [key, times] : kernel.shapes) {
    const auto& [device, lanes, group] = key;
    ShapeSummary shape{device, {lanes, group}, times.launches, statistics_of(times.unmodified)};
    total += price_instrumented(times, shape, facts);
    add_shares(times, shape, kernel.shares);
    shape.instrumented = statistics_of(times.instrumented);
    if (shape.unmodified) total += shape.unmodified->total_ns;
    if (shape.instrumented) {
      const TimeBasis basis = shape.unmodified ? TimeBasis::modelled : TimeBasis::instrumented;
      summary.time_basis = std::max(summary.time_basis, basis);
    }
    if (device) {
      shape.occupancy =
          times.resources.occupancy(shape.shape, facts.summary.devices[*device].device);
    }
    summary.launches += times.launches;
    summary.shapes.push_back(shape);
    unmodified.insert(unmodified.end(), times.unmodified.begin(), times.unmodified.end());
    instrumented.insert(instrumented.end(), times.instrumented.begin(), times.instrumented.end());
    times = {};
  }
  summary.unmodified = statistics_of(unmodified);
  summary.instrumented = statistics_of(instrumented);
  summary.untimed_launches = summary.launches - unmodified.size() - instrumented.size();
  if (summary.untimed_launches < summary.launches) summary.time_ns = total;
}

Remark why_never_chosen(const KernelFacts& kernel, const store::Run& run) {
  if (kernel.missed_second_pass) {
    return {"no second pass launched the same code", "use a single pass"};
  }
  if (run.launches != "sampled" && run.launches != "all") {
    return {"none of its launches was among those chosen by --launches " + run.launches,
            "choose launches that it has, or leave the option out"};
  }
  return {"none of its launches could be instrumented", ""};
}

void settle_skip(KernelFacts& kernel) {
  KernelSummary& summary = kernel.summary;
  if (!kernel.counting_run || summary.counted_launches > 0) return;
  if (summary.notes.empty())
    summary.notes.push_back(why_never_chosen(kernel, *kernel.counting_run));
  Remark skip = summary.notes.front();
  summary.notes.erase(summary.notes.begin());
  if (skip.remedy.empty()) {
    skip.remedy = "check the set-up with `warpglass doctor`; if it is sound, report this as a bug";
  }
  summary.skip = skip;
}

std::vector<Caveat> caveats_of(const std::vector<KernelSummary>& kernels) {
  bool instrumented = false;
  bool recompiled = false;
  for (const KernelSummary& kernel : kernels) {
    if (kernel.counted_launches == 0 && !kernel.instrumented) continue;
    instrumented = true;
    const bool is_native = !kernel.twins.empty() && kernel.twins.front().level == "native";
    recompiled = recompiled || (kernel.api == "opencl" && !is_native);
  }
  std::vector<Caveat> caveats;
  if (instrumented) {
    caveats.push_back(
        {"slower", "Counted launches take longer, which can sway a self-tuning program."});
  }
  if (recompiled) {
    caveats.push_back(
        {"rounding", "Kernels recompiled from OpenCL source for counting may round differently."});
  }
  return caveats;
}

template <typename T>
void sort_by_time(std::vector<T>& items, const auto& time_of) {
  std::stable_sort(items.begin(), items.end(),
                   [&](const T& a, const T& b) { return time_of(a) > time_of(b); });
}

std::optional<CountedShare> coverage_of(const std::vector<KernelSummary>& kernels) {
  CountedShare coverage;
  for (const KernelSummary& kernel : kernels) {
    if (kernel.counted_launches == 0 && !kernel.skip) continue;
    ++coverage.kernels;
    coverage.time_ns += kernel.time_ns.value_or(0);
    if (kernel.skip) continue;
    ++coverage.counted_kernels;
    coverage.counted_time_ns += kernel.time_ns.value_or(0);
  }
  return coverage.kernels > 0 ? std::optional(coverage) : std::nullopt;
}

void settle_kernels(SummaryFacts& facts) {
  Summary& summary = facts.summary;
  std::vector<KernelFacts*> launched;
  for (auto& [key, kernel] : facts.kernels) {
    settle_times(kernel, facts);
    settle_skip(kernel);
    if (kernel.summary.launches + kernel.summary.counted_launches > 0) launched.push_back(&kernel);
  }
  sort_by_time(launched, [](const KernelFacts* each) { return each->summary.time_ns; });
  std::vector<Attribution::Shares> shares;
  for (KernelFacts* kernel : launched) {
    kernel->summary.origins = Attribution::by_origin(kernel->shares);
    summary.kernels.push_back(std::move(kernel->summary));
    shares.push_back(std::move(kernel->shares));
  }
  summary.coverage = coverage_of(summary.kernels);
  summary.origins = facts.attribution.origins();
  summary.python_lines = facts.attribution.python_lines(shares);
  summary.ranges = std::move(facts.attribution).ranges(shares);
}

Summary settle(SummaryFacts& facts) {
  Summary& summary = facts.summary;
  settle_kernels(facts);
  for (auto& [kind, transfer] : facts.transfers) {
    transfer.summary.times = statistics_of(transfer.times);
    summary.transfers.push_back(transfer.summary);
  }
  for (const auto& [name, call] : facts.calls) {
    if (call.count > 0) summary.calls.push_back(call);
  }
  for (std::size_t i = 0; i < summary.devices.size(); ++i) {
    DeviceSummary& device = summary.devices[i];
    device.busy_ns = union_length(facts.busy[i]);
    // Children that outlive the program can keep a device busy for longer than the run.
    if (const Nanoseconds recorded = summary.runs[device.run].recorded_ns().value_or(0)) {
      device.busy_share =
          std::min(1.0, static_cast<double>(device.busy_ns) / static_cast<double>(recorded));
    }
  }
  summary.caveats = caveats_of(summary.kernels);
  sort_by_time(summary.calls, [](const CallSummary& each) { return each.time_ns; });
  sort_by_time(summary.transfers,
               [](const TransferSummary& each) { return each.times ? each.times->total_ns : 0; });
  return std::move(summary);
}

}  // namespace

std::optional<Nanoseconds> RunSummary::recorded_ns() const {
  if (!windows) return run.wall_ns;
  std::vector<Interval> spans = *windows;
  return union_length(spans);
}

const Results* KernelSummary::hotspots() const {
  const auto found = tools.find("hotspots");
  // A tool that failed leaves only its notes.
  return found == tools.end() || found->second.tables().empty() ? nullptr : &found->second;
}

std::optional<double> TransferSummary::gigabytes_per_second() const {
  // A driver may map or migrate memory without moving any.
  const bool moves = kind <= store::CommandKind::fill;
  if (!moves || !times || times->total_ns == 0 || timed_bytes == 0) return std::nullopt;
  return static_cast<double>(timed_bytes) / static_cast<double>(times->total_ns);
}

Summary summarize(const std::vector<ResultFile>& files, const SliceKinds& per) {
  SummaryFacts facts;
  for (const ResultFile& file : files) add_facts(file, per, facts);
  return settle(facts);
}

}  // namespace warpglass::analysis
