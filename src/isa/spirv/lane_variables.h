#pragma once

#include <map>
#include <set>
#include <vector>

#include "isa/spirv/builder.h"
#include "isa/spirv/decode.h"

namespace warpglass::isa::spirv {

// For a function that gains probes: a driver must not merge or drop its calls.
inline void drop_purity(Function& function) {
  function.head.operands[0] &= ~(spv::FunctionControlPureMask | spv::FunctionControlConstMask);
}

// The private variables of probes. The builder's module must be the decoded one.
class LaneVariables {
 public:
  LaneVariables(Builder& builder, const Decoded& decoded) : builder_(builder), decoded_(decoded) {}

  Builder& builder() const { return builder_; }
  Id entry() const { return decoded_.origins[0].function; }

  // A shader's lanes can end in any function, so its variables are known to them all.
  spv::StorageClass storage() const {
    return builder_.is_shader() ? spv::StorageClassPrivate : spv::StorageClassFunction;
  }

  // Returns a pointer for `function` to use.
  Id add(Id function, Id type);
  // A variable of the entry function that calls pass down to `users`, as an extra argument.
  // Returns the pointer to it in each function that has one.
  std::map<Id, Id> add_shared_with(std::set<Id> users, Id type);

  // Puts all the variables in place, and makes each lane begin with `start`, which is straight.
  void declare(Code start);

 private:
  void add_callers(std::set<Id>& functions) const;

  Builder& builder_;
  const Decoded& decoded_;
  std::map<Id, std::vector<Op>> variables_;  // By function.
};

}  // namespace warpglass::isa::spirv
