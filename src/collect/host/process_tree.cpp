#include "collect/host/process_tree.h"

#include <algorithm>
#include <iterator>

#include "base/clock.h"
#include "base/text.h"
#include "collect/process_table.h"

namespace warpglass::collect::host {
namespace {

constexpr std::uint64_t kRestPerLook = 200;
// A container's /proc/loadavg may not name the newest thread.
constexpr std::uint64_t kLongestRestNs = 200'000'000;

}  // namespace

// What is there already is no descendant, unless its pid is higher than the program's.
ProcessTree::ProcessTree(pid_t program, std::string mark)
    : mark_(std::move(mark)), members_{program}, known_(numbered_entries("/proc")) {
  std::erase_if(known_, [&](pid_t pid) { return pid > program; });
}

bool ProcessTree::is_stale() {
  const std::uint64_t now = base::now_ns();
  if (now < earliest_ns_) return false;
  const std::string_view load = load_.read();
  const std::string_view newest = load.substr(load.rfind(' ') + 1);
  if (newest == newest_pid_ && now < latest_ns_) return false;
  newest_pid_ = newest;
  return true;
}

void ProcessTree::note_cost(std::uint64_t cpu_ns) {
  const std::uint64_t now = base::now_ns();
  // The first look reads every stranger, which no later one does.
  earliest_ns_ = latest_ns_ == 0 ? now : now + std::min(kRestPerLook * cpu_ns, 5 * kLongestRestNs);
  latest_ns_ = now + kLongestRestNs;
}

const std::vector<pid_t>& ProcessTree::processes() {
  std::vector<pid_t> alive = numbered_entries("/proc");
  std::vector<pid_t> fresh;
  std::ranges::set_difference(alive, known_, std::back_inserter(fresh));
  for (const pid_t pid : fresh) {
    const pid_t parent = parent_of(pid);
    // We adopt the program's orphans.
    const bool is_orphan =
        parent == getpid() && base::contains(read_whole(proc_path(pid, "environ")), mark_);
    if (is_orphan || std::ranges::count(members_, parent) > 0) members_.push_back(pid);
  }
  std::erase_if(members_, [&](pid_t pid) { return !std::ranges::binary_search(alive, pid); });
  known_ = std::move(alive);
  return members_;
}

}  // namespace warpglass::collect::host
