// When each warp ran on each core: achieved occupancy, its course over time, imbalance and the
// tail.

#include <algorithm>
#include <map>
#include <utility>

#include "tools/builtin.h"

namespace warpglass::tools {
namespace {

constexpr std::uint64_t kSteps = 50;  // Of the timeline, so that each is a whole 2%.

// From the exit that makes room for a group to its first instruction, where nothing holds it up.
constexpr std::uint64_t kHandOverCycles = 256;
// Fewer running warps than this leave a new one its turn.
constexpr std::size_t kCrowd = 12;

// When some warps started and when they ended, each in rising order.
struct Schedule {
  std::vector<std::uint64_t> starts;
  std::vector<std::uint64_t> ends;
  std::uint64_t waiting_cycles = 0;  // From those starts to the warps' first instructions.

  void add(std::uint64_t start, std::uint64_t end) {
    starts.push_back(start);
    ends.push_back(end);
  }

  void sort() {
    std::sort(starts.begin(), starts.end());
    std::sort(ends.begin(), ends.end());
  }

  // Calls `visit(from, to, warps)` for each stretch of time with the same warps in flight.
  void walk(const auto& visit) const {
    std::uint64_t now = 0;
    for (std::size_t started = 0, ended = 0; ended < ends.size();) {
      const bool starts_next = started < starts.size() && starts[started] <= ends[ended];
      const std::uint64_t next = starts_next ? starts[started] : ends[ended];
      if (next > now && started > ended) visit(now, next, started - ended);
      now = next;
      ++(starts_next ? started : ended);
    }
  }
};

using Cores = std::map<std::optional<std::uint32_t>, Schedule>;

// The last start, up to each of a core's warps, at which the core was not crowded.
std::vector<std::uint64_t> last_lulls(const std::vector<Lifetime>& by_start) {
  std::vector<std::uint64_t> ends;
  ends.reserve(by_start.size());
  for (const Lifetime& lifetime : by_start) ends.push_back(lifetime.end);
  std::sort(ends.begin(), ends.end());
  std::vector<std::uint64_t> lulls;
  std::size_t ended = 0;
  for (const Lifetime& lifetime : by_start) {
    while (ended < lulls.size() && ends[ended] <= lifetime.start) ++ended;
    lulls.push_back(lulls.size() - ended < kCrowd ? lifetime.start : lulls.back());
  }
  return lulls;
}

// A core favours its older warps, so a new one may hold its slot for long before it can read the
// clock. A group is taken to arrive once all its slots are free, but not before the last lull.
std::map<std::uint32_t, std::uint64_t> arrivals_of(std::vector<Lifetime> core) {
  std::ranges::sort(core, {}, &Lifetime::start);
  const std::vector<std::uint64_t> lulls = last_lulls(core);
  std::map<std::uint32_t, std::uint64_t> arrivals;
  std::map<std::uint32_t, std::uint64_t> first_starts;
  std::map<std::optional<std::uint32_t>, std::uint64_t> slots_ready;
  for (std::size_t index = 0; index < core.size(); ++index) {
    const auto& [warp, start, end] = core[index];
    const std::uint64_t first = first_starts.try_emplace(warp.group, start).first->second;
    std::uint64_t& arrival = arrivals.try_emplace(warp.group, lulls[index]).first->second;
    const std::uint64_t ready = std::exchange(slots_ready[warp.slot], end + kHandOverCycles);
    arrival = std::min(first, std::max(arrival, ready));
  }
  return arrivals;
}

// Cores' clocks differ, so each core's time counts from the start of its first warp.
Schedule schedule_of(const std::vector<Lifetime>& core, bool has_all_groups) {
  const std::uint64_t origin = std::ranges::min(core, {}, &Lifetime::start).start;
  const bool has_slots = has_all_groups && core.front().warp.slot;
  const auto arrivals = has_slots ? arrivals_of(core) : decltype(arrivals_of(core))();
  Schedule schedule;
  for (const auto& [warp, start, end] : core) {
    const std::uint64_t arrival = has_slots ? arrivals.at(warp.group) : start;
    schedule.add(arrival - origin, end - origin);
    schedule.waiting_cycles += start - arrival;
  }
  schedule.sort();
  return schedule;
}

// Under a scope, the groups that were left out would pass for the others' waiting.
bool has_all_groups(const Launch& launch) {
  std::uint64_t groups = 1;
  for (std::size_t axis = 0; axis < launch.shape.group.size(); ++axis) {
    const std::uint64_t size = launch.shape.group[axis];
    if (size == 0) return false;
    groups *= (launch.shape.lanes[axis] + size - 1) / size;
  }
  return launch.coverage.groups >= groups;
}

Cores schedules_of(const Launch& launch, Trace& trace) {
  std::map<std::optional<std::uint32_t>, std::vector<Lifetime>> lifetimes;
  for (const Lifetime& lifetime : launch.lifetimes) {
    trace.add({.place = Place::entry, .warp = lifetime.warp, .mask = 1, .clock = lifetime.start});
    trace.add({.place = Place::exit, .warp = lifetime.warp, .mask = 1, .clock = lifetime.end});
    lifetimes[lifetime.warp.core].push_back(lifetime);
  }
  Cores cores;
  for (const auto& [id, core] : lifetimes) cores[id] = schedule_of(core, has_all_groups(launch));
  return cores;
}

Schedule joined(const Cores& cores) {
  Schedule all;
  for (const auto& [id, core] : cores) {
    all.starts.insert(all.starts.end(), core.starts.begin(), core.starts.end());
    all.ends.insert(all.ends.end(), core.ends.begin(), core.ends.end());
    all.waiting_cycles += core.waiting_cycles;
  }
  all.sort();
  return all;
}

// The launch's last stretch, in which at most half as many warps are in flight as at its peak.
std::uint64_t tail_of(const Schedule& all) {
  std::uint64_t peak = 0;
  std::uint64_t start = 0;
  all.walk([&](std::uint64_t /*from*/, std::uint64_t to, std::uint64_t warps) {
    peak = std::max(peak, warps);
    if (2 * warps > peak) start = to;
  });
  return all.ends.back() - start;
}

Value slot_cycles(const Kernel& kernel, std::uint64_t cycles) {
  return kernel.warp_slots ? Value(*kernel.warp_slots * cycles) : Value();
}

void add_timeline(const Kernel& kernel, const Schedule& all, std::size_t cores, Results& results) {
  const auto border = [&](std::uint64_t step) { return all.ends.back() * step / kSteps; };
  std::array<std::uint64_t, kSteps> warp_cycles{};
  std::uint64_t step = 0;
  all.walk([&](std::uint64_t from, std::uint64_t to, std::uint64_t warps) {
    while (from < to) {
      while (border(step + 1) <= from) ++step;
      const std::uint64_t cycles = std::min(to, border(step + 1)) - from;
      warp_cycles[step] += warps * cycles;
      from += cycles;
    }
  });
  Table& table = results.table("timeline", {"percent"}, {"cycles", "warp_cycles", "slot_cycles"});
  for (step = 0; step < kSteps; ++step) {
    const std::uint64_t cycles = border(step + 1) - border(step);
    table.add({step * 100 / kSteps},
              {cycles, warp_cycles[step], slot_cycles(kernel, cycles * cores)});
  }
}

struct Activity {
  std::uint64_t warp_cycles = 0;
  std::uint64_t active_cycles = 0;  // Those in which the core held a warp.
};

Activity add_cores(const Kernel& kernel, const Cores& cores, Results& results) {
  Activity all;
  for (const auto& [id, core] : cores) {
    Activity own;
    core.walk([&](std::uint64_t from, std::uint64_t to, std::uint64_t warps) {
      own.warp_cycles += warps * (to - from);
      own.active_cycles += to - from;
    });
    all.warp_cycles += own.warp_cycles;
    all.active_cycles += own.active_cycles;
    if (!id) continue;
    results.table("cores", {"core"}, {"warps", "warp_cycles", "active_cycles", "slot_cycles"})
        .add({*id}, {core.starts.size(), own.warp_cycles, own.active_cycles,
                     slot_cycles(kernel, own.active_cycles)});
  }
  return all;
}

void show_with_cores(Results& results) {
  const ViewColumn occupancy{"occupancy", "warp_cycles", Format::gauge, "slot_cycles"};
  results.show({.title = "Occupancy",
                .table = "totals",
                .columns = {{"achieved", "warp_cycles", Format::percent, "slot_cycles"}},
                .caption = "The share of a busy core's warp slots that are taken, also by warps "
                           "that wait for their first instruction.",
                .is_modelled = true});
  results.show(
      {.title = "Cores",
       .table = "totals",
       .columns = {{"slots with a running warp", "running_cycles", Format::percent, "slot_cycles"},
                   {"cores used", "used_cores", Format::percent, "device_cores"},
                   {"imbalance", "idle_cycles", Format::percent, "core_cycles"},
                   {"tail", "tail_cycles", Format::percent, "launch_cycles"}},
       .caption = "Imbalance is the time in which the used cores stood idle, and the tail "
                  "is the end of the launch with at most half of its peak of warps."});
  results.show({.title = "Occupancy over time",
                .table = "timeline",
                .columns = {{"% of the launch", "percent", Format::plain}, occupancy},
                .is_modelled = true,
                .layout = View::Layout::chart});
  results.show({.title = "Busiest cores",
                .table = "cores",
                .columns = {{"core", "core", Format::plain},
                            {"warps", "warps"},
                            {"active cycles", "active_cycles"},
                            occupancy},
                .sort_by = "active_cycles",
                .is_modelled = true,
                .is_detail = true});
}

void show_without_cores(const std::string& warps, Results& results) {
  results.note(
      "Probes cannot tell this device's cores apart, so there is no occupancy or imbalance, and "
      "the rest assumes that the cores share a clock.");
  results.show({.title = warps + " in flight",
                .table = "totals",
                .columns = {{"mean", "warp_cycles", Format::number, "launch_cycles"},
                            {"tail", "tail_cycles", Format::percent, "launch_cycles"}}});
  results.show({.title = warps + " in flight over time",
                .table = "timeline",
                .columns = {{"% of the launch", "percent", Format::plain},
                            {"in flight", "warp_cycles", Format::number, "cycles"}},
                .layout = View::Layout::chart});
}

class PerfTrace : public Tool {
 public:
  void instrument(const Kernel& /*kernel*/, Probes& probes) override { probes.time_warps(); }

