#include "agent/vulkan/labels.h"

#include <algorithm>

namespace warpglass::agent::vulkan {
namespace {

// Some programs never end theirs.
constexpr std::size_t kMostOpen = 1024;

}  // namespace

std::uint64_t Labels::open(std::uint32_t name, std::uint64_t now_ns, bool is_a_name) {
  const std::uint64_t id = is_recording() ? new_id() : 0;
  if (id != 0) write(wire::LabelRecord{id, innermost(), now_ns, name, thread_id()});
  if (open_.size() == kMostOpen) open_.erase(open_.begin());
  open_.push_back({id, is_a_name});
  return id;
}

void Labels::follow(const Step& step, std::uint64_t now_ns) {
  if (step.type != Step::Type::label_end) open(step.name, now_ns, false);
  if (step.type == Step::Type::label_begin) return;
  const auto last =
      std::find_if(open_.rbegin(), open_.rend(), [](const Label& each) { return !each.is_a_name; });
  if (last != open_.rend()) open_.erase(std::prev(last.base()));
}

}  // namespace warpglass::agent::vulkan
