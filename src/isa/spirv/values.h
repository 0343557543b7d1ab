// Instructions' values and addresses as words. None of this code branches.
#pragma once

#include <vector>

#include "isa/spirv/classify.h"
#include "isa/spirv/word_code.h"

namespace warpglass::isa::spirv {

// The n-th shared argument or variable of a kernel starts at n times this in records. A CPU runtime
// puts them elsewhere for each thread, and at any alignment.
inline constexpr std::uint64_t kSharedAddressStep = std::uint64_t{1} << 28;

// `original` has the definitions of the module as it was decoded.
Id address_of(WordCode& code, const Definitions& original, const AddressOperands& operands,
              MemorySpace space);

// The bits of each element of a boolean, a number or a vector of them.
std::vector<Id> elements_of(WordCode& code, const Definitions& original, Id value, Id type);
// As in a record.
std::vector<Id> pack(WordCode& code, const std::vector<Id>& elements, const ValueShape& shape);
// A boolean: whether any element passes, as in ValueTest.
Id any_passes(WordCode& code, const std::vector<Id>& elements, std::uint64_t mask,
              std::uint64_t bits);

// Gives undefined numbers and vector elements a value, mostly 0. Otherwise a driver may take the
// whole word that one is packed into for undefined, and a branch on it for unreachable.
void define_all_values(Module& module, const Definitions& original);

}  // namespace warpglass::isa::spirv
