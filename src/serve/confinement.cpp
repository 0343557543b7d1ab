#include "serve/confinement.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <set>

#include "base/cuda_parts.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/text.h"
#include "compile/targets/compilers.h"

namespace warpglass::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kReadFile = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE;

long landlock_version() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

// Version 2 adds a right to move files, and version 3 one to cut them.
std::uint64_t all_rights() {
  return (std::uint64_t{LANDLOCK_ACCESS_FS_MAKE_SYM} << std::min(landlock_version(), 3L)) - 1;
}

std::set<fs::path> prefixes_of_compilers() {
  const fs::path data = base::data_directory();
  std::set<fs::path> prefixes{"/",         "/usr",           "/usr/local",  "/usr/local/cuda",
                              "/opt/rocm", "/opt/rocm/llvm", data / "cuda", data / "rocm"};
  for (const char* variable : {"CUDA_HOME", "ROCM_PATH"}) {
    if (const auto folder = base::environment(variable)) prefixes.insert(*folder);
  }
  const auto add_prefix_of = [&](const std::optional<fs::path>& program) {
    std::error_code ignored;
    if (program) prefixes.insert(fs::canonical(*program, ignored).parent_path().parent_path());
  };
  for (const char* name : {"nvcc", "ptxas", "gcc", "ocloc", "iga64", "glslangValidator", "glslang"})
    add_prefix_of(base::find_program(name));
  add_prefix_of(base::find_nvdisasm());
  try {
    add_prefix_of(compile::require_llvm("clang"));
  } catch (const base::Error&) {  // NOLINT(bugprone-empty-catch): the analyzer says so, if needed.
  }
  return prefixes;
}

// Never a whole prefix, which may be the user's home.
std::vector<fs::path> readable_places() {
  std::vector<fs::path> places{"/proc/self/exe", base::installed_part(""), "/etc/ld.so.cache",
                               "/usr/share/vulkan", "/dev/urandom"};
  for (const fs::path& prefix : prefixes_of_compilers()) {
    if (!prefix.is_absolute()) continue;
    for (const char* part :
         {"bin", "lib", "lib64", "libexec", "include", "nvvm", "targets", "amdgcn"})
      places.push_back(prefix / part);
  }
  const std::string libraries = base::environment("LD_LIBRARY_PATH").value_or("");
  for (const fs::path folder : base::split(libraries, ':')) {
    if (folder.is_absolute() && folder.filename().string().starts_with("lib"))
      places.push_back(folder);
  }
  return places;
}

// A place that is missing needs no rule.
void allow(const base::Descriptor& rules, const fs::path& place, std::uint64_t rights) {
  const base::Descriptor opened(open(place.c_str(), O_PATH | O_CLOEXEC));
  const landlock_path_beneath_attr rule{rights, opened.get()};
  if (opened &&
      syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0) {
    throw base::system_error("cannot let compilers use " + place.string());
  }
}

}  // namespace

bool can_confine() {
  return landlock_version() > 0;
}

base::Descriptor rules_for_compiling(const fs::path& folder) {
  const landlock_ruleset_attr handled{all_rights()};
  base::Descriptor rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (!rules) throw base::system_error("cannot confine the compilers");
  for (const fs::path& place : readable_places()) {
    std::error_code ignored;
    allow(rules, place,
          kReadFile | (fs::is_directory(place, ignored) ? LANDLOCK_ACCESS_FS_READ_DIR : 0));
  }
  allow(rules, "/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE);
  allow(rules, folder, all_rights() & ~LANDLOCK_ACCESS_FS_EXECUTE);
  return rules;
}

bool submit_to(const base::Descriptor& rules) {
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0;
}

}  // namespace warpglass::serve
