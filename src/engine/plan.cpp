#include "engine/plan.h"

#include <algorithm>
#include <set>

#include "engine/frequency.h"
#include "engine/placement.h"
#include "engine/routes.h"
#include "wire/probe_buffer.h"

namespace warpglass::engine {
namespace {

// A quarter of the default buffer. It does not grow with --buffer-size, or no size would do.
constexpr double kSampleWords = 4 << 20;
constexpr double kFewestSampledLanes = 2048;
constexpr double kMostSampledLanes = 256 << 10;
// A sample that is too large is cut, so loops are taken to be longer than for placing counters.
constexpr double kLongLoopFactor = 16;

std::uint64_t default_sample(const Kernel& kernel, std::span<const isa::RecordSite> sites) {
  const ControlFlow flow(kernel);
  const Frequencies frequencies = guess_frequencies(kernel, flow);
  double lane_words = 0;
  for (const isa::RecordSite& site : sites) {
    const double shared_words = wire::kRecordHeaderWords + (site.clock ? 1 : 0);
    double words = site.lane_words(kernel) + shared_words / kernel.warp_size.value_or(1);
    if (site.place == Place::instruction || site.place == Place::block) {
      const BlockId block =
          site.place == Place::block ? site.id : kernel.instructions[site.id].block;
      words *= frequencies.blocks[block] * (flow.loops[block].empty() ? 1 : kLongLoopFactor);
    }
    lane_words += words;
  }
  return static_cast<std::uint64_t>(
      std::clamp(kSampleWords / lane_words, kFewestSampledLanes, kMostSampledLanes));
}

std::vector<isa::RecordSite> counting_sites(const Kernel& kernel, const Demand& demand) {
  std::vector<isa::RecordSite> sites;
  for (const InstructionId id : demand.counts) {
    const Instruction& instruction = kernel.instructions[id];
    sites.push_back({Place::block, instruction.block});
    if (instruction.guard) sites.push_back({Place::instruction, instruction.guard->condition});
  }
  return sites;
}

// The tool's own sites, and those from which the engine works out the rest of what it asked for.
std::vector<isa::RecordSite> sites_for(const Kernel& kernel, const Demand& demand,
                                       const Settings& settings) {
  std::vector<isa::RecordSite> sites;
  if (slices_counts(kernel, demand, settings)) {
    sites = kernel.warp_size ? counting_sites(kernel, demand) : route_sites(kernel);
  } else if (demand.models_warps && demand.reads_records()) {
    sites = route_sites(kernel);
  }
  sites.insert(sites.end(), demand.sites.begin(), demand.sites.end());
  return sites;
}

void plan_recording(const Kernel& kernel, std::span<const Demand> demands, const Settings& settings,
                    Plan& plan) {
  isa::Recording& recording = plan.recording;
  if (!kernel.warp_slots) recording.scope.cores = recording.scope.slots = {};
  // A scope is the user's own sample, which ours might miss altogether.
  bool may_sample = recording.scope.is_whole();
  for (const Demand& demand : demands) {
    const std::vector<isa::RecordSite> sites = sites_for(kernel, demand, settings);
    recording.sites.insert(recording.sites.end(), sites.begin(), sites.end());
    recording.lifetimes |= demand.lifetimes;
    may_sample &= sites.empty() || demand.samples_groups;
  }
  if (recording.sites.empty()) return;
  recording.sites = merge_sites(kernel, std::move(recording.sites));
  plan.sampled_lanes =
      settings.sampled_lanes.value_or(may_sample ? default_sample(kernel, recording.sites) : 0);
}

Probes join_counters(const Kernel& kernel, std::span<const Demand> demands) {
  Probes all(kernel);
  for (const Demand& demand : demands) {
    for (const InstructionId id : demand.counts) all.count(kernel.instructions[id]);
    for (const InstructionId id : demand.splits) all.count_splits(kernel.instructions[id]);
    for (const BlockId id : demand.timed_blocks) all.time(kernel.blocks[id]);
    for (const InstructionId id : demand.timed_instructions) {
      all.time(kernel.instructions[id]);
      all.count(kernel.instructions[id]);
    }
  }
  return all;
}

bool needs_flow(const Demand& demand) {
  return demand.has_spans() || (!demand.counts.empty() && !demand.models_warps);
}

}  // namespace

bool slices_counts(const Kernel& kernel, const Demand& demand, const Settings& settings) {
  return !demand.counts.empty() && (settings.per_warp || (settings.per_core && kernel.warp_slots));
}

Plan plan_twin(const Kernel& kernel, std::span<const Demand> demands, const Settings& settings,
               PlanOptions options) {
  Plan plan;
  if (options.has_groups) plan.recording.scope = settings.scope;
  plan_recording(kernel, demands, settings, plan);
  const bool records = plan.recording.needs_room();
  plan.counts_flow = !records || std::any_of(demands.begin(), demands.end(), needs_flow);
  if (!plan.counts_flow) return plan;

  const Probes all = join_counters(kernel, demands);
  const bool has_scope = !plan.recording.scope.is_whole();
  const bool only_counts = !records && !has_scope && all.split_counts().empty() &&
                           all.timed_blocks().empty() && all.timed_instructions().empty();
  plan.counters = place_counters(
      kernel, all, only_counts && options.may_count_whole_warps && !options.group_is_unknown);
  if (has_scope || options.counts_its_lanes) {
    plan.counters.push_back({isa::Site::entry, 0, isa::Unit::lanes});
    if (kernel.warp_size) plan.counters.push_back({isa::Site::entry, 0, isa::Unit::warps});
  } else if (options.group_is_unknown) {
    count_launched_warps(kernel, plan.counters);
  }
  return plan;
}

}  // namespace warpglass::engine
