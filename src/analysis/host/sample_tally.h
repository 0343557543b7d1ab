// Adds up the samples of one or more results, by stack.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "analysis/host/profile.h"
#include "analysis/offload/times.h"
#include "store/reader.h"

namespace warpglass::analysis {

// When the result's samples were taken, rising.
std::vector<Nanoseconds> sampled_instants(const store::Reader& reader);

// The stacks of all results, as one tree.
struct SampleTally {
  static constexpr std::size_t kRoot = 0;  // The node of a stack without frames.

  struct Node {
    std::size_t caller = kRoot;
    std::size_t frame = 0;

    auto operator<=>(const Node&) const = default;
  };
  struct Key {
    std::size_t node = kRoot;
    ThreadState state{};
    bool is_feeder = false;
    bool is_inferred = false;

    auto operator<=>(const Key&) const = default;
  };
  struct CpuUse {
    Nanoseconds cpu_ns = 0;
    Nanoseconds length_ns = 0;
  };

  // `phases` has one for each of `instants`, and `feeders` are the ids of the threads that enqueued
  // commands. Rows that name missing ones throw std::out_of_range.
  void add(const store::Reader& reader, const std::vector<Nanoseconds>& instants,
           const std::vector<Phase>& phases, const std::set<std::uint32_t>& feeders);

  std::vector<store::HostFrame> frames;
  std::vector<Node> nodes{Node()};
  std::map<Key, SampledTime> times;
  std::vector<store::HostLimit> limits;
  std::uint64_t samples = 0;
  std::uint64_t ticks = 0;
  Nanoseconds length_ns = 0;
  CpuUse cpu;
  CpuUse steady_cpu;

 private:
  using FrameKey = std::tuple<std::string, std::optional<std::string>, std::optional<std::string>,
                              std::optional<std::uint32_t>>;

  std::map<store::Id, std::size_t> add_stacks(const store::Reader& reader);

  std::map<FrameKey, std::size_t> frame_indices_;
  std::map<Node, std::size_t> node_indices_;
};

// Empty where nothing was sampled.
std::optional<HostProfile> profile_of(const SampleTally& tally);

}  // namespace warpglass::analysis
