#include "isa/sass/borrowed_registers.h"

#include <algorithm>

#include "base/text.h"

namespace warpglass::sass {
namespace {

constexpr int kPredicatesEnd = kFirstPredicateBit + Pred::kTrue;

Pred predicate_of(int bit) {
  return {static_cast<std::uint8_t>(bit - kFirstPredicateBit)};
}

std::int32_t spill_offset(std::size_t number) {
  return -static_cast<std::int32_t>((number + 1) * kStackSlotBytes);
}

}  // namespace

void write_settling(Assembler& out) {
  for (int cycles = 0; cycles < kLongestComputation; cycles += kLongestStall) {
    out.emit(op::nop().after(kAllScoreboards).stall(kLongestStall));
  }
}

std::optional<Stack> find_stack(const Listing& listing) {
  constexpr int kPointer = static_cast<int>(Reg::stack);
  const Statement& first = listing.statements.at(0);
  if (!RegisterUse(first).overwrites[kPointer] || !first.operands.back().starts_with("c[0x0]")) {
    return std::nullopt;
  }
  bool is_used = false;
  for (const Statement& statement : std::span(listing.statements).subspan(1)) {
    const std::vector<int> named = statement.registers("R");
    if (std::find(named.begin(), named.end(), kPointer) == named.end()) continue;
    const RegisterUse use(statement);
    const bool replaces_it = use.may_write[kPointer] && !use.may_read[kPointer];
    if (replaces_it || base::contains(statement.text, "[R1+-")) return std::nullopt;
    is_used = true;
  }
  return Stack{first.word, is_used};
}

BorrowedRegisters::BorrowedRegisters(const RegisterState& state, const RegisterSet& kept,
                                     const std::optional<Stack>& stack, std::size_t slots_in_use)
    : state_(state), kept_(kept), stack_(stack), first_slot_(slots_in_use) {
  kept_.set(static_cast<int>(Reg::stack));
}

std::optional<int> BorrowedRegisters::take_from(const RegisterSet& set, int first, int end,
                                                int size) {
  const RegisterSet offered = set & ~kept_;
  for (int index = first; index + size <= end; index += size) {
    const RegisterSet wanted = registers_below(size) << static_cast<std::size_t>(index);
    if ((offered & wanted) != wanted) continue;
    kept_ |= wanted;
    if (index < kFirstPredicateBit) top_ = std::max(top_, index + size);
    return index;
  }
  return std::nullopt;
}

int BorrowedRegisters::take_in_use(int first, int end, int size) {
  if (const auto index = take_from(state_.quiet, first, end, size)) return *index;
  must_settle_ = true;
  if (const auto index = take_from(state_.settled, first, end, size)) return *index;
  throw NothingToBorrow(
      "all its registers may be in use by instructions that nothing can wait for");
}

std::optional<Reg> BorrowedRegisters::take_if_free(int size) {
  const std::optional<int> index = take_from(state_.free, 0, kFirstPredicateBit, size);
  return index ? std::optional(static_cast<Reg>(*index)) : std::nullopt;
}

Reg BorrowedRegisters::take(int size) {
  if (const std::optional<Reg> free = take_if_free(size)) return *free;
  if (!stack_) throw base::Error("it leaves no register free, and has no stack to save one on");
  const int first = take_in_use(0, kFirstPredicateBit, size);
  for (int index = first; index < first + size; ++index) {
    if (!state_.free[index]) spilled_.push_back(static_cast<Reg>(index));
  }
  return static_cast<Reg>(first);
}

std::optional<Pred> BorrowedRegisters::take_predicate_if_free() {
  const std::optional<int> bit = take_from(state_.free, kFirstPredicateBit, kPredicatesEnd, 1);
  return bit ? std::optional(predicate_of(*bit)) : std::nullopt;
}

Pred BorrowedRegisters::take_predicate() {
  if (const std::optional<Pred> free = take_predicate_if_free()) return *free;
  const Pred predicate = predicate_of(take_in_use(kFirstPredicateBit, kPredicatesEnd, 1));
  saved_predicates_.emplace_back(predicate, take(1));
  return predicate;
}

void BorrowedRegisters::save(Assembler& out) const {
  if (!spills() && saved_predicates_.empty()) return;
  // The value to save may be a few cycles from its register.
  Word pause = op::nop().stall(kGuardLatency);
  if (must_settle_) write_settling(out);
  if (spills() && (state_.is_first || !state_.quiet[static_cast<int>(Reg::stack)])) {
    const Stack& stack = stack_.value();
    const bool loads = state_.is_first || !stack.is_used;
    if (loads) out.copy(stack.load_pointer.without_reuse().signals_result(state_.idlest).stall(2));
    pause = loads ? pause.after(state_.idlest) : pause.after(kAllScoreboards);
  }
  out.emit(pause);
  for (std::size_t number = 0; number < spilled_.size(); ++number) {
    out.emit(op::store_on_stack(spill_offset(first_slot_ + number), spilled_[number])
                 .signals_read(state_.idlest));
  }
  if (spills()) out.emit(op::nop().after(state_.idlest));
  for (const auto& [predicate, copy] : saved_predicates_) {
    out.emit(op::save_predicate(copy, predicate));
  }
}

void BorrowedRegisters::restore(Assembler& out) const {
  for (const auto& [predicate, copy] : saved_predicates_) {
    out.emit(op::restore_predicate(predicate, copy).stall(kGuardLatency));
  }
  for (std::size_t number = 0; number < spilled_.size(); ++number) {
    out.emit(op::load_from_stack(spilled_[number], spill_offset(first_slot_ + number))
                 .signals_result(state_.idlest));
  }
  if (spills()) out.emit(op::nop().after(state_.idlest));
}

}  // namespace warpglass::sass
