#include "collect/host/call_sites.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace warpglass::collect::host {
namespace {

using Bytes = std::span<const std::uint8_t>;

constexpr std::uint8_t kCall = 0xe8;
constexpr std::uint8_t kJump = 0xe9;
constexpr std::uint8_t kShortJump = 0xeb;
// The middle three bits of the next byte say whether it calls or jumps.
constexpr std::uint8_t kThroughOperand = 0xff;
constexpr int kCalls = 2;
constexpr int kJumps = 4;
constexpr std::uint8_t kJumpThroughSlot = 0x25;
constexpr std::size_t kLongestCall = 7;
constexpr std::size_t kMostScannedBytes = 16384;
constexpr Address kSmallFunctionBytes = 256;
constexpr int kMostTailCalls = 2;

Address displacement(Bytes code) {
  std::int32_t number = 0;
  std::memcpy(&number, code.data(), sizeof number);
  return static_cast<Address>(std::int64_t{number});
}

// The length of a call or jump through a register or memory at the start of `code`, or 0.
std::size_t indirect_length(Bytes code, int operation) {
  if (code.size() < 2 || code[0] != kThroughOperand || (code[1] >> 3 & 7) != operation) return 0;
  const int mode = code[1] >> 6;
  if (mode == 3) return 2;
  const bool has_index = (code[1] & 7) == 4;
  if (has_index && code.size() < 3) return 0;
  const bool has_no_base = mode == 0 && (code[has_index ? 2 : 1] & 7) == 5;
  return 2 + (has_index ? 1 : 0) + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

}  // namespace

Address CallSites::start_of_function(Address address) {
  const Code code = space_.code_at(address);
  const std::optional<Extent> function = code ? code.module->function(code.address) : std::nullopt;
  return function ? address - (code.address - function->start) : 0;
}

// A call into another library goes to a stub that jumps through a slot.
Address CallSites::past_stub(Address target) {
  constexpr std::array<std::uint8_t, 4> kLandingPad{0xf3, 0x0f, 0x1e, 0xfa};
  constexpr std::uint8_t kBoundPrefix = 0xf2;
  const Code code = space_.code_at(target);
  const Bytes stub = code ? code.module->code(code.address, 11) : Bytes();
  if (stub.size() < 11) return target;
  std::size_t at = std::ranges::equal(stub.first(4), kLandingPad) ? 4 : 0;
  if (stub[at] == kBoundPrefix) ++at;
  if (stub[at] != kThroughOperand || stub[at + 1] != kJumpThroughSlot) return target;
  const Address slot = target + at + 6 + displacement(stub.subspan(at + 2));
  const Address bound = space_.word(slot).value_or(0);
  return bound != 0 && start_of_function(bound) == bound ? bound : 0;
}

CallSites::Site CallSites::decode(Address return_address) {
  const Code code = space_.code_at(return_address - 1);
  const Bytes bytes = code.module->code(code.address + 1 - kLongestCall, kLongestCall);
  if (bytes.size() < kLongestCall) return {};
  Site site{code, start_of_function(return_address - 1)};
  const Address operand = return_address + displacement(bytes.last(4));
  if (bytes[kLongestCall - 5] == kCall && space_.code_at(operand).module == code.module) {
    site.target = past_stub(operand);
    return site;
  }
  for (std::size_t length = 2; length <= kLongestCall; ++length) {
    if (indirect_length(bytes.last(length), kCalls) == length) return site;
  }
  return {};
}

const CallSites::Site& CallSites::before(Address return_address) {
  static constexpr Site kNone;
  if (!kCanUnwind || !space_.code_at(return_address - 1)) return kNone;
  if (std::exchange(code_changes_, space_.code_changes()) != space_.code_changes()) {
    sites_.clear();
    links_.clear();
  }
  const auto [place, is_new] = sites_.try_emplace(return_address);
  if (is_new) place->second = decode(return_address);
  return place->second;
}

// It scans bytes and not instructions, but few bytes happen to spell a jump to a function's start.
CallSites::Link CallSites::jumps_to(Address from, Address callee, int depth) {
  if (start_of_function(from) == callee) return Link::certain;
  const Code code = space_.code_at(from);
  const std::optional<Extent> function = code ? code.module->function(code.address) : std::nullopt;
  if (!function) return Link::possible;
  if (depth == kMostTailCalls + 1) return Link::impossible;
  const Address size = function->end - code.address;
  const Bytes bytes = code.module->code(code.address, std::min(size, kMostScannedBytes));
  Link best = Link::impossible;
  for (std::size_t at = 0; at + 2 <= bytes.size() && best != Link::certain; ++at) {
    const Bytes rest = bytes.subspan(at);
    const bool is_branch = at > 0 && bytes[at - 1] == 0x0f && (rest[0] & 0xf0) == 0x80;
    Address target = from;
    if ((rest[0] == kJump || is_branch) && rest.size() >= 5) {
      target += at + 5 + displacement(rest.subspan(1));
    } else if (rest[0] == kShortJump) {
      target += at + 2 + static_cast<std::int8_t>(rest[1]);
    } else if (size <= kSmallFunctionBytes && indirect_length(rest, kJumps) != 0) {
      best = Link::possible;
    }
    if (target - from < size || space_.code_at(target).module != code.module) continue;
    target = past_stub(target);
    // The rare paths of a function lie apart, and are entered anywhere.
    const Address start = start_of_function(target);
    if (target != 0 && (start == target || (start == callee && rest[0] != kShortJump))) {
      best = std::max(best, jumps_to(target, callee, depth + 1));
    }
  }
  return best;
}

CallSites::Link CallSites::link(const Site& site, Address callee) {
  if (site.target == 0 || callee == 0) return Link::possible;
  if (site.target == callee) return Link::certain;
  const auto [place, is_new] = links_.try_emplace({site.target, callee});
  if (is_new) place->second = jumps_to(site.target, callee, 0);
  return place->second;
}

}  // namespace warpglass::collect::host
