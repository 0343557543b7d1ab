#include "collect/process_table.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/files.h"

namespace warpglass::collect {
namespace {

struct Living {
  std::string name;
  pid_t parent = 0;
};

// The file reads "PID (NAME) STATE PARENT ...", and the name may hold anything.
std::optional<Living> look_up(pid_t pid) {
  const auto line = base::try_read_file("/proc/" + std::to_string(pid) + "/stat").value_or("");
  const std::size_t open = line.find('(');
  const std::size_t close = line.rfind(')');
  if (close == std::string::npos || close + 4 >= line.size() || line[close + 2] == 'Z') return {};
  return Living{line.substr(open + 1, close - open - 1), std::atoi(line.c_str() + close + 4)};
}

std::map<pid_t, Living> all_living() {
  std::map<pid_t, Living> all;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", no_proc)) {
    const pid_t pid = std::atoi(entry.path().filename().c_str());
    if (const auto process = pid > 0 ? look_up(pid) : std::nullopt) all.emplace(pid, *process);
  }
  return all;
}

}  // namespace

bool is_alive(pid_t pid) {
  return look_up(pid).has_value();
}

pid_t parent_of(pid_t pid) {
  return look_up(pid).value_or(Living{}).parent;
}

std::map<pid_t, std::string> living_children() {
  std::map<pid_t, std::string> children;
  for (const auto& [pid, process] : all_living()) {
    if (process.parent == getpid()) children.emplace(pid, process.name);
  }
  return children;
}

std::vector<pid_t> family_of(pid_t pid) {
  const std::map<pid_t, Living> all = all_living();
  std::vector<pid_t> family{pid};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const auto& [each, process] : all) {
      if (process.parent == family[next] && each != pid) family.push_back(each);
    }
  }
  return family;
}

}  // namespace warpglass::collect
