#pragma once

#include <cstdint>
#include <ctime>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpglass::monitor {

// Finds the files of /dev/dri that processes hold open. Looking through a process's files is dear,
// so one that has not run is left alone, and one with many files is looked at less often.
class DrmFiles {
 public:
  struct File {
    int pid = 0;
    std::string fdinfo;  // The text.
  };

  // Takes /proc or a copy of it, with a slash at its end.
  explicit DrmFiles(std::string proc);

  // By pid.
  std::vector<File> read(std::uint64_t time_ns);
  bool is_of_this_machine() const { return is_live_; }
  // How many processes the last `read` was not allowed to look at.
  std::size_t hidden_processes() const { return hidden_; }

 private:
  struct Process {
    std::uint64_t first_seen_ns = 0;
    std::uint64_t last_seen_ns = 0;
    std::uint64_t due_ns = 0;
    std::optional<clockid_t> clock;  // Of its CPU time.
    std::size_t files = 0;
    std::int64_t cpu_ns = -1;  // At the last look.
    bool is_hidden = false;
    std::vector<std::string> fdinfo_paths;
  };

  void list_processes(std::uint64_t time_ns);
  void look_at(int pid, Process& process) const;
  void look_if_due(int pid, Process& process, std::uint64_t time_ns) const;

  std::string proc_;
  bool is_live_;
  std::map<int, Process> processes_;
  std::uint64_t listed_ns_ = 0;
  std::size_t hidden_ = 0;
};

}  // namespace warpglass::monitor
