#include "analysis/host/sample_tally.h"

#include <algorithm>
#include <span>
#include <stdexcept>

namespace warpglass::analysis {
namespace {

using store::HostSample;
using store::Id;

// Keeps sums of a damaged file's times from overflowing.
Nanoseconds bounded(Nanoseconds length) {
  return std::clamp(length, Nanoseconds{0}, Nanoseconds{1} << 40);
}

bool is_idle(Phase phase) {
  return phase == Phase::host || phase == Phase::launch_delay || phase == Phase::copy_delay;
}

struct Tick {
  Nanoseconds length_ns = 0;
  Phase phase{};
  std::uint16_t feeders = 0;
  std::uint16_t active_feeders = 0;  // Those that were not waiting for another thread.

  // Feeders share the blame for an idle device, but one that waits has none while another is
  // active.
  Nanoseconds blame_ns(ThreadState state) const {
    if (state != ThreadState::waiting) return length_ns / std::max<int>(active_feeders, 1);
    return active_feeders > 0 ? 0 : length_ns / std::max<int>(feeders, 1);
  }
};

std::span<Tick> ticks_of(const HostSample& sample, std::vector<Tick>& ticks) {
  if (sample.first_tick < 1 || sample.ticks < 0 ||
      sample.ticks > std::ssize(ticks) - (sample.first_tick - 1) ||
      static_cast<std::size_t>(sample.state) >= store::kThreadStates) {
    throw std::out_of_range("a sample has no ticks or no state");
  }
  return std::span(ticks).subspan(sample.first_tick - 1, sample.ticks);
}

void count_feeder(const HostSample& sample, std::vector<Tick>& ticks) {
  for (Tick& tick : ticks_of(sample, ticks)) {
    ++tick.feeders;
    if (sample.state != ThreadState::waiting) ++tick.active_feeders;
  }
}

SampledTime time_in(Phase phase, Nanoseconds length_ns, Nanoseconds idle_ns) {
  if (phase == Phase::warpglass) return {};
  return {length_ns, is_idle(phase) ? idle_ns : 0,
          phase == Phase::start_up || phase == Phase::compile ? length_ns : 0};
}

}  // namespace

std::vector<Nanoseconds> sampled_instants(const store::Reader& reader) {
  std::vector<Nanoseconds> instants;
  reader.for_each<store::HostTick>([&](const auto& tick) { instants.push_back(tick.time_ns); });
  reader.for_each<HostSample>([&](const HostSample& sample) {
    if (sample.taken_ns) instants.push_back(*sample.taken_ns);
  });
  std::ranges::sort(instants);
  return instants;
}

// Returns the node of each of the file's stacks.
std::map<Id, std::size_t> SampleTally::add_stacks(const store::Reader& reader) {
  std::map<Id, std::size_t> own_frames;
  reader.for_each<store::HostFrame>([&](const store::HostFrame& row) {
    const auto [place, is_new] =
        frame_indices_.try_emplace({row.name, row.module, row.file, row.line}, frames.size());
    if (is_new) frames.push_back(row);
    own_frames[row.id] = place->second;
  });
  std::map<Id, std::size_t> own_nodes;
  reader.for_each<store::HostStack>([&](const store::HostStack& row) {
    const Node node{row.caller ? own_nodes.at(*row.caller) : kRoot, own_frames.at(row.frame)};
    const auto [place, is_new] = node_indices_.try_emplace(node, nodes.size());
    if (is_new) nodes.push_back(node);
    own_nodes[row.id] = place->second;
  });
  return own_nodes;
}

void SampleTally::add(const store::Reader& reader, const std::vector<Nanoseconds>& instants,
                      const std::vector<Phase>& phases, const std::set<std::uint32_t>& feeders) {
  const auto phase_at = [&](Nanoseconds time) {
    return phases.at(std::ranges::lower_bound(instants, time) - instants.begin());
  };
  std::vector<Tick> own_ticks;
  reader.for_each<store::HostTick>([&](const store::HostTick& row) {
    const Tick& tick = own_ticks.emplace_back(Tick{bounded(row.length_ns), phase_at(row.time_ns)});
    ++ticks;
    length_ns += tick.length_ns;
    const auto add_to = [&](CpuUse& use) {
      use = {use.cpu_ns + bounded(*row.cpu_ns), use.length_ns + tick.length_ns};
    };
    if (row.cpu_ns && tick.phase != Phase::warpglass) add_to(cpu);
    if (row.cpu_ns && tick.phase <= Phase::host) add_to(steady_cpu);
  });
  reader.for_each<store::HostLimit>([this](const store::HostLimit& row) {
    if (std::ranges::count(limits, row.code, &store::HostLimit::code) == 0) limits.push_back(row);
  });
  const std::map<Id, std::size_t> own_nodes = add_stacks(reader);
  const std::map<Id, store::HostThread> threads = reader.by_id<store::HostThread>();
  const auto is_feeder = [&](const HostSample& sample) {
    return feeders.contains(threads.at(sample.thread).tid);
  };
  reader.for_each<HostSample>([&](const HostSample& sample) {
    if (is_feeder(sample)) count_feeder(sample, own_ticks);
  });
  reader.for_each<HostSample>([&](const HostSample& sample) {
    const Key key{sample.stack ? own_nodes.at(*sample.stack) : kRoot, sample.state,
                  is_feeder(sample), sample.inferred};
    const auto taken_in = sample.taken_ns ? phase_at(*sample.taken_ns) : std::optional<Phase>();
    SampledTime& time = times[key];
    for (const Tick& tick : ticks_of(sample, own_ticks)) {
      time += time_in(taken_in.value_or(tick.phase), tick.length_ns,
                      key.is_feeder ? tick.blame_ns(sample.state) : tick.length_ns);
      ++samples;
    }
  });
}

}  // namespace warpglass::analysis
