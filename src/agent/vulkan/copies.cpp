#include "agent/vulkan/copies.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "agent/common/errno_keeper.h"

namespace warpglass::agent::vulkan {
namespace {

constexpr std::size_t kLargestLink = 512;  // Twice the largest structure that can extend another.
constexpr std::size_t kMostBytes = std::size_t{1} << 20;
constexpr std::size_t kSmallestPage = 4096;
constexpr int kMostLinks = 1024;

}  // namespace

void* Copies::allocate(std::size_t bytes) {
  return blocks_.emplace_back(bytes / sizeof(std::uint64_t) + 1).data();
}

void* Copies::read(const void* from, std::size_t least, std::size_t most) {
  if (from == nullptr || least == 0 || most > kMostBytes) return nullptr;
  const ErrnoKeeper keeper;
  auto* start = static_cast<char*>(const_cast<void*>(from));
  // The kernel copies each piece whole or not at all.
  const std::size_t first =
      std::min(most, kSmallestPage - reinterpret_cast<std::uintptr_t>(from) % kSmallestPage);
  const std::array pieces{iovec{start, first}, iovec{start + first, most - first}};
  const iovec copy{allocate(most), most};
  const ssize_t bytes = process_vm_readv(getpid(), &copy, 1, pieces.data(), pieces.size(), 0);
  if (bytes < 0 && errno != EFAULT) {
    throw base::Error(base::system_error("the process may not call process_vm_readv").what(),
                      "allow that call in its sandbox");
  }
  return bytes >= static_cast<ssize_t>(least) ? copy.iov_base : nullptr;
}

Copies::Link* Copies::chain(const void* first, const std::function<bool(Link&)>& keep) {
  Link start{};
  Link* last = &start;
  for (int links = 0; links < kMostLinks; ++links) {
    auto* copy = static_cast<Link*>(read(first, sizeof(Link), kLargestLink));
    if (copy == nullptr) break;
    first = copy->pNext;
    if (keep(*copy)) last = last->pNext = copy;
  }
  last->pNext = nullptr;
  return start.pNext;
}

}  // namespace warpglass::agent::vulkan
