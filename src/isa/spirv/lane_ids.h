// Where a lane of a kernel or a compute shader stands in its launch, as words. None of this code
// branches.
#pragma once

#include <array>

#include "isa/recording.h"
#include "isa/spirv/target.h"
#include "isa/spirv/word_code.h"

namespace warpglass::isa::spirv {

using Triple = std::array<Id, 3>;

Triple group_id(WordCode& code);
Triple group_count(WordCode& code);
// Of the lane's own group.
Triple group_size(WordCode& code);
// Of the launch's first group, which no other exceeds.
Triple full_group_size(WordCode& code, const Target& target);

Id flatten(WordCode& code, const Triple& id, const Triple& size);
Id product(WordCode& code, const Triple& size);

Id group_index(WordCode& code);
// In its group.
Id lane_index(WordCode& code);

// A boolean.
Id is_in_scope(WordCode& code, const Scope& scope);

}  // namespace warpglass::isa::spirv
