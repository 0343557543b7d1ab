#pragma once

#include <vector>

#include "agent/vulkan/recording.h"

namespace warpglass::agent::vulkan {

// The labels that are open on a queue. One may begin in one command buffer and end in another.
class Labels {
 public:
  // For a step that is a label's beginning or end, or a mark.
  void follow(const Step& step, std::uint64_t now_ns);
  // An object's name is a label around what it holds, and is no part of the program's nesting.
  void within(std::uint32_t name, std::uint64_t now_ns, const auto& body) {
    if (name == 0) return body();
    const std::uint64_t id = open(name, now_ns, true);
    body();
    std::erase_if(open_, [&](const Label& each) { return each.is_a_name && each.id == id; });
  }
  // 0 if there is none.
  std::uint64_t innermost() const { return open_.empty() ? 0 : open_.back().id; }

 private:
  struct Label {
    std::uint64_t id;  // 0 if it began outside a window.
    bool is_a_name;
  };

  std::uint64_t open(std::uint32_t name, std::uint64_t now_ns, bool is_a_name);

  std::vector<Label> open_;
};

}  // namespace warpglass::agent::vulkan
