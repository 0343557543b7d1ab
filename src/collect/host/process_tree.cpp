#include "collect/host/process_tree.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "collect/process_table.h"

namespace warpglass::collect::host {

// What is there already is no descendant, unless its pid is higher than the program's.
ProcessTree::ProcessTree(pid_t program, std::string mark)
    : mark_(std::move(mark)), members_{program}, known_(numbered_entries("/proc")) {
  std::erase_if(known_, [&](pid_t pid) { return pid > program; });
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
