#include "monitor/drm_files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <filesystem>

#include "monitor/kernel_files.h"

namespace warpglass::monitor {
namespace {

constexpr std::uint64_t kRestForEachFileNs = 200'000'000;
constexpr std::uint64_t kLongestRestNs = 30'000'000'000;

// Negative if it cannot be told.
std::int64_t cpu_time_of(int pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) return -1;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

bool is_own_proc(const std::string& proc) {
  std::error_code error;
  return std::filesystem::equivalent(proc, "/proc", error);
}

}  // namespace

DrmFiles::DrmFiles(std::string proc) : proc_(std::move(proc)), is_live_(is_own_proc(proc_)) {}

void DrmFiles::look_at(int pid, Process& process, std::uint64_t time_ns) const {
  if (is_live_) {
    if (time_ns < process.due_ns) return;
    const std::int64_t cpu_ns = cpu_time_of(pid);
    if (cpu_ns >= 0 && cpu_ns == process.cpu_ns) return;
    process.cpu_ns = cpu_ns;
  }
  const std::string folder = proc_ + std::to_string(pid);
  const std::string infos = folder + "/fdinfo/";
  const std::string links = folder + "/fd/";
  process.fdinfo_paths.clear();
  process.is_hidden = access(links.c_str(), R_OK) != 0 && errno == EACCES;
  const auto numbers = process.is_hidden ? std::vector<std::string>() : names_in(infos);
  for (const std::string& number : numbers) {
    constexpr std::string_view kDri = "/dev/dri/";
    std::array<char, kDri.size()> start{};
    const bool has_link = readlink((links + number).c_str(), start.data(), start.size()) >= 0;
    if (!has_link && errno == EACCES) {
      process.is_hidden = true;
      break;
    }
    // A copy of /proc may lack the links.
    if (has_link ? std::ranges::equal(start, kDri) : !is_live_) {
      process.fdinfo_paths.push_back(infos + number);
    }
  }
  // A young process is the likeliest to open a card.
  const std::uint64_t rest =
      process.is_hidden ? kLongestRestNs : kRestForEachFileNs * numbers.size();
  process.due_ns = time_ns + std::min({rest, time_ns - process.first_seen_ns, kLongestRestNs});
}

std::vector<DrmFiles::File> DrmFiles::read(std::uint64_t time_ns) {
  for (const std::string& name : names_in(proc_)) {
    const std::optional<std::uint64_t> number = parse_unsigned(name);
    if (!number || *number > INT32_MAX) continue;
    const auto pid = static_cast<int>(*number);
    Process& process = processes_.try_emplace(pid, Process{time_ns}).first->second;
    process.last_seen_ns = time_ns;
    look_at(pid, process, time_ns);
  }
  std::erase_if(processes_, [&](const auto& each) { return each.second.last_seen_ns != time_ns; });

  std::vector<File> files;
  hidden_ = 0;
  for (const auto& [pid, process] : processes_) {
    hidden_ += process.is_hidden ? 1 : 0;
    for (const std::string& path : process.fdinfo_paths) {
      if (std::optional<std::string> text = read_text(path))
        files.push_back({pid, *std::move(text)});
    }
  }
  return files;
}

}  // namespace warpglass::monitor
