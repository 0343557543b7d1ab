// Copies of the structures that a program hands to Vulkan.
//
// A pointer that Vulkan ignores may lead anywhere, and an extension's structure may be newer than
// our headers. So the kernel does the reading, which fails where we would crash.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <vector>

#include "agent/vulkan/driver.h"

namespace warpglass::agent::vulkan {

// Holds them for as long as it lives. Everything throws base::Error if the kernel refuses its help.
class Copies {
 public:
  using Link = VkBaseOutStructure;

  // Null unless all can be read.
  template <typename T>
  T* of(const T* items, std::size_t count = 1) {
    return static_cast<T*>(read(items, count * sizeof(T), count * sizeof(T)));
  }
  // A chain with the links for which `keep` is true. It may edit each copy.
  Link* chain(const void* first, const std::function<bool(Link&)>& keep);
  // Puts a new link of zeros at the start of a chain.
  template <typename T>
  T& prepend(Link*& first, VkStructureType type) {
    auto* link = static_cast<Link*>(allocate(sizeof(T)));
    *link = {type, first};
    return *reinterpret_cast<T*>(first = link);
  }

 private:
  void* allocate(std::size_t bytes);
  void* read(const void* from, std::size_t least, std::size_t most);

  std::deque<std::vector<std::uint64_t>> blocks_;
};

}  // namespace warpglass::agent::vulkan
