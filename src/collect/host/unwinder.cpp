#include "collect/host/unwinder.h"

#include <algorithm>

namespace warpglass::collect::host {
namespace {

using Link = CallSites::Link;

constexpr std::size_t kMostFrames = 256;
constexpr std::size_t kMostSlots = 2048;
constexpr Address kWord = sizeof(Address);

// How far a link between two frames can be trusted.
constexpr int kGuessed = 1;  // Nothing speaks against it.
constexpr int kPlaced = 2;   // The frame's size, or a saved frame pointer, says where it is.
constexpr int kCalled = 3;   // The call names the function.

std::optional<Address> value_at(const Place& place, std::optional<Address> callers_sp,
                                const Registers& registers, const StackCopy& stack) {
  using enum Place::Base;
  const std::optional<Address> base = place.base == frame ? callers_sp
                                      : place.base == sp  ? registers.sp
                                      : place.base == bp  ? registers.bp
                                      : place.base == bx  ? registers.bx
                                                          : std::nullopt;
  if (!base) return std::nullopt;
  const Address sum = *base + static_cast<Address>(place.offset);
  return place.is_stored ? stack.at(sum) : sum;
}

std::optional<Registers> step_out(const UnwindRule& rule, const Registers& registers,
                                  const StackCopy& stack) {
  const std::optional<Address> frame = value_at(rule.frame, std::nullopt, registers, stack);
  const std::optional<Address> pc = value_at(rule.return_address, frame, registers, stack);
  if (!frame || !pc || *frame <= registers.sp) return std::nullopt;
  const auto restored = [&](const Place& place, std::optional<Address> now) {
    if (place.base == Place::Base::unchanged) return now;
    // In an epilogue, the rule still names the slot from which it was popped.
    const bool is_popped = place.base == Place::Base::frame && *frame + place.offset < registers.sp;
    return is_popped ? now : value_at(place, frame, registers, stack);
  };
  return Registers{*pc, *frame, restored(rule.bp, registers.bp), restored(rule.bx, registers.bx)};
}

}  // namespace

Chain Unwinder::unwind(Registers registers, const StackCopy& stack) {
  Chain chain;
  // A return address may lie just past its function's end.
  for (Address pc = registers.pc; chain.size() < kMostFrames;) {
    Code code = space_.code_at(pc);
    if (!code && space_.look_again()) code = space_.code_at(pc);
    if (!code) break;
    chain.push_back(pc);
    const UnwindRule& rule = code.module->rule(code.address);
    if (rule.is_outermost) break;
    const std::optional<Registers> caller = step_out(rule, registers, stack);
    if (!caller) {
      finish_by_search(registers, pc, stack, chain);
      break;
    }
    registers = *caller;
    pc = registers.pc - (rule.is_signal_return ? 0 : 1);
  }
  std::ranges::reverse(chain);
  return chain;
}

// Slots lie in falling order, so the search runs from the nearest caller outward.
void Unwinder::guess_caller(Slot& slot, Address function, const std::vector<Slot>& slots) {
  for (std::size_t i = slots.size(); i-- > 0 && slot.trust < kCalled;) {
    const Link link = sites_.link({.target = slots[i].target}, function);
    const int trust = link == Link::certain ? kCalled : link == Link::possible ? kGuessed : 0;
    if (trust <= slot.trust) continue;
    slot.caller = i;
    slot.trust = trust;
  }
}

void Unwinder::find_caller(Slot& slot, const CallSites::Site& site, const std::vector<Slot>& slots,
                           const StackCopy& stack) {
  const auto try_place = [&](Address place) {
    const auto found = std::ranges::lower_bound(slots, place, std::greater(), &Slot::place);
    if (found == slots.end() || found->place != place) return;
    const Link link = sites_.link({.target = found->target}, site.function);
    if (link == Link::impossible) return;
    slot.caller = found - slots.begin();
    slot.trust = link == Link::certain ? kCalled : kPlaced;
  };
  const Place frame = site.code.module->rule(site.code.address).frame;
  if (frame.base == Place::Base::sp && !frame.is_stored) {
    return try_place(slot.place + static_cast<Address>(frame.offset));
  }
  // A callee that keeps a frame pointer saves its caller's just below the return address.
  try_place(stack.at(slot.place - kWord).value_or(0) + kWord);
  if (!slot.caller) guess_caller(slot, site.function, slots);
}

std::vector<Unwinder::Slot> Unwinder::find_slots(const StackCopy& stack, Address lowest) {
  std::vector<Slot> slots;
  for (std::size_t i = stack.words.size(); i-- > 0 && slots.size() < kMostSlots;) {
    const Address place = stack.start + i * kWord;
    if (place < lowest) break;
    if (stack.words[i] == 0) continue;
    const CallSites::Site site = sites_.before(stack.words[i]);
    if (!site.code) continue;
    Slot slot{place, stack.words[i], site.target};
    const bool is_outermost = site.code.module->rule(site.code.address).is_outermost;
    if (!is_outermost) find_caller(slot, site, slots, stack);
    if (slot.caller || (is_outermost && slots.empty())) slots.push_back(slot);
  }
  return slots;
}

// For a frame that has no rule, or whose rule needs a register that is not known.
void Unwinder::finish_by_search(const Registers& registers, Address pc, const StackCopy& stack,
                                Chain& chain) {
  const std::vector<Slot> slots = find_slots(stack, registers.sp);
  Slot here;
  guess_caller(here, sites_.start_of_function(pc), slots);
  for (auto next = here.caller; next && chain.size() < kMostFrames; next = slots[*next].caller) {
    chain.push_back(slots[*next].value - 1);
  }
}

Chain Unwinder::infer(const StackCopy& stack, Address lowest_write) {
  constexpr Address kMarginBytes = 512;
  std::vector<Slot> slots = find_slots(stack, std::max(lowest_write, kMarginBytes) - kMarginBytes);
  if (lowest_write != 0 && (slots.empty() || lowest_write > slots[0].place)) {
    slots = find_slots(stack, lowest_write = 0);
  }
  std::vector<std::optional<std::size_t>> callees(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const std::optional<std::size_t> caller = slots[i].caller;
    if (!caller) continue;
    std::optional<std::size_t>& best = callees[*caller];
    if (!best || slots[i].trust > slots[*best].trust) best = i;
  }
  Chain chain;
  if (slots.empty()) return chain;
  Address target = 0;
  for (std::optional<std::size_t> next = 0; next && chain.size() < kMostFrames;
       next = callees[*next]) {
    chain.push_back(slots[*next].value - 1);
    if (slots[*next].place < lowest_write) return chain;
    target = slots[*next].target;
  }
  if (space_.code_at(target)) chain.push_back(target);
  return chain;
}

}  // namespace warpglass::collect::host
