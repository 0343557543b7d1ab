// What /proc says of threads and processes. Reading it leaves them undisturbed.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "store/host_rows.h"

namespace warpglass::collect::host {

std::string proc_path(pid_t pid, std::string_view name);
// Empty if it cannot be read.
std::string read_whole(const std::string& path);
// The names in a folder that are numbers, rising.
std::vector<pid_t> numbered_entries(const std::string& folder);
// How many this process may have open.
std::size_t descriptor_limit();
// The CPU time of the calling thread.
std::uint64_t own_cpu_ns();

// A short file that is read again and again. It stays open while descriptors are plentiful.
class ProcFile {
 public:
  explicit ProcFile(std::string path) : path_(std::move(path)) {}
  ProcFile(const ProcFile&) = delete;
  ProcFile& operator=(const ProcFile&) = delete;
  ~ProcFile();

  // Valid until the next read; empty on failure, with errno set.
  std::string_view read();

 private:
  std::string path_;
  base::Descriptor kept_;
  std::array<char, 256> text_{};
};

struct Observation {
  store::ThreadState state{};
  bool has_run = true;  // Since the last one. If not, nothing else is set.
  // Of a blocked thread, where the system tells.
  std::uint64_t sp = 0;
  std::uint64_t pc = 0;
};

class ThreadWatch {
 public:
  ThreadWatch(pid_t pid, pid_t tid);

  // Empty once the thread has ended.
  std::optional<Observation> observe();
  std::string name() const;
  // As of the last observation; 0 where the system does not tell.
  std::uint64_t cpu_ns() const { return cpu_ns_; }
  // Whether of late it has come onto a core thousands of times a second.
  bool switches_often() const { return switches_often_; }
  // The errno with which the system refused to tell where the thread blocks, or 0.
  int refusal() const { return refusal_; }

 private:
  std::optional<store::ThreadState> state_by_letter();
  void note_schedule(std::string_view schedule);

  std::string folder_;
  ProcFile schedule_;
  ProcFile call_;
  ProcFile status_;
  std::string last_schedule_;
  std::uint64_t cpu_ns_ = 0;
  std::uint64_t turns_ = 0;  // On a core, as of `turns_ns_`.
  std::uint64_t turns_ns_ = 0;
  bool switches_often_ = false;
  bool has_schedule_ = true;
  bool was_blocked_ = false;
  int failures_ = 0;  // In a row.
  int refusal_ = 0;
};

}  // namespace warpglass::collect::host
