#include "engine/launch_reader.h"

#include <algorithm>
#include <map>

#include "engine/plan.h"
#include "engine/recorded_counts.h"

namespace warpglass::engine {
namespace {

constexpr std::uint64_t kWordBytes = sizeof(std::uint64_t);

bool is_sound(const wire::ProbeControl& control) {
  return control.cut_words <= control.cursor && control.used_words() <= control.end &&
         std::uint64_t{control.lifetime_slots} * wire::kLifetimeWords <= control.used_words() &&
         control.cut_records <= control.cut_words / wire::kRecordHeaderWords &&
         control.cursor <= UINT64_MAX / kWordBytes / 2;
}

std::uint64_t count_sampled(const Grid& grid, const isa::Scope& scope,
                            const wire::ProbeControl& control) {
  if (control.sample_limit == UINT32_MAX) return grid.groups_in(scope);
  std::uint64_t sampled = 0;
  for (std::uint32_t group = 0; group < grid.groups(); ++group) {
    if (control.samples(group) && grid.is_in(scope, group)) ++sampled;
  }
  return sampled;
}

// `asked` is the shape that the agent knew before the launch.
std::uint64_t wanted_bytes(const TwinManifest& twin, const Grid& grid, const LaunchShape& asked,
                           const wire::ProbeControl& control) {
  if (!twin.recording.lifetimes) return control.cursor * kWordBytes;
  const std::uint32_t lanes = twin.kernel.warp_size.value_or(1);
  const std::uint64_t lifetimes = grid.groups() * grid.most_warps(lanes) * wire::kLifetimeWords;
  if (twin.recording.sites.empty()) return lifetimes * kWordBytes;
  // Lifetimes get all that they might need, but no more than half of the buffer.
  const std::uint64_t records =
      control.cursor - std::uint64_t{control.lifetime_slots} * wire::kLifetimeWords;
  const std::uint64_t slots = wire::lifetime_slots({lanes}, {asked.lanes, asked.group});
  const std::uint64_t reserved = std::min(records, std::min(slots, records) * wire::kLifetimeWords);
  return std::max(2 * lifetimes, reserved + records) * kWordBytes;
}

// A draw or an indirect launch has its size only once it has run.
LaunchShape shape_of(const TwinManifest& twin, const RawLaunch& raw) {
  if (raw.shape.total_lanes() != 0) return raw.shape;
  if (const auto told = raw.control ? raw.control->told_lanes() : std::nullopt)
    return {*told, raw.shape.group};
  const auto entry = std::ranges::find(twin.counters, isa::Site::entry, &isa::Counter::site);
  const auto index = static_cast<std::size_t>(entry - twin.counters.begin());
  return index < raw.counters.size() ? LaunchShape{{raw.counters[index], 1, 1}} : raw.shape;
}

}  // namespace

TwinReader::TwinReader(const TwinManifest& twin, const Probes& asked)
    : manifest(twin),
      probes(asked),
      demand(demand_of(twin.kernel, asked)),
      needs_records(demand.reads_records() || slices_counts(twin.kernel, demand, twin.settings)),
      filter(twin.kernel, twin.recording.sites, demand.sites) {
  if (twin.counts_flow) solver.emplace(twin.kernel, twin.counters);
  if (needs_records && !twin.kernel.warp_size) routes.emplace(twin.kernel, twin.recording.sites);
}

LaunchReader::LaunchReader(const TwinReader& twin, const RawLaunch& raw)
    : twin_(twin), kernel_(twin.manifest.kernel) {
  const Demand& demand = twin.demand;
  const LaunchShape shape = shape_of(twin.manifest, raw);
  launch_ =
      twin.solver ? twin.solver->solve(shape, raw.counters, twin.probes) : Launch{&kernel_, shape};
  launch_.number = raw.number;
  launch_.device = raw.device;
  launch_.warps_are_modelled = demand.models_warps;
  launch_.warp_size = demand.models_warps ? joined() : kernel_.warp_size.value_or(1);
  // Also where the program gave a size: the launch may be narrower than one group.
  if (raw.control && raw.control->group[0] != 0) launch_.shape.group = raw.control->group;
  grid_ = Grid::of(launch_.shape);
  if (!grid_) launch_.shape = shape;
  Coverage& coverage = launch_.coverage;
  if (grid_) coverage.groups = grid_->groups_in(twin.manifest.recording.scope);
  coverage.recorded_groups = sampled_groups_ = coverage.groups;
  if (demand.models_warps) launch_.counts.clear();
  if ((twin.needs_records || demand.lifetimes) && shape.total_lanes() > 0) open_buffer(raw);
  if (!demand.reads_records()) return;

  coverage.recorded_groups = sampled_groups_;
  coverage.cut_records = losses_.cut_records;
  if (!demand.models_warps) {
    launch_.records = stream_records(twin.filter, buffer_);
  } else if (model_) {
    launch_.counts = count_modelled(kernel_, demand, *model_, buffer_.warps());
    if (demand.sites.empty()) return;
    launch_.records = stream_modelled_records(twin.filter, *model_, buffer_.warps());
  }
}

void LaunchReader::open_buffer(const RawLaunch& raw) {
  losses_.is_unreadable = !grid_ || !raw.control || !is_sound(*raw.control);
  if (losses_.is_unreadable) {
    sampled_groups_ = 0;
    return;
  }
  const wire::ProbeControl& control = *raw.control;
  const isa::Scope& scope = twin_.manifest.recording.scope;
  const std::size_t lifetime_words = std::size_t{control.lifetime_slots} * wire::kLifetimeWords;
  const auto saved = raw.words.first(std::min(raw.words.size(), control.used_words()));
  const auto lifetimes = saved.first(std::min(saved.size(), lifetime_words));
  losses_.wanted_bytes = wanted_bytes(twin_.manifest, *grid_, raw.shape, control);
  if (twin_.demand.lifetimes) {
    lifetimes_.emplace(kernel_, *grid_, scope, lifetimes, twin_.demand.models_warps ? joined() : 1);
    launch_.lifetimes = lifetimes_->stream();
    launch_.coverage.cut_lifetimes = lifetimes_->missing();
    losses_.unsaved_bytes = (lifetime_words - lifetimes.size()) * kWordBytes;
    if (losses_.unsaved_bytes == 0) losses_.cut_lifetimes = launch_.coverage.cut_lifetimes;
  }
  if (!twin_.needs_records) return;
  sampled_groups_ = count_sampled(*grid_, scope, control);
  losses_.cut_records = control.cut_records;
  open_records(saved.subspan(lifetimes.size()), control.used_words() - lifetime_words);
}

void LaunchReader::open_records(std::span<const std::uint64_t> words, std::uint64_t used_words) {
  const bool by_warp = twin_.demand.models_warps || twin_.manifest.settings.per_warp;
  buffer_ = RecordBuffer(twin_.filter.formats, words, *grid_, kernel_.warp_size.value_or(1),
                         by_warp ? joined() : 0);
  losses_.kept_records = buffer_.records();
  const bool is_short = words.size() < used_words && !buffer_.ends_in_damage();
  (is_short ? losses_.unsaved_bytes : losses_.damaged_bytes) +=
      (used_words - buffer_.end()) * kWordBytes;
  if (twin_.routes) model_.emplace(WarpModel{*twin_.routes, buffer_, *grid_, joined()});
}

// How many of the device's warps make one of ours.
std::uint32_t LaunchReader::joined() const {
  return kernel_.warp_size ? 1 : twin_.manifest.settings.warp_size;
}

Losses LaunchReader::losses() const {
  Losses all = losses_;
  all.has_gaps = model_ && model_->met_gap && all.cut_records == 0 && all.unsaved_bytes == 0 &&
                 all.damaged_bytes == 0;
  return all;
}

Launch LaunchReader::part(std::span<const RecordOffset> offsets,
                          std::span<const Lifetime> lifetimes) const {
  Launch part = launch_;
  part.timings.clear();
  part.records = stream_records(twin_.filter, buffer_, offsets);
  part.lifetimes = stream_lifetimes(lifetimes);
  part.counts.clear();
  if (kernel_.warp_size) {
    part.counts =
        count_recorded(kernel_, twin_.demand, twin_.manifest.recording.sites, buffer_, offsets);
  }
  return part;
}

void LaunchReader::for_each_core(const std::function<void(std::uint32_t, const Launch&)>& visit) {
  if (!kernel_.warp_slots) return;
  std::map<std::uint32_t, std::pair<std::vector<RecordOffset>, std::vector<Lifetime>>> cores;
  for (RecordOffset offset = 0; offset < buffer_.end(); offset = buffer_.after(offset)) {
    cores[buffer_.at(offset).core()].first.push_back(offset);
  }
  for (const Lifetime& each : launch_.lifetimes) {
    cores[each.warp.core.value()].second.push_back(each);
  }
  for (const auto& [core, own] : cores) visit(core, part(own.first, own.second));
}

std::uint64_t LaunchReader::for_each_warp(
    std::size_t most, const std::function<void(const Warp&, const Launch&)>& visit) {
  const std::uint32_t lifetimes_in_warp = launch_.warps_are_modelled ? 1 : joined();
  const auto warp_of = [&](const Lifetime& each) {
    return std::pair(each.warp.group, each.warp.index / lifetimes_in_warp);
  };
  auto recorded = buffer_.warps().begin();
  auto timed = launch_.lifetimes.begin();
  const auto timed_end = launch_.lifetimes.end();
  std::uint64_t count = 0;
  while (recorded != buffer_.warps().end() || timed != timed_end) {
    std::pair<std::uint32_t, std::uint32_t> warp{UINT32_MAX, UINT32_MAX};
    if (timed != timed_end) warp = warp_of(*timed);
    const bool has_records =
        recorded != buffer_.warps().end() && std::pair(recorded->group, recorded->index) <= warp;
    std::span<const WarpRecords> records;
    if (has_records) {
      warp = {recorded->group, recorded->index};
      records = {recorded++, 1};
    }
    std::vector<Lifetime> lifetimes;
    for (; timed != timed_end && warp_of(*timed) == warp; ++timed) lifetimes.push_back(*timed);
    if (++count > most) continue;

    Launch own = part(has_records ? std::span(records[0].offsets) : std::span<const RecordOffset>(),
                      lifetimes);
    own.coverage.groups = own.coverage.recorded_groups = 1;
    if (model_) own.counts = count_modelled(kernel_, twin_.demand, *model_, records);
    if (model_ && own.warps_are_modelled) {
      own.records = stream_modelled_records(twin_.filter, *model_, records);
    }
    visit({warp.first, warp.second}, own);
  }
  return count;
}

}  // namespace warpglass::engine
