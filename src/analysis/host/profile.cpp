#include "analysis/host/profile.h"

#include <algorithm>
#include <array>

#include "analysis/host/sample_tally.h"
#include "base/names.h"
#include "base/text.h"

namespace warpglass::analysis {
namespace {

using Key = SampleTally::Key;
using Frames = std::vector<std::size_t>;

// These bound the size of a report, however long the run.
constexpr std::size_t kMostStacks = 4000;
constexpr std::size_t kMostRows = 200;

bool is_library(const store::HostFrame& frame) {
  const std::string path = frame.module.value_or(frame.file.value_or(""));
  const auto holds = [&](const char* part) { return base::contains(path, part); };
  if (holds("-packages/") || holds("/lib/python3") || path.starts_with("<frozen")) return true;
  if (!frame.module) return false;
  if (!path.starts_with('/') || path.starts_with("/usr/lib") || path.starts_with("/lib") ||
      holds("/libwarpglass") || holds(".so.")) {
    return true;
  }
  // The CUDA runtime and the C++ library's templates are part of the program's own file.
  const std::string& name = frame.name;
  const bool is_runtime = name.starts_with("cuda") && name.size() > 4 && std::isupper(name[4]) != 0;
  return is_runtime || base::contains(name, "cudart") || name.starts_with("_ZNSt") ||
         name.starts_with("_ZNKSt") || name.starts_with("_ZSt");
}

// Vulkan's loader jumps to our layer, whose function is all that a stack shows of the call.
std::string readable_name(const store::HostFrame& frame) {
  constexpr std::string_view kHook = "6vulkan4HookIXadL_ZNS1_6Driver";
  const std::size_t at = frame.name.find(kHook);
  if (at == std::string::npos) return base::demangled(frame.name);
  char* name = nullptr;
  const std::size_t size = std::strtoul(&frame.name[at + kHook.size()], &name, 10);
  return std::string(std::string_view(name).substr(0, size));
}

std::optional<double> cores_of(const SampleTally::CpuUse& use) {
  if (use.length_ns <= 0) return std::nullopt;
  return static_cast<double>(use.cpu_ns) / static_cast<double>(use.length_ns);
}

class ProfileBuilder {
 public:
  ProfileBuilder(const SampleTally& tally, HostProfile& profile)
      : tally_(tally), profile_(profile) {
    for (const store::HostFrame& frame : tally.frames) is_library_.push_back(is_library(frame));
  }

  void build() {
    for (const auto& [key, time] : tally_.times) {
      if (!key.is_feeder || time.idle_ns == 0) continue;
      const Frames frames = frames_of(key.node);
      tally_functions(frames, key.state, time.idle_ns);
      tally_cause(frames, key, time.idle_ns);
      profile_.idle_ns += time.idle_ns;
    }
    list_causes();
    list_functions();
    list_stacks();
  }

 private:
  struct FunctionTimes {
    std::array<Nanoseconds, store::kThreadStates> by_state{};
    Nanoseconds self_ns = 0;
  };
  using Frame = std::optional<std::size_t>;

  Frames frames_of(std::size_t node) const {
    Frames frames;
    for (; node != SampleTally::kRoot; node = tally_.nodes[node].caller) {
      frames.push_back(tally_.nodes[node].frame);
    }
    std::ranges::reverse(frames);
    return frames;
  }

  // The profile has only the frames that it names.
  std::size_t listed(std::size_t frame) {
    const auto [place, is_new] = listed_.try_emplace(frame, profile_.frames.size());
    if (is_new) {
      store::HostFrame& added = profile_.frames.emplace_back(tally_.frames[frame]);
      if (added.module) added.name = readable_name(added);
    }
    return place->second;
  }

  void tally_functions(Frames frames, ThreadState state, Nanoseconds idle_ns) {
    if (frames.empty()) return;
    functions_[frames.back()].self_ns += idle_ns;
    std::ranges::sort(frames);
    frames.erase(std::unique(frames.begin(), frames.end()),
                 frames.end());  // Recursion counts once.
    for (const std::size_t frame : frames) {
      functions_[frame].by_state.at(static_cast<std::size_t>(state)) += idle_ns;
    }
  }

