#include "store/rows.h"

#include "store/tool_rows.h"

namespace warpglass::store {
namespace {

// Codes come from files, so any may turn up.
std::string_view name_or_other(auto code, std::initializer_list<std::string_view> names) {
  const auto index = static_cast<std::size_t>(code);
  return index < names.size() ? names.begin()[index] : "other";
}

}  // namespace

std::string_view name_of(wire::Api api) {
  return name_or_other(api, {"other", "opencl", "cuda", "vulkan", "level_zero"});
}

std::string_view title_of_api(std::string_view api) {
  if (api == "vulkan") return "Vulkan";
  if (api == "level_zero") return "Level Zero";
  return api == "cuda" ? "CUDA" : "OpenCL";
}

std::string_view name_of(CallKind kind) {
  return name_or_other(kind, {"other", "enqueue", "wait", "allocate", "compile"});
}

std::string_view name_of(CommandKind kind) {
  return name_or_other(
      kind, {"launch", "copy_to_device", "copy_to_host", "copy_on_device", "copy_on_host", "fill",
             "map", "unmap", "migrate", "other", "barrier"});
}

std::string_view name_of(CommandState state) {
  return name_or_other(state,
                       {"completed", "incomplete", "failed", "absurd", "untimed", "accompanying"});
}

std::string_view name_of(RangeKind kind) {
  return name_or_other(kind, {"push_pop", "start_end", "mark", "label"});
}

std::string_view name_of(SliceKind kind) {
  return name_or_other(kind, {"launch", "core", "warp"});
}

}  // namespace warpglass::store
