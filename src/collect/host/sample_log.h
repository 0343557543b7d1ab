// The sampler's rows, on their way to the result. They are appended to a file among the spools, so
// a run that is killed keeps them.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/descriptor.h"
#include "store/host_rows.h"

namespace warpglass::store {
class Writer;
}

namespace warpglass::collect::host {

struct SampleBatch {
  std::vector<store::HostTick> ticks;
  std::vector<store::HostThread> threads;
  std::vector<store::HostFrame> frames;
  std::vector<store::HostStack> stacks;
  // Each lasts until its thread's next. One of no ticks marks the thread's end.
  std::vector<store::HostSample> samples;
  std::vector<store::HostLimit> limits;

  static auto fields(auto& b) {
    return std::tie(b.ticks, b.threads, b.frames, b.stacks, b.samples, b.limits);
  }
};

class SampleLog {
 public:
  explicit SampleLog(const std::filesystem::path& pass_folder);

  // These give the row an id, and return it.
  store::Id add(store::HostTick tick);
  store::Id add(store::HostThread thread);
  store::Id frame(store::HostFrame frame);
  std::optional<store::Id> stack(std::span<const store::Id> outermost_first);

  void add(const store::HostSample& sample) { batch_.samples.push_back(sample); }
  // Once for each code.
  void add_limit(const store::HostLimit& limit);
  // False if the disk refused it; nothing more can be added then.
  bool flush();

 private:
  using FrameKey = std::tuple<std::string, std::string, std::uint32_t>;

  base::Descriptor file_;
  SampleBatch batch_;
  store::Id ticks_ = 0;
  store::Id threads_ = 0;
  std::map<FrameKey, store::Id> frames_;
  std::unordered_map<std::uint64_t, store::Id> stacks_;
  std::set<std::string> limits_;
};

// Adds whatever is whole of the folder's log.
void import_samples(const std::filesystem::path& pass_folder, store::Writer& writer);

}  // namespace warpglass::collect::host