  void collect(const Launch& launch, Results& results) override {
    const Kernel& kernel = *launch.kernel;
    has_warps_ = launch.warp_size > 1;
    if (!kernel.has_clock) return;
    const Cores cores = schedules_of(launch, results.trace("perftrace"));
    if (cores.empty()) return;
    const Schedule all = joined(cores);
    const Activity activity = add_cores(kernel, cores, results);
    add_timeline(kernel, all, cores.size(), results);

    const auto with_cores = [&](std::uint64_t n) { return kernel.warp_slots ? Value(n) : Value(); };
    const std::uint64_t core_cycles = all.ends.back() * cores.size();
    // The warps that found no room are the last ones, which make the tail.
    std::optional<std::uint64_t> tail;
    if (launch.coverage.cut_lifetimes == 0) tail = tail_of(all);
    results
        .table("totals", {},
               {"warps", "warp_cycles", "launch_cycles", "tail_cycles", "active_cycles",
                "slot_cycles", "core_cycles", "idle_cycles", "used_cores", "device_cores",
                "waiting_cycles", "running_cycles"})
        .add({}, {all.starts.size(), activity.warp_cycles, all.ends.back(), tail,
                  with_cores(activity.active_cycles), slot_cycles(kernel, activity.active_cycles),
                  with_cores(core_cycles), with_cores(core_cycles - activity.active_cycles),
                  with_cores(cores.size()),
                  launch.device.cores > 0 ? Value(launch.device.cores) : Value(),
                  has_all_groups(launch) ? with_cores(all.waiting_cycles) : Value(),
                  activity.warp_cycles - all.waiting_cycles});
  }

  void finish(const Kernel& kernel, Results& results) override {
    if (!kernel.has_clock) return;
    if (kernel.warp_slots) {
      show_with_cores(results);
    } else {
      show_without_cores(has_warps_ ? "Warps" : "Lanes", results);
    }
  }

 private:
  bool has_warps_ = true;
};

}  // namespace

Description describe_perftrace() {
  return {
      "perftrace",
      "the start and end of each warp on each core: occupancy over time, imbalance and the tail",
      make_tool<PerfTrace>};
}

}  // namespace warpglass::tools
