#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/error.h"
#include "isa/sass/assembler.h"
#include "isa/sass/register_flow.h"

namespace warpglass::sass {

inline constexpr std::uint32_t kStackSlotBytes = 4;

// Waits until the settled registers are quiet.
void write_settling(Assembler& out);

// The lane's own stack, where nothing of the kernel's lies beyond the top.
struct Stack {
  Word load_pointer;  // The kernel's first instruction.
  // If the kernel never uses the pointer, it gives no way to wait until that is loaded.
  bool is_used = false;
};

// Nothing if the kernel has none that probes can trust.
std::optional<Stack> find_stack(const Listing& listing);

struct NothingToBorrow : base::Error {
  using Error::Error;
};

// The kernel's registers that one probe uses: free ones, or else others that it saves and restores.
class BorrowedRegisters {
 public:
  // `kept` are not to be had at all. The first `slots_in_use` below the stack's top hold others.
  BorrowedRegisters(const RegisterState& state, const RegisterSet& kept,
                    const std::optional<Stack>& stack, std::size_t slots_in_use = 0);

  // `size` is 1, 2 or 4. These two throw base::Error if they need a stack and there is none.
  Reg take(int size);
  Pred take_predicate();
  std::optional<Reg> take_if_free(int size);
  std::optional<Pred> take_predicate_if_free();

  void save(Assembler& out) const;
  // Only once nothing in flight uses the registers.
  void restore(Assembler& out) const;

  // Those taken, and those that were not to be had.
  const RegisterSet& taken() const { return kept_; }
  bool spills() const { return !spilled_.empty(); }
  // The slots below the top of the stack that are then in use.
  std::size_t slots() const { return first_slot_ + spilled_.size(); }
  // One more than the highest register taken.
  int top() const { return top_; }

 private:
  std::optional<int> take_from(const RegisterSet& set, int first, int end, int size);
  int take_in_use(int first, int end, int size);

  RegisterState state_;
  RegisterSet kept_;
  std::optional<Stack> stack_;
  std::size_t first_slot_;
  bool must_settle_ = false;
  std::vector<Reg> spilled_;
  std::vector<std::pair<Pred, Reg>> saved_predicates_;
  int top_ = 0;
};

}  // namespace warpglass::sass
