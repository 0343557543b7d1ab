#include "collect/agents.h"

#include "base/environment.h"
#include "base/installation.h"
#include "base/text.h"
#include "collect/level_zero_drivers.h"
#include "collect/opencl_loaders.h"
#include "wire/opencl_loader.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPreloadName = "libwarpglass_opencl_preload.so";

enum class Place { first, last };

// The user's list with our library. A run inside a run must not have it twice.
std::string with_ours(const std::string& theirs, const fs::path& ours, Place place) {
  std::string list;
  for (const std::string_view item : base::split(theirs, ':')) {
    if (item.empty() || fs::path(item).filename() == ours.filename()) continue;
    list.append(":").append(item);
  }
  return place == Place::first ? ours.string() + list : (list + ":" + ours.string()).substr(1);
}

std::string list_with(const char* variable, const fs::path& ours, Place place) {
  return with_ours(base::environment(variable).value_or(""), ours, place);
}

// False if the library is missing, or has a path that LD_PRELOAD cannot take.
bool preload(const fs::path& library, Variables& variables) {
  std::error_code ignored;
  if (library.native().find_first_of(" :") != std::string::npos || !exists(library, ignored))
    return false;
  const auto earlier = variables.find("LD_PRELOAD");
  const std::string theirs =
      earlier != variables.end() ? earlier->second : base::environment("LD_PRELOAD").value_or("");
  variables["LD_PRELOAD"] = with_ours(theirs, library, Place::last);
  // AddressSanitizer ends a program in which any library comes before its own.
  variables["ASAN_OPTIONS"] =
      "verify_asan_link_order=0:" + base::environment("ASAN_OPTIONS").value_or("");
  return true;
}

void add_preload(const fs::path& library, Variables& variables,
                 std::vector<store::Notice>& notices) {
  if (preload(library, variables)) return;
  notices.push_back({"no_layers",
                     "the OpenCL loader is too old for layers, and " + library.string() +
                         " is missing or has a space in its path, so it cannot be preloaded",
                     kGetLayerLoader});
}

// Its library must come before OpenCL's, to which it passes on.
void add_level_zero(const fs::path& agent, Variables& variables,
                    std::vector<store::Notice>& notices) {
  const fs::path library = agent.parent_path() / "libwarpglass_level_zero_preload.so";
  if (preload(library, variables)) {
    variables["ZE_ENABLE_TRACING_LAYER"] = "1";
    return;
  }
  notices.push_back({"missing_agent",
                     library.string() + " cannot be preloaded, so Level Zero goes unseen",
                     "build Warpglass again, in a path without spaces or colons"});
}

void add_opencl(const fs::path& agent, const std::string& program, Variables& variables,
                std::vector<store::Notice>& notices) {
  // The loader puts the first layer nearest the driver, so the user's own see what they saw before.
  variables[wire::kLayersVariable] = list_with(wire::kLayersVariable, agent, Place::first);
  variables[wire::kDriverListVariable] = list_with(wire::kDriverListVariable, agent, Place::last);
  const std::optional<std::string> choice = base::environment(kPreloadVariable);
  if (choice ? *choice != "0" : may_get_oldest_loader(program)) {
    add_preload(agent.parent_path() / kPreloadName, variables, notices);
  }
}

// Every loader looks for implicit layers there, and needs nothing else to load them.
void add_vulkan(const fs::path& agent, Variables& variables) {
  constexpr const char* kDataFolders = "XDG_DATA_DIRS";
  const std::string ours = agent.parent_path() / "share";
  const std::string theirs =
      base::environment(kDataFolders).value_or("/usr/local/share:/usr/share");
  variables[kDataFolders] = theirs.starts_with(ours + ":") ? theirs : ours + ":" + theirs;
}

void inject(const std::string& host, const char* variable, const fs::path& agent,
            Variables& variables, std::vector<store::Notice>& notices) {
  variables[variable] = agent;
  const std::optional<std::string> theirs = base::environment(variable);
  if (!theirs || fs::path(*theirs).filename() == agent.filename()) return;
  notices.push_back({"displaced_injection",
                     host + " loads one injection library, so ours took the place of " + *theirs,
                     "run the other tool apart from Warpglass"});
}

}  // namespace

std::optional<fs::path> find_agent(wire::Api api) {
  std::error_code ignored;
  const fs::path agent =
      base::installed_part("libwarpglass_" + std::string(store::name_of(api)) + ".so");
  return exists(agent, ignored) ? std::optional(agent) : std::nullopt;
}

Variables agent_variables(const std::string& program, std::vector<store::Notice>& notices) {
  Variables variables;
  const std::optional<fs::path> level_zero = find_agent(wire::Api::level_zero);
  if (level_zero && find_level_zero_driver()) add_level_zero(*level_zero, variables, notices);
  const std::optional<fs::path> opencl = find_agent(wire::Api::opencl);
  if (!opencl) {
    notices.push_back({"missing_agent",
                       "lib/warpglass/libwarpglass_opencl.so is missing, so OpenCL goes unseen",
                       kBuildAgents});
  } else if (base::contains(opencl->native(), ":")) {
    notices.push_back(
        {"missing_agent",
         "the loaders of OpenCL and Vulkan cannot take the colon in the path " + opencl->string(),
         "move Warpglass to a path without one"});
  } else {
    add_opencl(*opencl, program, variables, notices);
  }
  if (const std::optional<fs::path> vulkan = find_agent(wire::Api::vulkan))
    add_vulkan(*vulkan, variables);
  if (const std::optional<fs::path> cuda = find_agent(wire::Api::cuda)) {
    inject("CUDA", kInjectionVariable, *cuda, variables, notices);
    inject("NVTX", kNvtxVariable, *cuda, variables, notices);
  }
  return variables;
}

}  // namespace warpglass::collect
