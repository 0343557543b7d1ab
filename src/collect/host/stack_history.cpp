#include "collect/host/stack_history.h"

#include <algorithm>

namespace warpglass::collect::host {
namespace {

constexpr std::size_t kStackWord = sizeof(Address);
constexpr std::size_t kMostWords = 16384;
constexpr std::size_t kSpareWords = 512;
// A large frame that is not written to would hide the calls below it.
constexpr unsigned kUpdatesPerWholeOne = 16;

bool read_up_to(AddressSpace& space, Address end, std::span<Address> words) {
  return space.read(end - words.size_bytes(), std::as_writable_bytes(words)) == words.size_bytes();
}

}  // namespace

void StackHistory::start_anew(AddressSpace& space, Address base) {
  base_ = base;
  lowest_write_ = 0;
  // A small stack may have a guard page within reach.
  stack_.words.resize(kMostWords);
  while (!stack_.words.empty() && !read_up_to(space, base, stack_.words)) {
    stack_.words.resize(stack_.words.size() > kSpareWords ? stack_.words.size() / 2 : 0);
  }
  stack_.start = base - stack_.words.size() * kStackWord;
  usual_words_ = stack_.words.size();
}

void StackHistory::update(AddressSpace& space, Address base) {
  if (base != base_ || stack_.words.empty()) return start_anew(space, base);
  const bool is_whole = updates_++ % kUpdatesPerWholeOne == 0;
  std::vector<Address> now(is_whole ? stack_.words.size() : usual_words_);
  if (!read_up_to(space, base, now)) return start_anew(space, base);
  const std::span before = std::span(stack_.words).last(now.size());
  const auto depth = static_cast<std::size_t>(now.end() - std::ranges::mismatch(now, before).in1);
  if (depth == 0) return;
  std::ranges::copy(std::span(now).last(depth), before.last(depth).begin());
  lowest_write_ = base - depth * kStackWord;
  const std::size_t needed = std::min(depth + kSpareWords, stack_.words.size());
  if (depth + kSpareWords / 2 > now.size()) updates_ = 0;  // It may have gone deeper still.
  usual_words_ = is_whole ? needed : std::max(usual_words_, needed);
}

}  // namespace warpglass::collect::host