  void tally_cause(const Frames& frames, const Key& key, Nanoseconds idle_ns) {
    const auto own = std::find_if(frames.rbegin(), frames.rend(), [this](std::size_t frame) {
      return !is_library_[frame] && tally_.frames[frame].name != "_start";
    });
    Frame frame;
    Frame callee;
    if (own != frames.rend()) frame = *own;
    if (own != frames.rbegin()) callee = frame ? *own.base() : frames.back();
    // An inferred call may have returned.
    if (key.is_inferred && frame && callee && tally_.frames[*callee].module) callee.reset();
    causes_[{key.state, frame, callee}] += idle_ns;
  }

  void list_causes() {
    std::vector<HostProfile::Cause>& causes = profile_.causes;
    for (const auto& [key, idle_ns] : causes_) {
      const auto& [state, frame, callee] = key;
      causes.push_back({state, frame, callee, idle_ns});
    }
    std::ranges::stable_sort(causes, std::greater(), &HostProfile::Cause::idle_ns);
    causes.resize(std::min(causes.size(), kMostRows));
    for (HostProfile::Cause& cause : causes) {
      if (cause.frame) cause.frame = listed(*cause.frame);
      if (cause.callee) cause.callee = listed(*cause.callee);
    }
  }

  void list_functions() {
    std::vector<HostProfile::Function>& functions = profile_.functions;
    for (const auto& [frame, times] : functions_) {
      const auto most = std::ranges::max_element(times.by_state) - times.by_state.begin();
      functions.push_back({frame, static_cast<ThreadState>(most), 0, times.self_ns});
      for (const Nanoseconds part : times.by_state) functions.back().idle_ns += part;
    }
    std::ranges::stable_sort(functions, std::greater(), [](const HostProfile::Function& each) {
      return std::pair(each.self_idle_ns, each.idle_ns);
    });
    functions.resize(std::min(functions.size(), kMostRows));
    for (HostProfile::Function& function : functions) function.frame = listed(function.frame);
  }

  // The shortest lose their frames, so the totals stay whole.
  void list_stacks() {
    std::vector<std::pair<Key, SampledTime>> all(tally_.times.begin(), tally_.times.end());
    std::ranges::stable_sort(all, std::greater(), [](const auto& each) {
      return std::pair(each.first.is_feeder ? each.second.idle_ns : 0, each.second.time_ns);
    });
    std::vector<Nanoseconds> lengths;
    lengths.reserve(all.size());
    for (const auto& [key, time] : all) lengths.push_back(time.time_ns);
    std::ranges::sort(lengths, std::greater());
    const Nanoseconds too_short_ns = all.size() > kMostStacks ? lengths[kMostStacks] : 0;
    std::map<Key, std::size_t> places;
    for (auto& [key, time] : all) {
      if (time.time_ns == 0) continue;
      if (time.time_ns <= too_short_ns) key = {SampleTally::kRoot, key.state, key.is_feeder};
      const auto [place, is_new] = places.try_emplace(key, profile_.stacks.size());
      if (is_new) {
        Frames frames = frames_of(key.node);
        for (std::size_t& frame : frames) frame = listed(frame);
        profile_.stacks.push_back({std::move(frames), key.state, key.is_feeder, key.is_inferred});
      }
      profile_.stacks[place->second].time += time;
    }
  }

  const SampleTally& tally_;
  HostProfile& profile_;
  std::vector<bool> is_library_;  // By frame.
  std::map<std::size_t, std::size_t> listed_;
  std::map<std::size_t, FunctionTimes> functions_;
  std::map<std::tuple<ThreadState, Frame, Frame>, Nanoseconds> causes_;
};

}  // namespace

SampledTime& SampledTime::operator+=(const SampledTime& other) {
  time_ns += other.time_ns;
  idle_ns += other.idle_ns;
  start_up_ns += other.start_up_ns;
  return *this;
}

std::string_view name_of(ThreadState state) {
  constexpr std::array<std::string_view, store::kThreadStates> kNames{"computing", "sleeping",
                                                                      "waiting", "io", "blocked"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::optional<HostProfile> profile_of(const SampleTally& tally) {
  if (tally.length_ns <= 0) return std::nullopt;
  HostProfile profile{
      .limits = tally.limits,
      .samples = tally.samples,
      .rate_hz = 1e9 * static_cast<double>(tally.ticks) / static_cast<double>(tally.length_ns),
      .cores = cores_of(tally.cpu),
      .steady_cores = cores_of(tally.steady_cpu)};
  ProfileBuilder(tally, profile).build();
  return profile;
}

}  // namespace warpglass::analysis
