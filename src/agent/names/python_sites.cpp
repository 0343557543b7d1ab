#include "agent/names/python_sites.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "agent/common/spool.h"
#include "agent/names/memo.h"
#include "base/text.h"

namespace warpglass::agent::names {
namespace {

// Whose code a file holds.
enum class Owner : std::uint32_t {
  user = 1,
  typed,      // "<string>": the program of `python -c`, or code that a framework made up.
  library,    // An installed package, such as torchvision, or what torch.compile wrote.
  framework,  // Python itself, and the packages that turn calls into launches.
};

constexpr std::array<std::string_view, 14> kFrameworks{
    "torch",      "functorch", "triton", "cupy", "cupyx",  "cupy_backends", "numba",
    "numba_cuda", "cuda",      "pycuda", "jax",  "jaxlib", "tensorflow",    "warp"};

// The functions that Triton and torch.compile make up to launch a kernel.
constexpr std::array<std::string_view, 2> kLaunchers{"launcher", "dynamic_func"};

bool is_among(const auto& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// Inductor names each file after a hash, in a folder named after that hash's start.
bool is_inductors(const std::vector<std::string_view>& parts) {
  const std::string_view name = parts.back();
  return parts.size() > 1 && name.size() == 55 && name.substr(1, 2) == parts[parts.size() - 2];
}

Owner owner_of_path(std::string_view path) {
  if (path == "<string>") return Owner::typed;
  if (path.starts_with('<')) {
    const bool is_prompt = path.starts_with("<stdin") || base::contains(path, "python-input");
    return is_prompt ? Owner::user : Owner::framework;
  }
  const std::vector<std::string_view> parts = base::split(path, '/');
  for (std::size_t i = parts.size() - 1; i-- > 0;) {
    if (parts[i] == "site-packages" || parts[i] == "dist-packages") {
      return is_among(kFrameworks, parts[i + 1]) ? Owner::framework : Owner::library;
    }
    if (i > 0 && parts[i - 1].starts_with("lib") && parts[i].starts_with("python3.")) {
      return Owner::framework;
    }
  }
  // A framework may also run from its source tree, or from a folder on PYTHONPATH.
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    if (!is_among(kFrameworks, parts[i])) continue;
    const std::string folder(path.data(), parts[i + 1].data());
    for (const char* sign : {"_tensor.py", "runtime/jit.py", "_environment.py"}) {
      if (access((folder + sign).c_str(), F_OK) == 0) return Owner::framework;
    }
  }
  return is_inductors(parts) ? Owner::library : Owner::user;
}

// For one walk along a stack, whose neighbouring frames are often in one file.
class Owners {
 public:
  Owner of(PythonFrame frame) {
    const PythonText file = frame.file();
    if (!file_ || !file.is_same_object(*file_)) {
      file_ = file;
      owner_ = static_cast<Owner>(Memo<struct Files>::find_or_make(
          file.hash(), [&] { return static_cast<std::uint32_t>(owner_of_path(file.utf8())); }));
    }
    const bool is_launcher =
        owner_ == Owner::typed && is_among(kLaunchers, frame.function().utf8());
    return is_launcher ? Owner::framework : owner_;
  }

 private:
  std::optional<PythonText> file_;
  Owner owner_ = Owner::user;
};

wire::PythonLine line_of(PythonFrame frame) {
  if (!frame) return {};
  return {quick_name_id(frame.file().utf8()), quick_name_id(frame.function().utf8()), frame.line()};
}

}  // namespace

std::uint32_t python_site(PythonFrame boundary) {
  PythonFrame own;
  PythonFrame library;
  Owners owners;
  for (PythonFrame frame = PythonFrame::innermost(); frame && frame != boundary;
       frame = frame.caller()) {
    const Owner owner = owners.of(frame);
    if (owner == Owner::library && !library) library = frame;
    if (owner == Owner::user || (owner == Owner::typed && !own)) own = frame;
    if (owner == Owner::user) break;
  }
  if (!own && !library) return 0;
  const std::uint64_t key = key_of(own.position_key(), library.position_key(), thread_id());
  return Memo<struct Sites>::find_or_make(key, [&] {
    const wire::PythonSiteRecord site{new_small_id(), thread_id(), line_of(own), line_of(library)};
    return write(site) ? site.id : 0;
  });
}

}  // namespace warpglass::agent::names
