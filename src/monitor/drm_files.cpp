#include "monitor/drm_files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "monitor/kernel_files.h"

namespace warpglass::monitor {
namespace {

constexpr std::uint64_t kListPeriodNs = 1'500'000'000;
constexpr std::uint64_t kRestNs = 3'000'000'000;
constexpr std::uint64_t kRestForEachFileNs = 200'000'000;
constexpr std::uint64_t kLongestRestNs = 30'000'000'000;

// Negative if it cannot be told.
std::int64_t cpu_time_of(std::optional<clockid_t> clock) {
  timespec time{};
  if (!clock || clock_gettime(*clock, &time) != 0) return -1;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

bool is_own_proc(const std::string& proc) {
  std::error_code error;
  return std::filesystem::equivalent(proc, "/proc", error);
}

}  // namespace

DrmFiles::DrmFiles(std::string proc) : proc_(std::move(proc)), is_live_(is_own_proc(proc_)) {}

void DrmFiles::list_processes(std::uint64_t time_ns) {
  listed_ns_ = time_ns;
  for (const std::string& name : names_in(proc_)) {
    const std::optional<std::uint64_t> number = parse_unsigned(name);
    if (!number || *number > INT32_MAX) continue;
    const auto [place, is_new] =
        processes_.try_emplace(static_cast<int>(*number), Process{time_ns});
    place->second.last_seen_ns = time_ns;
    if (clockid_t clock{}; is_new && is_live_ && clock_getcpuclockid(place->first, &clock) == 0) {
      place->second.clock = clock;
    }
  }
  std::erase_if(processes_, [&](const auto& each) { return each.second.last_seen_ns != time_ns; });
}

void DrmFiles::look_at(int pid, Process& process) const {
  const std::string folder = proc_ + std::to_string(pid);
  const std::string infos = folder + "/fdinfo/";
  const std::string links = folder + "/fd/";
  process.fdinfo_paths.clear();
  process.is_hidden = access(links.c_str(), R_OK) != 0 && errno == EACCES;
  if (process.is_hidden) return;
  // A copy of /proc may lack the links.
  const std::vector<std::string> numbers = names_in(is_live_ ? links : infos);
  process.files = numbers.size();
  for (const std::string& number : numbers) {
    constexpr std::string_view kDri = "/dev/dri/";
    std::array<char, kDri.size()> start{};
    const bool has_link = readlink((links + number).c_str(), start.data(), start.size()) >= 0;
    process.is_hidden = !has_link && errno == EACCES;
    if (process.is_hidden) return;
    if (has_link ? std::ranges::equal(start, kDri) : !is_live_) {
      process.fdinfo_paths.push_back(infos + number);
    }
  }
}

void DrmFiles::look_if_due(int pid, Process& process, std::uint64_t time_ns) const {
  if (!is_live_) return look_at(pid, process);
  if (time_ns < process.due_ns) return;
  const std::int64_t cpu_ns = cpu_time_of(process.clock);
  if (cpu_ns < 0 || cpu_ns != process.cpu_ns) look_at(pid, process);
  process.cpu_ns = cpu_ns;
  // A young process is the likeliest to open a card.
  const std::uint64_t rest =
      process.is_hidden ? kLongestRestNs : kRestNs + kRestForEachFileNs * process.files;
  process.due_ns = time_ns + std::min({rest, time_ns - process.first_seen_ns, kLongestRestNs});
}

std::vector<DrmFiles::File> DrmFiles::read(std::uint64_t time_ns) {
  if (!is_live_ || processes_.empty() || time_ns - listed_ns_ >= kListPeriodNs) {
    list_processes(time_ns);
  }
  std::vector<File> files;
  hidden_ = 0;
  for (auto& [pid, process] : processes_) {
    look_if_due(pid, process, time_ns);
    hidden_ += process.is_hidden ? 1 : 0;
    for (const std::string& path : process.fdinfo_paths) {
      if (std::optional<std::string> text = read_text(path))
        files.push_back({pid, *std::move(text)});
    }
  }
  return files;
}

}  // namespace warpglass::monitor
